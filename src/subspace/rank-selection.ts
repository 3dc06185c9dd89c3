import { computeLogGamma } from './distributions.ts'

/**
 * The rank with the largest evidence under probabilistic PCA, by the Laplace approximation of Minka's
 * "Automatic choice of dimensionality for PCA" (2000). `variances` are all the nonzero ones of a `rows`×`cols`
 * matrix. For wide data, rows and columns exchange roles.
 */
export function selectRankByEvidence(variances: Float64Array, rows: number, cols: number): number {
  const size = variances.length
  // Directions with no variance mean no noise, so every component is signal.
  if (size < 2 || size < Math.min(rows - 1, cols)) return size
  const sampleCount = Math.max(rows, cols)
  const spectrum = variances.map((variance) => variance / variances[0])
  const computeLogGap = (larger: number, smaller: number): number =>
    Math.log(Math.max(larger - smaller, Number.EPSILON * larger))
  let best = { rank: 1, evidence: -Infinity }
  // The terms that do not involve the noise variance accumulate from one rank to the next.
  let [logPrior, logVariances, logHessian] = [0, 0, 0]
  for (let rank = 1; rank < size; rank++) {
    const last = spectrum[rank - 1]
    const halfDimension = (size - rank + 1) / 2
    logPrior += computeLogGamma(halfDimension) - halfDimension * Math.log(Math.PI) - Math.LN2
    logVariances += Math.log(last)
    for (let j = rank; j < size; j++) logHessian += computeLogGap(last, spectrum[j])
    for (let i = 0; i < rank - 1; i++) logHessian += computeLogGap(1 / last, 1 / spectrum[i])

    const noiseCount = size - rank
    const noise = spectrum.subarray(rank).reduce((sum, value) => sum + value) / noiseCount
    const noiseTerms = spectrum
      .subarray(0, rank)
      .reduce((sum, value) => sum + computeLogGap(1 / noise, 1 / value), 0)
    const parameterCount = size * rank - (rank * (rank - 1)) / 2
    const evidence =
      logPrior -
      (sampleCount * (logVariances + noiseCount * Math.log(noise))) / 2 -
      (logHessian + noiseCount * noiseTerms) / 2 +
      (parameterCount * Math.log((2 * Math.PI) / sampleCount)) / 2
    if (evidence > best.evidence) best = { rank, evidence }
  }
  return best.rank
}

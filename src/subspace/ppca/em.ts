/** Fits probabilistic PCA to the observed values by parameter-expanded EM (Liu, Rubin and Wu, 1998). */
import { Matrix, multiply } from '../../linalg/index.ts'
import { pca } from '../pca.ts'
import type { Observations } from './observations.ts'
import { addOuterProduct, factorizePacked, getPackedSize, invertPacked, solvePacked } from './packed.ts'
import { createLatentModel, inferPosteriors, type LatentModel, MIN_NOISE_FRACTION } from './posterior.ts'

export interface EmFit extends LatentModel {
  readonly logLikelihood: number
}

/** Sums over rows of the posterior moments of z̃ = (z, 1). */
interface Statistics {
  /** For each column, the packed Σ E[z̃z̃ᵀ] over the rows in which it is observed. */
  readonly moments: Matrix
  /** For each column, Σ x·E[z̃]. */
  readonly products: Matrix
  /** The packed Σ E[z̃z̃ᵀ] over all rows. */
  readonly totalMoments: Float64Array
  readonly logLikelihood: number
}

const MAX_ITERATIONS = 1000
/** The smallest Cholesky pivot of latent moments, whose scale is 1. */
const MIN_PIVOT = 1e-14

function addTo(target: Float64Array, values: Float64Array): void {
  for (let p = 0; p < target.length; p++) target[p] += values[p]
}

function runExpectationStep(observations: Observations, model: LatentModel): Statistics {
  const { rows: cols, cols: width } = model.weights
  const moments = new Matrix(cols, getPackedSize(width))
  const products = new Matrix(cols, width)
  const totalMoments = new Float64Array(moments.cols)
  let logLikelihood = 0
  for (const { values, mask, latents, factors, logLikelihoods } of inferPosteriors(observations, model)) {
    for (let i = 0; i < latents.rows; i++) {
      const rowMoments = factors.row(i).fill(0, getPackedSize(width - 1))
      invertPacked(rowMoments, width - 1, model.noiseVariance)
      addOuterProduct(rowMoments, latents.row(i))
      addTo(totalMoments, rowMoments)
      logLikelihood += logLikelihoods[i]
    }
    addTo(
      moments.data,
      multiply({ matrix: mask, transposed: true }, { matrix: factors, transposed: true }).data,
    )
    addTo(
      products.data,
      multiply({ matrix: values, transposed: true }, { matrix: latents, transposed: true }).data,
    )
  }
  return { moments, products, totalMoments, logLikelihood }
}

/** Regresses each column on z̃. Returns the weights, and the sum of squares that they explain. */
function runMaximizationStep({ moments, products }: Statistics): {
  weights: Matrix
  explainedSquares: number
} {
  const weights = products.top(products.rows)
  for (let j = 0; j < weights.rows; j++) {
    factorizePacked(moments.row(j), weights.cols, MIN_PIVOT)
    solvePacked(moments.row(j), weights.row(j))
  }
  return {
    weights,
    explainedSquares: weights.data.reduce((sum, weight, p) => sum + weight * products.data[p], 0),
  }
}

/**
 * Absorbs the mean and covariance of the inferred z into `weights`, so that z is standard normal again. Plain
 * EM corrects them by about the ratio of noise to signal per iteration, which takes thousands on clean data.
 */
function standardizeLatents(weights: Matrix, totalMoments: Float64Array, rows: number): Matrix {
  const k = weights.cols - 1
  const covariance = totalMoments.map((sum) => sum / rows)
  const mean = covariance.slice(getPackedSize(k))
  for (let a = 0, p = 0; a < k; a++) for (let b = 0; b <= a; b++) covariance[p++] -= mean[a] * mean[b]
  factorizePacked(covariance, k, MIN_PIVOT)
  const transform = new Matrix(k + 1, k + 1)
  for (let a = 0; a < k; a++)
    for (let b = 0; b <= a; b++) transform.row(b)[a] = covariance[getPackedSize(a) + b]
  transform.row(k).set(mean)
  return multiply({ matrix: weights }, { matrix: transform })
}

/**
 * Fits `count` components, starting from `start` or from the PCA of the mean-filled values. It stops when an
 * iteration gains less than `tolerance` in log-likelihood per observed value.
 */
export function fitByEm(
  observations: Observations,
  count: number,
  tolerance: number,
  start?: LatentModel,
): EmFit {
  const { values, rowCounts } = observations
  const observedCount = rowCounts.reduce((sum, rowCount) => sum + rowCount, 0)
  const totalSquares = values.data.reduce((sum, value) => sum + value * value, 0)
  const minNoise = (MIN_NOISE_FRACTION * totalSquares) / observedCount
  let model = start ?? createInitialModel(values, count, minNoise)
  for (let iteration = 0, previous = -Infinity; ; iteration++) {
    const statistics = runExpectationStep(observations, model)
    const { logLikelihood } = statistics
    if (logLikelihood - previous < tolerance * observedCount || iteration === MAX_ITERATIONS)
      return { ...model, logLikelihood }
    previous = logLikelihood
    const { weights, explainedSquares } = runMaximizationStep(statistics)
    model = {
      weights: standardizeLatents(weights, statistics.totalMoments, values.rows),
      noiseVariance: Math.max(minNoise, (totalSquares - explainedSquares) / observedCount),
    }
  }
}

function createInitialModel(values: Matrix, count: number, minNoise: number): LatentModel {
  const { components, variances, totalVariance } = pca(values, { components: count })
  const residualVariance = variances.reduce((remaining, variance) => remaining - variance, totalVariance)
  // Half of the noise estimate, because a weight that starts at zero stays there.
  const noiseVariance = Math.max(minNoise, residualVariance / (values.cols - count) / 2)
  return createLatentModel(components, variances, noiseVariance, count)
}

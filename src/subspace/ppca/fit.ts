import { InputError } from '../../core/index.ts'
import { type Dense, Matrix, type MatrixInput, svd, toDense } from '../../linalg/index.ts'
import { getSafeDivisor } from '../moments.ts'
import { sampleTrainingRows } from '../outliers.ts'
import type { PcaData } from '../pca-model.ts'
import { checkPcaOptions, type PcaOptions } from '../pca-options.ts'
import { pca } from '../pca.ts'
import { fitByEm } from './em.ts'
import { Ppca } from './model.ts'
import { computeObservedMoments, createObservations, findIncompleteRows } from './observations.ts'
import { RankSearch } from './rank-search.ts'

/** EM stops when an iteration gains less log-likelihood than this per observed value. */
const TOLERANCE = 1e-9

/**
 * Tipping and Bishop's probabilistic PCA of an n×d matrix in which NaN marks a missing value. `components` is
 * 'mle' by default.
 */
export function ppca(input: MatrixInput, options: PcaOptions = {}): Ppca {
  checkPcaOptions(options)
  const x = toDense(input, { allowNaN: true })
  if (x.rows < 2) throw new InputError('ppca needs at least 2 rows, but the matrix has 1.')
  const components = options.components ?? (options.variance === undefined ? 'mle' : undefined)
  if (findIncompleteRows(x).length === 0) return new Ppca(pca(x, { ...options, components }))
  return new Ppca(fitIncomplete(x, { ...options, components }), sampleTrainingRows(x))
}

function fitIncomplete(x: Dense, options: PcaOptions): PcaData {
  const { rows, cols } = x
  const { mean, variances } = computeObservedMoments(x)
  if (!variances.some(Boolean))
    throw new InputError('No column varies: ppca needs two different values in one column.')
  const scale = options.scale
    ? variances.map((variance, j) => getSafeDivisor(Math.sqrt(variance), mean[j]))
    : null
  const observations = createObservations(x, mean, scale)
  const search = new RankSearch(observations)
  const maxCount = Math.min(rows - 1, cols)
  const count =
    options.components === 'mle'
      ? search.selectByBic()
      : Math.min(maxCount, options.components ?? search.selectByVariance(options.variance!, maxCount))
  // d − 1 latent dimensions already model any covariance. The last component is what remains of the noise.
  const latentCount = Math.min(count, cols - 1)
  const { weights, noiseVariance } = fitByEm(observations, latentCount, TOLERANCE, search.getFit(latentCount))

  const transposed = weights.transpose()
  const directions = new Matrix(count, cols)
  directions.data.set(transposed.top(latentCount).data)
  const { s, vt } = svd(directions)
  // Maximum likelihood divides by n, and the library by n − 1.
  const correction = rows / (rows - 1)
  return {
    samples: rows,
    mean: mean.map((value, j) => value + transposed.get(latentCount, j) * (scale?.[j] ?? 1)),
    scale,
    whiten: options.whiten ?? false,
    components: vt,
    variances: s.map((value) => correction * (value * value + noiseVariance)),
    totalVariance: correction * s.reduce((sum, value) => sum + value * value, cols * noiseVariance),
  }
}

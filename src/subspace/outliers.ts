/** Control limits for Hotelling's T² and the squared residual Q. */
import { checkOptionNames, InputError } from '../core/index.ts'
import {
  computeSquaredRowNorms,
  type Dense,
  densifyRows,
  isSparse,
  type Matrix,
  multiply,
  selectRows,
  type Sparse,
} from '../linalg/index.ts'
import { computeFQuantile } from './distributions.ts'

export interface OutlierOptions {
  /** The fraction of new, normally distributed rows that stay within each limit. The default is 0.95. */
  readonly confidence?: number
}

export interface OutlierScores {
  /** Each row's squared Mahalanobis distance from the mean, within the subspace. */
  readonly t2: Float64Array
  /** Each row's squared distance from the subspace. */
  readonly q: Float64Array
  readonly t2Limit: number
  readonly qLimit: number
}

/** The fitted quantities that the limits depend on. */
interface Spectrum {
  readonly samples: number
  readonly variances: Float64Array
  readonly totalVariance: number
  readonly residualDegrees?: number
}

/** The size of the sample from which `estimateResidualDegrees` works. */
const SAMPLE_SIZE = { entries: 2 ** 16, minRows: 24 }
/** Residual variance below this fraction of the total is rounding error. */
const MIN_RESIDUAL_FRACTION = 1e-14

/** A copy of evenly spaced rows, small enough to cost a fit no measurable time. */
export function sampleTrainingRows(x: Dense | Sparse): Dense {
  const count = Math.min(x.rows, Math.max(SAMPLE_SIZE.minRows, Math.floor(SAMPLE_SIZE.entries / x.cols)))
  const indices = Array.from({ length: count }, (_, i) => Math.floor((i * x.rows) / count))
  return isSparse(x) ? densifyRows(x, indices) : selectRows(x, indices)
}

/**
 * The degrees of freedom (Σλ)² / Σλ² of Box's approximation to Q, over the variances λ that were not kept.
 * The solvers never compute those, but Σλ² is the expected squared dot product of two residual vectors.
 * Overwrites `residuals`.
 */
export function estimateResidualDegrees(residuals: Matrix, maxDegrees: number): number {
  const { data, rows, cols } = residuals
  const meanSquare = computeSquaredRowNorms(residuals).reduce((sum, value) => sum + value / rows, 0)
  if (!(meanSquare > 0) || rows < 2 || maxDegrees <= 1) return 1
  for (let i = 0; i < data.length; i++) data[i] /= Math.sqrt(meanSquare)
  const operand = { matrix: residuals, transposed: rows > cols }
  const sumSquares = (values: Float64Array): number => values.reduce((sum, value) => sum + value * value, 0)
  const offDiagonal =
    sumSquares(multiply(operand, operand).data) - sumSquares(computeSquaredRowNorms(residuals))
  return Math.max(1, Math.min(maxDegrees, (rows * (rows - 1)) / Math.max(0, offDiagonal)))
}

export const computeResidualVariance = ({ variances, totalVariance }: Spectrum): number =>
  Math.max(
    0,
    variances.reduce((remaining, variance) => remaining - variance, totalVariance),
  )

/** The limits for rows that were not in the training set. */
export function computeOutlierLimits(
  model: Spectrum,
  options: OutlierOptions,
): Pick<OutlierScores, 't2Limit' | 'qLimit'> {
  checkOptionNames(options, ['confidence'])
  const { confidence = 0.95 } = options
  if (!(typeof confidence === 'number' && confidence > 0 && confidence < 1)) {
    throw new InputError(`confidence must be above 0 and below 1, such as 0.99, not ${confidence}.`)
  }
  const { samples: n, variances, totalVariance } = model
  const k = variances.length
  if (k === 0) throw new InputError('The model has no components, so it has no outlier limits.')
  const t2Limit = ((k * (n * n - 1)) / (n * (n - k))) * computeFQuantile(confidence, k, n - k)
  const residualVariance = Math.max(computeResidualVariance(model), MIN_RESIDUAL_FRACTION * totalVariance)
  // Without an estimate, assume the fewest directions that can hold the residual variance.
  const degrees = model.residualDegrees ?? Math.max(1, residualVariance / variances[k - 1])
  const residualRows = Math.max(1, n - k - 1)
  // The fit makes the training residuals smaller than the noise, and its error makes new ones larger.
  const expectedQ = residualVariance * ((n - 1) / residualRows) * (1 + (k + 1) / n)
  return { t2Limit, qLimit: expectedQ * computeFQuantile(confidence, degrees, degrees * residualRows) }
}

/** The posterior of the latent vector z given a row's observed values, in the model x = Wz + μ + noise. */
import { InputError } from '../../core/index.ts'
import { type Dense, Matrix, multiply, type NumericArray } from '../../linalg/index.ts'
import type { Observations } from './observations.ts'
import { addOuterProduct, factorizePacked, getPackedSize, solvePacked } from './packed.ts'

export interface LatentModel {
  /** d×(k + 1): W, with μ as its last column. */
  readonly weights: Matrix
  readonly noiseVariance: number
}

/** The posteriors of consecutive rows. */
export interface PosteriorBatch {
  readonly firstRow: number
  readonly values: Dense<Float64Array>
  readonly mask: Dense<Uint8Array>
  /** Each row's posterior mean of z, followed by 1. */
  readonly latents: Matrix
  /** Each row starts with the packed Cholesky factor of WᵀW + σ²I over its observed columns. */
  readonly factors: Matrix
  /** Wz + μ at the posterior mean. */
  readonly reconstructions: Matrix
  /** The log density of each row's observed values. */
  readonly logLikelihoods: Float64Array
}

/** The noise variance is at least this fraction of the mean column variance, which keeps densities finite. */
export const MIN_NOISE_FRACTION = 1e-13
const BATCH_ENTRIES = 2 ** 21
/** The limit on d·k²/2, the size of the table of outer products: 512 MiB. */
const MAX_PRODUCT_ENTRIES = 2 ** 26

/** The most components for which the missing values of `cols` columns can be inferred. */
export const getMaxLatentCount = (cols: number): number =>
  Math.floor(Math.sqrt((2 * MAX_PRODUCT_ENTRIES) / cols)) - 2

function sliceRows<Data extends NumericArray>(
  { data, cols }: Dense<Data>,
  first: number,
  rows: number,
): Dense<Data> {
  return { data: data.subarray(first * cols, (first + rows) * cols) as Data, rows, cols }
}

export function* inferPosteriors(
  observations: Observations,
  { weights, noiseVariance }: LatentModel,
): Generator<PosteriorBatch> {
  const { rows, cols } = observations.values
  const k = weights.cols - 1
  if (k > getMaxLatentCount(cols)) {
    throw new InputError(
      `With missing values in ${cols} columns, the limit is ${getMaxLatentCount(cols)} components, not ${k}. Ask for fewer.`,
    )
  }
  // The sum of these over each row's observed columns is one matrix product with the mask.
  const outerProducts = new Matrix(cols, getPackedSize(k + 1))
  for (let j = 0; j < cols; j++) addOuterProduct(outerProducts.row(j), weights.row(j))
  const batchRows = Math.max(64, Math.floor(BATCH_ENTRIES / Math.max(cols, outerProducts.cols)))
  for (let firstRow = 0; firstRow < rows; firstRow += batchRows) {
    const count = Math.min(batchRows, rows - firstRow)
    const values = sliceRows(observations.values, firstRow, count)
    const mask = sliceRows(observations.mask, firstRow, count)
    const factors = multiply({ matrix: mask }, { matrix: outerProducts, transposed: true })
    const latents = multiply({ matrix: values }, { matrix: weights, transposed: true })
    const logLikelihoods = new Float64Array(count)
    for (let i = 0; i < count; i++) {
      const factor = factors.row(i)
      const latent = latents.row(i).fill(1, k).subarray(0, k)
      for (let a = 0; a < k; a++) {
        factor[getPackedSize(a) + a] += noiseVariance
        latent[a] -= factor[getPackedSize(k) + a]
      }
      factorizePacked(factor, k, noiseVariance)
      solvePacked(factor, latent)
      let sum = observations.rowCounts[firstRow + i] * Math.log(2 * Math.PI * noiseVariance)
      for (let a = 0; a < k; a++)
        sum += latent[a] ** 2 + Math.log(factor[getPackedSize(a) + a] ** 2 / noiseVariance)
      logLikelihoods[i] = -sum / 2
    }
    const reconstructions = multiply({ matrix: latents }, { matrix: weights })
    for (let i = 0; i < count; i++) {
      let sum = 0
      for (let p = i * cols; p < (i + 1) * cols; p++)
        sum += mask.data[p] * (values.data[p] - reconstructions.data[p]) ** 2
      logLikelihoods[i] -= sum / (2 * noiseVariance)
    }
    yield { firstRow, values, mask, latents, factors, reconstructions, logLikelihoods }
  }
}

/** The weights that give the unit `components` these `variances`, with μ = 0. */
export function createLatentModel(
  components: Matrix,
  variances: Float64Array,
  noiseVariance: number,
  count: number,
): LatentModel {
  const weights = new Matrix(components.cols, count + 1)
  for (let a = 0; a < Math.min(count, components.rows); a++) {
    const length = Math.sqrt(Math.max(0, variances[a] - noiseVariance))
    for (let j = 0; j < components.cols; j++)
      weights.data[j * (count + 1) + a] = length * components.get(a, j)
  }
  return { weights, noiseVariance }
}

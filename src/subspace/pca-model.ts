import {
  checkFinite,
  computeSquaredRowNorms,
  type Dense,
  isSparse,
  Matrix,
  type MatrixInput,
  multiply,
  multiplySparse,
  normalizeRowSigns,
  scaleColumns,
  type Sparse,
  type SparseInput,
  toSparse,
} from '../linalg/index.ts'
import { packContainer } from './container.ts'
import { FieldReader } from './field-reader.ts'
import { invertEach } from './moments.ts'
import {
  computeOutlierLimits,
  estimateResidualDegrees,
  type OutlierOptions,
  type OutlierScores,
} from './outliers.ts'
import type { PcaOptions, PcaSolution } from './pca-options.ts'
import { checkWidth, projectOnto, toDenseOfWidth } from './projection.ts'
import { centerSparse, computeSparseResiduals } from './sparse-pca.ts'

/** A fitted PCA as plain data: what a Worker receives when it is posted one. */
export interface PcaData {
  /** The number of rows that it was fitted to. */
  readonly samples: number
  /** d column means. */
  readonly mean: Float64Array
  /** With the option `scale`, the d standard deviations that centered columns are divided by. */
  readonly scale: Float64Array | null
  readonly whiten: boolean
  /** k×d, one unit vector per row. The entry of largest magnitude in each row is positive. */
  readonly components: Dense<Float64Array>
  /** The variance along each component, with the divisor n − 1, largest first. */
  readonly variances: Float64Array
  /** The variance in all directions, kept or not. */
  readonly totalVariance: number
  /** The effective number of directions outside the components, which sets the limit of Q. */
  readonly residualDegrees?: number
}

/** Entries that `residuals` reconstructs per batch. */
const BATCH_ENTRIES = 1 << 21

export class Pca implements PcaData {
  readonly samples: number
  readonly mean: Float64Array
  readonly scale: Float64Array | null
  readonly whiten: boolean
  readonly components: Matrix
  readonly variances: Float64Array
  readonly totalVariance: number
  /** Each variance as a fraction of `totalVariance`. */
  readonly varianceRatios: Float64Array
  declare readonly residualDegrees?: number

  /** Use `pca` to fit a model, and `Pca.load` to restore one. */
  constructor(data: PcaData, trainingSample?: Dense) {
    const { samples, mean, scale, whiten, components, variances, totalVariance } = data
    this.samples = samples
    this.mean = mean
    this.scale = scale
    this.whiten = whiten
    this.components = new Matrix(components.rows, components.cols, components.data)
    this.variances = variances
    this.totalVariance = totalVariance
    this.varianceRatios = variances.map((variance) => variance / totalVariance)
    // Most fits never need the estimate. As an own, enumerable getter it is still saved and cloned.
    let degrees = data.residualDegrees
    const getDegrees = (): number | undefined => {
      if (trainingSample) {
        const x = this.prepareDense(trainingSample)
        degrees = estimateResidualDegrees(this.computeResidualVectors(x), mean.length - components.rows)
        trainingSample = undefined
      }
      return degrees
    }
    Object.defineProperty(this, 'residualDegrees', { enumerable: true, get: getDegrees })
    if (new.target === Pca) Object.freeze(this)
  }

  /** Restores a model from the bytes of `save`, or from a structured clone, which has no methods. */
  static load(source: Uint8Array | ArrayBuffer | PcaData): Pca {
    const reader = new FieldReader('pca', source)
    const mean = reader.readVector('mean')
    const components = reader.readMatrix('components', mean.length)
    return new Pca({
      samples: reader.readNumber('samples'),
      mean,
      scale: reader.fields.scale === null ? null : reader.readVector('scale', mean.length),
      whiten: reader.fields.whiten === true,
      components,
      variances: reader.readVector('variances', components.rows),
      totalVariance: reader.readNumber('totalVariance'),
      residualDegrees:
        reader.fields.residualDegrees === undefined ? undefined : reader.readNumber('residualDegrees'),
    })
  }

  /** The model as checksummed bytes. */
  save(): Uint8Array {
    return packContainer('pca', { ...this, varianceRatios: undefined })
  }

  /** The m×k scores of m samples. */
  project(samples: MatrixInput | SparseInput): Matrix {
    const scores = this.computeScores(this.prepareSamples(samples))
    const { data, cols } = scores
    if (this.whiten) {
      const deviations = this.variances.map(Math.sqrt)
      for (let i = 0; i < data.length; i += cols) for (let k = 0; k < cols; k++) data[i + k] /= deviations[k]
    }
    return scores
  }

  /** Reconstructs m×d samples from m×k scores. */
  reconstruct(scores: MatrixInput): Matrix {
    const { components, mean, scale } = this
    const validated =
      components.rows === 0 && scores instanceof Matrix && scores.cols === 0
        ? scores
        : toDenseOfWidth(scores, components.rows)
    checkFinite(validated)
    const weights = { matrix: validated, scale: this.whiten ? this.variances.map(Math.sqrt) : undefined }
    const result = multiply(weights, { matrix: components, transposed: true, scale: scale ?? undefined })
    const { data, cols } = result
    for (let i = 0; i < data.length; i += cols) for (let j = 0; j < cols; j++) data[i + j] += mean[j]
    return result
  }

  /** Each sample's distance from the subspace; in scaled units under the option `scale`. */
  residuals(samples: MatrixInput | SparseInput): Float64Array {
    const x = this.prepareSamples(samples)
    if (isSparse(x))
      return computeSparseResiduals(centerSparse(x, this.mean, this.scale), this.computeScores(x))
    const { data, rows, cols } = x
    const result = new Float64Array(rows)
    const batchRows = Math.ceil(BATCH_ENTRIES / cols)
    // ‖x‖² − ‖scores‖² would be faster, but it loses half the digits of a small residual.
    for (let first = 0; first < rows; first += batchRows) {
      const count = Math.min(batchRows, rows - first)
      const batch: Dense = { data: data.subarray(first * cols, (first + count) * cols), rows: count, cols }
      result.set(computeSquaredRowNorms(this.computeResidualVectors(batch, x)).map(Math.sqrt), first)
    }
    return result
  }

  /** Hotelling's T² and the squared residual Q of each sample, with the limits above which it is an outlier. */
  computeOutlierScores(samples: MatrixInput | SparseInput, options: OutlierOptions = {}): OutlierScores {
    const limits = computeOutlierLimits(this, options)
    const x = this.prepareSamples(samples)
    const inverseDeviations = this.variances.map((variance) => 1 / Math.sqrt(variance))
    const t2 = computeSquaredRowNorms(scaleColumns(this.computeScores(x), 0, inverseDeviations))
    return Object.freeze({ t2, q: this.residuals(x).map((distance) => distance * distance), ...limits })
  }

  protected prepareDense(samples: MatrixInput): Dense {
    return toDenseOfWidth(samples, this.mean.length)
  }

  private prepareSamples(samples: MatrixInput | SparseInput): Dense | Sparse {
    return isSparse(samples) ? checkWidth(toSparse(samples), this.mean.length) : this.prepareDense(samples)
  }

  private computeScores(x: Dense | Sparse): Matrix {
    const { components, mean, scale } = this
    return isSparse(x)
      ? multiplySparse(centerSparse(x, mean, scale), components)
      : projectOnto(components, x, mean, invertEach(scale))
  }

  /** The part of each centered and scaled row of `batch` outside the subspace. Errors name the rows of `whole`. */
  private computeResidualVectors(batch: Dense, whole: Dense = batch): Matrix {
    const { components, mean, scale } = this
    const scores = multiply({ matrix: batch, shift: mean, scale: invertEach(scale) }, { matrix: components })
    if (!scores.data.every(Number.isFinite)) checkFinite(whole)
    const result = multiply({ matrix: scores }, { matrix: components, transposed: true })
    const { data, cols } = result
    for (let i = 0; i < data.length; i += cols) {
      for (let j = 0; j < cols; j++)
        data[i + j] = (batch.data[i + j] - mean[j]) / (scale ? scale[j] : 1) - data[i + j]
    }
    return result
  }
}

export function createPca(
  solution: PcaSolution,
  { whiten = false }: PcaOptions,
  trainingSample?: Dense,
): Pca {
  const { samples, mean, scale, scatter, totalScatter, directions } = solution
  const divisor = Math.max(1, samples - 1)
  normalizeRowSigns(directions)
  const variances = scatter.map((sum) => sum / divisor)
  return new Pca(
    {
      samples,
      mean,
      scale,
      whiten,
      components: directions,
      variances,
      totalVariance: totalScatter / divisor,
    },
    trainingSample,
  )
}

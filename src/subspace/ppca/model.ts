import { type Dense, Matrix, type MatrixInput, selectRows } from '../../linalg/index.ts'
import { computeResidualVariance } from '../outliers.ts'
import { Pca, type PcaData } from '../pca-model.ts'
import { toDenseOfWidth } from '../projection.ts'
import { createObservations, findIncompleteRows } from './observations.ts'
import { createLatentModel, inferPosteriors, MIN_NOISE_FRACTION, type PosteriorBatch } from './posterior.ts'

/** A PCA read as a normal distribution. Every method takes NaN as a missing value. */
export class Ppca extends Pca {
  /** The mean variance of the d − k directions that were not kept. */
  readonly noiseVariance: number

  /** Use `ppca` to fit a model, and `Ppca.load` to restore one. */
  constructor(data: PcaData, trainingSample?: Dense) {
    super(data, trainingSample)
    const { rows, cols } = this.components
    this.noiseVariance = rows < cols ? computeResidualVariance(this) / (cols - rows) : 0
    Object.freeze(this)
  }

  /** Restores a saved or cloned `Ppca` or `Pca`. */
  static override load(source: Uint8Array | ArrayBuffer | PcaData): Ppca {
    return new Ppca(Pca.load(source))
  }

  /** A copy of `samples` in which each NaN is its expected value, given the rest of its row. */
  impute(samples: MatrixInput): Matrix {
    const { mean, scale } = this
    const x = toDenseOfWidth(samples, mean.length, { allowNaN: true })
    const result = new Matrix(x.rows, x.cols, Float64Array.from(x.data))
    this.forEachIncompleteRow(x, (rowIndex, { reconstructions }, i) => {
      const row = result.row(rowIndex)
      for (let j = 0; j < row.length; j++)
        if (Number.isNaN(row[j])) row[j] = mean[j] + reconstructions.get(i, j) * (scale?.[j] ?? 1)
    })
    return result
  }

  /** The log density of each row's observed values, in the units of `samples`. */
  computeLogLikelihood(samples: MatrixInput): Float64Array {
    const { mean, scale, variances } = this
    const x = toDenseOfWidth(samples, mean.length, { allowNaN: true })
    const noiseCount = x.cols - variances.length
    const noise = this.getPositiveNoiseVariance()
    const logDeterminant = variances.reduce(
      (sum, variance) => sum + Math.log(variance),
      noiseCount * Math.log(noise),
    )
    const { t2, q } = this.computeOutlierScores(x)
    const result = t2.map(
      (value, i) =>
        -(x.cols * Math.log(2 * Math.PI) + logDeterminant + value + (noiseCount > 0 ? q[i] / noise : 0)) / 2,
    )
    this.forEachIncompleteRow(x, (rowIndex, { logLikelihoods }, i) => (result[rowIndex] = logLikelihoods[i]))
    if (!scale) return result
    const logScale = scale.map(Math.log)
    for (let p = 0; p < x.data.length; p++)
      if (!Number.isNaN(x.data[p])) result[Math.floor(p / x.cols)] -= logScale[p % x.cols]
    return result
  }

  protected override prepareDense(samples: MatrixInput): Dense {
    const x = toDenseOfWidth(samples, this.mean.length, { allowNaN: true })
    return findIncompleteRows(x).length > 0 ? this.impute(x) : x
  }

  /** With all d components, the same distribution has d − 1 of them, and the last variance as its noise. */
  private getPositiveNoiseVariance(): number {
    const { variances, totalVariance, mean } = this
    if (variances.length === mean.length) return variances.at(-1)!
    return Math.max(this.noiseVariance, (MIN_NOISE_FRACTION * totalVariance) / mean.length) || 1
  }

  private forEachIncompleteRow(
    x: Dense,
    visit: (rowIndex: number, batch: PosteriorBatch, batchIndex: number) => void,
  ): void {
    const rowIndices = findIncompleteRows(x)
    if (rowIndices.length === 0) return
    const { components, variances, mean, scale } = this
    const model = createLatentModel(components, variances, this.getPositiveNoiseVariance(), components.rows)
    for (const batch of inferPosteriors(createObservations(selectRows(x, rowIndices), mean, scale), model)) {
      for (let i = 0; i < batch.latents.rows; i++) visit(rowIndices[batch.firstRow + i], batch, i)
    }
  }
}

import { type Dense, Matrix, type MatrixInput } from '../linalg/index.ts'
import { isLabel, type Label } from './classes.ts'
import { packContainer } from './container.ts'
import { FieldReader } from './field-reader.ts'
import { projectOnto, toDenseOfWidth } from './projection.ts'

/** A fitted LDA as plain data: what a Worker receives when it is posted one. */
export interface LdaData<L extends Label = Label> {
  /** The C labels: numbers in ascending order, then strings in code-unit order. */
  readonly classes: readonly L[]
  /** One per class, summing to 1. */
  readonly priors: Float64Array
  /** The mean of the class means, weighted by the priors. It projects to 0. */
  readonly mean: Float64Array
  /** C×d, one class per row. */
  readonly means: Dense<Float64Array>
  /** Every direction that separates the classes, whatever the option `components`. */
  readonly allDirections: Dense<Float64Array>
  /** The variance between classes over that within them, along each of `allDirections`. */
  readonly separations: Float64Array
  /** The shrinkage that was used. */
  readonly shrinkage: number
  /** k, the number of scores that `project` returns. */
  readonly components: number
}

export class Lda<L extends Label = Label> implements LdaData<L> {
  readonly classes: readonly L[]
  readonly priors: Float64Array
  readonly mean: Float64Array
  readonly means: Matrix
  readonly allDirections: Matrix
  readonly separations: Float64Array
  readonly shrinkage: number
  readonly components: number
  /** k×d, one direction per row, scaled so that the (shrunk) within-class variance is 1 along each. */
  readonly directions: Matrix
  /** Each direction's fraction of the total separation. */
  readonly varianceRatios: Float64Array
  #centers: Matrix | undefined

  /** Use `lda` to fit a model, and `Lda.load` to restore one. */
  constructor({
    classes,
    priors,
    mean,
    means,
    allDirections,
    separations,
    shrinkage,
    components,
  }: LdaData<L>) {
    const cols = mean.length
    this.classes = Object.freeze([...classes])
    this.priors = priors
    this.mean = mean
    this.means = new Matrix(means.rows, cols, means.data)
    this.allDirections = new Matrix(allDirections.rows, cols, allDirections.data)
    this.separations = separations
    this.shrinkage = shrinkage
    this.components = components
    this.directions = new Matrix(components, cols, allDirections.data.subarray(0, components * cols))
    const total = separations.reduce((sum, value) => sum + value, 0)
    this.varianceRatios = separations.slice(0, components).map((value) => value / total)
    Object.freeze(this)
  }

  /** Restores a model from the bytes of `save`, or from a structured clone, which has no methods. */
  static load<L extends Label = Label>(source: Uint8Array | ArrayBuffer | LdaData<L>): Lda<L> {
    const reader = new FieldReader('lda', source)
    const classes = reader.fields.classes as L[]
    reader.check('classes', Array.isArray(classes) && classes.length > 1 && classes.every(isLabel))
    const mean = reader.readVector('mean')
    const allDirections = reader.readMatrix('allDirections', mean.length)
    const components = reader.readNumber('components')
    reader.check('components', Number.isInteger(components) && components <= allDirections.rows)
    return new Lda({
      classes,
      priors: reader.readVector('priors', classes.length),
      mean,
      means: reader.readMatrix('means', mean.length, classes.length),
      allDirections,
      separations: reader.readVector('separations', allDirections.rows),
      shrinkage: reader.readNumber('shrinkage'),
      components,
    })
  }

  /** The model as checksummed bytes. */
  save(): Uint8Array {
    return packContainer('lda', { ...this, directions: undefined, varianceRatios: undefined })
  }

  /** The m×k scores of m samples. */
  project(samples: MatrixInput): Matrix {
    return projectOnto(this.directions, toDenseOfWidth(samples, this.mean.length), this.mean)
  }

  /** The most probable class of each sample. */
  predict(samples: MatrixInput): L[] {
    const labels: L[] = []
    this.forEachPosterior(toDenseOfWidth(samples, this.mean.length), (_, best) =>
      labels.push(this.classes[best]),
    )
    return labels
  }

  /** m×C: each sample's probability of each class, in the order of `classes`. */
  probabilities(samples: MatrixInput): Matrix {
    const x = toDenseOfWidth(samples, this.mean.length)
    const result = new Matrix(x.rows, this.classes.length)
    const { data } = result
    let offset = 0
    this.forEachPosterior(x, (logPosteriors, best) => {
      let total = 0
      for (let c = 0; c < logPosteriors.length; c++)
        total += data[offset + c] = Math.exp(logPosteriors[c] - logPosteriors[best])
      for (let c = 0; c < logPosteriors.length; c++) data[offset++] /= total
    })
    return result
  }

  /** Visits each sample's unnormalized log posteriors. Each projected class is a unit Gaussian. */
  private forEachPosterior(x: Dense, visit: (logPosteriors: Float64Array, best: number) => void): void {
    const { data: points, cols } = projectOnto(this.allDirections, x, this.mean)
    const { data: centers } = (this.#centers ??= projectOnto(this.allDirections, this.means, this.mean))
    const logPriors = this.priors.map(Math.log)
    const logPosteriors = new Float64Array(logPriors.length)
    for (let i = 0; i < x.rows; i++) {
      let best = 0
      for (let c = 0; c < logPosteriors.length; c++) {
        let square = 0
        for (let k = 0; k < cols; k++) square += (points[i * cols + k] - centers[c * cols + k]) ** 2
        logPosteriors[c] = logPriors[c] - square / 2
        if (logPosteriors[c] > logPosteriors[best]) best = c
      }
      visit(logPosteriors, best)
    }
  }
}

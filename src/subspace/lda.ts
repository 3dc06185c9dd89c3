import { checkCount, checkOptionNames, InputError } from '../core/index.ts'
import { type Dense, type Matrix, type MatrixInput, normalizeRowSigns, toDense } from '../linalg/index.ts'
import { type Classes, computeBetweenClassFactor, groupRows, type Label } from './classes.ts'
import { computeDiscriminants } from './discriminants.ts'
import { Lda } from './lda-model.ts'
import { getSafeDivisor, throwOverflowError } from './moments.ts'

export interface LdaOptions {
  /** Shrinks the within-class covariance towards a diagonal matrix, from 0 to 1. Estimated by default. */
  readonly shrinkage?: number | 'auto'
  /** Each class's weight, by label or in the order of `classes`. By default, its fraction of the rows. */
  readonly priors?: Readonly<Record<Label, number>> | ArrayLike<number>
  /** The number of directions that `project` uses. `predict` always uses all. */
  readonly components?: number
  /**
   * By default columns are scaled by their spread within classes before shrinking, so that their units do not
   * matter. With false, all shrink towards one variance, which suits columns in one unit, such as pixels.
   */
  readonly scale?: boolean
}

/** Linear discriminant analysis of an n×d matrix, one label per row. C classes give ≤ C − 1 directions. */
export function lda<L extends Label>(
  input: MatrixInput,
  labels: ArrayLike<L>,
  options: LdaOptions = {},
): Lda<L> {
  checkOptionNames(options, ['shrinkage', 'priors', 'components', 'scale'])
  const { shrinkage = 'auto', components, scale = true } = options
  checkCount('components', components)
  if (shrinkage !== 'auto' && !(typeof shrinkage === 'number' && shrinkage >= 0 && shrinkage <= 1)) {
    throw new InputError(`shrinkage must be 'auto' or from 0 to 1, not ${shrinkage}.`)
  }
  const x = toDense(input)
  const classes = groupRows(x, labels)
  if (classes.labels.length < 2) {
    throw new InputError(
      `LDA needs at least 2 classes, but every row is "${classes.labels[0]}". For one class, use pca.`,
    )
  }
  const priors = normalizePriors(classes, options.priors)
  const { mean, deviations } = computeBetweenClassFactor(classes.centers, priors)

  const factors = scale ? computeColumnFactors(x, classes, deviations, mean) : undefined
  if (factors) scaleColumns(deviations, factors)
  const discriminants = computeDiscriminants(
    { matrix: x, grouping: classes, scale: factors },
    deviations,
    shrinkage,
  )
  if (factors) scaleColumns(discriminants.directions, factors)
  normalizeRowSigns(discriminants.directions)
  return new Lda({
    classes: classes.labels,
    priors,
    mean,
    means: classes.centers,
    allDirections: discriminants.directions,
    separations: discriminants.separations,
    shrinkage: discriminants.shrinkage,
    components: Math.min(components ?? Infinity, discriminants.directions.rows),
  })
}

function scaleColumns({ data, cols }: Matrix, factors: Float64Array): void {
  for (let i = 0; i < data.length; i += cols) for (let j = 0; j < cols; j++) data[i + j] *= factors[j]
}

/** Returns the reciprocal of each column's within-class standard deviation. */
function computeColumnFactors(
  { data, rows, cols }: Dense,
  { groups, centers }: Classes,
  deviations: Matrix,
  mean: Float64Array,
): Float64Array {
  const squares = new Float64Array(cols)
  for (let i = 0; i < rows; i++) {
    const center = centers.row(groups[i])
    for (let j = 0; j < cols; j++) squares[j] += (data[i * cols + j] - center[j]) ** 2
  }
  const degreesOfFreedom = Math.max(1, rows - centers.rows)
  return squares.map((square, j) => {
    if (square === Infinity) throwOverflowError()
    const deviation = Math.sqrt(square / degreesOfFreedom)
    if (deviation > Number.EPSILON * Math.abs(mean[j])) return 1 / deviation
    // A column that is constant within classes is scaled as if one row deviated by the between-class standard
    // deviation.
    let between = 0
    for (let c = 0; c < deviations.rows; c++) between += deviations.get(c, j) ** 2
    return Math.sqrt(degreesOfFreedom) / getSafeDivisor(Math.sqrt(between), mean[j])
  })
}

function normalizePriors({ labels, counts }: Classes, priors: LdaOptions['priors'] = counts): Float64Array {
  const isList = Array.isArray(priors) || ArrayBuffer.isView(priors)
  const weights = Float64Array.from(labels, (label, c) => {
    const weight = (priors as Record<Label, number>)?.[isList ? c : label]
    if (Number.isFinite(weight) && weight > 0) return weight
    throw new InputError(`The prior of class "${label}" must be a number above 0, not ${weight}.`)
  })
  if (Object.keys(priors).length > labels.length) {
    throw new InputError(
      `There are ${Object.keys(priors).length} priors for ${labels.length} classes. Give one a class.`,
    )
  }
  const total = weights.reduce((sum, weight) => sum + weight)
  return weights.map((weight) => weight / total)
}

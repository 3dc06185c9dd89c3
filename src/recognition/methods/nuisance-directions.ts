/**
 * Fits the `gradient` method: nuisance directions, which carry little identity, and the fraction of each to
 * remove.
 */
import { type Dense, Matrix, normalizeRows, sampleEvenly } from '../../linalg/index.ts'
import { type Classes, computeColumnMeans, fitPca, groupRows } from '../../subspace/index.ts'
import type { FitSettings, TrainingSet } from './method.ts'

/** Lengths of a feature vector's two parts, and the byte value that represents zero. */
export interface FeatureLayout {
  readonly parts: readonly number[]
  readonly zero: number
}

const DEFAULT_COMPONENTS = 150
const DEFAULT_SHRINKAGE = 1 / 3
/** More images than this barely improve the estimate of the within-class covariance. */
const MAX_DEVIATIONS = 1500
/**
 * With more rows than this, quantization error is negligible in the kept components, and byte products are
 * four times as fast.
 */
const MIN_ROWS_TO_QUANTIZE = 1000

export function fitNuisanceDirections(
  { vectors, labels }: TrainingSet<Dense>,
  layout: FeatureLayout,
  { components = DEFAULT_COMPONENTS, variance, shrinkage = DEFAULT_SHRINKAGE }: FitSettings,
): { directions: Matrix; damping: Float64Array } {
  const classes = groupRows(vectors, labels)
  const meanFace = computePartAxes(computeColumnMeans(classes.centers), layout)
  const deviations = computeDeviations(vectors, classes, meanFace, layout)
  const pcaInput = deviations.rows > MIN_ROWS_TO_QUANTIZE ? quantizeToBytes(deviations) : deviations
  const degreesOfFreedom = Math.max(1, Math.min(deviations.rows - 1, labels.length - classes.labels.length))
  const within = fitPca(
    pcaInput,
    variance ? { variance } : { components: Math.min(components, degreesOfFreedom) },
  )
  const ridge = (shrinkage * within.totalVariance) / Math.min(degreesOfFreedom, 2 * DEFAULT_COMPONENTS)

  const directions = new Matrix(meanFace.rows + within.components.rows, vectors.cols)
  directions.data.set(meanFace.data)
  directions.data.set(within.components.data, meanFace.data.length)
  const damping = Float64Array.of(
    // With few people the mean face is largely their identity, so only part of it is removed.
    ...layout.parts.map(() => 1 - 1 / classes.labels.length),
    ...within.variances.map(
      (componentVariance) => 1 - Math.sqrt(ridge / (ridge + (1 - shrinkage) * componentVariance)),
    ),
  )
  return { directions, damping }
}

function quantizeToBytes({ data, rows, cols }: Matrix): Dense<Uint8Array> {
  const levels = new Uint8ClampedArray(data.length)
  for (let i = 0; i < data.length; i++) levels[i] = 128 + data[i]
  return { data: new Uint8Array(levels.buffer), rows, cols }
}

/** One unit vector along each part of `vector`. */
function computePartAxes(vector: Float64Array, { parts, zero }: FeatureLayout): Matrix {
  const axes = new Matrix(parts.length, vector.length)
  vector.forEach((value, j) => (axes.data[(j < parts[0] ? 0 : vector.length) + j] = value - zero))
  return normalizeRows(axes)
}

/** Each image's deviation from its class mean, orthogonal to the mean face. */
function computeDeviations(
  { data, rows, cols }: Dense,
  { groups, counts, centers }: Classes,
  meanFace: Matrix,
  { parts }: FeatureLayout,
): Matrix {
  const eligibleRows = Array.from({ length: rows }, (_, i) => i).filter((i) => counts[groups[i]] > 1)
  const sampledRows = sampleEvenly(eligibleRows, MAX_DEVIATIONS)
  const deviations = new Matrix(Math.max(1, sampledRows.length), cols)
  sampledRows.forEach((i, row) => {
    const deviation = deviations.row(row)
    deviation.set(data.subarray(i * cols, (i + 1) * cols))
    centerAndOrthogonalize(deviation, centers.row(groups[i]), meanFace.row(0), 0, parts[0])
    centerAndOrthogonalize(deviation, centers.row(groups[i]), meanFace.row(1), parts[0], cols)
  })
  return deviations
}

/** In the range [`start`, `end`), subtracts `mean` and then the projection onto `axis`. */
function centerAndOrthogonalize(
  vector: Float64Array,
  mean: Float64Array,
  axis: Float64Array,
  start: number,
  end: number,
): void {
  let projection = 0
  for (let j = start; j < end; j++) projection += (vector[j] -= mean[j]) * axis[j]
  for (let j = start; j < end; j++) vector[j] -= projection * axis[j]
}

/** Groups labeled rows into classes, and computes their means and scatter matrices. */
import { InputError } from '../core/index.ts'
import {
  checkFinite,
  computeGram,
  type Dense,
  Matrix,
  type MatrixInput,
  type Operand,
  toDense,
  toMatrix,
  withWorkspace,
} from '../linalg/index.ts'

export type Label = string | number

export interface Classes<L extends Label = Label> {
  /** Each label once: numbers in ascending order, then strings in code-unit order. */
  readonly labels: readonly L[]
  /** For each row, the index of its label in `labels`. */
  readonly groups: Int32Array
  readonly counts: Float64Array
  /** The class means, one per row. */
  readonly centers: Matrix
}

export const isLabel = (label: unknown): label is Label => typeof label === 'string' || Number.isFinite(label)

function compareLabels(a: Label, b: Label): number {
  if (typeof a !== typeof b) return typeof a === 'number' ? -1 : 1
  return a < b ? -1 : 1
}

export function groupRows<L extends Label>(x: Dense, rowLabels: ArrayLike<L>): Classes<L> {
  const { data, rows, cols } = x
  if (rowLabels?.length !== rows) {
    throw new InputError(
      `There are ${rows} rows but ${rowLabels?.length ?? 'no'} labels. Give one label a row.`,
    )
  }
  const list = Array.from(rowLabels)
  const invalidIndex = list.findIndex((label) => !isLabel(label))
  if (invalidIndex >= 0) {
    throw new InputError(
      `The label of row ${invalidIndex} (counting from 0) is ${list[invalidIndex]}. Labels are strings or finite numbers.`,
    )
  }
  const labels = [...new Set(list)].toSorted(compareLabels)
  const labelIndices = new Map(labels.map((label, index) => [label, index]))
  const groups = new Int32Array(list.map((label) => labelIndices.get(label)!))

  // Summing differences from each class's first row avoids cancellation on offset data, and is exact for a
  // constant column.
  const counts = new Float64Array(labels.length)
  const firstOffsets = new Float64Array(labels.length)
  const sums = new Float64Array(labels.length * cols)
  for (let i = 0; i < rows; i++) {
    const c = groups[i]
    if (counts[c]++ === 0) firstOffsets[c] = i * cols
    const first = firstOffsets[c]
    for (let j = 0; j < cols; j++) sums[c * cols + j] += data[i * cols + j] - data[first + j]
  }
  for (let c = 0; c < labels.length; c++) {
    for (let j = 0; j < cols; j++) {
      sums[c * cols + j] = data[firstOffsets[c] + j] + sums[c * cols + j] / counts[c]
      if (!Number.isFinite(sums[c * cols + j])) checkFinite(x)
    }
  }
  return { labels, groups, counts, centers: new Matrix(labels.length, cols, sums) }
}

/** Returns the `mean` of `centers` under `weights` that sum to 1, and the rows √weight·(center − mean). */
export function computeBetweenClassFactor(
  centers: Matrix,
  weights: Float64Array,
): { mean: Float64Array; deviations: Matrix } {
  const { data, rows, cols } = centers
  const meanOffset = new Float64Array(cols)
  for (let c = 0; c < rows; c++)
    for (let j = 0; j < cols; j++) meanOffset[j] += weights[c] * (data[c * cols + j] - data[j])
  const deviations = new Float64Array(data.length)
  for (let c = 0; c < rows; c++) {
    const root = Math.sqrt(weights[c])
    for (let j = 0; j < cols; j++)
      deviations[c * cols + j] = root * (data[c * cols + j] - data[j] - meanOffset[j])
  }
  return {
    mean: meanOffset.map((value, j) => data[j] + value),
    deviations: new Matrix(rows, cols, deviations),
  }
}

/**
 * The d×d scatter matrices, as sums with no divisor: `within` is Σ (x − μ_c)(x − μ_c)ᵀ over the rows, and
 * `between` is Σ n_c (μ_c − μ)(μ_c − μ)ᵀ over the classes. Together they make the total scatter.
 */
export function scatterMatrices(
  input: MatrixInput,
  labels: ArrayLike<Label>,
): { within: Matrix; between: Matrix } {
  const x = toDense(input)
  const classes = groupRows(x, labels)
  const { deviations } = computeBetweenClassFactor(
    classes.centers,
    classes.counts.map((count) => count / x.rows),
  )
  const computeScatter = (rows: Operand, divisor: number): Matrix =>
    withWorkspace((workspace) =>
      toMatrix(workspace, computeGram(workspace, { ...rows, transposed: true }).matrix, divisor),
    )
  return Object.freeze({
    within: computeScatter({ matrix: x, grouping: classes }, 1),
    between: computeScatter({ matrix: deviations }, 1 / x.rows),
  })
}

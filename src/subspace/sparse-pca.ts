/** PCA of a sparse matrix, which is centered implicitly. */
import {
  computeSquaredRowNorms,
  decomposeSparse,
  type Matrix,
  type Sparse,
  type SparseOperand,
} from '../linalg/index.ts'
import { getSafeDivisor, invertEach, throwOverflowError } from './moments.ts'
import { createCountSelector, type PcaSolution, type SolverOptions } from './pca-options.ts'

/** Under the option `variance`, the component count starts here and doubles until it is enough. */
const INITIAL_COUNT = 16

function countColumnEntries({ indices, cols }: Sparse): Float64Array {
  const counts = new Float64Array(cols)
  for (let p = 0; p < indices.length; p++) counts[indices[p]]++
  return counts
}

/** Each column's mean, and its sum of squares about the mean. */
function computeSparseMoments(x: Sparse): { mean: Float64Array; squares: Float64Array } {
  const { data, indices, rows, cols } = x
  const counts = countColumnEntries(x)
  const estimate = new Float64Array(cols)
  for (let p = 0; p < data.length; p++) estimate[indices[p]] += data[p] / rows
  // A second pass removes the rounding error, so that a constant column gives exactly its value.
  const errors = estimate.map((value, j) => (counts[j] - rows) * value)
  for (let p = 0; p < data.length; p++) errors[indices[p]] += data[p] - estimate[indices[p]]
  const mean = estimate.map((value, j) => value + errors[j] / rows)
  const squares = mean.map((value, j) => (rows - counts[j]) * value * value)
  for (let p = 0; p < data.length; p++) squares[indices[p]] += (data[p] - mean[indices[p]]) ** 2
  if (!squares.every(Number.isFinite)) throwOverflowError()
  return { mean, squares }
}

/**
 * (x − mean) / divisors. Only a column with no zeros can have a mean far above its spread, where an implicit
 * shift would cancel, so such columns are centered in a copy of the values.
 */
export function centerSparse(x: Sparse, mean: Float64Array, divisors: Float64Array | null): SparseOperand {
  const scale = invertEach(divisors)
  const counts = countColumnEntries(x)
  if (!counts.includes(x.rows)) return { matrix: x, shift: mean, scale }
  const shift = mean.map((value, j) => (counts[j] === x.rows ? 0 : value))
  const data = Float64Array.from(x.data)
  for (let p = 0; p < data.length; p++) if (counts[x.indices[p]] === x.rows) data[p] -= mean[x.indices[p]]
  return { matrix: { ...x, data }, shift, scale }
}

export function solveSparse(x: Sparse, options: SolverOptions): PcaSolution {
  const { rows, cols } = x
  const { mean, squares } = computeSparseMoments(x)
  const scale = options.scale
    ? squares.map((sum, j) => getSafeDivisor(Math.sqrt(sum / (rows - 1)), mean[j]))
    : null
  const totalScatter = squares.reduce((total, sum, j) => total + sum / (scale?.[j] ?? 1) ** 2, 0)
  const operand = centerSparse(x, mean, scale)
  const maxCount = Math.max(1, Math.min(rows - 1, cols))
  const selectCount = createCountSelector(options, totalScatter, maxCount)
  const minScatter = (Math.max(rows, cols) * Number.EPSILON) ** 2 * totalScatter
  let count = Math.min(
    maxCount,
    options.components ?? (options.variance === undefined ? maxCount : INITIAL_COUNT),
  )
  for (; ; count = Math.min(maxCount, 2 * count)) {
    const { values, right } = decomposeSparse(operand, count)
    const scatter = values.map((value) => value * value).filter((value) => value > minScatter)
    const requiredCount = selectCount(scatter)
    if (requiredCount > count && scatter.length === count) continue
    const kept = scatter.slice(0, requiredCount)
    return { samples: rows, mean, scale, scatter: kept, totalScatter, directions: right.top(kept.length) }
  }
}

/** Each row's distance from the subspace in which it has `scores`, as √(‖row‖² − ‖scores‖²). */
export function computeSparseResiduals(
  { matrix, shift, scale }: SparseOperand,
  scores: Matrix,
): Float64Array {
  const { data, indices, indptr } = matrix
  const square = (value: number, j: number): number => ((value - (shift?.[j] ?? 0)) * (scale?.[j] ?? 1)) ** 2
  const zeroRowNorm = shift?.reduce((sum, _, j) => sum + square(0, j), 0) ?? 0
  return computeSquaredRowNorms(scores).map((scoreNorm, i) => {
    let norm = zeroRowNorm
    for (let p = indptr[i]; p < indptr[i + 1]; p++)
      norm += square(data[p], indices[p]) - square(0, indices[p])
    return Math.sqrt(Math.max(0, norm - scoreNorm))
  })
}

import { computeGram, type Dense, Matrix, withWorkspace } from '../linalg/index.ts'

/** A row is dependent if at most this fraction of its squared norm is outside the earlier rows' span. */
const DEPENDENCE_TOLERANCE = 1e-10
/** Rows processed in each pass over the earlier rows. */
const BLOCK_ROWS = 16

/**
 * Expresses the rows of `x` minus `origin` in an orthonormal basis of their span. Lengths and angles are
 * preserved, in at most `x.rows` columns. This is the Cholesky factorization of their Gram matrix, skipping
 * zero pivots.
 */
export function computeSpanCoordinates(x: Dense, origin: Float64Array): Matrix {
  const { rows } = x
  return withWorkspace((workspace) => {
    const { address, stride } = computeGram(workspace, { matrix: x, shift: origin }).matrix
    const coordinates = workspace.allocateZeros(rows * stride)
    const { heap, kernels } = workspace
    const getRowAddress = (i: number): number => coordinates + i * stride
    /** The index of the row that defines each basis vector. */
    const pivots: number[] = []
    /** The dot product of rows j ≤ i, minus the contribution of the first `axisCount` basis vectors. */
    const computeResidualDot = (j: number, i: number, axisCount: number): number =>
      heap[(address + j * stride) / 8 + i] - kernels.dot(getRowAddress(j), getRowAddress(i), axisCount)
    const projectOnAxis = (axis: number, from: number, to: number): void => {
      const length = heap[getRowAddress(pivots[axis]) / 8 + axis]
      for (let i = from; i < to; i++)
        heap[getRowAddress(i) / 8 + axis] = computeResidualDot(pivots[axis], i, axis) / length
    }

    for (let first = 0; first < rows; first += BLOCK_ROWS) {
      const end = Math.min(rows, first + BLOCK_ROWS)
      for (let axis = 0; axis < pivots.length; axis++) projectOnAxis(axis, first, end)
      for (let i = first; i < end; i++) {
        const residual = computeResidualDot(i, i, pivots.length)
        if (!(residual > DEPENDENCE_TOLERANCE * computeResidualDot(i, i, 0))) continue
        heap[getRowAddress(i) / 8 + pivots.length] = Math.sqrt(residual)
        projectOnAxis(pivots.push(i) - 1, i + 1, end)
      }
    }
    const result = new Matrix(rows, Math.max(1, pivots.length))
    for (let i = 0; i < rows; i++) result.row(i).set(workspace.viewDoubles(getRowAddress(i), result.cols))
    return result
  })
}

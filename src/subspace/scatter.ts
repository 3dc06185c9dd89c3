/** The scatter matrix YᵀY and the Gram matrix YYᵀ of centered data Y, which share their spectrum. */
import {
  computeGram,
  type Dense,
  Matrix,
  multiply,
  multiplySymmetric,
  type Operand,
  subtractOuterProducts,
  type Symmetric,
  type Workspace,
} from '../linalg/index.ts'

export interface CenteredProduct {
  readonly matrix: Symmetric
  /** n times the squared distance from the operand's shift to the true mean, which centering subtracted. */
  readonly cancellation: number
}

/** Computes the d×d scatter about the true mean. `meanOffset` is mean − `x.shift`, in scaled units. */
export function computeCenteredScatter(
  workspace: Workspace,
  x: Operand,
): CenteredProduct & { meanOffset: Float64Array } {
  const { rows } = x.matrix
  const { matrix, sums } = computeGram(workspace, { ...x, transposed: true })
  const meanOffset = sums.map((sum) => sum / rows)
  subtractOuterProducts(
    workspace,
    matrix,
    meanOffset,
    sums.map((sum) => sum / 2),
  )
  return { matrix, meanOffset, cancellation: sums.reduce((total, sum, j) => total + sum * meanOffset[j], 0) }
}

/** The n×n dot products of the rows about their true mean. */
export function computeCenteredGram(workspace: Workspace, x: Operand): CenteredProduct {
  const { rows } = x.matrix
  const { matrix } = computeGram(workspace, x)
  const ones = new Float64Array(rows).fill(1)
  const means = multiplySymmetric(workspace, matrix, ones).map((sum) => sum / rows)
  const cancellation = means.reduce((total, mean) => total + mean)
  subtractOuterProducts(
    workspace,
    matrix,
    ones,
    means.map((mean) => mean - cancellation / (2 * rows)),
  )
  return { matrix, cancellation }
}

/** Computes weights·Y, which maps Gram eigenvectors to column space, and the true mean minus `x.shift`. */
export function combineRows(x: Operand, weights: Matrix): { combined: Matrix; meanOffset: Float64Array } {
  const { rows, cols } = x.matrix
  // Weights that sum to 0 give the same result for any shift. An extra row of 1/n yields the mean's offset.
  const zeroSumWeights = new Matrix(weights.rows + 1, rows)
  for (let k = 0; k < weights.rows; k++) {
    const meanWeight = weights.row(k).reduce((sum, weight) => sum + weight) / rows
    zeroSumWeights.row(k).set(weights.row(k).map((weight) => weight - meanWeight))
  }
  zeroSumWeights.row(weights.rows).fill(1 / rows)
  const product = multiply({ matrix: zeroSumWeights }, { ...x, transposed: true })
  const combined = new Matrix(weights.rows, cols, product.data.subarray(0, weights.rows * cols))
  return { combined, meanOffset: product.row(weights.rows) }
}

/** Rows with zero mean and the scatter FᵀF: F and a zero row, under the reflection that turns the last axis into (1, …, 1). */
export function toCenteredRows({ data, rows, cols }: Dense<Float64Array>): Matrix {
  const result = new Matrix(rows + 1, cols)
  const root = Math.sqrt(rows + 1)
  const last = result.row(rows)
  for (let i = 0; i < rows; i++) for (let j = 0; j < cols; j++) last[j] -= data[i * cols + j] / root
  const shift = last.map((value) => value / (root + 1))
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < cols; j++) result.data[i * cols + j] = data[i * cols + j] + shift[j]
  return result
}

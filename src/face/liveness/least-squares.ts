import { Cholesky, computeGram, type Dense, Matrix, withWorkspace } from '../../linalg/index.ts'

/**
 * Solves a least-squares problem by the normal equations. Each row of `equations` holds the coefficients,
 * then the target value. `ridge` is added to the diagonal, which keeps undetermined unknowns at 0. Non-finite
 * rows give NaN.
 */
export function solveLeastSquares(equations: Dense, ridge: number): Float64Array {
  const size = equations.cols - 1
  return withWorkspace((workspace) => {
    const { matrix } = computeGram(workspace, { matrix: equations, transposed: true })
    const rightHandSide = new Matrix(1, size)
    for (let i = 0; i < size; i++)
      rightHandSide.data[i] = workspace.heap[(matrix.address + i * matrix.stride) / 8 + size]
    const factor = Cholesky.factorize(workspace, { ...matrix, size }, 1, ridge)
    return factor
      ? factor.solveBackward(factor.solveForward(rightHandSide)).data
      : rightHandSide.data.fill(NaN)
  })
}

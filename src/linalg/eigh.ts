import { checkCount, InputError } from '../core/index.ts'
import { type CountSelector, type Eigenpairs, normalizeRowSigns } from './eigenpairs.ts'
import { checkFinite, computeUnitScale, toDense } from './input.ts'
import type { Operator } from './krylov-basis.ts'
import { estimateLanczosProducts, runLanczos, selectBlockSize } from './lanczos.ts'
import type { Dense, Matrix, MatrixInput } from './matrix.ts'
import { transposeOwned } from './row-operations.ts'
import { allocateSymmetric, type Symmetric } from './symmetric.ts'
import { solveByReduction } from './tridiagonal.ts'
import { withWorkspace, type Workspace } from './workspace.ts'

export interface EighOptions {
  /** Compute only this many of the largest eigenvalues. */
  readonly top?: number
}

export interface EighResult {
  /** Eigenvalues in descending order. */
  readonly values: Float64Array
  /** One unit eigenvector per column, as in NumPy: A·V = V·diag(values). */
  readonly vectors: Matrix
}

/** a[i][j] and a[j][i] may differ by this fraction of the largest entry, to allow for float32 rounding. */
const SYMMETRY_TOLERANCE = 1e-6

/** The eigendecomposition of a symmetric matrix. */
export function eigh(input: MatrixInput, { top }: EighOptions = {}): EighResult {
  const a = toDense(input)
  if (a.rows !== a.cols) throw new InputError(`eigh needs a square matrix, not ${a.rows}×${a.cols}.`)
  checkCount('top', top)
  const count = Math.min(top ?? a.rows, a.rows)
  return withWorkspace((workspace) => {
    const matrix = allocateSymmetric(workspace, a.rows)
    const scale = loadSymmetric(a, workspace.heap, matrix)
    const { values, vectors } = findLargestEigenpairs(workspace, matrix, () => count)
    for (let i = 0; i < count; i++) values[i] /= scale
    normalizeRowSigns(vectors)
    return Object.freeze({ values, vectors: transposeOwned(vectors) })
  })
}

/** Writes the symmetric part of `a`, scaled to entries near 1, and returns that scale. */
function loadSymmetric(a: Dense, heap: Float64Array, { address, stride, size }: Symmetric): number {
  const { data } = a
  let largest = 0
  for (let i = 0; i < data.length; i++) largest = Math.max(largest, Math.abs(data[i]))
  if (!Number.isFinite(largest)) checkFinite(a)
  const scale = computeUnitScale(largest)
  for (let i = 0; i < size; i++) {
    const row = (address + i * stride) / 8
    for (let j = i & ~3; j < size; j++) {
      const entry = data[i * size + j]
      const mirror = data[j * size + i]
      if (Math.abs(entry - mirror) > SYMMETRY_TOLERANCE * largest) {
        throw new InputError(
          `eigh needs a symmetric matrix, but row ${i}, column ${j} is ${entry} and row ${j}, column ${i} is ${mirror}. For other matrices, use svd.`,
        )
      }
      heap[row + j] = (entry * scale + mirror * scale) / 2
    }
  }
  return scale
}

/** Finds the largest eigenpairs of `matrix`, which may be overwritten. `selectCount` determines how many. */
export function findLargestEigenpairs(
  workspace: Workspace,
  matrix: Symmetric,
  selectCount: CountSelector,
  tolerance?: number,
): Eigenpairs {
  const { address, stride, size } = matrix
  // More than size / 2 Lanczos products cost more than a full tridiagonal reduction.
  const maxProducts = Math.floor(size / 2)
  if (estimateLanczosProducts(selectCount(new Float64Array(0))) < 0.8 * maxProducts) {
    const blockSize = selectBlockSize(4 * size * size)
    const operator: Operator = {
      size,
      blockSize,
      cost: size * size,
      apply: (x, y) => workspace.kernels.runSymmetricPass(address, stride, size, 0, 0, x, y, blockSize),
    }
    const pairs = runLanczos(workspace, operator, selectCount, { maxProducts, tolerance })
    if (pairs) return pairs
  }
  return solveByReduction(workspace, matrix, selectCount)
}

import { checkCount } from '../core/index.ts'
import { type CountSelector, normalizeRowSigns } from './eigenpairs.ts'
import { narrowToBytes, toDense } from './input.ts'
import { estimateLeadingVectors } from './leading-vectors.ts'
import type { Dense, Matrix, MatrixInput } from './matrix.ts'
import { multiply } from './product.ts'
import { transposeOwned } from './row-operations.ts'
import { findLeadingSparseVectors } from './sparse-vectors.ts'
import { isSparse, multiplySparse, type SparseInput, type SparseOperand, toSparse } from './sparse.ts'
import { diagonalize, recoverVectors } from './svd-reduction.ts'
import { withWorkspace } from './workspace.ts'

export interface SvdOptions {
  /** Keep only this many of the largest singular values. */
  readonly rank?: number
}

/** x = u·diag(s)·vt, for an n×d matrix x and k = min(n, d, rank). */
export interface SvdResult {
  /** n×k, with orthonormal columns. */
  readonly u: Matrix
  /** k singular values, largest first. */
  readonly s: Float64Array
  /** k×d, with orthonormal rows. */
  readonly vt: Matrix
}

/** With fewer rows or columns than this, the full reduction is fast enough for any `rank`. */
const MIN_TRUNCATED_SIDE = 32

/** The thin singular value decomposition. It is backward stable: exact for a matrix within rounding of x. */
export function svd(input: MatrixInput | SparseInput, { rank }: SvdOptions = {}): SvdResult {
  const x = isSparse(input) ? toSparse(input) : toDense(input)
  checkCount('rank', rank)
  const short = Math.min(x.rows, x.cols)
  const count = Math.min(short, rank ?? Infinity)
  const { left, values, right } = isSparse(x)
    ? decomposeSparse({ matrix: x }, count)
    : decomposeDense(x, count)
  normalizeRowSigns(right).forEach((sign, j) => {
    if (sign < 0) negate(left.row(j))
  })
  return Object.freeze({ u: transposeOwned(left), s: values, vt: right })
}

/** Singular values, with their left and right vectors as rows. */
export interface SingularTriplets {
  readonly left: Matrix
  readonly values: Float64Array
  readonly right: Matrix
}

function decomposeDense(x: Dense, count: number): SingularTriplets {
  const short = Math.min(x.rows, x.cols)
  const truncated =
    short >= MIN_TRUNCATED_SIDE && count <= short / 3 ? solveTruncated(narrowToBytes(x), count) : undefined
  return truncated ?? solveByReduction(x, count)
}

/** Finds the vectors V of the shorter side by iteration, and refines them by the SVD of the thin matrix xV. */
export function decomposeSparse(operand: SparseOperand, count: number): SingularTriplets {
  const { vectors, transposed } = findLeadingSparseVectors(operand, count)
  const { left, values, right } = solveByReduction(multiplySparse(operand, vectors, transposed), count)
  const refined = multiply({ matrix: right }, { matrix: vectors, transposed: true })
  return transposed ? { left: refined, values, right: left } : { left, values, right: refined }
}

function solveByReduction(x: Dense, count: number): SingularTriplets {
  return withWorkspace((workspace) => {
    const { values, positions, signs, left, right } = diagonalize(workspace, x, count)
    const selected = positions.slice(0, count)
    const leftVectors = recoverVectors(workspace, left, selected)
    for (let j = 0; j < count; j++) if (signs[j] < 0) negate(leftVectors.row(j))
    return {
      left: leftVectors,
      values: values.slice(0, count),
      right: recoverVectors(workspace, right, selected),
    }
  })
}

/**
 * Refines estimated vectors V by the SVD of the thin matrix xV, so that xv = σu holds. The triplets are then
 * exact for a matrix that differs from x by the residuals xᵀu − σv. Returns undefined if those exceed
 * rounding error.
 */
function solveTruncated(x: Dense, count: number): SingularTriplets | undefined {
  const estimate = estimateLeadingVectors(x, count)
  if (!estimate) return undefined
  const { vectors, transposed } = estimate
  const thin = solveByReduction(multiply({ matrix: x, transposed }, { matrix: vectors }), count)
  const { left, values } = thin
  const right = multiply({ matrix: thin.right }, { matrix: vectors, transposed: true })
  const mapped = multiply({ matrix: left }, { matrix: x, transposed: !transposed })
  const tolerance = Math.max(x.rows, x.cols) * Number.EPSILON * values[0]
  const stable = values.every((value, j) => {
    const vector = right.row(j)
    return (
      mapped.row(j).reduce((sum, entry, i) => sum + (entry - value * vector[i]) ** 2, 0) <= tolerance ** 2
    )
  })
  if (!stable) return undefined
  return transposed ? { left: right, values, right: left } : { left, values, right }
}

function negate(vector: Float64Array): void {
  for (let i = 0; i < vector.length; i++) vector[i] = 0 - vector[i]
}

/** Returns all singular values, and the right singular vectors of the first `selectCount(values)`. */
export function findRightSingularVectors(
  x: Dense,
  selectCount: CountSelector,
): { values: Float64Array; vectors: Matrix } {
  return withWorkspace((workspace) => {
    const { values, positions, right } = diagonalize(
      workspace,
      x,
      Math.min(x.rows, x.cols, selectCount(new Float64Array(0))),
    )
    return { values, vectors: recoverVectors(workspace, right, positions.slice(0, selectCount(values))) }
  })
}

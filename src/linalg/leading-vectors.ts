/** Fast estimates of the leading singular vectors, from XᵀX or XXᵀ. The caller must verify them. */
import type { Eigenpairs } from './eigenpairs.ts'
import { findLargestEigenpairs } from './eigh.ts'
import { isInSafeRange } from './input.ts'
import { runLanczos } from './lanczos.ts'
import type { Dense, Matrix } from './matrix.ts'
import { createNormalOperator, getMaxProducts, isLanczosFaster } from './normal-operator.ts'
import { computeGram } from './product.ts'
import { computeTrace } from './symmetric.ts'
import { withWorkspace } from './workspace.ts'

/** Run Lanczos until the residuals are at the level of rounding error. */
const TOLERANCE = 1e-14
/** Eigenvalues err by about ε times the largest, so far below this fraction their order is unreliable. */
const MIN_EIGENVALUE_RATIO = 1e-10

export interface LeadingVectors {
  /** Orthonormal rows: right singular vectors, or left ones if `transposed`. */
  readonly vectors: Matrix
  readonly transposed: boolean
}

/** Returns undefined if squaring overflows, underflows or loses any of the `count` singular values. */
export function estimateLeadingVectors(x: Dense, count: number): LeadingVectors | undefined {
  const iterated = isLanczosFaster(x, count) ? solveByLanczos(x, count) : undefined
  const transposed = !iterated && x.rows < x.cols
  const pairs = iterated ?? solveByGram(x, count, transposed)
  if (!pairs || !(pairs.values[count - 1] > MIN_EIGENVALUE_RATIO * pairs.values[0])) return undefined
  return { vectors: pairs.vectors, transposed }
}

const solveByLanczos = (x: Dense, count: number): Eigenpairs | undefined =>
  withWorkspace((workspace) => {
    const operator = createNormalOperator(workspace, x)
    return isInSafeRange(operator.sumOfSquares)
      ? runLanczos(workspace, operator, () => count, { maxProducts: getMaxProducts(x), tolerance: TOLERANCE })
      : undefined
  })

const solveByGram = (x: Dense, count: number, transposed: boolean): Eigenpairs | undefined =>
  withWorkspace((workspace) => {
    const { matrix } = computeGram(workspace, { matrix: x, transposed: !transposed })
    return isInSafeRange(computeTrace(workspace, matrix))
      ? findLargestEigenpairs(workspace, matrix, () => count, TOLERANCE)
      : undefined
  })

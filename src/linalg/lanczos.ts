/** The largest eigenpairs of an operator, by the block Lanczos method with full reorthogonalization and restarts. */
import type { CountSelector, Eigenpairs } from './eigenpairs.ts'
import { KrylovBasis, type Operator } from './krylov-basis.ts'
import { solveByReduction } from './tridiagonal.ts'
import { roundUp, type Workspace } from './workspace.ts'

export interface LanczosOptions {
  /** The number of vectors that the operator may multiply. */
  readonly maxProducts: number
  /** The relative residual at which an eigenpair has converged. The eigenvalue's error is about its square. */
  readonly tolerance?: number
}

const DEFAULT_TOLERANCE = 1e-11
/** Residuals and gaps below this fraction of the operator's norm are rounding error. */
const ROUNDING_ERROR = 4 * Number.EPSILON
/** Eigenvalues within this relative distance may be copies of one, as far as the iteration can tell. */
const CLUSTER_WIDTH = 1e-6
/** Eigenvalues within this relative distance are equal for the caller. */
const TIE_WIDTH = 1e-13
/** The largest basis: 2 GiB. */
const MAX_BASIS_ENTRIES = 2 ** 28

/** Estimates the products to find `count` eigenpairs, assuming a decaying spectrum. */
export const estimateLanczosProducts = (count: number): number => Math.ceil(2 * count + 36)

/** A matrix above 48 MiB comes from main memory, so more vectors share each pass, though they converge later. */
export const selectBlockSize = (matrixBytes: number): number => (matrixBytes > 48 << 20 ? 4 : 2)

/** The length at which the basis restarts. A longer one converges little faster. */
const getRestartLength = (count: number, blockSize: number): number => 4 * (count + blockSize) + 60

/** Returns undefined if the pairs do not converge within `maxProducts`; the caller must then use a direct method. */
export function runLanczos(
  workspace: Workspace,
  operator: Operator,
  selectCount: CountSelector,
  { maxProducts, tolerance = DEFAULT_TOLERANCE }: LanczosOptions,
): Eigenpairs | undefined {
  const { size } = operator
  // A selector that depends on the eigenvalues asks for more of them when all are zero.
  const isCountFixed = selectCount(new Float64Array(1)) === selectCount(new Float64Array(0))
  let remainingProducts = maxProducts
  for (let blockSize = Math.max(2, operator.blockSize); ; blockSize *= 2) {
    const maxLength = isCountFixed ? getRestartLength(selectCount(new Float64Array(0)), blockSize) : Infinity
    const capacity = Math.floor(Math.min(maxLength, remainingProducts, size / 2, MAX_BASIS_ENTRIES / size))
    let mayMissCopies = false
    const result = workspace.scope(() => {
      const basis = new KrylovBasis(workspace, operator, blockSize, capacity)
      const limits = { blockSize, capacity, maxProducts: remainingProducts, tolerance }
      const pairs = iterate(workspace, basis, operator.cost, selectCount, limits)
      remainingProducts -= basis.productCount
      mayMissCopies = !!pairs && hasFullCluster(pairs.values, blockSize, basis.norm)
      if (!pairs || mayMissCopies) return undefined
      basis.restart(pairs)
      return { values: pairs.values, vectors: basis.toMatrix() }
    })
    if (!mayMissCopies) return result
  }
}

/**
 * A Krylov space from `blockSize` random vectors contains at most that many eigenvectors of a repeated
 * eigenvalue. So an eigenvalue can be missing only if `values` has a cluster of that size above the last one.
 */
function hasFullCluster(values: Float64Array, blockSize: number, norm: number): boolean {
  const noise = 8 * ROUNDING_ERROR * norm
  return (
    values.length > blockSize &&
    values.some(
      (value, i) =>
        value - values[i + blockSize - 1] <= CLUSTER_WIDTH * Math.abs(value) + noise &&
        value - values.at(-1)! > TIE_WIDTH * Math.abs(value) + noise,
    )
  )
}

interface IterationLimits extends Required<LanczosOptions> {
  readonly blockSize: number
  readonly capacity: number
}

/** Extends `basis` until the selected Ritz pairs converge. Their vectors are in the basis's coordinates. */
function iterate(
  workspace: Workspace,
  basis: KrylovBasis,
  productCost: number,
  selectCount: CountSelector,
  { blockSize, capacity, maxProducts, tolerance }: IterationLimits,
): Eigenpairs | undefined {
  let count = selectCount(new Float64Array(0))
  const getMaxLength = (): number => Math.min(capacity, getRestartLength(count, blockSize))
  const isFull = (): boolean => basis.length + blockSize > getMaxLength()
  const hasRoom = (): boolean => count + 2 * blockSize <= capacity
  for (let steps = 2 * count + 4 * blockSize + 4; hasRoom();) {
    for (const end = basis.length + roundUp(steps, blockSize); basis.length < end && !isFull();)
      basis.extend()
    if (!Number.isFinite(basis.norm)) break
    const { length } = basis
    const pairs = workspace.scope(() =>
      solveByReduction(workspace, basis.loadProjection(), (values) => {
        count = selectCount(values)
        // A restart also keeps the next Ritz vectors, which speed up the convergence of the selected ones.
        return isFull() ? count + Math.max(0, Math.floor((length - count) / 3)) : count
      }),
    )
    const converged = pairs.values.subarray(0, count).filter((value, i) => {
      const residual = basis.computeResidual(pairs.vectors.row(i))
      return residual <= Math.max(tolerance * Math.abs(value), ROUNDING_ERROR * basis.norm)
    })
    if (converged.length === count) return { values: converged, vectors: pairs.vectors.top(count) }
    if (basis.productCount >= maxProducts) break
    if (isFull()) basis.restart(pairs)
    // The products until the next check should cost at least as much as the check.
    const checkCost = length * length * (2 * length + 500)
    steps = Math.max(1.5 * (count - converged.length), Math.min(length / 4, checkCost / productCost), 1)
  }
  return undefined
}

/**
 * Recovers variances too small for one product: the part of the data orthogonal to the accurate components is
 * formed and decomposed separately. This is several times faster than the SVD, and handles steep spectra and
 * dependent columns.
 */
import { type Dense, type Eigenpairs, Matrix, multiply, type Operand } from '../linalg/index.ts'
import { invertEach } from './moments.ts'
import { createCountSelector, type PcaSolution, type SolverOptions } from './pca-options.ts'
import { type PcaEstimate, solveBySmallerProduct } from './pca-product-solvers.ts'
import { toCenteredRows } from './scatter.ts'

/** The remainder errs by ε times the largest singular value, so variances above this ratio hold to 1e-9. */
const MIN_VARIANCE_RATIO = 1e-12
/** The maximum entries in a remainder. Beyond it the SVD is used, which needs no copy of the data. */
const MAX_REMAINDER_ENTRIES = 1 << 26

/** A scatter ≥ `minSignal` is accurate, and one ≤ `maxNoise` is rounding error. Others require the SVD. */
interface ScatterBounds {
  readonly minSignal: number
  readonly maxNoise: number
}

/** Completes an estimate whose last components are inaccurate. Returns undefined if that requires the SVD. */
export function solveByDeflation(
  x: Dense,
  initial: PcaEstimate,
  options: SolverOptions,
): PcaSolution | undefined {
  const { rows, cols } = x
  const { scale } = initial
  const maxCount = Math.min(rows - 1, cols)
  const full = initial.scatter.length === maxCount ? initial : solveBySmallerProduct(x, scale, {})
  if (!full) return undefined
  const { mean, totalScatter } = full
  const largest = full.scatter[0]
  const offset = rows * mean.reduce((sum, value, j) => sum + (value / (scale ? scale[j] : 1)) ** 2, 0)
  const bounds = {
    minSignal: Math.max(MIN_VARIANCE_RATIO * largest, Number.EPSILON ** 2 * offset),
    maxNoise: (Math.max(rows, cols) * Number.EPSILON) ** 2 * largest,
  }
  const pairs = deflate({ matrix: x, shift: mean, scale: invertEach(scale) }, full, bounds)
  if (!pairs) return undefined
  const { values, vectors } = pairs
  const requiredCount = createCountSelector(options, totalScatter, maxCount)(values)
  // Apparent rounding error may be a column with a very small scale, which only the SVD can distinguish.
  if (values.length < requiredCount && !scale && hasLowVarianceColumn(x, bounds.minSignal)) return undefined
  const count = Math.min(requiredCount, values.length)
  return { ...full, scatter: values.slice(0, count), directions: vectors.top(count) }
}

function deflate(
  y: Operand,
  { scatter, directions, accurateCount }: PcaEstimate,
  bounds: ScatterBounds,
): Eigenpairs | undefined {
  const { rows, cols } = y.matrix
  const accurate = scatter.subarray(0, accurateCount)
  if (!(accurate[accurateCount - 1] >= bounds.minSignal)) return undefined
  if (accurateCount === scatter.length) return { values: scatter, vectors: directions }
  const head = new Matrix(accurateCount, cols, directions.data.subarray(0, accurateCount * cols))
  const tail = new Matrix(
    scatter.length - accurateCount,
    cols,
    directions.data.subarray(accurateCount * cols),
  )
  const isWide = rows <= cols
  if (!isWide && rows * tail.rows > MAX_REMAINDER_ENTRIES) return undefined

  const remainder = isWide ? toCenteredRows(removeProjection(head, tail)) : multiply(y, { matrix: tail })
  if (remainder.data.reduce((sum, entry) => sum + entry * entry, 0) <= bounds.maxNoise)
    return { values: accurate, vectors: head }
  const estimate = solveBySmallerProduct(remainder, null, {})
  const remainderPairs = estimate && deflate({ matrix: remainder, shift: estimate.mean }, estimate, bounds)
  if (!remainderPairs) return undefined

  const values = new Float64Array(accurateCount + remainderPairs.values.length)
  values.set(accurate)
  values.set(
    remainderPairs.values.map((value) => Math.min(value, accurate[accurateCount - 1])),
    accurateCount,
  )
  const vectors = new Matrix(values.length, cols)
  vectors.data.set(head.data)
  const mapped = isWide
    ? remainderPairs.vectors
    : multiply({ matrix: remainderPairs.vectors }, { matrix: tail, transposed: true })
  vectors.data.set(mapped.data, head.data.length)
  return { values, vectors }
}

/** Returns `rows` minus their projection onto the orthonormal rows of `basis`. */
function removeProjection(basis: Matrix, rows: Matrix): Matrix {
  const result = multiply(
    { matrix: multiply({ matrix: rows }, { matrix: basis }) },
    { matrix: basis, transposed: true },
  )
  for (let i = 0; i < result.data.length; i++) result.data[i] = rows.data[i] - result.data[i]
  return result
}

/** Whether some column has a nonzero scatter below `minSignal`. Most are ruled out within a few rows. */
function hasLowVarianceColumn({ data, rows, cols }: Dense, minSignal: number): boolean {
  const candidates = Int32Array.from({ length: cols }, (_, j) => j)
  const scatter = new Float64Array(cols)
  let count = cols
  for (let i = 1; i < rows; i++) {
    for (let k = count - 1; k >= 0; k--) {
      const j = candidates[k]
      // Differences of consecutive rows have at most four times the scatter, and need no mean.
      const step = data[i * cols + j] - data[(i - 1) * cols + j]
      if (step !== 0) scatter[j] += step ** 2 / 4 + Number.MIN_VALUE
      if (scatter[j] >= minSignal) candidates[k] = candidates[--count]
    }
  }
  return candidates.subarray(0, count).some((j) => scatter[j] > 0)
}

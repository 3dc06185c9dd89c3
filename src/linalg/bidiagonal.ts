import { hypot, RotationLog } from './rotation-log.ts'
import type { Workspace } from './workspace.ts'

export interface BidiagonalRotations {
  readonly left: RotationLog
  readonly right: RotationLog
}

/** The heap and the two heap indices at which a sweep writes its left and right rotations. */
interface RotationOutput {
  readonly heap: Float64Array
  readonly left: number
  readonly right: number
}

const TOLERANCE = 4 * Number.EPSILON
/** Entries below this count as zero. Callers scale the matrix to entries near 1. */
const UNDERFLOW_THRESHOLD = 1e-150

/**
 * Demmel and Kahan's QR iteration on the upper bidiagonal matrix with diagonal `d` and superdiagonal `e`.
 * Small singular values get the same relative accuracy as large ones. On return `d` holds them, unsorted and
 * signed, and `e` is overwritten.
 */
export function diagonalizeBidiagonal(
  workspace: Workspace,
  d: Float64Array,
  e: Float64Array,
): BidiagonalRotations {
  const left = new RotationLog(workspace)
  const right = new RotationLog(workspace)
  let sweepCount = 0
  for (let high = d.length - 1; high > 0;) {
    if (Math.abs(e[high - 1]) <= TOLERANCE * Math.abs(d[high]) + UNDERFLOW_THRESHOLD) {
      e[--high] = 0
      continue
    }
    let low = high - 1
    while (low > 0 && Math.abs(e[low - 1]) > UNDERFLOW_THRESHOLD) low--
    const reciprocalCondition = splitOrEstimateCondition(d, e, low, high)
    if (reciprocalCondition < 0) continue
    if (++sweepCount > 60 * d.length) throw new Error('The singular value iteration did not converge.')
    const out = { left: left.beginSweep(low, high), right: right.beginSweep(low, high), heap: workspace.heap }
    // A shift adds an error of ε times the largest singular value, which would swamp a very small one.
    if (reciprocalCondition < 1e-5) sweepWithoutShift(d, e, low, high, out)
    else sweepWithShift(d, e, low, high, out)
  }
  return { left, right }
}

/** Zeroes a negligible entry of `e` and returns −1, or else estimates σ_min / σ_max of `low`…`high`. */
function splitOrEstimateCondition(d: Float64Array, e: Float64Array, low: number, high: number): number {
  let mu = Math.abs(d[low])
  let smallest = mu
  let largest = mu
  for (let k = low; k < high; k++) {
    const offDiagonal = Math.abs(e[k])
    if (offDiagonal <= TOLERANCE * mu) {
      e[k] = 0
      return -1
    }
    const next = Math.abs(d[k + 1])
    mu = (next * mu) / (mu + offDiagonal)
    if (mu < smallest) smallest = mu
    if (next + offDiagonal > largest) largest = next + offDiagonal
  }
  return smallest / largest
}

/** The smaller singular value of [[f, g], [0, h]]. */
function computeSmallerSingularValue(f: number, g: number, h: number): number {
  const larger = (hypot(f + h, g) + hypot(f - h, g)) / 2
  return Math.abs((f / larger) * h)
}

function sweepWithShift(
  d: Float64Array,
  e: Float64Array,
  low: number,
  high: number,
  out: RotationOutput,
): void {
  const { heap } = out
  const shift = computeSmallerSingularValue(d[high - 1], e[high - 1], d[high])
  let x = (Math.abs(d[low]) - shift) * (Math.sign(d[low]) + shift / d[low])
  let bulge = e[low]
  for (let k = low, offset = 0; k < high; k++, offset += 2) {
    let r = hypot(x, bulge)
    let c = (heap[out.right + offset] = r === 0 ? 1 : x / r)
    let s = (heap[out.right + offset + 1] = r === 0 ? 0 : bulge / r)
    if (k > low) e[k - 1] = r
    x = c * d[k] + s * e[k]
    bulge = s * d[k + 1]
    const offDiagonal = c * e[k] - s * d[k]
    const lowerDiagonal = c * d[k + 1]

    r = d[k] = hypot(x, bulge)
    c = heap[out.left + offset] = r === 0 ? 1 : x / r
    s = heap[out.left + offset + 1] = r === 0 ? 0 : bulge / r
    x = c * offDiagonal + s * lowerDiagonal
    d[k + 1] = c * lowerDiagonal - s * offDiagonal
    if (k + 1 < high) {
      bulge = s * e[k + 1]
      e[k + 1] *= c
    }
  }
  e[high - 1] = x
}

/** The zero-shift QR sweep. It has no subtraction, so there is no cancellation error. */
function sweepWithoutShift(
  d: Float64Array,
  e: Float64Array,
  low: number,
  high: number,
  out: RotationOutput,
): void {
  const { heap } = out
  let rightC = 1
  let leftC = 1
  let leftS = 0
  for (let k = low, offset = 0; k < high; k++, offset += 2) {
    const x = d[k] * rightC
    const r = hypot(x, e[k])
    rightC = heap[out.right + offset] = x / r
    const rightS = (heap[out.right + offset + 1] = e[k] / r)
    if (k > low) e[k - 1] = leftS * r
    const upperDiagonal = leftC * r
    const bulge = d[k + 1] * rightS
    d[k] = hypot(upperDiagonal, bulge)
    leftC = heap[out.left + offset] = d[k] === 0 ? 1 : upperDiagonal / d[k]
    leftS = heap[out.left + offset + 1] = d[k] === 0 ? 0 : bulge / d[k]
  }
  const last = d[high] * rightC
  d[high] = last * leftC
  e[high - 1] = last * leftS
}

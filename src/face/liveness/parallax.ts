/**
 * Distinguishes a turning head from a turning print. Landmarks cannot, because the mesh network gives a bent
 * print a nose that moves like a real one. Instead, the frontal view's pixels are registered onto the turned
 * view's (Lucas and Kanade, 1981) under two motion models: a bending sheet, and a sheet plus a depth term
 * that shifts each point horizontally by its depth times the tangent of the turn. Only a real head needs the
 * depth term.
 */
import { Matrix } from '../../linalg/index.ts'
import {
  decodeContrastLevels,
  type FacePoint,
  type FaceView,
  GRID,
  GRID_COORDINATES,
  sampleContrast,
  type SerializedFaceView,
} from './face-view.ts'
import { solveLeastSquares } from './least-squares.ts'

export interface Parallax {
  /** The turn implied by the depth term, in degrees, with the sign of the change in yaw. */
  readonly angle: number
  /** Mean squared residual between the views under the sheet model and under the head model. */
  readonly sheetError: number
  readonly headError: number
}

/** Motion parameters: the horizontal ones, then the vertical ones. */
type Motion = Float64Array

const MIN_ANGLE_DEGREES = 6.5
/**
 * The head model must fit better than the sheet model, and fit well: views that do not match give an
 * arbitrary angle.
 */
const MAX_HEAD_TO_SHEET_ERROR_RATIO = 0.92
/** The residual of a real head grows with its turn, so a small turn with a large residual is a failed registration. */
const MAX_HEAD_ERROR = { base: 0.015, perDegree: 0.0025, limit: 0.06 }

const CREASE_POSITIONS = [-0.4, -0.15, 0, 0.15, 0.4]
const MAX_ITERATIONS = 8
/** Iteration stops when the error exceeds this fraction of the best error so far. */
const CONVERGENCE_RATIO = 0.995
/** Step of the central differences: half a pixel of the aligned face. */
const GRADIENT_STEP = 0.012
/** Residuals above this, such as those of a blink or a reflection, are down-weighted. */
const OUTLIER_THRESHOLD = 0.3

/**
 * Basis functions for a plane in perspective, a curl about any axis, and vertical creases. The depth term is
 * first.
 */
function computeMotionBasis([x, y]: FacePoint, depth: number): { horizontal: number[]; vertical: number[] } {
  const quadratic = [1, x, y, x * x, x * y, y * y]
  return {
    horizontal: [-depth, ...quadratic, ...CREASE_POSITIONS.map((crease) => Math.abs(x - crease))],
    vertical: [...quadratic, Math.abs(x) * y, Math.abs(x)],
  }
}

const HORIZONTAL_PARAMETER_COUNT = computeMotionBasis([0, 0], 0).horizontal.length
const PARAMETER_COUNT = HORIZONTAL_PARAMETER_COUNT + computeMotionBasis([0, 0], 0).vertical.length
/** For each grid point, its displacement per unit of each parameter, with zero depth. */
const SHEET_BASIS = Float64Array.from(
  GRID.flatMap((gridPoint) => Object.values(computeMotionBasis(gridPoint, 0)).flat()),
)
// Scratch buffers, overwritten by every iteration.
const warpedGrid = new Float64Array(GRID_COORDINATES.length)
const samples = Array.from({ length: 5 }, () => new Float64Array(GRID.length))
const equations = new Matrix(GRID.length, PARAMETER_COUNT + 1)

function interpolateDepth(gridPoint: FacePoint, points: readonly FacePoint[]): number {
  let sum = 0
  let totalWeight = 0
  for (const point of points) {
    const squaredDistance = (point[0] - gridPoint[0]) ** 2 + (point[1] - gridPoint[1]) ** 2 + 0.004
    const weight = 1 / (squaredDistance * squaredDistance * squaredDistance)
    sum += weight * point[2]
    totalWeight += weight
  }
  return sum / totalWeight
}

/** Fits the motion model to the landmarks, as an initial estimate. */
function fitMeshMotion(from: readonly FacePoint[], to: readonly FacePoint[], useDepth: boolean): Motion {
  const basis = from.map((point) => computeMotionBasis(point, useDepth ? point[2] : 0))
  const fitAxis = (direction: 'horizontal' | 'vertical', axis: number): Float64Array => {
    const data = Float64Array.from(
      basis.flatMap((row, i) => [...row[direction], to[i][axis] - from[i][axis]]),
    )
    return solveLeastSquares({ data, rows: basis.length, cols: data.length / basis.length }, 0.01)
  }
  return Float64Array.of(...fitAxis('horizontal', 0), ...fitAxis('vertical', 1))
}

/** Writes the grid, displaced by `motion`, to `warpedGrid`. */
function warpGrid(basis: Float64Array, motion: Motion): void {
  const [horizontalCount, parameterCount, from, to] = [
    HORIZONTAL_PARAMETER_COUNT,
    PARAMETER_COUNT,
    GRID_COORDINATES,
    warpedGrid,
  ]
  for (let i = 0, offset = 0; i < to.length; i += 2, offset += parameterCount) {
    let x = from[i]
    let y = from[i + 1]
    for (let k = 0; k < horizontalCount; k++) x += motion[k] * basis[offset + k]
    for (let k = horizontalCount; k < parameterCount; k++) y += motion[k] * basis[offset + k]
    to[i] = x
    to[i + 1] = y
  }
}

/**
 * Writes the linear system for a step from `warpedGrid` to `equations`, and returns the mean squared residual
 * there.
 */
function linearize(reference: Float64Array, turned: FaceView, basis: Float64Array): number {
  const [horizontalCount, parameterCount, { data }] = [HORIZONTAL_PARAMETER_COUNT, PARAMETER_COUNT, equations]
  const [center, right, left, below, above] = samples
  sampleContrast(turned, warpedGrid, 0, 0, center)
  sampleContrast(turned, warpedGrid, GRADIENT_STEP, 0, right)
  sampleContrast(turned, warpedGrid, -GRADIENT_STEP, 0, left)
  sampleContrast(turned, warpedGrid, 0, GRADIENT_STEP, below)
  sampleContrast(turned, warpedGrid, 0, -GRADIENT_STEP, above)
  let error = 0
  for (
    let i = 0, offset = 0, row = 0;
    i < reference.length;
    i++, offset += parameterCount, row += parameterCount + 1
  ) {
    const isOutside = Number.isNaN(right[i] + left[i] + below[i] + above[i])
    const difference = isOutside ? reference[i] : reference[i] - center[i]
    const weight = isOutside
      ? 0
      : 1 / Math.sqrt(1 + (difference * difference) / (OUTLIER_THRESHOLD * OUTLIER_THRESHOLD))
    const dx = isOutside ? 0 : (weight * (right[i] - left[i])) / (2 * GRADIENT_STEP)
    const dy = isOutside ? 0 : (weight * (below[i] - above[i])) / (2 * GRADIENT_STEP)
    error += difference * difference
    for (let k = 0; k < horizontalCount; k++) data[row + k] = dx * basis[offset + k]
    for (let k = horizontalCount; k < parameterCount; k++) data[row + k] = dy * basis[offset + k]
    data[row + parameterCount] = weight * difference
  }
  return error / reference.length
}

/** Refines `motion` by Gauss-Newton iteration, and returns the iterate with the lowest error. */
function registerViews(
  reference: Float64Array,
  turned: FaceView,
  basis: Float64Array,
  motion: Motion,
): { motion: Motion; error: number } {
  let best = { motion, error: Infinity }
  for (let iteration = 1; ; iteration++) {
    warpGrid(basis, motion)
    const error = linearize(reference, turned, basis)
    const hasConverged = error > CONVERGENCE_RATIO * best.error
    if (error < best.error) best = { motion, error }
    if (hasConverged || iteration === MAX_ITERATIONS) return best
    const step = solveLeastSquares(equations, 1)
    // Noise inflates the image gradients, which shortens the Gauss-Newton step, so over-relax it.
    motion = motion.map((value, k) => value + 1.5 * step[k])
  }
}

/** Whether the measurement shows a real head whose mesh turned by `yawChange` degrees. */
export function isHeadTurn({ angle, sheetError, headError }: Parallax, yawChange: number): boolean {
  const { base, perDegree, limit } = MAX_HEAD_ERROR
  return (
    Math.sign(yawChange) * angle >= MIN_ANGLE_DEGREES &&
    headError <= MAX_HEAD_TO_SHEET_ERROR_RATIO * sheetError &&
    headError <= Math.min(limit, base + perDegree * Math.abs(yawChange))
  )
}

export function measureParallax(frontal: SerializedFaceView, turned: FaceView): Parallax {
  const reference = decodeContrastLevels(frontal)
  const headBasis = SHEET_BASIS.slice()
  for (let i = 0; i < GRID.length; i++)
    headBasis[i * PARAMETER_COUNT] = -interpolateDepth(GRID[i], frontal.points)
  const sheet = registerViews(
    reference,
    turned,
    SHEET_BASIS,
    fitMeshMotion(frontal.points, turned.points, false),
  )
  // Two initial estimates, so that neither the landmarks' bias towards a head nor a local minimum of the
  // sheet decides.
  const [head] = [sheet.motion, fitMeshMotion(frontal.points, turned.points, true)]
    .map((start) => registerViews(reference, turned, headBasis, start))
    .toSorted((a, b) => a.error - b.error)
  return {
    angle: (Math.atan(head.motion[0]) * 180) / Math.PI,
    sheetError: sheet.error,
    headError: head.error,
  }
}

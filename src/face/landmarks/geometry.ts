/** Derives a face's box, landmarks and pose from its mesh. */
import type { Size } from '../../image/index.ts'
import { type Box, getMeshPoint, type Landmarks, type Pose } from '../face.ts'
import type { Region } from '../region.ts'
import { LANDMARK_INDICES } from './mesh.ts'

/** The mesh ends halfway up the forehead. The hairline is above it by this fraction of the mesh height. */
const FOREHEAD_FRACTION = 0.25
/**
 * Head width divided by height. The mesh width is not used, because in profile the mesh does not reach the
 * ear.
 */
const HEAD_ASPECT_RATIO = 0.92
const DEGREES_PER_RADIAN = 180 / Math.PI

/** The bounding box of the face ellipse for a mesh that fills the given region, clipped to `imageSize`. */
export function computeBox({ x, y, side, angle }: Region, imageSize: Size): Box {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
  const [radiusX, radiusY, centerShift] = [HEAD_ASPECT_RATIO, 1 + FOREHEAD_FRACTION, FOREHEAD_FRACTION].map(
    (fraction) => (fraction * side) / 2,
  )
  const clipInterval = (center: number, radius: number, length: number): number[] =>
    [center - radius, center + radius].map((end) => Math.max(0, Math.min(length, Math.round(end))))
  const [left, right] = clipInterval(
    x + centerShift * sin,
    Math.hypot(radiusX * cos, radiusY * sin),
    imageSize.width,
  )
  const [top, bottom] = clipInterval(
    y - centerShift * cos,
    Math.hypot(radiusX * sin, radiusY * cos),
    imageSize.height,
  )
  return { x: left, y: top, width: right - left, height: bottom - top }
}

export function computeLandmarks(mesh: Float32Array): Landmarks {
  const entries = Object.entries(LANDMARK_INDICES).map(([name, indices]) => {
    const { x, y } = getMeshPoint(mesh, indices)
    return [name, { x, y }]
  })
  return Object.fromEntries(entries)
}

/**
 * The horizontal head axis joins the outer eye corners and cheeks. The vertical axis runs from forehead to
 * chin.
 */
export function computePose(mesh: Float32Array): Pose {
  const computeAxis = (from: number[], to: number[]): number[] => {
    const [a, b] = [getMeshPoint(mesh, from), getMeshPoint(mesh, to)]
    return [b.x - a.x, b.y - a.y, b.z - a.z]
  }
  const [x, y, z] = computeAxis([33, 127, 234], [263, 356, 454])
  const verticalAxis = computeAxis([10, 151], [175, 152])
  const [roll, yaw] = [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))]
  // After roll and yaw are removed, the vertical axis lies in the pitch plane.
  const lateral = Math.cos(roll) * verticalAxis[0] + Math.sin(roll) * verticalAxis[1]
  const vertical = Math.cos(roll) * verticalAxis[1] - Math.sin(roll) * verticalAxis[0]
  const depth = Math.sin(yaw) * lateral - Math.cos(yaw) * verticalAxis[2]
  return {
    yaw: DEGREES_PER_RADIAN * yaw,
    pitch: DEGREES_PER_RADIAN * Math.atan2(depth, vertical),
    roll: DEGREES_PER_RADIAN * roll,
  }
}

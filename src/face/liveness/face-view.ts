/** The input of the parallax test: the local contrast of the center of a face, and its 3D landmarks. */
import { blurPlane, createPlane, type Picture, type Plane } from '../../image/index.ts'
import { faceTemplate } from '../alignment.ts'
import { type Face, getMeshPoint } from '../face.ts'

/** Indices of the mesh landmarks that move little during speech. */
const STABLE_LANDMARKS = [
  [33, 133, 362, 263, 105, 107, 336, 334, 9], // eyes and brows
  [168, 6, 197, 195, 5, 4, 1, 2, 45, 275, 220, 440, 98, 327, 129, 358, 236, 456, 114, 343], // nose
  [61, 291, 0, 118, 347, 205, 425, 100, 329, 206, 426], // upper lip and cheeks
].flat()

/** x, y and depth relative to the center of the aligned face, in units of the interocular distance. */
export type FacePoint = readonly number[]

const [GRID_COLUMNS, GRID_ROWS, GRID_SPACING] = [35, 34, 0.04]
/** Sampling points, from the brows to the upper lip and across both eyes. */
export const GRID: readonly FacePoint[] = Array.from({ length: GRID_COLUMNS * GRID_ROWS }, (_, i) => [
  GRID_SPACING * ((i % GRID_COLUMNS) - (GRID_COLUMNS - 1) / 2),
  GRID_SPACING * Math.floor(i / GRID_COLUMNS) - 0.5,
])

/** GRID as interleaved x and y. */
export const GRID_COORDINATES: Float64Array = Float64Array.from(GRID.flat())

/** The face in one frame of a challenge. `picture` is its aligned grayscale image. */
export type ChallengeFace = Pick<Face, 'mesh' | 'pose'> & { readonly picture: Picture }

export interface FaceView {
  readonly points: readonly FacePoint[]
  /** Local contrast, from -1 to 1. */
  readonly contrast: Plane
  /** The center of the face in `contrast`, and the interocular distance (`unit`), in pixels. */
  readonly frame: { readonly x: number; readonly y: number; readonly unit: number }
}

/** A face view as plain JSON. */
export interface SerializedFaceView {
  readonly points: readonly FacePoint[]
  /** The contrast at each GRID point, as one byte each, in base64. */
  readonly levels: string
}

const IDENTITY_LEVELS = Float32Array.from({ length: 256 }, (_, level) => level)
const computeMean = (values: readonly number[]): number => values.reduce((a, b) => a + b) / values.length

function computeCentroid(points: readonly { x: number; y: number }[]): {
  x: number
  y: number
  spread: number
} {
  const [x, y] = [computeMean(points.map((point) => point.x)), computeMean(points.map((point) => point.y))]
  return {
    x,
    y,
    spread: Math.sqrt(computeMean(points.map((point) => (point.x - x) ** 2 + (point.y - y) ** 2))),
  }
}

/**
 * Band-pass filters `plane` and divides by the local RMS, which suppresses the shading that changes as a head
 * turns.
 */
function computeLocalContrast(plane: Plane, unit: number): Float32Array {
  const [fine, coarse] = [blurPlane(plane, unit / 45).data, blurPlane(plane, unit / 10).data]
  const detail = new Float32Array(fine.length)
  const squares = new Float32Array(fine.length)
  for (let i = 0; i < detail.length; i++) {
    detail[i] = fine[i] - coarse[i]
    squares[i] = detail[i] * detail[i]
  }
  const power = blurPlane({ ...plane, data: squares }, unit / 7).data
  for (let i = 0; i < detail.length; i++) detail[i] = Math.tanh(detail[i] / (2 * Math.sqrt(power[i] + 4)))
  return detail
}

export function createFaceView({ mesh, picture }: ChallengeFace): FaceView {
  const { points: anchors } = faceTemplate(picture)
  const landmarks = anchors.map((anchor) => getMeshPoint(mesh, anchor.mesh))
  const [from, to, unit] = [computeCentroid(landmarks), computeCentroid(anchors), anchors[1].x - anchors[0].x]
  const roll = Math.atan2(landmarks[1].y - landmarks[0].y, landmarks[1].x - landmarks[0].x)
  const [cos, sin, scale] = [Math.cos(roll), Math.sin(roll), to.spread / from.spread / unit]
  const points = STABLE_LANDMARKS.map((index) => {
    const point = getMeshPoint(mesh, [index])
    const [x, y] = [point.x - from.x, point.y - from.y]
    return [cos * x + sin * y, cos * y - sin * x, point.z].map((v) => Math.round(100 * scale * v) / 100 || 0)
  })
  const contrast = {
    width: picture.width,
    height: picture.height,
    data: computeLocalContrast(createPlane(picture, IDENTITY_LEVELS), unit),
  }
  return { points, contrast, frame: { x: to.x - 0.5, y: to.y - 0.5, unit } }
}

/**
 * Writes to `levels` the contrast at each point of `coordinates`, offset by (`dx`, `dy`). Points outside the
 * image give NaN.
 */
export function sampleContrast(
  view: FaceView,
  coordinates: Float64Array,
  dx: number,
  dy: number,
  levels: Float64Array,
): void {
  const { data, width, height } = view.contrast
  const { x, y, unit } = view.frame
  for (let k = 0; k < levels.length; k++) {
    const u = x + unit * (coordinates[2 * k] + dx)
    const v = y + unit * (coordinates[2 * k + 1] + dy)
    if (u >= 0 && v >= 0 && u < width - 1 && v < height - 1) {
      const fractionX = u - (u | 0)
      const i = (v | 0) * width + (u | 0)
      const top = data[i] + fractionX * (data[i + 1] - data[i])
      const bottom = data[i + width] + fractionX * (data[i + width + 1] - data[i + width])
      levels[k] = top + (v - (v | 0)) * (bottom - top)
    } else levels[k] = NaN
  }
}

export function serializeFaceView(view: FaceView): SerializedFaceView {
  const levels = new Float64Array(GRID.length)
  sampleContrast(view, GRID_COORDINATES, 0, 0, levels)
  const bytes = new Uint8Array(levels.map((level) => Math.round(127 * level) + 128))
  return { points: view.points, levels: bytes.toBase64() }
}

export const decodeContrastLevels = ({ levels }: SerializedFaceView): Float64Array =>
  new Float64Array(Uint8Array.fromBase64(levels)).map((byte) => (byte - 128) / 127)

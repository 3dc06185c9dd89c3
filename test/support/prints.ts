/** Renders a printed photo as a pinhole camera sees it: flat, curled or folded, in any pose. */
import type { Random } from '../../src/core/random.ts'
import type { Face } from '../../src/face/face.ts'
import type { Picture } from '../../src/image/picture.ts'

export const PRINT_KINDS = ['shifted', 'tilted', 'curled', 'folded'] as const
export type PrintKind = (typeof PRINT_KINDS)[number]

/** Lengths are in face heights, from the bridge of the nose. Angles are in radians. */
export interface Print {
  readonly photo: Picture
  readonly face: Face
  readonly kind: PrintKind
  /** A curl's curvature, or the slope of each half of a fold. Positive bulges towards the camera. */
  readonly bend: number
  /** The angle of the bend's axis from vertical. */
  readonly axis: number
  readonly distance: number
  /** The face's height in the frame, in pixels. */
  readonly size: number
}

export interface PrintPose {
  readonly yaw: number
  readonly pitch: number
  readonly roll: number
  readonly x: number
  readonly y: number
}

type Vector = [number, number, number]

const FRAME_SIZE = 288
const BACKGROUND = 150

/** Most bends are vertical and convex, which imitates a face best. */
export function createPrint(photo: Picture, face: Face, kind: PrintKind, random: Random): Print {
  const drawUniform = (low: number, high: number) => low + (high - low) * random()
  const bend = kind === 'curled' ? drawUniform(0.6, 2.2) : kind === 'folded' ? drawUniform(0.2, 0.9) : 0
  return {
    photo,
    face,
    kind,
    bend: random() < 0.85 ? bend : -bend / 2,
    axis: random() < 0.75 ? drawUniform(-0.05, 0.05) : drawUniform(-Math.PI / 2, Math.PI / 2),
    distance: drawUniform(2, 5),
    size: drawUniform(90, 150),
  }
}

function rotate(vector: Vector, i: number, j: number, angle: number): Vector {
  const rotated: Vector = [...vector]
  rotated[i] = Math.cos(angle) * vector[i] - Math.sin(angle) * vector[j]
  rotated[j] = Math.sin(angle) * vector[i] + Math.cos(angle) * vector[j]
  return rotated
}

/**
 * The ray parameter at which the ray hits the sheet, or NaN. The bend's axis is y, and z points away from the
 * camera.
 */
function intersectSheet({ kind, bend }: Print, ox: number, oz: number, dx: number, dz: number): number {
  if (kind === 'curled') {
    const [a, b] = [dx * dx + dz * dz, ox * dx + (oz - 1 / bend) * dz]
    const c = ox * ox + oz * oz - (2 * oz) / bend
    return (-b - Math.sign(bend) * Math.sqrt(b * b - a * c)) / a
  }
  const [right, left] = [(bend * ox - oz) / (dz - bend * dx), (-bend * ox - oz) / (dz + bend * dx)]
  const onRight = right > 0 && ox + right * dx >= 0
  const onLeft = left > 0 && ox + left * dx <= 0
  return onRight && !(onLeft && left < right) ? right : onLeft ? left : NaN
}

/** Renders one camera frame. A positive yaw rotates the print as a head turns to its own left. */
export function renderPrint(print: Print, printPose: PrintPose): Picture {
  const { photo, face, kind, bend, axis, distance, size } = print
  const toSheet = (vector: Vector) =>
    rotate(
      rotate(rotate(rotate(vector, 0, 1, printPose.roll), 0, 2, -printPose.yaw), 1, 2, printPose.pitch),
      0,
      1,
      axis,
    )
  const pixel = 1 / (size * distance)
  const [ox, oy, oz] = toSheet([-printPose.x, -printPose.y, -distance])
  const [across, down, ahead] = [toSheet([pixel, 0, 0]), toSheet([0, pixel, 0]), toSheet([0, 0, 1])]
  const angle = (face.pose.roll * Math.PI) / 180 - axis
  const [cos, sin] = [Math.cos(angle) * face.quality.size, Math.sin(angle) * face.quality.size]
  const [noseX, noseY] = face.mesh.subarray(3 * 195)
  const stretch = Math.hypot(1, bend)
  const data = new Uint8Array(3 * FRAME_SIZE * FRAME_SIZE).fill(BACKGROUND)
  for (let index = 0; index < FRAME_SIZE * FRAME_SIZE; index++) {
    const column = (index % FRAME_SIZE) - FRAME_SIZE / 2
    const row = Math.floor(index / FRAME_SIZE) - FRAME_SIZE / 2
    const dx = ahead[0] + column * across[0] + row * down[0]
    const dz = ahead[2] + column * across[2] + row * down[2]
    const t = intersectSheet(print, ox, oz, dx, dz)
    const x = ox + t * dx
    // Paper does not stretch, so the photo coordinate is the arc length along the sheet.
    const u = kind === 'curled' ? Math.atan2(bend * x, 1 - bend * (oz + t * dz)) / bend : x * stretch
    const v = oy + t * (ahead[1] + column * across[1] + row * down[1])
    sampleBilinear(photo, noseX + cos * u - sin * v - 0.5, noseY + sin * u + cos * v - 0.5, data, 3 * index)
  }
  return { width: FRAME_SIZE, height: FRAME_SIZE, channels: 3, data }
}

function sampleBilinear(
  { width, height, channels, data }: Picture,
  x: number,
  y: number,
  output: Uint8Array,
  index: number,
) {
  if (!(x >= 0 && y >= 0 && x < width - 1 && y < height - 1)) return
  const right = x - Math.floor(x)
  const below = y - Math.floor(y)
  for (let c = 0; c < 3; c++) {
    const i = (Math.floor(y) * width + Math.floor(x)) * channels + (c % channels)
    const j = i + width * channels
    const top = data[i] + right * (data[i + channels] - data[i])
    output[index + c] = 0.5 + top + below * (data[j] + right * (data[j + channels] - data[j]) - top)
  }
}

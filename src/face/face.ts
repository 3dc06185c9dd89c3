/**
 * A detected face and its geometry. Coordinates are image pixels: (0, 0) is the top left corner of the first
 * pixel.
 */

export interface Point {
  readonly x: number
  readonly y: number
}

export interface Box extends Point {
  readonly width: number
  readonly height: number
}

/** Left and right are the viewer's: in an upright face, `leftEye` has the smaller x. */
export interface Landmarks {
  readonly leftEye: Point
  readonly rightEye: Point
  readonly nose: Point
  readonly mouthLeft: Point
  readonly mouthRight: Point
  readonly chin: Point
}

/** Degrees, all about 0 for an upright head that faces the camera. */
export interface Pose {
  /** Positive when the nose points to the viewer's right. */
  readonly yaw: number
  /** Positive when the nose points up. */
  readonly pitch: number
  /** Positive when the head leans clockwise as the viewer sees it; ±180 is upside down. */
  readonly roll: number
}

export type QualityProblemCode =
  'too-small' | 'blurred' | 'too-dark' | 'too-bright' | 'turned' | 'cut-off' | 'unclear'

export interface QualityProblem {
  readonly code: QualityProblemCode
  /** A sentence that describes the problem. `getCameraAdvice` adds an instruction for a live subject. */
  readonly advice: string
}

export interface Quality {
  /** Pixels from forehead to chin. */
  readonly size: number
  /** The ratio of high-frequency detail to the face's contrast, from 0 to 1. */
  readonly sharpness: number
  /** The face's mean gray level, from 0 to 1. */
  readonly brightness: number
  /** Conditions that make recognition unreliable. Empty for a good image. */
  readonly problems: readonly QualityProblem[]
}

export interface Face {
  /** Integer pixels, from forehead to chin and cheek to cheek, clipped to the image. */
  readonly box: Box
  /** Confidence that this is a face, from 0 to 1. */
  readonly score: number
  readonly landmarks: Landmarks
  /** MediaPipe's 468 mesh points as x, y, z. Depth is in pixels too, and grows away from the camera. */
  readonly mesh: Float32Array
  readonly pose: Pose
  readonly quality: Quality
}

/** The mean position of the `mesh` points at `indices`. */
export function getMeshPoint(mesh: Float32Array, indices: readonly number[]): Point & { readonly z: number } {
  const mean = (axis: number): number =>
    indices.reduce((sum, i) => sum + mesh[3 * i + axis], 0) / indices.length
  return { x: mean(0), y: mean(1), z: mean(2) }
}

export const computeArea = ({ width, height }: Box): number => width * height

export function computeIntersectionArea(a: Box, b: Box): number {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)
  const height = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y)
  return Math.max(0, width) * Math.max(0, height)
}

/** Intersection over union: 0 for disjoint boxes, 1 for identical ones. */
export function computeIou(a: Box, b: Box): number {
  const intersection = computeIntersectionArea(a, b)
  return intersection && intersection / (computeArea(a) + computeArea(b) - intersection)
}

import type { Similarity } from '../image/index.ts'
import type { Box, Point } from './face.ts'

/** A square of an image, given by its center and rotated clockwise by `angle` radians. */
export interface Region extends Point {
  readonly side: number
  readonly angle: number
}

/**
 * The transform that maps an output of `width` × `height` pixels onto a region, with equal centers and
 * widths.
 */
export function createRegionTransform(
  { x, y, side, angle }: Region,
  width: number,
  height: number = width,
): Similarity {
  const [a, b] = [(side * Math.cos(angle)) / width, (side * Math.sin(angle)) / width]
  return { a, b, x: x - (a * width - b * height) / 2, y: y - (b * width + a * height) / 2 }
}

export const getRegionBox = ({ x, y, side }: Region): Box => ({
  x: x - side / 2,
  y: y - side / 2,
  width: side,
  height: side,
})

export const computeDirection = (from: Point, to: Point): number => Math.atan2(to.y - from.y, to.x - from.x)

export const computePointDistance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y)

/** The absolute difference between two angles, from 0 to π. */
export const computeAngleDifference = (a: number, b: number): number => Math.acos(Math.cos(a - b))

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit))

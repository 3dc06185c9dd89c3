/**
 * Plans the regions and scales that BlazeFace runs on. It misses faces smaller than about ten input pixels.
 */
import type { Size } from '../../image/index.ts'
import type { Point } from '../face.ts'
import type { Region } from '../region.ts'

export type DetectorRange = 'short' | 'full'

/** One detector run: the input size, and the image point at the center of the input. */
export interface DetectionPass extends Point, Size {
  readonly range: DetectorRange
  /** Image pixels per input pixel. */
  readonly step: number
  readonly angle: number
}

/** The input sizes used in training. The full-range network also accepts any multiple of `MAX_STRIDE`. */
const INPUT_SIDE = { short: 128, full: 192 }
const MAX_STRIDE = 32
/** A larger input is no faster per pixel, and uses more memory. */
const MAX_INPUT_SIDE = 640
/**
 * Adjacent tiles overlap by enough input pixels to contain any face that was too small for the previous
 * level.
 */
const TILE_OVERLAP = 40
/** A smaller step would only find faces that are too small to verify. */
const MIN_STEP = 1.25
/** The maximum pixel count and side length of the finest pyramid level, which bound the cost. */
const FINEST_LEVEL_LIMIT = { pixels: 48 * INPUT_SIDE.full ** 2, side: 48 * INPUT_SIDE.full }
/** The maximum scale ratio between consecutive pyramid levels. */
const MAX_LEVEL_RATIO = 3

export function createPass({ x, y, side, angle }: Region, range: DetectorRange): DetectionPass {
  return {
    x,
    y,
    angle,
    range,
    step: side / INPUT_SIDE[range],
    width: INPUT_SIDE[range],
    height: INPUT_SIDE[range],
  }
}

/** The side and centers of the fewest equal tiles that cover `length` image pixels. */
function layOutTiles(length: number, step: number): { side: number; centers: number[] } {
  // Ignores two input pixels at each edge, which could otherwise add a whole stride.
  const inputLength = Math.max(1, length / step - 4)
  const tileCount = Math.max(1, Math.ceil((inputLength - TILE_OVERLAP) / (MAX_INPUT_SIDE - TILE_OVERLAP)))
  const side = MAX_STRIDE * Math.ceil((inputLength + (tileCount - 1) * TILE_OVERLAP) / tileCount / MAX_STRIDE)
  const spacing = tileCount > 1 ? (length - side * step) / (tileCount - 1) : 0
  return {
    side,
    centers: Array.from({ length: tileCount }, (_, i) => length / 2 + (i - (tileCount - 1) / 2) * spacing),
  }
}

/**
 * The tiles of an image pyramid that finds faces down to about 13 times `minStep` pixels. Empty for a small image. `angle`
 * must be a multiple of π/2.
 */
export function planPyramidPasses(
  { width, height }: Size,
  angle: number,
  minStep: number = MIN_STEP,
): DetectionPass[] {
  const longSide = Math.max(width, height)
  const coarsestStep = longSide / INPUT_SIDE.full
  const finestStep = Math.max(
    minStep,
    Math.sqrt((width * height) / FINEST_LEVEL_LIMIT.pixels),
    longSide / FINEST_LEVEL_LIMIT.side,
  )
  if (coarsestStep < 1.25 * finestStep) return []
  const levelCount = Math.ceil(Math.log(coarsestStep / finestStep) / Math.log(MAX_LEVEL_RATIO))
  const isTransposed = Math.abs(Math.sin(angle)) > 0.5
  return Array.from({ length: levelCount }).flatMap((_, level) => {
    const step = coarsestStep * (finestStep / coarsestStep) ** ((level + 1) / levelCount)
    const [columns, rows] = [layOutTiles(width, step), layOutTiles(height, step)]
    const inputSize = isTransposed
      ? { width: rows.side, height: columns.side }
      : { width: columns.side, height: rows.side }
    return rows.centers.flatMap((y) =>
      columns.centers.map((x): DetectionPass => ({ x, y, angle, range: 'full', step, ...inputSize })),
    )
  })
}

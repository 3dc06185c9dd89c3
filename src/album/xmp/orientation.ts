/** MWG regions refer to the stored pixels, before the Exif orientation is applied. Faces are found after it. */
import type { Box } from '../../face/index.ts'

/** A rectangle by its center and size, as fractions of the image's sides. */
export interface Area {
  readonly x: number
  readonly y: number
  readonly w: number
  readonly h: number
}

export const isTransposed = (orientation: number): boolean => orientation >= 5

const transpose = ({ x, y, w, h }: Area): Area => ({ x: y, y: x, w: h, h: w })

/** Each orientation is an optional transposition followed by these flips, which are their own inverse. */
const flip = ({ x, y, w, h }: Area, orientation: number): Area => ({
  x: [2, 3, 6, 7].includes(orientation) ? 1 - x : x,
  y: [3, 4, 7, 8].includes(orientation) ? 1 - y : y,
  w,
  h,
})

/** The size of an image after its Exif `orientation`, from 1 to 8, is applied. */
export interface OrientedSize {
  readonly width: number
  readonly height: number
  readonly orientation: number
}

/** Converts a stored `area` to whole pixels of the upright image, clipped to it. */
export function toUprightBox(area: Area, { width, height, orientation }: OrientedSize): Box {
  const { x, y, w, h } = flip(isTransposed(orientation) ? transpose(area) : area, orientation)
  const toPixels = (fraction: number, length: number): number =>
    Math.round(length * Math.max(0, Math.min(1, fraction)))
  const [left, top] = [toPixels(x - w / 2, width), toPixels(y - h / 2, height)]
  return {
    x: left,
    y: top,
    width: toPixels(x + w / 2, width) - left,
    height: toPixels(y + h / 2, height) - top,
  }
}

export function toStoredArea(box: Box, { width, height, orientation }: OrientedSize): Area {
  const [w, h] = [box.width / width, box.height / height]
  const area = flip({ x: box.x / width + w / 2, y: box.y / height + h / 2, w, h }, orientation)
  return isTransposed(orientation) ? transpose(area) : area
}

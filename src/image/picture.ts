import { InputError } from '../core/index.ts'

export interface Size {
  readonly width: number
  readonly height: number
}

/** An upright 8-bit image in row-major order from the top left: one channel for grayscale, three for RGB. */
export interface Picture extends Size {
  readonly channels: 1 | 3
  readonly data: Uint8Array
}

export const isValidSize = (size: Size | undefined): size is Size =>
  !!size && Number.isInteger(size.width) && Number.isInteger(size.height) && size.width > 0 && size.height > 0

/** Throws an `InputError` unless `image` is a valid `Picture`. `name` is the subject of the message. */
export function checkPicture(image: Picture, name: string): void {
  if (!isValidSize(image) || !(image.data instanceof Uint8Array)) {
    throw new InputError(
      `${name} is not a picture. Give { width, height, channels, data: Uint8Array }, as readPicture returns.`,
    )
  }
  const { width, height, channels, data } = image
  if (channels !== 1 && channels !== 3) {
    throw new InputError(`${name} has ${channels} channels. Give 1 (grey) or 3 (RGB).`)
  }
  if (data.length !== width * height * channels) {
    throw new InputError(
      `${name} has ${data.length} values, but ${width}×${height}×${channels} needs ${width * height * channels}.`,
    )
  }
}

/** Converts to ITU-R BT.601 luma, as JPEG and OpenCV do. A grayscale image is returned unchanged. */
export function toGrayscale(image: Picture): Picture {
  const { width, height, channels, data: rgb } = image
  if (channels === 1) return image
  const data = new Uint8Array(width * height)
  for (let i = 0; i < data.length; i++) {
    data[i] = (19595 * rgb[3 * i] + 38470 * rgb[3 * i + 1] + 7471 * rgb[3 * i + 2] + 32768) >> 16
  }
  return { width, height, channels: 1, data }
}

import type { Picture, Size } from './picture.ts'

/** Converts gray `levels` to an image, rounded and clamped to 0–255. */
export function drawLevels(levels: ArrayLike<number>, { width, height }: Size): Picture {
  return { width, height, channels: 1, data: new Uint8Array(new Uint8ClampedArray(levels).buffer) }
}

/** Converts signed `values` to an image: zero is mid-gray, and the largest magnitude is white or black. */
export function drawSigned(values: Float64Array, size: Size): Picture {
  const maxMagnitude = values.reduce((max, value) => Math.max(max, Math.abs(value)), 0) || 1
  return drawLevels(
    values.map((value) => 127.5 + (127.5 * value) / maxMagnitude),
    size,
  )
}

/** Tiles one or more `images` of equal size and channel count in rows, on a white background. */
export function drawContactSheet(images: readonly Picture[], columns: number, gap: number = 4): Picture {
  const tile = images[0]
  const { channels } = tile
  const width = Math.min(columns, images.length) * (tile.width + gap) - gap
  const height = Math.ceil(images.length / columns) * (tile.height + gap) - gap
  const data = new Uint8Array(width * height * channels).fill(255)
  const stride = tile.width * channels
  images.forEach((image, index) => {
    const left = (index % columns) * (tile.width + gap)
    const top = Math.floor(index / columns) * (tile.height + gap)
    for (let y = 0; y < tile.height; y++) {
      data.set(image.data.subarray(y * stride, (y + 1) * stride), ((top + y) * width + left) * channels)
    }
  })
  return { width, height, channels, data }
}

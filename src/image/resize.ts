import { applyFilters, type Filter, getFilter } from './filter.ts'
import type { Picture, Size } from './picture.ts'

/**
 * A box filter around each output pixel's center. For downsampling it spans the area that the pixel covers,
 * which prevents aliasing. For upsampling it is one source pixel wide, which is linear interpolation.
 */
function getResamplingFilter(sourceLength: number, targetLength: number): Filter {
  const step = sourceLength / targetLength
  const radius = Math.max(step, 1) / 2
  return getFilter('resize', sourceLength, targetLength, (index) => {
    const start = Math.max(0, (index + 0.5) * step - radius)
    const end = Math.min(sourceLength, (index + 0.5) * step + radius)
    const first = Math.floor(start)
    const weights = []
    for (let i = first; i < end; i++)
      weights.push((Math.min(end, i + 1) - Math.max(start, i)) / (end - start))
    return { first, weights }
  })
}

/**
 * Resizes `image` without preserving its aspect ratio. An image of the requested size is returned unchanged.
 */
export function resize(image: Picture, { width, height }: Size): Picture {
  if (image.width === width && image.height === height) return image
  const { channels } = image
  const data = new Uint8ClampedArray(width * height * channels)
  applyFilters(
    image.data,
    image,
    getResamplingFilter(image.width, width),
    getResamplingFilter(image.height, height),
    data,
  )
  return { width, height, channels, data: new Uint8Array(data.buffer) }
}

/** Scales a size down, preserving its approximate aspect ratio, to at most `maxPixels` pixels. */
export function limitPixelCount({ width, height }: Size, maxPixels: number): Size {
  const scale = Math.min(1, Math.sqrt(maxPixels / (width * height)))
  const scaleSide = (length: number): number => Math.min(maxPixels, Math.max(1, Math.floor(length * scale)))
  return { width: scaleSide(width), height: scaleSide(height) }
}

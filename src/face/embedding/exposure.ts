import type { Picture } from '../../image/index.ts'

/** A higher gain would mostly amplify noise. */
const MAX_GAIN = 4
const HIGHLIGHT_QUANTILE = 0.95

/**
 * Brightens an aligned face whose highlights are below `minHighlightLevel`, as in front of a window. The highlights
 * are measured, and not the mean, which would treat dark skin in good light as underexposed.
 */
export function correctExposure(aligned: Picture, minHighlightLevel: number): Picture {
  const { width, height, channels, data } = aligned
  const histogram = new Uint32Array(256)
  // From the brows to the mouth and between the cheeks, which excludes the background.
  const [left, right] = [0.28, 0.72].map((fraction) => Math.round(fraction * width))
  const [top, bottom] = [0.35, 0.85].map((fraction) => Math.round(fraction * height))
  for (let y = top; y < bottom; y++)
    for (let i = (y * width + left) * channels; i < (y * width + right) * channels; i++) histogram[data[i]]++
  let remaining = HIGHLIGHT_QUANTILE * (right - left) * (bottom - top) * channels
  const highlightLevel = histogram.findIndex((count) => (remaining -= count) <= 0)
  if (highlightLevel >= minHighlightLevel) return aligned
  const gain = Math.min(MAX_GAIN, minHighlightLevel / highlightLevel)
  const levels = Uint8ClampedArray.from({ length: 256 }, (_, level) => gain * level)
  return { ...aligned, data: data.map((level) => levels[level]) }
}

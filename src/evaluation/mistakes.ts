/** Selects the mistakes to display, and makes their images legible. */
import { drawLevels, type Picture } from '../image/index.ts'
import { sampleEvenly } from '../linalg/index.ts'
import type { Mistake } from './trials.ts'

/**
 * Sorts by distance, keeping each test image once, and only one of two images that were mistaken for each
 * other.
 */
export function deduplicateMistakes(mistakes: readonly Mistake[]): Mistake[] {
  const matches = new Map<number, number | undefined>()
  return mistakes
    .toSorted((a, b) => a.distance - b.distance)
    .filter(({ index, match }) => {
      if (matches.has(index) || (match && matches.get(match.index) === index)) return false
      matches.set(index, match?.index)
      return true
    })
}

/** Samples across all distances, since the nearest mistakes tend to be of one kind, such as unlit images. */
export const sampleMistakes = (mistakes: readonly Mistake[], maxCount: number): Mistake[] =>
  sampleEvenly(deduplicateMistakes(mistakes), maxCount)

/** An image is dark if its median is under this level. */
const DARK_MEDIAN_LEVEL = 40
/** Quantile of a dark image that is mapped to white. Brighter pixels may be specular highlights. */
const WHITE_POINT_QUANTILE = 0.98

/**
 * Applies contrast stretching, and gamma correction if needed, to a dark image. Returns any other image
 * unchanged.
 */
export function brightenIfDark(image: Picture): Picture {
  const sorted = image.data.toSorted()
  const [median, upperLevel] = [0.5, WHITE_POINT_QUANTILE].map(
    (fraction) => sorted[Math.floor(fraction * sorted.length)],
  )
  if (median >= DARK_MEDIAN_LEVEL) return image
  const white = Math.max(1, upperLevel)
  const gamma = (255 * median) / white < 2 * DARK_MEDIAN_LEVEL ? 0.5 : 1
  const levels = Array.from(image.data, (level) => 255 * (level / white) ** gamma)
  return { ...image, data: drawLevels(levels, image).data }
}

/** The last part of an image's name: its file name, or its row in a matrix file. */
export const formatCaption = (name: string = ''): string =>
  /#\d+$/.exec(name)?.[0] ?? name.split(/[/\\]/).at(-1)!

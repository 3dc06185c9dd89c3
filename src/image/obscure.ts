import type { Picture, Size } from './picture.ts'

/** The only information that remains of a region is the mean color of this many cells across and down. */
const CELL_COUNT = 2

/** For each of `length` pixels, the cell before it and the weight of the next one. */
const computeWeights = (length: number): { cell: number; weight: number }[] =>
  Array.from({ length }, (_, i) => {
    const position = Math.min(CELL_COUNT - 1, Math.max(0, ((i + 0.5) * CELL_COUNT) / length - 0.5))
    const cell = Math.min(CELL_COUNT - 2, Math.floor(position))
    return { cell, weight: position - cell }
  })

/**
 * Replaces `region`, which has integer bounds inside `image`, with a smooth gradient of its colors. Unlike a Gaussian
 * blur, this cannot be inverted. It modifies `image`.
 */
export function obscureRegion(
  { data, channels, width: imageWidth }: Picture,
  { x: left, y: top, width, height }: Size & { readonly x: number; readonly y: number },
): void {
  const [columns, rows] = [computeWeights(width), computeWeights(height)]
  for (let channel = 0; channel < channels; channel++) {
    const getRowOffset = (y: number): number => ((top + y) * imageWidth + left) * channels + channel
    const means = Array.from({ length: CELL_COUNT ** 2 }, (_, cell) => {
      const [x0, x1] = getCellBounds(cell % CELL_COUNT, width)
      const [y0, y1] = getCellBounds(Math.floor(cell / CELL_COUNT), height)
      let sum = 0
      for (let y = y0; y < y1; y++)
        for (let x = x0, offset = getRowOffset(y); x < x1; x++) sum += data[offset + x * channels]
      return sum / ((x1 - x0) * (y1 - y0))
    })
    rows.forEach((row, y) => {
      const above = means.slice(row.cell * CELL_COUNT, (row.cell + 1) * CELL_COUNT)
      const levels = above.map(
        (level, i) => level + row.weight * (means[(row.cell + 1) * CELL_COUNT + i] - level),
      )
      for (let x = 0, offset = getRowOffset(y); x < width; x++) {
        const { cell, weight } = columns[x]
        data[offset + x * channels] = 0.5 + levels[cell] + weight * (levels[cell + 1] - levels[cell])
      }
    })
  }
}

/** Never empty, even if `length` is less than the number of cells. */
const getCellBounds = (cell: number, length: number): [number, number] => [
  Math.floor((cell * length) / CELL_COUNT),
  Math.ceil(((cell + 1) * length) / CELL_COUNT),
]

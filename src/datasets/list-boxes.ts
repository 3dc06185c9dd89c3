/** The columns of a list file that locate the labeled face in its image. */
import { InputError, quote } from '../core/index.ts'
import type { SampleBox } from './dataset.ts'
import { normalizeHeading } from './text/header.ts'

export interface BoxColumns {
  /** The columns of the first point's x and y, then of the second point or the size. */
  readonly indices: readonly number[]
  readonly format: 'corners' | 'size' | 'center'
}

const createPattern = (names: string): RegExp => new RegExp(`^(bbox|box|face|bb)?(${names})(px)?$`)

const [LEFT, TOP] = ['x|x[01]|xmin|minx|left', 'y|y[01]|ymin|miny|top']
const SIZE = ['w|width', 'h|height']
/** In order of precedence: beside two corners, `width` and `height` are those of the whole image. */
const LAYOUTS: readonly (readonly [BoxColumns['format'], readonly string[]])[] = [
  ['corners', ['x0', 'y0', 'x1', 'y1']],
  ['corners', [LEFT, TOP, 'x2|xmax|maxx|right', 'y2|ymax|maxy|bottom']],
  ['size', [LEFT, TOP, ...SIZE]],
  ['center', ['cx|xcent(er|re)|cent(er|re)x', 'cy|ycent(er|re)|cent(er|re)y', ...SIZE]],
]
const COMBINED_HEADING = /^(face)?(bbox|boundingbox|box)$/

/** Finds the box columns among `headings`. `location` prefixes the error message. */
export function findBoxColumns(headings: readonly string[], location: string): BoxColumns | undefined {
  const normalized = headings.map(normalizeHeading)
  const findColumn = (names: string): number => {
    const pattern = createPattern(names)
    const matches = [...normalized.keys()].filter((column) => pattern.test(normalized[column]))
    // `box_width` is preferred to `width`, which is then that of the whole image.
    return matches.find((column) => pattern.exec(normalized[column])![1]) ?? matches[0] ?? -1
  }
  for (const [format, names] of LAYOUTS) {
    const indices = names.map(findColumn)
    if (!indices.includes(-1)) return { indices, format }
  }
  const combinedColumn = normalized.findIndex((heading) => COMBINED_HEADING.test(heading))
  if (combinedColumn < 0) return undefined
  throw new InputError(
    `${location}: the column ${quote(headings[combinedColumn])} does not say whether it holds corners or a size. Split it into the columns x, y, width and height, or remove it.`,
  )
}

const parseCoordinate = (text: string): number =>
  text === '' ? Number.NaN : Number(text.normalize('NFKC').replace('−', '-').replace(',', '.'))

/** A cell such as 1.200, unless another of `texts` shows that its mark is decimal. */
function findAmbiguousNumber(texts: readonly string[]): string | undefined {
  const isAmbiguous = (text: string): boolean => /^[1-9][.,]\d{3}$/.test(text)
  return texts.find(
    (text) => isAmbiguous(text) && texts.every((other) => isAmbiguous(other) || !other.includes(text[1])),
  )
}

/** The box in a row, or undefined if all four cells are empty. */
export function parseBox(
  cells: readonly string[],
  { indices, format }: BoxColumns,
  location: string,
): SampleBox | undefined {
  const texts = indices.map((column) => cells[column] ?? '')
  if (texts.every((text) => text === '')) return undefined
  const ambiguous = findAmbiguousNumber(texts)
  if (ambiguous) {
    throw new InputError(
      `${location}: ${quote(ambiguous)} may have a thousands separator or a decimal mark. Write it as a whole number.`,
    )
  }
  const [x, y, third, fourth] = texts.map(parseCoordinate)
  const [width, height] = format === 'corners' ? [third - x, fourth - y] : [third, fourth]
  if (!Number.isFinite(x + y + width + height) || width <= 1 || height <= 1) {
    throw new InputError(
      `${location}: ${quote(texts.join(' '))} is not a box in pixels. Give four numbers, with a width and height above 1, or leave all four empty.`,
    )
  }
  return format === 'center'
    ? { x: x - width / 2, y: y - height / 2, width, height }
    : { x, y, width, height }
}

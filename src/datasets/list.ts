import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../core/index.ts'
import { hasImageExtension } from '../image/index.ts'
import { extractLabel, type SampleBox } from './dataset.ts'
import { findSimilarLabels } from './labels.ts'
import { findBoxColumns, parseBox } from './list-boxes.ts'
import { readRows, type Row } from './text/delimited.ts'
import { countFilledCells, findHeader, isRepeatedHeader, normalizeHeading } from './text/header.ts'

export interface ListEntry {
  readonly line: number
  /** The listed path, with forward slashes. */
  readonly path: string
  readonly label: string
  readonly box?: SampleBox
}

export interface ListOptions {
  readonly labelPattern?: RegExp
  /** Distinguishes a path that has no image extension from a column heading. */
  readonly isFile?: (path: string) => boolean
}

const PATH_HEADING =
  /^((image|img|picture|photo|file|relative|full)?(path|file|filename)|image|img|picture|photo)s?$/
/** In order of precedence: a table may have both a `label` and a row `id`. */
const LABEL_HEADINGS = [
  /^labels?$/,
  /^(person|subject|identity|class)(name)?$/,
  /^(full)?name$/,
  /^(person|subject|class|label)id$/,
  /^id$/,
]

const normalizeSlashes = (path: string): string => path.replaceAll('\\', '/')

/**
 * The index of the label column: the one with a label heading, or else the only column other than
 * `pathColumn` and `boxColumns`.
 */
function findLabelColumn(
  referenceRow: Row,
  pathColumn: number,
  boxColumns: readonly number[],
  isHeader: boolean,
  displayName: string,
): number {
  const otherColumns = [...referenceRow.cells.keys()].filter(
    (column) => referenceRow.cells[column] && column !== pathColumn && !boxColumns.includes(column),
  )
  for (const pattern of isHeader ? LABEL_HEADINGS : []) {
    const matches = otherColumns.filter((column) =>
      pattern.test(normalizeHeading(referenceRow.cells[column])),
    )
    if (matches.length === 1) return matches[0]
    if (matches.length > 1) break
  }
  if (otherColumns.length <= 1) return otherColumns[0] ?? Math.max(pathColumn, ...boxColumns) + 1
  throw new InputError(
    `${displayName} line ${referenceRow.line}: cannot tell which of ${otherColumns.length + 1} columns holds the labels. ` +
      'Head one column "path" and one "label".',
  )
}

function checkLabelSpelling(entries: readonly ListEntry[], displayName: string): void {
  const [first, second] = findSimilarLabels(entries.map(({ label }) => label))?.map((i) => entries[i]) ?? []
  if (!first) return
  throw new InputError(
    `${displayName} line ${second.line}: the label ${quote(second.label)} is nearly ${quote(first.label)} of line ${first.line}. ` +
      'Write one person one way, and two people so that they clearly differ.',
  )
}

/** Parses `path;label` lines, or a table with a header. `name` is used in error messages. */
export function parseList(bytes: Uint8Array, name: string, options: ListOptions = {}): ListEntry[] {
  const { labelPattern, isFile } = options
  const displayName = escapeControlCharacters(name)
  const isExistingFile = (cell: string): boolean => cell !== '' && (isFile?.(normalizeSlashes(cell)) ?? false)
  const isImagePath = (cell: string): boolean => hasImageExtension(cell) || isExistingFile(cell)
  const isComment = ({ cells }: Row): boolean => cells[0].startsWith('#') && !isExistingFile(cells[0])
  const findPathColumn = ({ cells }: Row): number => {
    const imageColumn = cells.findIndex(isImagePath)
    return imageColumn >= 0 || cells.length < 2
      ? imageColumn
      : cells.findIndex((cell) => /^(?=.*\p{L})\S+$/u.test(cell) && /[/\\]/.test(cell))
  }
  const findPathHeading = ({ cells }: Row): number =>
    cells.findIndex((cell) => PATH_HEADING.test(normalizeHeading(cell)))

  const rows = readRows(bytes, name)
  const first = rows.find((row) => !isComment(row) && findPathColumn(row) >= 0)
  if (!first) {
    throw new InputError(
      `Found no pictures listed in ${quote(name)}. Write a line such as ann/1.jpg;Ann for each.`,
    )
  }
  // A header in another language is recognized only by its number of cells.
  const scoreHeader = (row: Row): number => {
    if (findPathHeading(row) >= 0 && (row.cells.length > 1 || first.cells.length === 1)) return 2
    return countFilledCells(row) === countFilledCells(first) ? 1 : 0
  }
  const { header } = findHeader(rows, { isData: (row) => row === first, scoreHeader })
  const body = rows.slice(header ? rows.indexOf(header) + 1 : rows.indexOf(first))
  const pathHeadingColumn = header ? findPathHeading(header) : -1
  const pathColumn = isImagePath(first.cells[pathHeadingColumn] ?? '')
    ? pathHeadingColumn
    : findPathColumn(first)
  const referenceRow = header ?? first
  const boxColumns = header && findBoxColumns(header.cells, `${displayName} line ${header.line}`)
  const labelColumn = labelPattern
    ? -1
    : findLabelColumn(referenceRow, pathColumn, boxColumns?.indices ?? [], header !== undefined, displayName)
  const width = Math.max(referenceRow.cells.length, labelColumn + 1)

  const isEntry = (row: Row): boolean => !isComment(row) && !isRepeatedHeader(row, header)
  const entries = body.filter(isEntry).map(({ line, cells }): ListEntry => {
    const location = `${displayName} line ${line}`
    const path = normalizeSlashes(cells[pathColumn] ?? '')
    if (!path) throw new InputError(`${location}: there is no path. Give one, or remove the line.`)
    if (!labelPattern && cells.length > width) {
      throw new InputError(
        `${location}: found ${cells.length} cells where line ${referenceRow.line} has ${width}. ` +
          'Put quotes around a path or label that contains the separator.',
      )
    }
    const label = labelPattern
      ? extractLabel(path, labelPattern, location)
      : normalizeLabel(cells[labelColumn] ?? '')
    if (label) return { line, path, label, box: boxColumns && parseBox(cells, boxColumns, location) }
    throw new InputError(
      `${location}: ${quote(path)} has no label. Write path;label, or use --label-pattern.`,
    )
  })
  if (!labelPattern) checkLabelSpelling(entries, displayName)
  return entries
}

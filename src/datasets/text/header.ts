/** Header detection for tables, lists, pairs and rosters, which may have titles above the header. */
import type { Row } from './delimited.ts'

export interface HeaderRules {
  /** Whether `row` is the first data row. `header` is the best candidate so far. */
  isData(row: Row, header?: Row): boolean
  /** The score of `row` as a header, or 0 if it cannot be one. */
  scoreHeader(row: Row): number
}

export interface HeaderSearchResult {
  readonly header?: Row
  /** The first row of data. */
  readonly first?: Row
  /** Every row before the first data row, including the header. */
  readonly precedingRows: readonly Row[]
}

/** Finds the highest-scoring row above the data. A tie goes to the row nearest the data. */
export function findHeader(rows: readonly Row[], { isData, scoreHeader }: HeaderRules): HeaderSearchResult {
  let header: Row | undefined
  let bestScore = 0
  for (const [index, row] of rows.entries()) {
    if (isData(row, header)) return { header, first: row, precedingRows: rows.slice(0, index) }
    const score = scoreHeader(row)
    if (score > 0 && score >= bestScore) [header, bestScore] = [row, score]
  }
  return { header, precedingRows: rows }
}

/** Whether a row repeats `header`, as happens in concatenated files. */
export const isRepeatedHeader = ({ cells }: Row, header?: Row): boolean =>
  header?.cells.every((heading, j) => heading === cells[j]) ?? false

/** Removes case, accents, spaces, punctuation and parenthesized text from `heading`. */
export const normalizeHeading = (heading: string): string =>
  heading
    .slice(0, 200)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\(.*?\)|[^\p{L}\d]/gu, '')

/** The number of non-empty cells in a row. */
export const countFilledCells = ({ cells }: Row): number =>
  cells.reduce((count, cell) => (cell ? count + 1 : count), 0)

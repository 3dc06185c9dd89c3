import type { Matrix } from '../../linalg/index.ts'
import { formatCsvRows } from '../text/csv-writer.ts'
import type { TextColumn } from './columns.ts'

const formatTextCells = (cells: readonly string[]): string =>
  formatCsvRows([cells], { newline: '\n', keepNegativeNumbers: true }).slice(0, -1)

/** Yields the CSV lines of the `text` columns and `scores`. A byte order mark makes Excel read UTF-8. */
export function* formatScoresCsv(
  text: readonly TextColumn[],
  names: readonly string[],
  scores: Matrix,
): Generator<string> {
  yield `\ufeff${formatTextCells([...text.map(({ name }) => name), ...names])}\n`
  for (let i = 0; i < scores.rows; i++) {
    const textCells = text.length > 0 ? `${formatTextCells(text.map(({ values }) => values[i]))},` : ''
    yield `${textCells}${scores.row(i).join(',')}\n`
  }
}

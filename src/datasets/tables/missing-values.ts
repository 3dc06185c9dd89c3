import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'
import { type Dense, isSparse } from '../../linalg/index.ts'
import type { StoredTable, TextColumn } from './columns.ts'

export interface MissingValues {
  readonly column: string
  /** The row numbers that a spreadsheet shows. */
  readonly rows: readonly number[]
}

/** The missing values of each column that has some. Throws for a row with no value. */
export function findMissingValues(
  { matrix, columns, rowNumbers }: StoredTable,
  path: string,
): MissingValues[] {
  if (isSparse(matrix) || !(matrix.data instanceof Float64Array || matrix.data instanceof Float32Array))
    return []
  const { data, rows, cols } = matrix
  const rowsByColumn = new Map<number, number[]>()
  for (let i = 0; i < rows; i++) {
    const rowNumber = rowNumbers?.[i] ?? i + 1
    let missingCount = 0
    for (let j = 0; j < cols; j++) {
      if (!Number.isNaN(data[i * cols + j])) continue
      rowsByColumn.getOrInsertComputed(j, () => []).push(rowNumber)
      missingCount++
    }
    if (missingCount === cols) {
      throw new InputError(
        `${escapeControlCharacters(path)} row ${rowNumber} has no value in any analysed column. Fill it in, or delete the row.`,
      )
    }
  }
  return [...rowsByColumn]
    .toSorted(([a], [b]) => a - b)
    .map(([j, missingRows]) => ({ column: columns[j], rows: missingRows }))
}

/**
 * Throws for a column with no value, from which nothing can be fitted. A blank column of an otherwise complete
 * table is unused instead of missing, and has a note.
 */
export function checkColumnsHaveValues(
  table: StoredTable,
  missingValues: readonly MissingValues[],
  path: string,
): void {
  const name =
    missingValues.find(({ rows }) => rows.length === table.matrix.rows)?.column ??
    table.valueless?.find(({ values }) => missingValues.length > 0 || values.some(Boolean))?.name
  if (name === undefined) return
  throw new InputError(
    `${escapeControlCharacters(path)}: the column ${quote(name)} has no value. Fill it in, or leave it out with --exclude.`,
  )
}

/** Returns `table` without the rows that have a missing value, and the numbers of those rows. */
export function dropIncompleteRows(table: StoredTable<Dense>): {
  table: StoredTable<Dense>
  droppedRows: number[]
} {
  const { data, rows, cols } = table.matrix
  const getRow = (i: number): Dense['data'] => data.subarray(i * cols, (i + 1) * cols)
  const getRowNumber = (i: number): number => table.rowNumbers?.[i] ?? i + 1
  if (!data.includes(NaN)) return { table, droppedRows: [] }
  const { kept = [], dropped = [] } = Object.groupBy(Array(rows).keys(), (i) =>
    getRow(i).includes(NaN) ? 'dropped' : 'kept',
  )
  const keptData = new Float64Array(kept.length * cols)
  kept.forEach((i, index) => keptData.set(getRow(i), index * cols))
  const selectCells = ({ name, values }: TextColumn): TextColumn => ({
    name,
    values: kept.map((i) => values[i]),
  })
  const text = table.text.map(selectCells)
  return {
    table: {
      ...table,
      matrix: { data: keptData, rows: kept.length, cols },
      rowNumbers: kept.map(getRowNumber),
      text,
      labels: table.labels && (text[table.text.indexOf(table.labels)] ?? selectCells(table.labels)),
    },
    droppedRows: dropped.map(getRowNumber),
  }
}

/** Presents the typed cells of a worksheet or Parquet file as the rows that a delimited file would give. */
import type { Row, RowSource } from './delimited.ts'

function formatCell(value: unknown, decimalMark: string): string {
  if (typeof value === 'number') return String(value).replace('.', decimalMark)
  if (value instanceof Date) return value.toJSON()?.replace('T00:00:00.000Z', '') ?? ''
  if (typeof value === 'object' && value !== null) return '(nested value)'
  return String(value ?? '').trim()
}

/** Yields the non-empty rows. Dates are ISO 8601, and numbers round-trip exactly. */
export function* formatTypedRows(
  rows: readonly (readonly unknown[])[],
  decimalMark: string = '.',
): Generator<Row> {
  for (const [index, values] of rows.entries()) {
    const cells = Array.from(values, (value) => formatCell(value, decimalMark))
    cells.length = cells.findLastIndex(Boolean) + 1
    if (cells.length > 0) yield { line: index + 1, cells, width: cells.length }
  }
}

/** Every row has the width of the widest, since these formats do not store trailing empty cells. */
export function createRowSource(rows: readonly (readonly unknown[])[], decimalMark: string): RowSource {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0)
  return {
    separator: '\t',
    hasTypedNumbers: true,
    lineCount: rows.length,
    characterCount: rows.length * width,
    forEachRow(visit) {
      for (const row of formatTypedRows(rows, decimalMark)) if (visit({ ...row, width }) === false) return
    },
  }
}

/** The one CSV writer. No cell that it writes is evaluated as a formula by a spreadsheet. */
import Papa from 'papaparse'

export type CsvCell = string | number | null

export interface CsvOptions {
  /** Defaults to CRLF. */
  readonly newline?: string
  /** Leaves text such as `-1` unescaped, so that it can be read back as a class label. */
  readonly keepNegativeNumbers?: boolean
}

/** Papa Parse's default pattern misses a formula that follows a space or contains a line break. */
const FORMULA_PATTERN = /^\s*[=+\-@＝＋－＠]|^[\t\r]/
const NON_NUMERIC_FORMULA_PATTERN = new RegExp(String.raw`^(?!-\d+(\.\d+)?$)(${FORMULA_PATTERN.source})`)

/**
 * A spreadsheet that splits on semicolons ignores the quotes of a comma-separated cell, so a formula can also
 * start inside `cell`.
 */
function escapeEmbeddedFormulas(cell: CsvCell): CsvCell {
  return typeof cell === 'string' ? cell.replace(/([;\t\r\n])(?=[ "]{0,200}[=+\-@＝＋－＠])/g, "$1'") : cell
}

/** Spreadsheets in many locales split on semicolons, so cells that have one are quoted too. */
const needsQuotes = (cell: CsvCell): boolean => typeof cell === 'string' && /[;\t]/.test(cell)

/** Formats `rows` as CSV lines, each followed by `newline`. */
export function formatCsvRows(
  rows: readonly (readonly CsvCell[])[],
  { newline = '\r\n', keepNegativeNumbers = false }: CsvOptions = {},
): string {
  const cells = rows.map((row) => row.map(escapeEmbeddedFormulas))
  const escapeFormulae = keepNegativeNumbers ? NON_NUMERIC_FORMULA_PATTERN : FORMULA_PATTERN
  return `${Papa.unparse(cells, { escapeFormulae, quotes: needsQuotes, newline })}${newline}`
}

/** Converts a text table's cells to numbers, with one decimal mark for the whole file. */
import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'
import type { Row, RowSource } from '../text/delimited.ts'
import {
  type DecimalMark,
  getUnit,
  inferDecimalMark,
  isMissing,
  isNumber,
  parseFormattedNumber,
  parsePlainNumber,
} from './cells.ts'
import { getDefaultColumnName, type TableOptions } from './columns.ts'
import type { TableLayout } from './layout.ts'

export class NumberReader {
  private readonly units: (string | undefined)[] = []
  private readonly source: RowSource
  private readonly layout: TableLayout
  private readonly path: string
  /** Whether `mark` comes from typed numbers, and no text cell has confirmed it. */
  private isMarkAssumed: boolean
  readonly allowMissing: boolean
  /** Inferred when a cell first needs it, so that a table of integers skips the search. */
  mark: DecimalMark | undefined

  constructor(
    source: RowSource,
    layout: TableLayout,
    path: string,
    { decimal, allowMissing = false }: TableOptions,
  ) {
    this.source = source
    this.layout = layout
    this.path = path
    this.allowMissing = allowMissing
    this.isMarkAssumed = !decimal && source.hasTypedNumbers === true
    this.mark = this.isMarkAssumed ? '.' : decimal
  }

  /** An error that names the cell. `line` is the row number that a spreadsheet shows. */
  createCellError(line: number, column: number, problem: string): InputError {
    const name = this.layout.names[column]
    const columnLabel =
      name === getDefaultColumnName(column) ? name : `${getDefaultColumnName(column)} (${quote(name)})`
    return new InputError(`${escapeControlCharacters(this.path)} row ${line}, ${columnLabel}: ${problem}`)
  }

  createNotANumberError(line: number, column: number, cell: string): InputError {
    const excludeAdvice = `leave the column out with --exclude ${column + 1}`
    if (isMissing(cell)) {
      const problem = cell === '' ? 'the cell is empty' : `the value is missing (${quote(cell)})`
      return this.createCellError(
        line,
        column,
        `${problem}. Fill it in, delete the row, or ${excludeAdvice}.`,
      )
    }
    const mayBeHeader = !this.layout.header && line === this.layout.firstLine
    const advice = mayBeHeader ? ` If this row names the columns, add --header-line ${line}.` : ''
    return this.createCellError(
      line,
      column,
      `${quote(cell)} is not a finite number. Correct it, or ${excludeAdvice}.${advice}`,
    )
  }

  /** Writes the numbers of `row` into `data`, starting at `offset`. */
  readRow(row: Row, data: Float64Array, offset: number): void {
    const { cells } = row
    const { numericColumns } = this.layout
    for (let k = 0; k < numericColumns.length; k++) {
      const plain = this.mark ? parsePlainNumber(cells[numericColumns[k]] ?? '', this.mark) : NaN
      data[offset + k] = Number.isNaN(plain) ? this.readCell(row, numericColumns[k]) : plain
    }
  }

  readCell({ line, cells, width }: Row, column: number): number {
    const cell = cells[column] ?? ''
    if (this.allowMissing && isMissing(cell)) {
      if (column < width) return NaN
      // The row may be cut off, or have lost a separator, which shifts its cells to other columns.
      throw this.createCellError(
        line,
        column,
        `the row ends after ${width} cell(s). Write a cell for every column, with NA where a value is missing.`,
      )
    }
    if (!this.mark && (cell.includes('.') || cell.includes(',')) && isNumber(cell))
      this.mark = this.findDecimalMark(line, column, cell)
    if (this.isMarkAssumed && cell.includes(',') && isNumber(cell)) {
      this.isMarkAssumed = false
      if (this.findDecimalMark(line, column, cell, (other) => other.includes(',')) === ',')
        throw this.createCellError(
          line,
          column,
          `${quote(cell)} is text with a decimal comma. Add --decimal comma.`,
        )
    }
    const mark = this.mark ?? '.'
    const plain = parsePlainNumber(cell, mark)
    if (Number.isFinite(plain)) return plain
    const value = parseFormattedNumber(cell, mark)
    if (Number.isNaN(value) && isNumber(cell)) {
      throw this.createCellError(
        line,
        column,
        `${quote(cell)} does not fit the decimal mark "${mark}". Write all numbers one way.`,
      )
    }
    if (!Number.isFinite(value)) throw this.createNotANumberError(line, column, cell)
    const unit = getUnit(cell)
    if (unit && unit !== (this.units[column] ??= unit)) {
      throw this.createCellError(
        line,
        column,
        `${quote(cell)} stands under values in ${this.units[column]}. Convert them to one unit.`,
      )
    }
    return value
  }

  private findDecimalMark(
    line: number,
    column: number,
    cell: string,
    isEvidence: (other: string) => boolean = () => true,
  ): DecimalMark {
    let mark: DecimalMark | undefined
    let hasCommas = false
    this.source.forEachRow((row) => {
      if (row.line < line) return true
      for (const j of this.layout.numericColumns) {
        const other = row.cells[j] ?? ''
        if (isEvidence(other)) mark ??= inferDecimalMark(other)
        hasCommas ||= other.includes(',')
      }
      return !mark
    })
    // A semicolon separator suggests a locale in which 1.234 means 1234.
    if (mark || (!hasCommas && this.source.separator !== ';')) return mark ?? '.'
    const interpretations = `${parseFormattedNumber(cell, '.')} or ${parseFormattedNumber(cell, ',')}`
    throw this.createCellError(
      line,
      column,
      `${quote(cell)} may be ${interpretations}. Say which with --decimal point or --decimal comma.`,
    )
  }
}

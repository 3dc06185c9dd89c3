/** Reads the ordinary data lines of a text table with no string for each number. The row parser reads all others. */
import { isMissing, parsePlainNumber } from './cells.ts'
import { scanDecimal } from './decimal-scanner.ts'
import type { TableLayout } from './layout.ts'
import type { NumberReader } from './number-reader.ts'
import { isTotalLabel } from './totals.ts'

const QUOTE = 34
const encoder = new TextEncoder()

export class PlainLineParser {
  /** After `parse`, the cells of the columns that are not numeric, by column. */
  readonly textCells: string[]
  /** The index of each column among the numeric ones, or −1. */
  private readonly targets: Int32Array
  /** A line can repeat the header only if it has this heading. */
  private readonly heading: { readonly column: number; readonly text: string } | undefined
  /** One byte for each character of the line, and then a separator. Bytes are read faster than characters. */
  private bytes: Uint8Array = new Uint8Array(0)
  /** Undefined for an unusual separator, which could be part of a number. */
  private readonly separator: number | undefined
  private readonly numberReader: NumberReader

  constructor({ names, numericColumns, header }: TableLayout, separator: string, numberReader: NumberReader) {
    this.textCells = names.map(() => '')
    this.targets = new Int32Array(names.length).fill(-1)
    numericColumns.forEach((j, target) => (this.targets[j] = target))
    const column = header?.cells.findLastIndex(Boolean) ?? -1
    this.heading = header && { column, text: header.cells[column] }
    this.separator = /^[\t ,;|]$/.test(separator) ? separator.charCodeAt(0) : undefined
    this.numberReader = numberReader
  }

  /**
   * Writes the line's numbers to `data`, from `offset` on. Returns false unless it has one cell for each column, at
   * least one number, only plain numbers and allowed missing values in the numeric columns, and only simple quotes.
   */
  parse(line: string, data: Float64Array, offset: number): boolean {
    const { targets, separator, heading } = this
    if (separator === undefined) return false
    const { mark } = this.numberReader
    const markCode = mark && mark.charCodeAt(0) !== separator ? mark.charCodeAt(0) : -1
    const end = line.endsWith('\r') ? line.length - 1 : line.length
    const bytes = this.encodeLine(line)
    bytes[end] = separator
    const headingColumn = heading?.column ?? -1
    let hasNumber = false
    let index = 0
    for (let j = 0; j < targets.length; j++) {
      if (index > end) return false
      const target = targets[j]
      if (target >= 0) {
        const numberEnd = scanDecimal(bytes, index, markCode, data, offset + target)
        if (numberEnd >= 0 && bytes[numberEnd] === separator) {
          if (j === headingColumn && line.slice(index, numberEnd) === heading!.text) return false
          hasNumber = true
          index = numberEnd + 1
          continue
        }
      }
      const cellEnd = this.findCellEnd(index, end)
      if (cellEnd < 0) return false
      const quoteLength = bytes[index] === QUOTE ? 1 : 0
      const cell = line.slice(index + quoteLength, cellEnd - quoteLength).trim()
      if (j === headingColumn && cell === heading!.text) return false
      index = cellEnd + 1
      if (target < 0) {
        if (isTotalLabel(cell)) return false
        this.textCells[j] = cell
        continue
      }
      // Until the decimal mark is known, only integers are plain.
      const value = mark || !cell.includes('.') ? parsePlainNumber(cell, mark ?? '.') : NaN
      if (Number.isNaN(value) && !(this.numberReader.allowMissing && isMissing(cell))) return false
      data[offset + target] = value
      hasNumber ||= !Number.isNaN(value)
    }
    return hasNumber && index > end
  }

  private encodeLine(line: string): Uint8Array {
    if (this.bytes.length < line.length + 4) this.bytes = new Uint8Array(2 * line.length + 4)
    const { read, written } = encoder.encodeInto(line, this.bytes)
    if (read !== line.length || written !== read)
      for (let i = 0; i < line.length; i++) this.bytes[i] = Math.min(255, line.charCodeAt(i))
    return this.bytes
  }

  /** Returns the index after the cell at `start`, or −1 if it has quotes other than one pair around all of it. */
  private findCellEnd(start: number, end: number): number {
    const { bytes, separator } = this
    const isQuoted = bytes[start] === QUOTE
    for (let index = isQuoted ? start + 1 : start; index < end; index++) {
      if (bytes[index] === QUOTE) return isQuoted && bytes[index + 1] === separator ? index + 1 : -1
      if (bytes[index] === separator && !isQuoted) return index
    }
    return isQuoted ? -1 : end
  }
}

/** Bounds the memory for a workbook, whose reader fills the whole rectangle from A1 to each sheet's last value. */
import { quote } from '../../core/index.ts'

/** Excel's own limit. */
const MAX_SHEET_ROWS = 1_048_576
const MAX_WORKBOOK_CELLS = 50_000_000

/** The start tag of a row or a cell, with its reference. Group 2 is set if it is empty. */
const REFERENCE_TAG =
  /<(?:\w{1,20}:)?(?:c|row)\s(?:[^<>]{0,500}?\s)?r\s*=\s*["']([^"'<>]*)["'][^<>]{0,500}?(?:(\/>|><\/)|>)/g

const parseColumnNumber = (letters: string): number =>
  [...letters].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0)

/** Throws a RangeError, whose message is a clause, if the sheets among the XML `members` span too many cells. */
export function checkSheetExtents(members: Iterable<Uint8Array>): void {
  let cellCount = 0
  for (const member of members) {
    let [lastRow, lastColumn] = [0, '']
    for (const [, reference, emptyEnd] of new TextDecoder().decode(member).matchAll(REFERENCE_TAG)) {
      const [, column, row] = /^([A-Z]{0,3})([1-9]\d*)$/.exec(reference) ?? []
      if (!row) throw new RangeError(`${quote(reference.slice(0, 20))} is not a cell reference`)
      if (Number(row) > MAX_SHEET_ROWS)
        throw new RangeError(`it has a row ${row}, and the limit is ${MAX_SHEET_ROWS}`)
      if (!column || emptyEnd) continue
      lastRow = Math.max(lastRow, Number(row))
      if (column.length > lastColumn.length || (column.length === lastColumn.length && column > lastColumn))
        lastColumn = column
    }
    cellCount += lastRow * parseColumnNumber(lastColumn)
    if (cellCount > MAX_WORKBOOK_CELLS) {
      throw new RangeError(
        `a sheet spans A1:${lastColumn}${lastRow}, and the limit is ${MAX_WORKBOOK_CELLS} cells in all: delete any stray values`,
      )
    }
  }
}

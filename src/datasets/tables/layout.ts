/** Infers the header and the numeric columns of a text table from its first rows. */
import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'
import type { Row, RowSource } from '../text/delimited.ts'
import { countFilledCells, findHeader } from '../text/header.ts'
import { isMissing, isNumber, isText, parseFormattedNumber } from './cells.ts'
import { assignColumnRoles, type ColumnRole, getDefaultColumnName, type TableOptions } from './columns.ts'

export interface TableLayout {
  readonly header?: Row
  readonly firstLine: number
  readonly names: readonly string[]
  readonly roles: readonly ColumnRole[]
  /** The indices of the numeric columns. */
  readonly numericColumns: readonly number[]
  readonly categoryColumns: readonly number[]
  readonly notes: readonly string[]
}

const SAMPLE_LIMITS = { rows: 200, minRows: 20, cells: 50_000, minWideRows: 5, wideCells: 200_000 }
const ID_NAME = /^(id|index|row|#|no\.?|nr\.?|unnamed: 0|__index_level_0__)$/i
/** A name such as `Patient ID`, `customer_id` or `PassengerId`. Its values may repeat. */
const FOREIGN_ID_NAME = /[\s_.-][iI][dD]$|\p{Ll}I[dD]$/u
const DATE_NAME = /(^|[\W_])(date|day|dob|datum|fecha|datetime|timestamp)($|[\W_])/i
/** A spreadsheet serial date, 20240131, or Unix time. */
const DATE_NUMBER = /^([1-6]\d{4}([.,]\d+)?|((19|20)\d{6}|[12]\d{9}(\d{3})?)([.,]0+)?)$/

const getCells = (row: Row, columns: readonly number[]): string[] => columns.map((j) => row.cells[j] ?? '')

export const isCommentRow = ({ cells }: Row): boolean =>
  cells[0].startsWith('#') && !isMissing(cells[0]) && !cells.some(isNumber)

function sampleRows(source: RowSource, { header, lastLine = Infinity }: TableOptions): Row[] {
  const rows: Row[] = []
  let cellCount = 0
  source.forEachRow((row) => {
    if (row.line > lastLine) return false
    if (row.line < (header || 0)) return true
    // Rows without numbers may be a long preamble, so they use little of the cell budget.
    cellCount += row.cells.some(isNumber)
      ? Math.max(row.width, SAMPLE_LIMITS.cells / SAMPLE_LIMITS.rows)
      : row.width
    const minRows = cellCount < SAMPLE_LIMITS.wideCells ? SAMPLE_LIMITS.minRows : SAMPLE_LIMITS.minWideRows
    return rows.push(row) < minRows || cellCount < SAMPLE_LIMITS.cells
  })
  return rows
}

/**
 * Whether at least half of the non-missing `cells` are numbers. A tie counts as numeric, so that stray text
 * is reported as an error.
 */
export function isMostlyNumeric(cells: readonly string[]): boolean {
  const numberCount = cells.filter(isNumber).length
  return numberCount > 0 && numberCount >= cells.filter((cell) => !isMissing(cell)).length - numberCount
}

const getColumn = (rows: readonly Row[], j: number): string[] => rows.map(({ cells }) => cells[j] ?? '')

/** Whether `cells` form a sequence like years or wavelengths: equally spaced, or long and monotonic. */
function isHeadingSequence(cells: readonly string[]): boolean {
  const values = cells.map((cell) => parseFormattedNumber(cell.replace(',', '.'), '.'))
  const steps = values.slice(1).map((value, j) => value - values[j])
  if (steps.length === 0 || !steps.every((step) => step * steps[0] > 0)) return false
  const areYears = values.every((value) => Number.isInteger(value) && value >= 1900 && value <= 2100)
  return areYears || steps.length >= 7 || (steps.length >= 2 && steps.every((step) => step === steps[0]))
}

/**
 * Finds the header, which is the fullest row above the numbers, and the first data row. Rows above the header
 * are titles.
 */
function findTableStart(
  rows: readonly Row[],
  options: TableOptions,
  displayName: string,
): { header?: Row; first: Row } {
  const numericRows = rows.filter((row) => row.cells.some(isNumber))
  if (numericRows.length === 0) {
    if (rows.length > 1 && (options.categorical ?? options.schema?.categories)?.length)
      return options.header === false ? { first: rows[0] } : { header: rows[0], first: rows[1] }
    const problem =
      rows.length > 0
        ? `line ${rows[0].line} starts with ${quote(rows[0].cells[0].slice(0, 40))}`
        : 'it is empty'
    throw new InputError(
      `${displayName} has no numbers: ${problem}. Give one sample a row, with a number in each cell.`,
    )
  }
  if (options.header) {
    if (rows[0].line !== options.header || rows.length < 2) {
      throw new InputError(
        `${displayName}: line ${options.header} is empty or the last, so it cannot be the header.`,
      )
    }
    return { header: rows[0], first: rows[1] }
  }
  const counts = numericRows.map(countFilledCells).toSorted((a, b) => a - b)
  const fullRows = numericRows.filter((row) => countFilledCells(row) >= counts[counts.length >> 1])
  const numericColumns = [...fullRows[0].cells.keys()].filter((j) => isMostlyNumeric(getColumn(fullRows, j)))
  const isData = (row: Row): boolean =>
    2 * getCells(row, numericColumns).filter(isNumber).length > numericColumns.length
  const first = rows.find(isData) ?? fullRows[0]
  const scoreHeader = (row: Row): number => {
    const textCount = getCells(row, numericColumns).filter(isText).length
    return textCount > 0 &&
      2 * textCount >= numericColumns.length &&
      2 * countFilledCells(row) > countFilledCells(fullRows[0])
      ? countFilledCells(row)
      : 0
  }
  const { header, precedingRows } = findHeader(rows, { isData: (row) => row === first, scoreHeader })
  if (header && options.header !== false) {
    // In consecutive candidate rows, the first has the names, and the others have units or stray text.
    let top = header
    for (const row of precedingRows.toReversed()) {
      if (row.line === top.line - 1 && scoreHeader(row) === countFilledCells(top) && !isCommentRow(row))
        top = row
    }
    return { header: top, first: rows[rows.indexOf(top) + 1] }
  }
  const next = rows[rows.indexOf(first) + 1]
  if (options.header === undefined && next) {
    const hasEmptyCorner = first.cells[0] === '' && (isText(next.cells[0]) || /^[01]$/.test(next.cells[0]))
    if (
      hasEmptyCorner ||
      (isHeadingSequence(getCells(first, numericColumns)) &&
        !isHeadingSequence(getCells(next, numericColumns)))
    ) {
      throw new InputError(
        `${displayName} line ${first.line}: ${quote(first.cells.slice(0, 5).join(' '))} may be the columns' names or data. ` +
          `Say which with --header-line ${first.line} or --no-header.`,
      )
    }
  }
  // A row with missing values is also data, not a title.
  const incompleteRow = precedingRows.find(
    (row) => 2 * countFilledCells(row) > countFilledCells(first) && !isCommentRow(row),
  )
  return { first: incompleteRow ?? first }
}

/** A data frame writes 12 as 12.0, and a spreadsheet may write 1200 as 1,200 or 1.2E+03. */
const isIntegerCell = (cell: string): boolean =>
  /^\d/.test(cell) && (Number.isInteger(parseFormattedNumber(cell, '.')) || /^\d+,0+$/.test(cell))

/** What a numeric column holds, if both its `name` and its `cells` show that it is not a measurement. */
function classifyNonMeasurement(name: string, cells: readonly string[]): string | undefined {
  if (ID_NAME.test(name) && new Set(cells).size === cells.length && cells.every(isIntegerCell))
    return 'row numbers'
  if (FOREIGN_ID_NAME.test(name) && cells.every(isIntegerCell)) return 'identifiers'
  if (DATE_NAME.test(name) && cells.every((cell) => DATE_NUMBER.test(cell))) return 'dates'
  return undefined
}

/** Whether a row has units in the numeric columns and no sample name in the others. */
function isUnitsRow({ cells }: Row, numericColumns: readonly number[]): boolean {
  const numericSet = new Set(numericColumns)
  const isUnitCell = (cell: string, j: number): boolean =>
    numericSet.has(j) ? !isNumber(cell) : /^(-?|[([].*[)\]])$/.test(cell)
  const units = cells.filter((cell) => cell === '-' || isText(cell))
  return units.length >= Math.min(2, numericColumns.length) && cells.every(isUnitCell)
}

/** For each of `columns`, its first cells from `firstLine` on that are not missing. */
function findPresentCells(
  source: RowSource,
  columns: readonly number[],
  firstLine: number,
  lastLine: number = Infinity,
): Map<number, string[]> {
  const cellsByColumn = new Map(columns.map((j): [number, string[]] => [j, []]))
  if (columns.length === 0) return cellsByColumn
  source.forEachRow(({ line, cells }) => {
    if (line < firstLine || line > lastLine) return line < firstLine
    for (const [j, found] of cellsByColumn)
      if (found.length < SAMPLE_LIMITS.rows && !isMissing(cells[j] ?? '')) found.push(cells[j])
    return true
  })
  return cellsByColumn
}

export function inferTableLayout(source: RowSource, options: TableOptions, path: string): TableLayout {
  const rows = sampleRows(source, options)
  const { header, first } = findTableStart(rows, options, escapeControlCharacters(path))
  const body = rows.filter((row) => row.line >= first.line && row.cells.some(isNumber))
  const width = header?.width ?? (body[0] ?? first).width
  const names = Array.from(
    { length: width },
    (_, j) => header?.cells[j]?.replace(/^# /, '') || getDefaultColumnName(j),
  )
  const { roles, schemaColumns, categoryColumns } = assignColumnRoles(names, options, path)
  const notes =
    header || options.header === false ? [] : [`No header found: line ${first.line} is read as data.`]
  const startLine = (header ?? first).line
  if (rows[0].line < startLine) notes.push(`Passed over the title above line ${startLine}.`)

  const isUndecided = (j: number): boolean => roles[j] === 'open' && getColumn(body, j).every(isMissing)
  const laterCells = findPresentCells(
    source,
    options.allowMissing ? [...roles.keys()].filter(isUndecided) : [],
    first.line,
    options.lastLine,
  )
  const numericColumns =
    schemaColumns ??
    [...roles.keys()].filter((j) => {
      if (roles[j] !== 'open') return roles[j] === 'number'
      const cells = laterCells.get(j) ?? getColumn(body, j)
      if (!isMostlyNumeric(cells)) return false
      const kind = classifyNonMeasurement(
        j === 0 && header?.cells[0] === '' ? 'index' : names[j],
        cells.filter(isNumber),
      )
      if (!kind) return true
      notes.push(`${quote(names[j])} holds ${kind}, so it is not analysed. --columns can choose it.`)
      roles[j] = 'text'
      return false
    })
  if (numericColumns.length + categoryColumns.length === 0) {
    throw new InputError(
      `${escapeControlCharacters(path)} has no column of numbers left to analyse. Choose some with --columns.`,
    )
  }
  const hasUnitsRow = header && isUnitsRow(first, numericColumns)
  if (hasUnitsRow) notes.push(`Passed over line ${first.line}, a second line of headings.`)
  return {
    header,
    firstLine: first.line + (hasUnitsRow ? 1 : 0),
    names,
    roles,
    numericColumns,
    categoryColumns,
    notes,
  }
}

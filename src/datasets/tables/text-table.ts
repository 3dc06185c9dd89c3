/** Parses a text table or worksheet row by row into one Float64Array. */
import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../../core/index.ts'
import type { Dense } from '../../linalg/index.ts'
import { findSimilarLabels } from '../labels.ts'
import { type LineReader, openDelimited, type Row, type RowSource } from '../text/delimited.ts'
import { countFilledCells, isRepeatedHeader } from '../text/header.ts'
import { isMissing, isNumber } from './cells.ts'
import { checkTableSize, formatNameList, MAX_ROWS, type StoredTable, type TableOptions } from './columns.ts'
import { inferTableLayout, isCommentRow, isMostlyNumeric, type TableLayout } from './layout.ts'
import { NumberReader } from './number-reader.ts'
import { PlainLineParser } from './plain-lines.ts'
import { hasTotalLabel, isSummaryRow, ROUNDING_TOLERANCE } from './totals.ts'

/** Whether `row` is a footnote below the table, as opposed to a named sample with missing values. */
function isFootnote(row: Row, previousLine: number): boolean {
  const { line, cells, width } = row
  if ((cells[0] && cells[1]) || countFilledCells(row) > 1 || cells.some(isNumber) || cells.every(isMissing))
    return false
  return width === 1 || line > previousLine + 1 || /:|^\*|(\S\s.*){3}/.test(cells.at(-1)!.slice(0, 80))
}

/** Throws if text column `j` is mostly numeric or lacks a label, which the sampled first rows cannot show. */
function checkTextColumn(
  values: string[],
  j: number,
  lines: number[],
  { roles }: TableLayout,
  numberReader: NumberReader,
): void {
  if (roles[j] === 'label') {
    const missingIndex = values.findIndex((value) => /^(|nan|#n\/a)$/i.test(value))
    if (missingIndex >= 0)
      throw numberReader.createCellError(
        lines[missingIndex],
        j,
        'the label is missing. Fill it in, or delete the row.',
      )
  } else if (roles[j] === 'open' && isMostlyNumeric(values)) {
    const textIndex = values.findIndex((value) => !isNumber(value))
    throw numberReader.createNotANumberError(lines[textIndex], j, values[textIndex])
  }
}

/**
 * Normalizes `labels` in place, and returns notes. Similar labels may be intended, like the genotypes AA and
 * Aa, so they are not an error.
 */
function normalizeLabels(labels: string[], lines: readonly number[]): string[] {
  const normalized = new Map([...new Set(labels)].map((label) => [label, normalizeLabel(label)]))
  for (const [i, label] of labels.entries()) labels[i] = normalized.get(label)!
  const similar = findSimilarLabels(labels)?.map((i) => `${quote(labels[i])} (row ${lines[i]})`)
  return similar
    ? [`The labels ${similar.join(' and ')} count as two classes. If they are one, write them alike.`]
    : []
}

export function parseTextTable(bytes: Uint8Array, path: string, options: TableOptions): StoredTable<Dense> {
  return parseTableRows(openDelimited(bytes, path, { allowSpaces: true, maxLines: MAX_ROWS }), path, options)
}

export function parseTableRows(source: RowSource, path: string, options: TableOptions): StoredTable<Dense> {
  const layout = inferTableLayout(source, options, path)
  const { header, names, numericColumns, roles } = layout
  const numberReader = new NumberReader(source, layout, path, options)
  const notes = [...layout.notes]
  const cols = numericColumns.length
  const numericSet = new Set(numericColumns)
  const text = names.flatMap((name, j) => (numericSet.has(j) ? [] : [{ name, j, values: [] as string[] }]))
  checkTableSize(path, source.lineCount, cols, text.length)
  // A cell takes at least one character, its separator.
  const data = new Float64Array(Math.min(source.lineCount * cols, source.characterCount + cols))
  const lines: number[] = []
  const getLeadingRows = (rows: number): Dense => ({ data: data.subarray(0, rows * cols), rows, cols })
  let footnote: Row | undefined
  let unverifiedTotalRow: Row | undefined
  let sectionStart = 0

  function isTotalRow(row: Row): boolean {
    if (row.line === options.lastLine || !hasTotalLabel(row)) return false
    const values = numericColumns.map((j) =>
      isNumber(row.cells[j] ?? '') ? numberReader.readCell(row, j) : NaN,
    )
    if (
      [sectionStart, 0].some((startRow) =>
        isSummaryRow(values, getLeadingRows(lines.length), startRow, ROUNDING_TOLERANCE),
      )
    )
      return true
    unverifiedTotalRow = row
    return false
  }

  function addRow(line: number, cells: readonly string[]): void {
    for (const { j, values } of text) values.push(cells[j] ?? '')
    lines.push(line)
  }

  const plainParser = new PlainLineParser(layout, source.separator, numberReader)
  const readLine: LineReader = (lineText, line) => {
    const isData = line >= layout.firstLine && line <= (options.lastLine ?? Infinity) && !footnote
    const isRead = isData && plainParser.parse(lineText, data, lines.length * cols)
    if (isRead) addRow(line, plainParser.textCells)
    return isRead
  }

  source.forEachRow((row) => {
    const { line, cells } = row
    if (line > (options.lastLine ?? Infinity)) return false
    if (line < layout.firstLine || isCommentRow(row) || isRepeatedHeader(row, header)) return true
    if (isTotalRow(row)) {
      notes.push(`Passed over row ${line}, which sums up the rows above it.`)
      sectionStart = lines.length
    } else if (isFootnote(row, lines.at(-1) ?? line)) {
      footnote ??= row
    } else {
      // Data follow the presumed footnote, so it was a data row with no numbers.
      if (footnote) {
        const j = numericColumns[0] ?? 0
        throw numberReader.createNotANumberError(footnote.line, j, footnote.cells[j] ?? '')
      }
      if (cells.length > names.length) {
        throw new InputError(
          `${escapeControlCharacters(path)} row ${line} has ${cells.length} cells, but the table has ${names.length} columns. ` +
            `Name every column, and put quotes around cells that hold ${quote(source.separator)}.`,
        )
      }
      numberReader.readRow(row, data, lines.length * cols)
      addRow(line, cells)
    }
    return true
  }, readLine)

  if (lines.length === 0)
    throw new InputError(`${escapeControlCharacters(path)} has no rows of data. Give one sample a row.`)
  if (footnote) notes.push(`Passed over the remarks from row ${footnote.line} on.`)
  const last = lines.length - 1
  const lastRow = data.subarray(last * cols, (last + 1) * cols)
  const isLastRowUnnamed = text.every(({ values }) => values[last] === '')
  const isLastRowSum =
    isLastRowUnnamed &&
    last >= 3 &&
    lastRow.filter(Boolean).length > 1 &&
    isSummaryRow(lastRow, getLeadingRows(last), 0, 1e-9)
  if (options.lastLine === undefined && (isLastRowSum || unverifiedTotalRow?.line === lines[last])) {
    throw new InputError(
      `${escapeControlCharacters(path)} row ${lines[last]} may be a row of totals. ` +
        `Leave it out with --last-line ${lines[last] - 1}, or keep it with --last-line ${lines[last]}.`,
    )
  }
  for (const { j, values } of text) checkTextColumn(values, j, lines, layout, numberReader)
  for (const { j, values } of text) if (roles[j] === 'label') notes.push(...normalizeLabels(values, lines))
  const otherColumns = text.filter(({ j }) => roles[j] !== 'category')
  const nonEmptyColumns = otherColumns.filter(({ values }) => values.some(Boolean))
  const emptyColumns = otherColumns.filter(
    (column) => header?.cells[column.j] && !nonEmptyColumns.includes(column),
  )
  if (emptyColumns.length > 0)
    notes.push(`Passed over the empty columns: ${formatNameList(emptyColumns.map(({ name }) => name))}.`)
  const textColumns = nonEmptyColumns.map(({ name, values }) => ({ name, values }))
  const columns = numericColumns.map((j) => names[j])
  return {
    matrix: getLeadingRows(lines.length),
    columns,
    schema: { numeric: columns, categories: [] },
    rowNumbers: lines,
    categorical: layout.categoryColumns.map((j) => text.find((column) => column.j === j)!),
    valueless: text.filter(
      ({ j, values }) => roles[j] === 'open' && header?.cells[j] && values.every(isMissing),
    ),
    text: textColumns,
    labels: textColumns.find((_, index) => roles[nonEmptyColumns[index].j] === 'label'),
    notes,
  }
}

/** Parses a roster file, without reading the database. */
import type { z } from 'zod'
import { quote, ServiceError } from '../../core/index.ts'
import { iterateBatches } from '../../database/index.ts'
import { countFilledCells, findHeader, isRepeatedHeader, type Row } from '../../datasets/index.ts'
import type { Site } from '../context.ts'
import { type CardIdentity, parseCard } from '../people/cards.ts'
import { nameSchema, normalizeText } from '../people/fields.ts'
import { referenceSchema } from '../people/schemas.ts'
import { resolveColumns, type RosterColumn, scoreRosterHeader, validateColumns } from './columns.ts'
import { createDateParser } from './dates.ts'
import { readRosterRows } from './read-rows.ts'
import type { RosterField as Field, RosterOptions, RosterReport } from './schemas.ts'
import { parseSuspended } from './status.ts'

export const MAX_ROSTER_BYTES = 32 * 2 ** 20
export const MAX_ROSTER_ROWS = 100_000
const MAX_COLUMNS = 500
const MAX_TITLE_ROWS = 50
/** The values that a failed spreadsheet formula leaves, such as #N/A and #REF!, and the marks of a too narrow column. */
const FORMULA_ERROR = /^#(N\/[AD]|NV|[A-Z_/0]+[!?]|#+)$/i
const NO_EXPIRY = /^(never|no end|permanent|indefinite)$/i

/** An undefined field leaves the stored value unchanged. */
export interface RosterRow {
  readonly line: number
  readonly reference: string
  readonly name?: string
  readonly validFrom?: string
  readonly validUntil?: string | null
  readonly suspended?: boolean
  readonly card?: CardIdentity
  /** The cell's text. An invalid address is skipped when the row is planned, so that it blocks no other change. */
  readonly email?: string
  /** The cells that name groups. */
  readonly groups?: readonly string[]
}

export interface Roster {
  readonly columns: RosterColumn[]
  readonly rows: RosterRow[]
  readonly refused: RosterReport['refused']
}

export function throwRosterError(message: string): never {
  throw new ServiceError('invalid', message)
}

/**
 * Calls `processRow` on each row and collects the validation errors, so that one preview reports them all.
 */
export function collectRowErrors<T extends { line: number }>(
  rows: readonly T[],
  processRow: (row: T) => unknown,
): Roster['refused'] {
  return rows.flatMap((row) => {
    try {
      processRow(row)
      return []
    } catch (error) {
      if (error instanceof ServiceError) return { line: row.line, message: error.message }
      throw error
    }
  })
}

export function parseCell(schema: z.ZodString, fieldName: string, text: string): string {
  const { data, error } = schema.safeParse(text)
  return (
    data ?? throwRosterError(`The ${fieldName} ${quote(text)} cannot be used. ${error?.issues[0].message}`)
  )
}

/**
 * Finds a header with unrecognized headings: the row with the most cells above the first row that contains a
 * number.
 */
function guessHeader(rows: readonly Row[]): Row | undefined {
  const isData = (row: Row): boolean =>
    countFilledCells(row) > 1 && row.cells.some((cell) => /^\S*\d\S*$/.test(cell))
  const { precedingRows } = findHeader(rows, { isData, scoreHeader: () => 0 })
  return precedingRows
    .filter((row) => countFilledCells(row) > 1)
    .toSorted((a, b) => countFilledCells(b) - countFilledCells(a))[0]
}

async function readTable(bytes: Uint8Array, encoding?: string): Promise<{ header: Row; body: Row[] }> {
  const sizeAdvice = 'Split it into several files.'
  if (bytes.length > MAX_ROSTER_BYTES)
    throwRosterError(`The roster is larger than ${MAX_ROSTER_BYTES / 2 ** 20} MB. ${sizeAdvice}`)
  const rows = await readRosterRows({
    bytes,
    encoding,
    maxRows: MAX_TITLE_ROWS + MAX_ROSTER_ROWS + 1,
    maxColumns: MAX_COLUMNS,
  })
  const leadingRows = rows.slice(0, MAX_TITLE_ROWS)
  const { header = guessHeader(leadingRows) } = findHeader(leadingRows, {
    isData: (row, best) => best !== undefined && scoreRosterHeader(row) === 0,
    scoreHeader: scoreRosterHeader,
  })
  if (header) {
    const body = rows.slice(rows.indexOf(header) + 1)
    if (body.length > MAX_ROSTER_ROWS)
      throwRosterError(`The roster has over ${MAX_ROSTER_ROWS} rows. ${sizeAdvice}`)
    return { header, body: body.filter((row) => !isRepeatedHeader(row, header)) }
  }
  const found = rows[0] ? `Line ${rows[0].line} has ${quote(rows[0].cells.join(', '))}` : 'The file is empty'
  return throwRosterError(
    `The roster needs a row of headings with "reference" (each person's own number) and "name". ${found}. ` +
      'It may also have "groups", "valid from", "valid until", "suspended", "card" and "email".',
  )
}

/**
 * An empty cell never extends access: it clears groups and leaves other fields unchanged. "never" clears
 * `validUntil`.
 */
export async function parseRoster(
  site: Site,
  bytes: Uint8Array,
  { dateOrder, encoding, columns: columnOption }: RosterOptions,
): Promise<Roster> {
  const { header, body } = await readTable(bytes, encoding)
  const columns = resolveColumns(header, columnOption)
  const columnError = validateColumns(columns)
  if (columnError) return { columns, rows: [], refused: [{ line: header.line, message: columnError }] }
  const fields = columns.map(({ field }) => field)
  const groupColumns = fields.flatMap((field, i) => (field === 'groups' ? i : []))
  const getCell = (row: Row, field: Field): string | undefined =>
    fields.includes(field)
      ? normalizeText(row.cells[fields.indexOf(field)] ?? '').replace(/^="(.*)"$/, '$1')
      : undefined
  const statusField = (['suspended', 'active', 'status'] as const).find((field) => fields.includes(field))
  const dates = new Set<string>()
  for await (const batch of iterateBatches(body))
    for (const row of batch) dates.add(getCell(row, 'validFrom') ?? '').add(getCell(row, 'validUntil') ?? '')
  const parseDate = createDateParser(dates, dateOrder)

  // An unquoted separator shifts a row's cells even if its last cell is empty. A trailing separator on every
  // row is harmless.
  const minRowWidth = body.reduce((minimum, row) => Math.min(minimum, row.width), Infinity)
  const width = Math.max(header.width, minRowWidth)

  function parseRow(row: Row): RosterRow {
    if (row.cells.length > columns.length || row.width > width) {
      throwRosterError(
        `This row has ${row.width} cells under ${columns.length} headings. Put quotes around any cell that holds the separator.`,
      )
    }
    const errorIndex = row.cells.findIndex(
      (cell, i) => fields[i] && fields[i] !== 'email' && FORMULA_ERROR.test(cell),
    )
    if (errorIndex >= 0) {
      throwRosterError(
        `The column ${quote(columns[errorIndex].heading)} holds the spreadsheet error ${quote(row.cells[errorIndex])}. Correct its formula.`,
      )
    }
    const reference = getCell(row, 'reference')?.replace(/^'(\d+)$|^(\d+)\.0$/, '$1$2')
    if (!reference) throwRosterError('This row has no reference. Give each person their own number.')
    if (/^(grand |sub)?totals?:?$/i.test(reference))
      throwRosterError('This row holds totals, not a person. Remove it.')
    if (/^\d([.,]\d+)?E\+\d+$/i.test(reference)) {
      throwRosterError(
        `The reference ${quote(reference)} was rounded by a spreadsheet. Format the column as text and enter it again.`,
      )
    }
    const name =
      getCell(row, 'name') || `${getCell(row, 'givenName') ?? ''} ${getCell(row, 'familyName') ?? ''}`.trim()
    const [from, until, card] = (['validFrom', 'validUntil', 'card'] as const).map((field) =>
      getCell(row, field),
    )
    return {
      line: row.line,
      reference: parseCell(referenceSchema, 'reference', reference),
      name: name ? parseCell(nameSchema, 'name', name) : undefined,
      validFrom: from ? parseDate(from) : undefined,
      validUntil: until ? (NO_EXPIRY.test(until) ? null : parseDate(until)) : undefined,
      suspended: statusField && parseSuspended(statusField, getCell(row, statusField)),
      card: card ? parseCard(site, card) : undefined,
      email: getCell(row, 'email') || undefined,
      groups: groupColumns.length > 0 ? groupColumns.map((i) => row.cells[i] ?? '') : undefined,
    }
  }
  const rows: RosterRow[] = []
  const refused: Roster['refused'] = []
  for await (const batch of iterateBatches(body))
    refused.push(...collectRowErrors(batch, (row) => rows.push(parseRow(row))))
  return { columns, rows, refused }
}

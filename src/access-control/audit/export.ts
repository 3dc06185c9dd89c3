import { Readable } from 'node:stream'
import { formatCsvRows } from '../../datasets/index.ts'
import { parseInput } from '../accounts/schemas.ts'
import type { Actor, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { getSettings } from '../policy/settings.ts'
import { toZonedDateTime } from '../policy/time-zone.ts'
import { recordEvent } from './record.ts'
import { type AuditEvent, type AuditFilter, auditFilterSchema } from './schemas.ts'
import { iterateMatchingEvents } from './search.ts'

const BATCH_SIZE = 500

/** UTC offsets change only at multiples of this interval. */
const OFFSET_INTERVAL_MS = 15 * 60_000

/** Returns a function that formats a time as YYYY-MM-DD HH:MM:SS in `timeZone`, which spreadsheets read as a date. */
function createLocalTimeFormatter(timeZone: string): (time: number) => string | null {
  let [interval, offsetMs] = [NaN, 0]
  return (time) => {
    // A tampered event can have any time.
    if (Number.isNaN(new Date(time).getTime())) return null
    // Consecutive events are close in time, and a time zone lookup costs more than the rest of a row.
    if (Math.floor(time / OFFSET_INTERVAL_MS) !== interval) {
      interval = Math.floor(time / OFFSET_INTERVAL_MS)
      offsetMs = toZonedDateTime(time, timeZone).offsetNanoseconds / 1e6
    }
    return new Date(time + offsetMs).toJSON()?.slice(0, -5).replace('T', ' ')
  }
}

type Columns = Record<string, (event: AuditEvent) => string | number | null>

function createColumns(timeZone: string): Columns {
  const formatLocalTime = createLocalTimeFormatter(timeZone)
  return {
    number: (event) => event.seq,
    time: (event) => new Date(event.at).toJSON(),
    localTime: (event) => formatLocalTime(event.at),
    timeZone: () => timeZone,
    kind: (event) => event.kind,
    outcome: (event) => event.outcome,
    reason: (event) => event.reason,
    lock: (event) => event.lock,
    door: (event) => event.doorName,
    kiosk: (event) => event.kioskName,
    person: (event) => event.personName,
    reference: (event) => event.personReference,
    account: (event) => event.actorName,
    detail: (event) =>
      JSON.stringify(event.lockAnswer ? { ...event.detail, answer: event.lockAnswer } : event.detail),
    actor: (event) => event.actor,
    doorId: (event) => event.doorId,
    personId: (event) => event.personId,
    attemptId: (event) => event.attemptId,
  }
}

async function* generateCsv(columns: Columns, batches: AsyncIterable<AuditEvent[]>): AsyncGenerator<string> {
  const cellGetters = Object.values(columns)
  yield `\ufeff${Object.keys(columns).join(',')}\r\n`
  for await (const events of batches)
    yield formatCsvRows(events.map((event) => cellGetters.map((getCell) => getCell(event))))
}

/** Streams the matching events as CSV, oldest first. Records an `audit.exported` event. */
export async function exportAudit(site: Site, actor: Actor, input: AuditFilter = {}): Promise<Readable> {
  requirePermission(actor, 'audit:read')
  const filter = parseInput(auditFilterSchema, input)
  const before = await site.write((trx) =>
    recordEvent(site, trx, { kind: 'audit.exported', actor, detail: filter }),
  )
  const batches = iterateMatchingEvents(site.db, { ...filter, after: 0, before, limit: BATCH_SIZE })
  const columns = createColumns((await getSettings(site)).timeZone)
  return Readable.from(generateCsv(columns, batches), { objectMode: false })
}

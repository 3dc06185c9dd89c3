/** Stores the events and the device state that a controller uploads. */
import { z } from 'zod'
import { parseInput } from '../accounts/schemas.ts'
import { parseEventDetail } from '../audit/detail.ts'
import { type NewAuditEvent, recordEvents } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { lockFailureSchema } from '../policy/schemas.ts'
import { mirrorAlarm } from './alarms.ts'
import { isDoorActivity } from './changes.ts'
import type { UploadedEvent } from './protocol.ts'
import { isOneOf, loadScope, toUntyped } from './scope.ts'
import { getKeyColumns, REPLICATED_TABLES, type RowSets } from './tables.ts'

/** How far a controller's time may lead this server's. */
const MAX_CLOCK_LEAD_MS = 5000

/**
 * An event cannot follow its upload. A wrong date would stop the log's pruning at that event until that date, so it
 * moves to `detail.reportedAt`.
 */
function clampEventTime(event: UploadedEvent, now: number): UploadedEvent {
  if (event.at <= now + MAX_CLOCK_LEAD_MS) return event
  return {
    ...event,
    at: now,
    detail: JSON.stringify({ ...parseEventDetail(event.detail), reportedAt: event.at }),
  }
}

/** Returns the doors of `events` that the controller has never served. An offline one may not know that it lost a door. */
async function findForeignDoorIds(
  trx: Transaction,
  controllerId: string,
  events: readonly UploadedEvent[],
): Promise<Set<string>> {
  const doors = await trx
    .selectFrom('doors')
    .select('id')
    .where(isOneOf('id', [...new Set(events.flatMap(({ doorId }) => doorId ?? []))]))
    .where('controllerId', 'is distinct from', controllerId)
    .execute()
  const doorIds = new Set(doors.map(({ id }) => id))
  if (doorIds.size === 0) return doorIds
  const removals = await trx
    .selectFrom('audit')
    .select(['doorId', 'detail'])
    .where('kind', '=', 'controller.door-removed')
    .execute()
  for (const { doorId, detail } of removals)
    if (parseEventDetail(detail).controllerId === controllerId) doorIds.delete(doorId!)
  return doorIds
}

/** Restores and erasures read the log, so a controller must not be able to forge anything but activity at its own doors. */
function toAuditEvent(
  controllerId: string,
  foreignDoorIds: ReadonlySet<string>,
  { kind, ...event }: UploadedEvent,
): NewAuditEvent {
  const detail = { ...parseEventDetail(event.detail), personIds: undefined }
  const isInScope = event.doorId === null ? kind.startsWith('alarm.') : !foreignDoorIds.has(event.doorId)
  if (isInScope && isDoorActivity(kind)) return { ...event, kind, detail: { ...detail, controllerId } }
  return {
    at: event.at,
    kind: 'controller.reported',
    actor: { kind: 'controller', id: controllerId },
    detail: { controllerId, event: { ...event, kind, detail } },
  }
}

/** Appends the events that have no receipt yet to the site's chain, under their own times. */
export async function storeEvents(
  site: Site,
  trx: Transaction,
  controllerId: string,
  events: readonly UploadedEvent[],
): Promise<void> {
  if (events.length === 0) return
  const receipts = await trx
    .insertInto('controllerReceipts')
    .values(events.map(({ mac }) => ({ id: mac, receivedAt: site.clock() })))
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .execute()
  const newIds = new Set(receipts.map(({ id }) => id))
  const newEvents = events
    .filter(({ mac }) => newIds.delete(mac))
    .map((event) => clampEventTime(event, site.clock()))
  const foreignDoorIds = await findForeignDoorIds(trx, controllerId, newEvents)
  await recordEvents(
    site,
    trx,
    newEvents.map((event) => toAuditEvent(controllerId, foreignDoorIds, event)),
  )
  for (const event of newEvents)
    if (event.kind.startsWith('alarm.')) await mirrorAlarm(trx, controllerId, event)
}

function isLockFailure(text: string): boolean {
  try {
    return lockFailureSchema.safeParse(JSON.parse(text)).success
  } catch {
    return false
  }
}

/** The server reads these columns of all doors together, so one unreadable value would fail for every door. Unlisted ones are times. */
const reportedValuesSchema = z
  .object({
    lockFailure: z.string().refine(isLockFailure, 'Must be a lock failure as JSON.').nullish(),
    active: z.literal([0, 1]).nullish(),
    cause: z.string().max(100).nullish(),
  })
  .catchall(z.int().min(0).max(8.64e15).nullable())

/** Ignores rows that are not about the controller's doors, and columns that it does not own. */
export async function storeReportedRows(
  trx: Transaction,
  controllerId: string,
  rowSets: RowSets,
): Promise<void> {
  if (Object.keys(rowSets).length === 0) return
  const [db, scope] = [toUntyped(trx), await loadScope(trx, controllerId)]
  for (const table of REPLICATED_TABLES) {
    const { name, column, reported, isUploadOnly } = table
    if (!reported || table.scope === 'site' || table.scope === 'person') continue
    const [ids, keyColumns] = [scope[table.scope], getKeyColumns(table)]
    for (const row of rowSets[name] ?? []) {
      const [key, values] = [keyColumns, reported].map((columns) =>
        Object.fromEntries(columns.map((field) => [field, row[field] ?? null])),
      )
      parseInput(reportedValuesSchema, values)
      if (!isUploadOnly)
        await db
          .updateTable(name)
          .set(values)
          .where((eb) => eb.and(key))
          .where(isOneOf(column!, ids))
          .execute()
      else if (ids.includes(row[column!] as string))
        await db
          .insertInto(name)
          .values({ ...key, ...values })
          .onConflict((conflict) => conflict.columns(keyColumns).doUpdateSet(values))
          .execute()
    }
  }
}

/** Receipts are kept as long as their events. */
export async function pruneReceipts(site: Site, trx: Transaction): Promise<void> {
  const { retentionDays } = await trx.selectFrom('site').select('retentionDays').executeTakeFirstOrThrow()
  await trx
    .deleteFrom('controllerReceipts')
    .where('receivedAt', '<', site.clock() - retentionDays * 86_400_000)
    .execute()
}

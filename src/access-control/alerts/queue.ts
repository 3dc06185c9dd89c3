/** Turns new alarms into deliveries. A flood is delayed and batched, never dropped. */
import { randomUUID } from 'node:crypto'
import { splitIntoBatches } from '../../database/index.ts'
import type { Database, Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import { decryptDestination } from './destinations.ts'

/** An alarm that recurs is alerted again only after this long, or after staff acknowledge it. */
const REPEAT_DELAY_MS = 5 * 60_000
/** A destination that has had `BURST_LIMIT` messages within `BURST_WINDOW_MS` gets one per `BATCH_DELAY_MS`. */
const BURST_LIMIT = 20
const BURST_WINDOW_MS = 10 * 60_000
const BATCH_DELAY_MS = 60_000

function listDueAlarms(db: Database, now: number): Promise<Pick<Tables['alarms'], 'id' | 'kind'>[]> {
  return db
    .selectFrom('alarms')
    .select(['id', 'kind'])
    .where('alertedAt', 'is', null)
    .where(({ not, exists, selectFrom, or, eb }) =>
      or([
        eb('kind', '=', 'lockdown'),
        not(
          exists(
            selectFrom('alarms as earlier')
              .select('earlier.id')
              .whereRef('earlier.kind', '=', 'alarms.kind')
              .whereRef('earlier.subject', '=', 'alarms.subject')
              .where('earlier.acknowledgedAt', 'is', null)
              .where((inner) =>
                inner.between('earlier.alertedAt', now - REPEAT_DELAY_MS + 1, now + REPEAT_DELAY_MS),
              ),
          ),
        ),
      ]),
    )
    .orderBy('raisedAt')
    .execute()
}

async function addToDelivery(
  trx: Transaction,
  destinationId: string,
  alarmIds: string[],
  now: number,
): Promise<void> {
  const recent = await trx
    .selectFrom('alertDeliveries')
    .selectAll()
    .where('destinationId', '=', destinationId)
    .where((eb) => eb.between('createdAt', now - BURST_WINDOW_MS, now + BURST_WINDOW_MS))
    .execute()
  const unsent = recent.find(({ attemptCount }) => attemptCount === 0)
  if (unsent) {
    const merged = JSON.stringify([...JSON.parse(unsent.alarmIds), ...alarmIds])
    await trx.updateTable('alertDeliveries').set({ alarmIds: merged }).where('id', '=', unsent.id).execute()
    return
  }
  const dueAt = now + (recent.length < BURST_LIMIT ? 0 : BATCH_DELAY_MS)
  await trx
    .insertInto('alertDeliveries')
    .values({
      id: randomUUID(),
      destinationId,
      alarmIds: JSON.stringify(alarmIds),
      createdAt: now,
      attemptCount: 0,
      dueAt,
    })
    .execute()
}

/** Each alarm is queued once, by whichever server finds it first. */
export async function queueAlerts(site: Site): Promise<void> {
  if ((await listDueAlarms(site.db, site.clock())).length === 0) return
  await site.write(async (trx) => {
    const now = site.clock()
    const alarms = await listDueAlarms(trx, now)
    for (const destination of await trx.selectFrom('alertDestinations').selectAll().execute()) {
      const { alarmKinds } = decryptDestination(site, destination)
      const ids = alarms.filter(({ kind }) => alarmKinds?.includes(kind) ?? true).map(({ id }) => id)
      if (ids.length > 0) await addToDelivery(trx, destination.id, ids, now)
    }
    for (const batch of splitIntoBatches(alarms.map(({ id }) => id)))
      await trx.updateTable('alarms').set({ alertedAt: now }).where('id', 'in', batch).execute()
  })
}

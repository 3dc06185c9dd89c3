/** The alarms that staff see, and their acknowledgement. */
import { z } from 'zod'
import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { ALARM_KINDS, ALARM_TITLES, LATCHING_KINDS } from './kinds.ts'

const RETENTION_MS = 7 * 86_400_000

export const alarmSchema = z.object({
  id: z.string().describe('The latest occurrence. Acknowledging it acknowledges the earlier ones too.'),
  kind: z.enum(ALARM_KINDS),
  title: z.string(),
  doorId: z.string().nullable(),
  doorName: z.string().nullable(),
  detail: z.string(),
  raisedAt: z.number(),
  clearedAt: z.number().nullable().describe('When its condition ended.'),
  acknowledgedAt: z.number().nullable(),
  occurrenceCount: z.number(),
})
export const alarmListSchema = z.object({ items: z.array(alarmSchema) })
export type Alarm = z.infer<typeof alarmSchema>

/** Lists active alarms, and door alarms that ended unacknowledged. Unacknowledged ones come first, then the newest. */
export async function listAlarms(site: Site, actor: Actor): Promise<{ items: Alarm[] }> {
  requirePermission(actor, 'board:read')
  const rows = await site.db
    .selectFrom('alarms')
    .leftJoin('doors', 'doors.id', 'doorId')
    .select([
      'alarms.id',
      'kind',
      'subject',
      'doorId',
      'name as doorName',
      'detail',
      'raisedAt',
      'clearedAt',
      'acknowledgedAt',
    ])
    .where('kind', '!=', 'lockdown')
    .where((eb) =>
      eb.or([
        eb('clearedAt', 'is', null),
        eb('acknowledgedAt', 'is', null).and('kind', 'in', LATCHING_KINDS),
      ]),
    )
    .orderBy('raisedAt', 'desc')
    .execute()
  const items = Map.groupBy(rows, ({ kind, subject }) => `${kind} ${subject}`)
    .values()
    .map((group) => {
      const latest = group.find(({ clearedAt }) => clearedAt === null) ?? group[0]
      return { ...latest, title: ALARM_TITLES[latest.kind], occurrenceCount: group.length }
    })
    .toArray()
  return {
    items: items.toSorted((a, b) => Number(a.acknowledgedAt !== null) - Number(b.acknowledgedAt !== null)),
  }
}

/** An occurrence after `id` stays unacknowledged, because the actor has not seen it. */
export async function acknowledgeAlarm(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'alarms:acknowledge')
  await site.write(async (trx) => {
    const alarm = await trx.selectFrom('alarms').selectAll().where('id', '=', id).executeTakeFirst()
    if (!alarm) throw new ServiceError('not-found', 'There is no such alarm. Its door may have been deleted.')
    const { kind, subject, doorId, raisedAt } = alarm
    const { numUpdatedRows } = await trx
      .updateTable('alarms')
      .set({ acknowledgedAt: site.clock() })
      .where((eb) => eb.and({ kind, subject }))
      .where('raisedAt', '<=', raisedAt)
      .where('acknowledgedAt', 'is', null)
      .executeTakeFirstOrThrow()
    const detail = { alarmId: id, occurrenceCount: Number(numUpdatedRows) }
    if (numUpdatedRows > 0n)
      await recordEvent(site, trx, { kind: 'alarm.acknowledged', actor, doorId, reason: kind, detail })
  })
}

/** Deletes old alarms that are no longer listed, finished alerts, and readers' message ids. The audit log keeps the history. */
export async function pruneDeviceRecords(site: Site, trx: Transaction): Promise<void> {
  const cutoff = site.clock() - RETENTION_MS
  await trx
    .deleteFrom('alarms')
    .where('clearedAt', '<', cutoff)
    .where((eb) => eb.or([eb('acknowledgedAt', 'is not', null), eb('kind', 'not in', LATCHING_KINDS)]))
    .execute()
  await trx.deleteFrom('alertDeliveries').where('createdAt', '<', cutoff).execute()
  await trx.deleteFrom('deviceMessages').where('receivedAt', '<', cutoff).execute()
}

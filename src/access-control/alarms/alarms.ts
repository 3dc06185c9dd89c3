/** Raises and clears alarms. Each function is idempotent, so several servers may report the same condition. */
import { randomUUID } from 'node:crypto'
import { recordEvent } from '../audit/record.ts'
import type { Database, Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import type { AlarmKind } from './kinds.ts'

export interface AlarmCondition {
  readonly kind: AlarmKind
  readonly subject: string
  readonly doorId?: string | null
  readonly personId?: string | null
  /** Goes to the audit log and to alerts, so it must not contain a person's name or a secret. */
  readonly detail?: string
}

type AlarmKey = Pick<AlarmCondition, 'kind' | 'subject'>

export function findActiveAlarm(
  db: Database,
  { kind, subject }: AlarmKey,
): Promise<Tables['alarms'] | undefined> {
  return db
    .selectFrom('alarms')
    .selectAll()
    .where((eb) => eb.and({ kind, subject }))
    .where('clearedAt', 'is', null)
    .executeTakeFirst()
}

/** Raises the alarm of `condition` if `isActive`, and otherwise clears it. */
export async function setAlarm(
  site: Site,
  trx: Transaction,
  condition: AlarmCondition,
  isActive: boolean,
  at: number = site.clock(),
): Promise<void> {
  const alarm = await findActiveAlarm(trx, condition)
  if (isActive === (alarm !== undefined)) return
  const { kind, subject, doorId = alarm?.doorId, personId, detail = '' } = condition
  const id = alarm?.id ?? randomUUID()
  if (alarm) await trx.updateTable('alarms').set({ clearedAt: at }).where('id', '=', id).execute()
  else
    await trx
      .insertInto('alarms')
      .values({ id, kind, subject, doorId, personId, detail, raisedAt: at })
      .execute()
  // A lockdown has events of its own.
  if (kind === 'lockdown') return
  await recordEvent(site, trx, {
    kind: alarm ? 'alarm.cleared' : 'alarm.raised',
    actor: { kind: 'system' },
    at,
    doorId,
    personId,
    reason: kind,
    detail: { alarmId: id, subject, ...(!alarm && detail && { message: detail }) },
  })
}

/** Like `setAlarm`, in a transaction of its own that is opened only if the alarm changes. */
export async function reportCondition(
  site: Site,
  condition: AlarmCondition,
  isActive: boolean,
): Promise<void> {
  if (isActive !== ((await findActiveAlarm(site.db, condition)) !== undefined))
    await site.write((trx) => setAlarm(site, trx, condition, isActive))
}

/** Clears every active alarm of `subject`, which is being removed or reconfigured. */
export async function clearAlarms(site: Site, trx: Transaction, subject: string): Promise<void> {
  const alarms = await trx
    .selectFrom('alarms')
    .select(['kind', 'subject'])
    .where('subject', '=', subject)
    .where('clearedAt', 'is', null)
    .execute()
  for (const alarm of alarms) await setAlarm(site, trx, alarm, false)
}

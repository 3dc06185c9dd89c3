import { type AlarmCondition, reportCondition } from '../alarms/alarms.ts'
import type { Site } from '../context.ts'

/** Mirrors each lockdown as an alarm, so that it is alerted whichever operation started it. */
export async function updateLockdownAlarms(site: Site): Promise<void> {
  const { db } = site
  const kind = 'lockdown'
  const doors = await db.selectFrom('doors').select('id').where('lockdown', '=', 1).execute()
  const conditions: AlarmCondition[] = doors.map(({ id }) => ({
    kind,
    subject: id,
    doorId: id,
    detail: 'The door admits nobody.',
  }))
  if ((await db.selectFrom('site').select('lockdown').executeTakeFirstOrThrow()).lockdown)
    conditions.push({ kind, subject: 'site', detail: 'No door admits anybody.' })
  const alarms = await db
    .selectFrom('alarms')
    .select('subject')
    .where('kind', '=', kind)
    .where('clearedAt', 'is', null)
    .execute()
  const ended = new Set(alarms.map(({ subject }) => subject))
  for (const condition of conditions)
    if (!ended.delete(condition.subject)) await reportCondition(site, condition, true)
  for (const subject of ended) await reportCondition(site, { kind, subject }, false)
}

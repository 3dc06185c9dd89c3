import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { requirePermission } from './permissions.ts'
import type { Holiday, HolidayInput, Lockdown, Settings, SettingsChange } from './schemas.ts'

const MAX_HOLIDAY_DAYS = 366

export async function readSettings(db: Database): Promise<Settings> {
  const { changesLostSince, ...row } = await db
    .selectFrom('site')
    .select(['name', 'timeZone', 'retentionDays', 'lockdown', 'changesLostSince'])
    .executeTakeFirstOrThrow()
  return {
    ...row,
    lockdown: row.lockdown === 1,
    version: computeVersion(row.name, row.timeZone, row.retentionDays),
    ...(changesLostSince !== null && { changesLostSince }),
  }
}

export function getSettings(site: Site): Promise<Settings> {
  return readSettings(site.db)
}

export async function applySettingsChange(
  site: Site,
  trx: Transaction,
  actor: Actor,
  change: SettingsChange,
): Promise<Settings> {
  const before = await readSettings(trx)
  requireVersion(change.version, before.version, 'the settings')
  const changes: SettingsChange = Object.fromEntries(
    (['name', 'timeZone', 'retentionDays'] as const)
      .filter((field) => change[field] !== undefined && change[field] !== before[field])
      .map((field) => [field, change[field]]),
  )
  if (Object.keys(changes).length > 0) {
    await trx.updateTable('site').set(changes).execute()
    await recordEvent(site, trx, { kind: 'settings.changed', actor, detail: changes })
  }
  return readSettings(trx)
}

export async function updateSettings(site: Site, actor: Actor, change: SettingsChange): Promise<Settings> {
  requirePermission(actor, 'settings:write')
  return site.write((trx) => applySettingsChange(site, trx, actor, change))
}

/** Sets the site-wide lockdown. Each door's own lockdown is independent of it. */
export async function setLockdown(site: Site, actor: Actor, { lockdown }: Lockdown): Promise<Lockdown> {
  requirePermission(actor, 'lockdown:start')
  if (!lockdown) requirePermission(actor, 'lockdown:write', 'end a lockdown')
  return site.write(async (trx) => {
    await trx
      .updateTable('site')
      .set(lockdown ? { lockdown: 1 } : { lockdown: 0, changesLostSince: null })
      .execute()
    await recordEvent(site, trx, { kind: lockdown ? 'lockdown.started' : 'lockdown.ended', actor })
    return { lockdown }
  })
}

export async function listHolidays(site: Site): Promise<{ items: Holiday[] }> {
  return { items: await site.db.selectFrom('holidays').select(['date', 'name']).orderBy('date').execute() }
}

/** Adds each day from `date` to `until`, renaming any that is already a holiday. Returns those days. */
export async function addHoliday(
  site: Site,
  actor: Actor,
  input: HolidayInput,
): Promise<{ items: Holiday[] }> {
  requirePermission(actor, 'doors:write')
  const { date, name, until = date } = input
  const firstDay = Temporal.PlainDate.from(date)
  const length = firstDay.until(until).days + 1
  if (!(length >= 1 && length <= MAX_HOLIDAY_DAYS)) {
    throw new ServiceError(
      'invalid',
      `A holiday from ${date} to ${until} must last 1 to ${MAX_HOLIDAY_DAYS} days. Correct its last day.`,
    )
  }
  const items = Array.from({ length }, (_, days) => ({ date: firstDay.add({ days }).toString(), name }))
  await site.write(async (trx) => {
    await trx
      .insertInto('holidays')
      .values(items)
      .onConflict((on) => on.column('date').doUpdateSet({ name }))
      .execute()
    await recordEvent(site, trx, { kind: 'holiday.added', actor, detail: { date, until, name } })
  })
  return { items }
}

/** Removes every holiday from `date` to `until`. */
export async function removeHoliday(
  site: Site,
  actor: Actor,
  date: string,
  until: string = date,
): Promise<void> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const removed = await trx
      .deleteFrom('holidays')
      .where((eb) => eb.between('date', date, until))
      .returning('name')
      .execute()
    if (removed.length === 0)
      throw new ServiceError('not-found', `There is no holiday from ${date} to ${until}.`)
    const name = [...new Set(removed.map((holiday) => holiday.name))].join(', ')
    await recordEvent(site, trx, { kind: 'holiday.removed', actor, detail: { date, until, name } })
  })
}

/** Keeps a restore from reviving a reader, an unlock schedule or an alert destination that was removed or changed later. */
import { recordEvent } from '../audit/record.ts'
import type { Database, Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'

export type DeviceConfiguration = {
  readonly [Table in 'devices' | 'doorSettings' | 'alertDestinations']: Tables[Table][]
}

export async function readDeviceConfiguration(db: Database): Promise<DeviceConfiguration> {
  return {
    devices: await db.selectFrom('devices').selectAll().execute(),
    doorSettings: await db.selectFrom('doorSettings').selectAll().execute(),
    alertDestinations: await db.selectFrom('alertDestinations').selectAll().execute(),
  }
}

/** The backup's runtime state describes the past. Its alarms stay listed, but are not alerted again. */
export async function resetDeviceState(site: Site, trx: Transaction): Promise<void> {
  for (const table of ['doorStates', 'deviceStates', 'leases', 'alertDeliveries'] as const)
    await trx.deleteFrom(table).execute()
  await trx.updateTable('alarms').set({ clearedAt: site.clock() }).where('clearedAt', 'is', null).execute()
  await trx.updateTable('alarms').set({ alertedAt: site.clock() }).where('alertedAt', 'is', null).execute()
}

/** Replaces the backup's configuration with `latest`, for the doors that the backup has. Returns a note if they differ. */
export async function reconcileDevices(
  site: Site,
  trx: Transaction,
  latest: DeviceConfiguration,
): Promise<string[]> {
  const doorIds = new Set((await trx.selectFrom('doors').select('id').execute()).map(({ id }) => id))
  const backup = await readDeviceConfiguration(trx)
  const fields: string[] = []
  for (const table of ['devices', 'doorSettings', 'alertDestinations'] as const) {
    const rows = latest[table].filter((row) => !('doorId' in row) || doorIds.has(row.doorId))
    const serialize = (items: readonly object[]): string =>
      items
        .map((item) => JSON.stringify({ ...item, lastSuccessAt: null, lastError: null }))
        .toSorted()
        .join()
    if (serialize(rows) === serialize(backup[table])) continue
    fields.push(table)
    await trx.deleteFrom(table).execute()
    for (const row of rows) await trx.insertInto(table).values(row).execute()
  }
  if (fields.length === 0) return []
  await recordEvent(site, trx, { kind: 'site.carried-over', actor: { kind: 'system' }, detail: { fields } })
  return [
    'Contacts, exit buttons, readers, unlock schedules and alert destinations stay as they were just before the restore.',
  ]
}

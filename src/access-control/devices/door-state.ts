/** Reads and writes the runtime state of doors and devices, and the doors' device settings. */
import type { Database, Transaction } from '../context.ts'
import type { TimeWindow } from '../policy/schedule.ts'
import type { Tables } from '../storage/schema.ts'

export type DoorState = Omit<Tables['doorStates'], 'doorId'>
export type DeviceState = Omit<Tables['deviceStates'], 'deviceId'>

export interface UnlockSchedule {
  readonly windows: TimeWindow[]
  readonly onHolidays: boolean
  readonly firstPersonIn: boolean
  readonly firstPersonGroupId: string | null
}

const MAX_GRANT_SECONDS = 60

/** The whole seconds from `time` to `until`. More than any grant lasts means that the clock was set back, and gives 0. */
export function getRemainingSeconds(until: number | null | undefined, time: number): number {
  const seconds = Math.floor(((until ?? 0) - time) / 1000)
  return seconds > 0 && seconds <= MAX_GRANT_SECONDS ? seconds : 0
}

export async function readDoorState(db: Database, doorId: string): Promise<Partial<DoorState>> {
  return (await db.selectFrom('doorStates').selectAll().where('doorId', '=', doorId).executeTakeFirst()) ?? {}
}

export async function writeDoorState(
  trx: Transaction,
  doorId: string,
  change: Partial<DoorState>,
): Promise<void> {
  await trx
    .insertInto('doorStates')
    .values({ doorId, ...change })
    .onConflict((on) => on.column('doorId').doUpdateSet(change))
    .execute()
}

export async function readDeviceState(db: Database, deviceId: string): Promise<Partial<DeviceState>> {
  return (
    (await db.selectFrom('deviceStates').selectAll().where('deviceId', '=', deviceId).executeTakeFirst()) ??
    {}
  )
}

export async function writeDeviceState(
  trx: Transaction,
  deviceId: string,
  change: Partial<DeviceState>,
): Promise<void> {
  await trx
    .insertInto('deviceStates')
    .values({ deviceId, ...change })
    .onConflict((on) => on.column('deviceId').doUpdateSet(change))
    .execute()
}

export async function readDoorSettings(
  db: Database,
  doorId: string,
): Promise<{ operatorUnlock: boolean; schedule: UnlockSchedule | null }> {
  const row = await db.selectFrom('doorSettings').selectAll().where('doorId', '=', doorId).executeTakeFirst()
  return { operatorUnlock: row?.operatorUnlock === 1, schedule: JSON.parse(row?.schedule ?? 'null') }
}

/** Records the changes of contacts and exit buttons, and raises the forced-open and held-open alarms. */
import { findActiveAlarm, setAlarm } from '../../alarms/alarms.ts'
import { recordEvent } from '../../audit/record.ts'
import type { Database, Site, Transaction } from '../../context.ts'
import type { OpeningCause } from '../../storage/device-tables.ts'
import { type DeviceState, readDeviceState, readDoorState, writeDeviceState } from '../door-state.ts'
import type { ConfiguredDevice } from './devices.ts'
import type { InputLevel } from './messages.ts'

/** A door that was pulled just before it relocked takes this long to move its contact. */
const RELOCK_GRACE_MS = 2000
/** A door that reopens this soon after closing did not latch. */
const BOUNCE_MS = 1000
/** How long an exit request permits the door to open. */
const EXIT_WINDOW_MS = 15_000
/** An exit button that is pressed for this long is faulty, and no longer masks the forced-open alarm. */
export const STUCK_BUTTON_MS = 5 * 60_000

export interface Observation {
  readonly device: ConfiguredDevice
  /** With the device's `inverted` already applied. */
  readonly level: InputLevel
  readonly at: number
  readonly isRetained: boolean
}

async function isExitRequested(db: Database, doorId: string, at: number): Promise<boolean> {
  const buttons = await db
    .selectFrom('deviceStates')
    .innerJoin('devices', 'devices.id', 'deviceId')
    .select(['active', 'changedAt'])
    .where((eb) => eb.and({ doorId, kind: 'exit-button' }))
    .execute()
  return buttons.some(
    ({ active, changedAt }) =>
      changedAt !== null && Math.abs(at - changedAt) <= (active ? STUCK_BUTTON_MS : EXIT_WINDOW_MS),
  )
}

async function explainOpening(
  db: Database,
  { device, at, isRetained }: Observation,
  previous: Partial<DeviceState>,
): Promise<{ cause: OpeningCause; attemptId?: string | null; personId?: string | null }> {
  if (isRetained) return { cause: 'unobserved' }
  const { unlockedUntil, attemptId, personId } = await readDoorState(db, device.doorId)
  if (unlockedUntil && at <= unlockedUntil + RELOCK_GRACE_MS)
    return attemptId ? { cause: 'unlocked', attemptId, personId } : { cause: 'scheduled' }
  if (await isExitRequested(db, device.doorId, at)) return { cause: 'exit' }
  const isBounce = previous.changedAt && Math.abs(at - previous.changedAt) <= BOUNCE_MS
  // Where the alarm is off, people leave without an exit request.
  return { cause: (isBounce && previous.cause) || (device.forcedOpenAlarm ? 'forced' : 'exit') }
}

async function recordContact(
  site: Site,
  trx: Transaction,
  observation: Observation,
  previous: Partial<DeviceState>,
): Promise<void> {
  const { device, level, at } = observation
  const { id, doorId, name } = device
  const event = { actor: { kind: 'system' }, at, doorId, detail: { deviceId: id, name } } as const
  if (level === 'off') {
    await writeDeviceState(trx, id, { active: 0, changedAt: at })
    if (previous.active) await recordEvent(site, trx, { ...event, kind: 'door.closed' })
    for (const kind of ['forced-open', 'held-open'] as const)
      await setAlarm(site, trx, { kind, subject: id }, false, at)
    return
  }
  const { cause, ...entry } = await explainOpening(trx, observation, previous)
  await writeDeviceState(trx, id, { active: 1, changedAt: at, cause, personId: entry.personId ?? null })
  await recordEvent(site, trx, { ...event, ...entry, kind: 'door.opened', reason: cause })
  const detail = `${name} opened without an unlock or an exit request.`
  if (cause === 'forced')
    await setAlarm(site, trx, { kind: 'forced-open', subject: id, doorId, detail }, true, at)
}

/** An exit request never unlocks: exit is mechanical. It only tells an exit from a forced door. */
async function recordExitButton(
  site: Site,
  trx: Transaction,
  observation: Observation,
  previous: Partial<DeviceState>,
): Promise<void> {
  const { device, level, at, isRetained } = observation
  if (level === 'off') {
    const isTimely = !isRetained && previous.active && at - previous.changedAt! <= STUCK_BUTTON_MS
    return writeDeviceState(trx, device.id, { active: 0, ...(isTimely && { changedAt: at }) })
  }
  if (isRetained) return
  await writeDeviceState(trx, device.id, { active: level === 'on' ? 1 : 0, changedAt: at })
  const detail = { deviceId: device.id, name: device.name }
  await recordEvent(site, trx, {
    kind: 'door.exit-requested',
    actor: { kind: 'system' },
    at,
    doorId: device.doorId,
    detail,
  })
}

/** Does nothing if `observation` repeats the stored state, or if its device was removed. */
export async function recordObservation(
  site: Site,
  trx: Transaction,
  observation: Observation,
): Promise<void> {
  const { device, level } = observation
  if (!(await trx.selectFrom('devices').select('id').where('id', '=', device.id).executeTakeFirst())) return
  const previous = await readDeviceState(trx, device.id)
  if (level !== 'pulse' && previous.active === Number(level === 'on')) return
  await (device.kind === 'contact' ? recordContact : recordExitButton)(site, trx, observation, previous)
}

async function isHeldOpenAlarmDue(db: Database, contact: ConfiguredDevice, now: number): Promise<boolean> {
  const { active, changedAt, personId: openerId } = await readDeviceState(db, contact.id)
  if (!active || contact.heldOpenSeconds === 0) return false
  const { leaseUntil, unlockedUntil, attemptId, personId } = await readDoorState(db, contact.doorId)
  if (leaseUntil && leaseUntil > now) return false
  // Someone with a longer unlock time has all of it to pass.
  if (openerId && openerId === personId && unlockedUntil! > now) return false
  // After a scheduled unlock, the time counts from its end.
  const since = Math.max(changedAt!, attemptId ? 0 : (unlockedUntil ?? 0))
  if (now - since < contact.heldOpenSeconds * 1000) return false
  return !(await findActiveAlarm(db, { kind: 'held-open', subject: contact.id }))
}

export async function checkHeldOpen(site: Site, contact: ConfiguredDevice): Promise<void> {
  if (!(await isHeldOpenAlarmDue(site.db, contact, site.clock()))) return
  const { id, doorId, name, heldOpenSeconds } = contact
  await site.write(async (trx) => {
    if (!(await isHeldOpenAlarmDue(trx, contact, site.clock()))) return
    const { personId } = await readDeviceState(trx, id)
    const detail = `${name} has been open for more than ${heldOpenSeconds} s.`
    await setAlarm(site, trx, { kind: 'held-open', subject: id, doorId, personId, detail }, true)
  })
}

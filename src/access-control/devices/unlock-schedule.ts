/** Holds a door unlocked during its schedule by renewing a short unlock, which the lock ends on its own timer. */
import { randomUUID } from 'node:crypto'
import { recordEvent } from '../audit/record.ts'
import type { Database, Site, Transaction } from '../context.ts'
import { decryptLockConfig, type DoorRow, requireDoor } from '../policy/doors.ts'
import { loadPolicy } from '../policy/entitlement.ts'
import { type Calendar, getLocalTime, getWindowStartDate } from '../policy/schedule.ts'
import {
  getRemainingSeconds,
  readDoorSettings,
  readDoorState,
  type UnlockSchedule,
  writeDoorState,
} from './door-state.ts'
import { parseLockFailure, recordLockResult } from './lock-state.ts'
import { type LockConfig, type LockController, UNLOCK_LIFETIME_MS } from './locks/index.ts'

export const UNLOCK_LEASE_SECONDS = 15
const LEASE_MS = UNLOCK_LEASE_SECONDS * 1000
/** Leaves time for another server to be elected before the lease ends. */
const RENEWAL_INTERVAL_MS = 5000
const actor = { kind: 'system' } as const

export const NO_LEASE_MESSAGE =
  "ESPHome's web API takes no duration, so a dead server would leave the door unlocked. For an unlock schedule, connect the lock over MQTT."

export const supportsLease = ({ kind }: LockConfig): boolean => kind !== 'esphome'

export type ScheduleStatus = 'inactive' | 'awaiting-first-person' | 'active'
type LeaseAction = 'start' | 'renew' | 'end' | 'reset'

/** A first person counts only for the window in which they were admitted. */
export function getScheduleStatus(
  schedule: UnlockSchedule | null,
  calendar: Calendar,
  firstPersonAt: number | null | undefined,
  time: number,
): ScheduleStatus {
  if (!schedule) return 'inactive'
  const listStartDates = (at: number): (string | undefined)[] => {
    const localTime = getLocalTime(at, calendar.timeZone)
    return schedule.windows.map((window) => {
      const date = getWindowStartDate(window, localTime)
      return date && (schedule.onHolidays || !calendar.holidays.has(date)) ? date : undefined
    })
  }
  const startDates = listStartDates(time)
  if (!startDates.some(Boolean)) return 'inactive'
  if (!schedule.firstPersonIn) return 'active'
  const hasFirstPerson =
    firstPersonAt && listStartDates(firstPersonAt).some((date, index) => date && date === startDates[index])
  return hasFirstPerson ? 'active' : 'awaiting-first-person'
}

async function planLease(
  site: Site,
  db: Database,
  doorId: string,
  now: number,
): Promise<{ action?: LeaseAction; lockdown: boolean }> {
  const {
    door: { lockdown },
    calendar,
  } = await loadPolicy(db, doorId, now)
  const { schedule } = await readDoorSettings(db, doorId)
  const { leaseUntil, firstPersonAt } = await readDoorState(db, doorId)
  const isActive =
    getScheduleStatus(schedule, calendar, firstPersonAt, now) === 'active' &&
    supportsLease(decryptLockConfig(site, await requireDoor(db, doorId)))
  if (lockdown || !isActive)
    return { action: leaseUntil ? 'end' : lockdown && firstPersonAt ? 'reset' : undefined, lockdown }
  if (!leaseUntil) return { action: 'start', lockdown }
  // The absolute value also renews a lease that was written before the clock was set back.
  return {
    action: Math.abs(now - (leaseUntil - LEASE_MS)) >= RENEWAL_INTERVAL_MS ? 'renew' : undefined,
    lockdown,
  }
}

/** Commits the next step, and returns the command that the lock must then receive. */
async function commitLease(
  site: Site,
  trx: Transaction,
  door: DoorRow,
  now: number,
): Promise<{ kind: 'start' | 'renew'; seconds: number } | 'lock' | undefined> {
  const doorId = door.id
  const { action, lockdown } = await planLease(site, trx, doorId, now)
  if (action === 'start' || action === 'renew') {
    const { unlockedUntil } = await readDoorState(trx, doorId)
    // A grant that outlasts the lease keeps its duration.
    const seconds = Math.max(UNLOCK_LEASE_SECONDS, getRemainingSeconds(unlockedUntil, now))
    await writeDoorState(trx, doorId, {
      leaseUntil: now + LEASE_MS,
      unlockedUntil: now + seconds * 1000,
      ...(seconds === UNLOCK_LEASE_SECONDS && { attemptId: null, personId: null }),
    })
    if (action === 'start') await recordEvent(site, trx, { kind: 'schedule.started', actor, doorId })
    return { kind: action, seconds }
  }
  if (!action) return undefined
  const { attemptId } = await readDoorState(trx, doorId)
  await writeDoorState(trx, doorId, { leaseUntil: null, firstPersonAt: null })
  if (action === 'reset') return undefined
  await recordEvent(site, trx, {
    kind: 'schedule.ended',
    actor,
    doorId,
    reason: lockdown ? 'lockdown' : null,
  })
  // Someone who was just granted entry keeps their unlock.
  return lockdown || !attemptId ? 'lock' : undefined
}

/** Starts, renews or ends the scheduled unlock of `doorId`, if that is due. As with any unlock, the commit comes first. */
export async function updateScheduledUnlock(
  site: Site,
  locks: Pick<LockController, 'unlock' | 'lock'>,
  doorId: string,
): Promise<void> {
  if (!(await planLease(site, site.db, doorId, site.clock())).action) return
  const { command, door, now } = await site.write(async (trx) => {
    const [row, time] = [await requireDoor(trx, doorId), site.clock()]
    return { command: await commitLease(site, trx, row, time), door: row, now: time }
  })
  if (!command) return
  const config = decryptLockConfig(site, door)
  if (command === 'lock') {
    if (!['confirmed', 'simulated'].includes(await locks.lock({ id: doorId, config }))) return
    await site.write((trx) =>
      trx
        .updateTable('doorStates')
        .set({ unlockedUntil: site.clock() })
        .where('doorId', '=', doorId)
        .where('attemptId', 'is', null)
        .execute(),
    )
    return
  }
  const result = await locks.unlock({
    id: randomUUID(),
    doorId,
    config,
    seconds: command.seconds,
    expiresAt: now + UNLOCK_LIFETIME_MS,
  })
  // A renewal is logged only if the lock starts or stops failing.
  if (
    command.kind === 'start' ||
    (result.outcome === 'failed') !== (parseLockFailure(door.lockFailure) !== null)
  )
    await site.write((trx) => recordLockResult(site, trx, 'unlock', result, { actor, doorId }))
}

import type { Database } from '../context.ts'
import type { Pass } from '../people/schemas.ts'
import type { DoorMode, HeadTurns, Tables } from '../storage/schema.ts'
import { getActiveMode, parseDoorModes } from './modes.ts'
import {
  type Calendar,
  getLocalTime,
  getScheduleState,
  type TimeWindow,
  type WeeklySchedule,
} from './schedule.ts'

/** Reasons for a refusal by policy, in evaluation order. */
export const POLICY_REFUSALS = {
  lockdown: 'The door is in lockdown.',
  'snapshot-expired': "The door's controller had no valid snapshot of the rules.",
  suspended: 'This person is suspended.',
  'not-yet-valid': "This person's first day has not come yet.",
  expired: "This person's last day has passed.",
  'pass-not-started': "This visitor's pass has not started yet.",
  'pass-expired': "This visitor's pass has ended.",
  'no-rule': "None of this person's groups has a rule at this door.",
  holiday: "It is a holiday, and this person's rules for these hours do not apply on holidays.",
  'out-of-hours': "It is outside the hours of this person's groups at this door.",
} as const

export type PolicyRefusal = keyof typeof POLICY_REFUSALS
export type Entitlement = { allowed: true } | { allowed: false; reason: PolicyRefusal }

export interface PolicySubject {
  readonly suspended: boolean
  readonly validFrom: string | null
  readonly validUntil: string | null
  readonly pass: Pass | null
  readonly groupIds: readonly string[]
}

export interface DoorRule extends WeeklySchedule {
  readonly groupId: string
}

/** `doorGroup` is set if the door has the rule as a member of that group. */
export type NamedRule = DoorRule & { groupName: string; doorGroup?: { id: string; name: string } }

/** Identifies the camera that an attempt would use. With neither field, it is any of the door's kiosks. */
export interface CameraSource {
  readonly kioskId?: string
  /** Overrides the state that the kiosks reported. */
  readonly cameraUnavailable?: boolean
}

/** A door's access policy at one time. `door.lockdown` is true if the door or the whole site is in lockdown. */
export interface DoorPolicy {
  /** A controller whose snapshot has expired is in lockdown too. */
  readonly door: { readonly lockdown: boolean; readonly isSnapshotExpired?: boolean }
  /** The mode in force, after the door's schedule is applied. */
  readonly mode: DoorMode
  /** The door's setting, or 3 while its schedule makes it face-only. */
  readonly headTurns: HeadTurns
  /** Whether the camera is broken and the door may then fall back to card and PIN. */
  readonly isFallbackActive: boolean
  readonly rules: readonly DoorRule[]
  readonly calendar: Calendar
}

const refuseEntitlement = (reason: PolicyRefusal): Entitlement => ({ allowed: false, reason })

/** Whether `rules` admit `person` at `time` (epoch milliseconds). Authentication is the caller's job. */
export function checkEntitlement(
  person: PolicySubject,
  door: DoorPolicy['door'],
  rules: readonly DoorRule[],
  calendar: Calendar,
  time: number,
): Entitlement {
  if (door.lockdown) return refuseEntitlement('lockdown')
  if (person.suspended) return refuseEntitlement('suspended')
  const localTime = getLocalTime(time, calendar.timeZone)
  if (person.validFrom !== null && localTime.today.date < person.validFrom)
    return refuseEntitlement('not-yet-valid')
  if (person.validUntil !== null && localTime.today.date > person.validUntil)
    return refuseEntitlement('expired')
  if (person.pass && time < person.pass.startsAt) return refuseEntitlement('pass-not-started')
  if (person.pass && time >= person.pass.endsAt) return refuseEntitlement('pass-expired')
  const states = rules
    .filter((rule) => person.groupIds.includes(rule.groupId))
    .map((rule) => getScheduleState(rule, calendar, localTime))
  if (states.length === 0) return refuseEntitlement('no-rule')
  if (states.includes('open')) return { allowed: true }
  return refuseEntitlement(states.includes('holiday') ? 'holiday' : 'out-of-hours')
}

export const parseRule = ({
  groupId,
  groupName,
  windows,
  onHolidays,
}: Pick<Tables['rules'], 'groupId' | 'windows' | 'onHolidays'> & { groupName: string }): NamedRule => ({
  groupId,
  groupName,
  windows: JSON.parse(windows) as TimeWindow[],
  onHolidays: onHolidays === 1,
})

/** Returns the door's own rules, followed by those of its door groups. */
export async function loadRules(db: Database, doorId: string): Promise<NamedRule[]> {
  const columns = ['groupId', 'groups.name as groupName', 'windows', 'onHolidays'] as const
  const own = await db
    .selectFrom('rules')
    .innerJoin('groups', 'groups.id', 'groupId')
    .select(columns)
    .where('doorId', '=', doorId)
    .orderBy('groups.name')
    .orderBy('windows')
    .execute()
  const inherited = await db
    .selectFrom('doorGroupMembers')
    .innerJoin('doorGroups', 'doorGroups.id', 'doorGroupMembers.doorGroupId')
    .innerJoin('doorGroupRules', 'doorGroupRules.doorGroupId', 'doorGroups.id')
    .innerJoin('groups', 'groups.id', 'groupId')
    .select([...columns, 'doorGroups.id', 'doorGroups.name'])
    .where('doorId', '=', doorId)
    .orderBy('doorGroups.name')
    .orderBy('groups.name')
    .orderBy('windows')
    .execute()
  return [
    ...own.map(parseRule),
    ...inherited.map((row) => ({ ...parseRule(row), doorGroup: { id: row.id, name: row.name } })),
  ]
}

/** A door without a kiosk has no camera that could be broken. */
async function isCameraBroken(db: Database, doorId: string, kioskId?: string): Promise<boolean> {
  const kiosks = await db
    .selectFrom('kiosks')
    .select('cameraFailedAt')
    .where('doorId', '=', doorId)
    .$if(kioskId !== undefined, (query) => query.where('id', '=', kioskId!))
    .execute()
  return kiosks.length > 0 && kiosks.every(({ cameraFailedAt }) => cameraFailedAt !== null)
}

/** The calendar includes only the holidays that can affect `time`. An unknown `doorId` yields no rules. */
export async function loadPolicy(
  db: Database,
  doorId: string,
  time: number,
  { kioskId, cameraUnavailable }: CameraSource = {},
): Promise<DoorPolicy> {
  const { timeZone, lockdown, snapshotExpiresAt } = await db
    .selectFrom('site')
    .select(['timeZone', 'lockdown', 'snapshotExpiresAt'])
    .executeTakeFirstOrThrow()
  const door = await db
    .selectFrom('doors')
    .select(['lockdown', 'mode', 'modeSchedule', 'cameraFallback', 'headTurns'])
    .where('id', '=', doorId)
    .executeTakeFirst()
  const { today, yesterday } = getLocalTime(time, timeZone)
  const holidays = await db
    .selectFrom('holidays')
    .select('date')
    .where('date', 'in', [today.date, yesterday.date])
    .execute()
  const calendar = { timeZone, holidays: new Set(holidays.map(({ date }) => date)) }
  const mode = door ? getActiveMode(parseDoorModes(door), calendar, time) : 'confirmed'
  return {
    mode,
    headTurns: door && mode !== 'face-only' ? door.headTurns : 3,
    door:
      time >= (snapshotExpiresAt ?? Infinity)
        ? { lockdown: true, isSnapshotExpired: true }
        : { lockdown: lockdown === 1 || door?.lockdown === 1 },
    isFallbackActive:
      door?.cameraFallback === 1 && (cameraUnavailable ?? (await isCameraBroken(db, doorId, kioskId))),
    rules: await loadRules(db, doorId),
    calendar,
  }
}

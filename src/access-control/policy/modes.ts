/** Door modes, which set the factors that a door requires, and their weekly schedule. */
import type { DoorMode, Tables } from '../storage/schema.ts'
import { type Calendar, getLocalTime, getScheduleState, type WeeklySchedule } from './schedule.ts'

/** A mode that replaces the door's default while one of its windows is open. */
export interface ScheduledMode extends WeeklySchedule {
  readonly mode: DoorMode
}

export interface DoorModes {
  readonly mode: DoorMode
  readonly modeSchedule: ScheduledMode[]
}

export const parseDoorModes = ({
  mode,
  modeSchedule,
}: Pick<Tables['doors'], 'mode' | 'modeSchedule'>): DoorModes => ({
  mode,
  modeSchedule: JSON.parse(modeSchedule) as ScheduledMode[],
})

/** The default mode, followed by every scheduled one. */
export const listDoorModes = ({ mode, modeSchedule }: DoorModes): DoorMode[] => [
  mode,
  ...modeSchedule.map((period) => period.mode),
]

/** The mode of the first period that is open at `time`, otherwise the default. */
export function getActiveMode({ mode, modeSchedule }: DoorModes, calendar: Calendar, time: number): DoorMode {
  if (modeSchedule.length === 0) return mode
  const localTime = getLocalTime(time, calendar.timeZone)
  return modeSchedule.find((period) => getScheduleState(period, calendar, localTime) === 'open')?.mode ?? mode
}

/** A partial order: `face-only` and the card modes require different factors, so neither is as strict as the other. */
export const isAtLeastAsStrict = (mode: DoorMode, other: DoorMode): boolean =>
  mode === other || mode === 'confirmed' || (mode === 'card-and-pin' && other === 'card-only')

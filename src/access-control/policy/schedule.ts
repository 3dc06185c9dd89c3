import { toZonedDateTime } from './time-zone.ts'

/**
 * Opens at `from` on each of `days` (1 is Monday) and closes at `to`, which is on the next day if `to` <
 * `from`.
 */
export interface TimeWindow {
  readonly days: number[]
  readonly from: string
  readonly to: string
}

export interface WeeklySchedule {
  readonly windows: TimeWindow[]
  /** Whether windows that open on a holiday count. */
  readonly onHolidays: boolean
}

export interface Calendar {
  readonly timeZone: string
  readonly holidays: ReadonlySet<string>
}

export interface LocalDay {
  readonly date: string
  readonly weekday: number
}

/** The wall-clock date and time in the site's time zone. */
export interface LocalTime {
  readonly today: LocalDay
  readonly yesterday: LocalDay
  /** HH:MM, so that string comparison is chronological. */
  readonly time: string
}

export function getLocalTime(time: number, timeZone: string): LocalTime {
  const local = toZonedDateTime(time, timeZone)
  const today = local.toPlainDate()
  const toLocalDay = (date: Temporal.PlainDate): LocalDay => ({
    date: date.toString(),
    weekday: date.dayOfWeek,
  })
  return {
    today: toLocalDay(today),
    yesterday: toLocalDay(today.subtract({ days: 1 })),
    time: local.toPlainTime().toString({ smallestUnit: 'minute' }),
  }
}

/**
 * Returns the date on which the window opened, or undefined if it is closed. That date's holiday status
 * applies to the whole window, so an overnight window is never split. Windows use wall-clock time: times that
 * daylight saving skips never match, and times that it repeats match twice.
 */
export function getWindowStartDate(
  { days, from, to }: TimeWindow,
  { today, yesterday, time }: LocalTime,
): string | undefined {
  const overnight = to < from
  if (time >= from && (overnight || time < to) && days.includes(today.weekday)) return today.date
  if (overnight && time < to && days.includes(yesterday.weekday)) return yesterday.date
  return undefined
}

export function getScheduleState(
  { windows, onHolidays }: WeeklySchedule,
  calendar: Calendar,
  localTime: LocalTime,
): 'open' | 'holiday' | 'out-of-hours' {
  const dates = windows.flatMap((window) => getWindowStartDate(window, localTime) ?? [])
  if (dates.length === 0) return 'out-of-hours'
  return onHolidays || dates.some((date) => !calendar.holidays.has(date)) ? 'open' : 'holiday'
}

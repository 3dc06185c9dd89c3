/** Formats a weekly schedule as text. */
import type { TimeWindow } from '../../../src/access-control/index.ts'

const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun']
export const formatWeekday = (day: number): string => DAYS[day - 1]

function formatDays(days: readonly number[]): string {
  if (days.length === DAYS.length) return 'Every day'
  const sorted = days.toSorted((a, b) => a - b)
  const [first, last] = [sorted[0], sorted[sorted.length - 1]]
  const isConsecutive = sorted.length > 2 && last - first === sorted.length - 1
  return isConsecutive
    ? `${formatWeekday(first)}–${formatWeekday(last)}`
    : sorted.map(formatWeekday).join(', ')
}

export function formatTimeWindow({ days, from, to }: TimeWindow): string {
  const hours =
    from === '00:00' && to === '24:00' ? 'all day' : `${from}–${to}${to < from ? ' the next day' : ''}`
  return `${formatDays(days)}, ${hours}`
}

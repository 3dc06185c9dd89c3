import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { checkEntitlement, getLocalTime, timeWindowSchema } from '../../src/access-control/policy/index.ts'
import { parseDateTime } from '../../src/access-control/policy/time-zone.ts'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const person = { suspended: false, validFrom: null, validUntil: null, groupIds: ['g'] }

function evaluateSchedule(
  windows,
  time,
  { timeZone = 'Europe/London', holidays = [], onHolidays = false, who: personFields = {} } = {},
) {
  const calendar = { timeZone, holidays: new Set(holidays) }
  const rules = [{ groupId: 'g', windows, onHolidays }]
  const result = checkEntitlement(
    { ...person, ...personFields },
    { lockdown: false },
    rules,
    calendar,
    new Date(time).getTime(),
  )
  return result.allowed ? 'open' : result.reason
}

/**
 * Time zone transitions, with the UTC offsets in hours before and after. The oracle uses no time zone
 * library.
 */
const OFFSET_TRANSITIONS = [
  ['Europe/London', '2026-03-29T01:00Z', 0, 1],
  ['Europe/London', '2026-10-25T01:00Z', 1, 0],
  ['America/New_York', '2026-03-08T07:00Z', -5, -4],
  ['America/New_York', '2026-11-01T06:00Z', -4, -5],
  ['Australia/Lord_Howe', '2024-04-06T15:00Z', 11, 10.5],
  ['Australia/Lord_Howe', '2024-10-05T15:30Z', 10.5, 11],
  ['America/Sao_Paulo', '2017-10-15T03:00Z', -3, -2],
  ['America/Sao_Paulo', '2018-02-18T02:00Z', -2, -3],
  ['Pacific/Apia', '2011-12-30T10:00Z', -10, 14],
  ['Asia/Kathmandu', '2025-12-31T18:15Z', 5.75, 5.75],
]
const formatDate = (wall) => new Date(wall).toISOString().slice(0, 10)
const formatTime = (minutes) =>
  [Math.floor(minutes / 60), minutes % 60].map((n) => String(n).padStart(2, '0')).join(':')

/**
 * The oracle: enumerates every opening of the surrounding days in wall-clock time, and tests which contain
 * `wall`.
 */
function computeExpectedState(windows, wall, holidays, onHolidays) {
  const openings = []
  for (let day = (Math.floor(wall / DAY) - 3) * DAY; day < wall + 3 * DAY; day += DAY) {
    for (const { days, start, length } of windows) {
      const opens = day + start * MINUTE
      if (days.includes(new Date(day).getUTCDay() || 7) && opens <= wall && wall < opens + length * MINUTE)
        openings.push(formatDate(day))
    }
  }
  if (openings.length === 0) return 'out-of-hours'
  return !onHolidays && openings.every((date) => holidays.includes(date)) ? 'holiday' : 'open'
}

describe('a schedule', () => {
  it('agrees with an independent oracle across midnight, holidays and offset transitions', async () => {
    const quarterHourArbitrary = (min, max) => fc.integer({ min, max }).map((n) => n * 15)
    const window = fc.record({
      days: fc.subarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 }),
      start: quarterHourArbitrary(0, 95),
      length: quarterHourArbitrary(1, 95),
    })
    const seen = new Set()
    const property = fc.property(
      fc.constantFrom(...OFFSET_TRANSITIONS),
      fc.array(window, { minLength: 1, maxLength: 3 }),
      fc.oneof(quarterHourArbitrary(-12, 12), quarterHourArbitrary(-200, 200)),
      fc.constantFrom(-1, 0, 1),
      fc.subarray([-2, -1, 0, 1]),
      fc.boolean(),
      ([timeZone, at, before, after], windows, minutes, offsetMs, holidayOffsets, onHolidays) => {
        const time = Date.parse(at) + minutes * MINUTE + offsetMs
        const wall = time + (time < Date.parse(at) ? before : after) * HOUR
        const holidays = holidayOffsets.map((days) => formatDate(wall + days * DAY))
        const parsedWindows = windows.map(({ days, start, length }) =>
          timeWindowSchema.parse({
            days,
            from: formatTime(start),
            to: formatTime((start + length) % 1440 || (days.length % 2) * 1440),
          }),
        )
        const expected = computeExpectedState(windows, wall, holidays, onHolidays)
        seen.add(expected)
        expect(evaluateSchedule(parsedWindows, time, { timeZone, holidays, onHolidays })).toBe(expected)
      },
    )
    await fc.assert(property, { seed: 6, numRuns: 2000 })
    expect(seen.size).toBe(3)
  })

  it('never opens in the hour that is skipped, and opens twice in the hour that repeats', () => {
    const windows = [{ days: [7], from: '01:15', to: '01:45' }]
    const countOpenMinutes = (day) =>
      Array.from({ length: 240 }, (_, i) => evaluateSchedule(windows, Date.parse(day) + i * MINUTE)).filter(
        (v) => v === 'open',
      ).length
    expect(['2026-03-22', '2026-03-29', '2026-10-25'].map(countOpenMinutes)).toEqual([30, 0, 60])
  })

  it('lets the day on which a night shift starts decide whether it is a holiday', () => {
    const night = [{ days: [4, 5], from: '22:00', to: '06:00' }]
    const evaluateAt = (time) => evaluateSchedule(night, time, { holidays: ['2026-12-25'] })
    expect(['2026-12-25T03:00Z', '2026-12-25T23:00Z', '2026-12-26T03:00Z'].map(evaluateAt)).toEqual([
      'open',
      'holiday',
      'holiday',
    ])
  })

  it("treats a person's first and last days as inclusive, in the site's time zone", () => {
    const always = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
    const evaluateAt = (time) =>
      evaluateSchedule(always, time, { who: { validFrom: '2026-06-10', validUntil: '2026-06-10' } })
    const times = ['2026-06-09T22:59:59Z', '2026-06-09T23:00Z', '2026-06-10T22:59:59Z', '2026-06-10T23:00Z']
    expect(times.map(evaluateAt)).toEqual(['not-yet-valid', 'open', 'open', 'expired'])
  })

  it('refuses a window that could mean no time or all day, and admits no one in an unknown zone', () => {
    expect(() => timeWindowSchema.parse({ days: [1], from: '09:00', to: '09:00' })).toThrow(/whole day/)
    expect(() => evaluateSchedule([], 0, { timeZone: 'Nowhere/Land' })).toThrow(/Nowhere\/Land/)
  })

  it.each([
    ['IST', '05:30'],
    ['PST', '16:00'],
    ['europe/paris', '01:00'],
    ['+02:00', '02:00'],
  ])('supports %s, which earlier releases accepted as a time zone', (timeZone, expected) => {
    expect(getLocalTime(Date.parse('2026-01-05T00:00Z'), timeZone).time).toBe(expected)
  })

  it.each([
    ['2026-07-01T09:30', '2026-07-01T08:30Z'],
    ['2026-07-01T09:30:00Z', '2026-07-01T09:30Z'],
    ['2026-07-01T09:30:00.1234567891-02:00', '2026-07-01T11:30:00.123Z'],
    ['2026-03-29T01:30', '2026-03-29T01:30Z'],
    ['2026-10-25T01:30', '2026-10-25T00:30Z'],
  ])('reads %s in London as %s', (text, expected) => {
    expect(parseDateTime(text, 'Europe/London')).toBe(Date.parse(expected))
  })
})

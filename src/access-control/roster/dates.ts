import { quote, ServiceError } from '../../core/index.ts'
import type { RosterOptions } from './schemas.ts'

type DateOrder = RosterOptions['dateOrder']

const YEAR_LAST = /^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4})$/
const YEAR_FIRST = /^(\d{4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,2})$/
/** Matched after separators are replaced by single spaces. */
const OTHER_FORMATS = [
  /^(?<day>\d{1,2}) (?<month>[a-z]+) (?<year>\d{4}|\d\d)$/,
  /^(?<month>[a-z]+) (?<day>\d{1,2}) (?<year>\d{4}|\d\d)$/,
  /^(?<year>\d{4}) (?<month>[a-z]+) (?<day>\d{1,2})$/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$/,
]
const MONTH_NAMES =
  'january february march april may june july august september october november december'.split(' ')

/** A two-digit year is from 1970 to 2069. */
const expandYear = (text: string): number =>
  Number(text) + (text.length > 2 ? 0 : Number(text) < 70 ? 2000 : 1900)

/** Returns YYYY-MM-DD, or undefined if the date does not exist or is before 1900. */
function formatDate(year: number, month: number, day: number): string | undefined {
  try {
    const date = Temporal.PlainDate.from({ year, month, day }, { overflow: 'reject' })
    return year >= 1900 ? date.toString() : undefined
  } catch {
    return undefined
  }
}

/**
 * Strips the start-of-day or end-of-day time that exports append. Any other time is kept, so that the date is
 * rejected rather than truncated.
 */
function stripTime(text: string): string {
  return text.replace(/(T|,? )(0?0:00(:00)?|23:59(:59)?|12:00(:00)? ?AM)(\.\d+)?(Z|\+00:00)?$/i, '')
}

/**
 * Infers the order from unambiguous dates such as 30/06/2027. Returns undefined if there are none or they
 * conflict.
 */
function inferDateOrder(texts: Iterable<string>): DateOrder {
  const orders = new Set<DateOrder>()
  for (const text of texts) {
    const [, first, second] = (YEAR_LAST.exec(stripTime(text)) ?? []).map(Number)
    if (first > 12 && second <= 12) orders.add('day-first')
    if (second > 12 && first <= 12) orders.add('month-first')
  }
  return orders.size === 1 ? [...orders][0] : undefined
}

function parseDate(text: string, order: DateOrder): string | undefined {
  const dateText = stripTime(text)
  const [, year, month, day] = (YEAR_FIRST.exec(dateText) ?? []).map(Number)
  if (year) return formatDate(year, month, day)
  const [, first, second, last] = (YEAR_LAST.exec(dateText) ?? []).map(Number)
  if (last) {
    if (order === undefined && first !== second && first <= 12 && second <= 12) {
      throw new ServiceError(
        'invalid',
        `The date ${quote(text)} could have its day or its month first. Write dates as YYYY-MM-DD, or choose the date order.`,
      )
    }
    const monthFirst = order === undefined ? second > 12 : order === 'month-first'
    return monthFirst ? formatDate(last, first, second) : formatDate(last, second, first)
  }
  const words = dateText
    .replace(/(?<=\d)(st|nd|rd|th)\b/i, '')
    .replace(/\bsept\b/i, 'Sep')
    .replace(/[-/., ]+/g, ' ')
    .toLowerCase()
  const fields = OTHER_FORMATS.map((format) => format.exec(words)?.groups).find(Boolean)
  if (!fields) return undefined
  const monthIndex = MONTH_NAMES.findIndex((name) => [name, name.slice(0, 3)].includes(fields.month))
  return formatDate(
    expandYear(fields.year),
    monthIndex < 0 ? Number(fields.month) : monthIndex + 1,
    Number(fields.day),
  )
}

/** Returns a parser from one file's dates to YYYY-MM-DD. `texts` are all the dates in the file. */
export function createDateParser(
  texts: Iterable<string>,
  requestedOrder: DateOrder,
): (text: string) => string {
  const order = requestedOrder ?? inferDateOrder(texts)
  const cache = new Map<string, string | undefined>()
  return (text) => {
    const date = cache.getOrInsertComputed(text, () => parseDate(text, order))
    if (date) return date
    throw new ServiceError(
      'invalid',
      `Cannot read ${quote(text)} as a date. Write it as YYYY-MM-DD, with the whole year and no time of day.`,
    )
  }
}

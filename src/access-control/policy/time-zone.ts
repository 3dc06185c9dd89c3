/** Conversions between epoch milliseconds and the site's wall-clock time. */

const timeZoneIds = new Map<string, string>()

/** Resolves `name` through `Intl`, because a site may have stored an alias such as "IST" that Temporal rejects. */
function resolveTimeZoneId(name: string): string {
  return timeZoneIds.getOrInsertComputed(
    name,
    () => new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone,
  )
}

/** Throws a RangeError if `timeZone` is unknown. */
export function toZonedDateTime(time: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(Math.floor(time)).toZonedDateTimeISO(
    resolveTimeZoneId(timeZone),
  )
}

/** Converts an ISO 8601 date and time to epoch milliseconds. Without a UTC offset, it is read in `timeZone`. */
export function parseDateTime(text: string, timeZone: string): number {
  // Temporal accepts at most nine fractional digits.
  const truncated = text.replace(/(\.\d{3})\d+/, '$1')
  return /(Z|[+-]\d\d:\d\d)$/.test(text)
    ? Temporal.Instant.from(truncated).epochMilliseconds
    : Temporal.PlainDateTime.from(truncated).toZonedDateTime(resolveTimeZoneId(timeZone)).epochMilliseconds
}

export function isValidTimeZone(name: string): boolean {
  try {
    toZonedDateTime(0, name)
    return true
  } catch {
    return false
  }
}

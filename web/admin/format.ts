export const formatCount = (count: number, singular: string, plural: string = `${singular}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`

/** `out-of-hours` becomes `Out of hours`, and `validUntil` becomes `Valid until`. */
export function formatIdentifier(code: string): string {
  const words = code
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[.-]/g, ' ')
    .toLowerCase()
  return (words.charAt(0).toUpperCase() + words.slice(1)).replace(/\bpin\b/i, 'PIN')
}

const FIELD_LABELS: Record<string, string> = {
  email: 'e-mail address',
  validFrom: 'first day',
  validUntil: 'last day',
  visitorHours: 'limit on visitor passes',
  doorIds: 'doors',
  groupIds: 'groups',
  timeZone: 'time zone',
  retentionDays: 'days to keep the log',
  headTurns: 'head turns',
  unlockSeconds: 'seconds unlocked',
  disabled: 'status',
  cardHash: 'card',
  cardEnding: 'card',
  additionalCards: 'card',
  passStartsAt: 'pass',
  passEndsAt: 'pass',
  cameraFallback: 'camera fallback',
  pinHash: 'PIN',
  refusal: 'consent',
  refusedAt: 'consent',
  consentedAt: 'consent',
  consentVersion: 'consent',
}

/** The name of an API field in running text. */
export const formatFieldName = (field: string): string => FIELD_LABELS[field] ?? field

/** Formats a YYYY-MM-DD date, which has no time zone. */
export const formatDate = (date: string): string =>
  new Date(date).toLocaleDateString(undefined, { dateStyle: 'medium', timeZone: 'UTC' })

/** Formats `time` as YYYY-MM-DDTHH:MM in `timeZone`. The Swedish locale writes dates in that order. */
export const toLocalDateTime = (time: number, timeZone: string): string =>
  new Date(time).toLocaleString('sv', { timeZone }).slice(0, 16).replace(' ', 'T')

export const formatTime = (time: number, timeZone: string): string =>
  new Date(time).toLocaleString(undefined, {
    dateStyle: 'medium',
    timeStyle: 'medium',
    hourCycle: 'h23',
    timeZone,
  })

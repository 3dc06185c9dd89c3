/** The content of an alert. It is composed when it is sent, so that a retry cannot name someone who was erased since. */
import { ALARM_TITLES, type AlarmKind } from '../alarms/kinds.ts'
import type { Database } from '../context.ts'
import type { OutgoingMail } from '../mail/outbox.ts'
import { toZonedDateTime } from '../policy/time-zone.ts'

/** A longer batch lists only its first alarms. */
const MAX_LISTED_ALARMS = 50

interface AlertedAlarm {
  readonly id: string
  readonly kind: AlarmKind
  readonly title: string
  readonly detail: string
  readonly door: { id: string; name: string } | null
  readonly person?: { id: string; name: string }
  readonly raisedAt: string
  readonly clearedAt: string | null
}

export interface Alert {
  readonly type: 'alarms.raised' | 'alerts.test'
  readonly timestamp: string
  readonly data: { readonly site: string; readonly alarmCount: number; readonly alarms: AlertedAlarm[] }
}

/** Without `alarmIds`, the alert is a test. Times have the offset of the site's time zone. */
export async function composeAlert(
  db: Database,
  alarmIds: readonly string[],
  includeNames: boolean,
  time: number,
): Promise<Alert> {
  const { name, timeZone } = await db
    .selectFrom('site')
    .select(['name', 'timeZone'])
    .executeTakeFirstOrThrow()
  const formatTime = (at: number): string =>
    toZonedDateTime(at, timeZone).toString({ timeZoneName: 'never', fractionalSecondDigits: 3 })
  const query = db
    .selectFrom('alarms')
    .leftJoin('doors', 'doors.id', 'doorId')
    .leftJoin('people', 'people.id', 'personId')
    .selectAll('alarms')
    .select(['doors.name as doorName', 'people.name as personName'])
    .where('alarms.id', 'in', alarmIds.slice(0, MAX_LISTED_ALARMS))
    .orderBy('raisedAt')
  const alarms = (alarmIds.length > 0 ? await query.execute() : []).map((row) => ({
    id: row.id,
    kind: row.kind,
    title: ALARM_TITLES[row.kind],
    detail: row.detail,
    door: row.doorId === null ? null : { id: row.doorId, name: row.doorName! },
    ...(includeNames && row.personName !== null && { person: { id: row.personId!, name: row.personName } }),
    raisedAt: formatTime(row.raisedAt),
    clearedAt: row.clearedAt === null ? null : formatTime(row.clearedAt),
  }))
  const type = alarmIds.length > 0 ? 'alarms.raised' : 'alerts.test'
  return { type, timestamp: formatTime(time), data: { site: name, alarmCount: alarmIds.length, alarms } }
}

/** Names at most one person, because the outbox erases a message by one `personId`. */
export function formatAlertMail(
  to: string,
  { type, data: { site, alarmCount, alarms } }: Alert,
): OutgoingMail {
  if (type === 'alerts.test')
    return { to, subject: `[${site}] Test alert`, text: `Alerts from ${site} reach this address.\n` }
  const personId = alarms.find(({ person }) => person)?.person?.id
  const formatHeading = ({ title, door }: AlertedAlarm): string => (door ? `${title}: ${door.name}` : title)
  const formatTime = (time: string): string => time.slice(0, 19).replace('T', ' ')
  const paragraphs = alarms.map((alarm) =>
    [
      formatHeading(alarm),
      alarm.detail,
      `Raised ${formatTime(alarm.raisedAt)}${alarm.clearedAt ? `, ended ${formatTime(alarm.clearedAt)}` : ''}.`,
      alarm.person && alarm.person.id === personId && `Unlocked for ${alarm.person.name}.`,
    ]
      .filter(Boolean)
      .join('\n'),
  )
  if (alarmCount > alarms.length) paragraphs.push(`The log has ${alarmCount - alarms.length} more.`)
  const subject = `[${site}] ${formatHeading(alarms[0])}${alarmCount > 1 ? `, and ${alarmCount - 1} more` : ''}`
  return { to, subject, text: `${paragraphs.join('\n\n')}\n`, personId }
}

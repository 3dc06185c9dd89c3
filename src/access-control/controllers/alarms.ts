/** The server's alarms from, and about, its controllers. */
import { quote } from '../../core/index.ts'
import { reportCondition, setAlarm } from '../alarms/alarms.ts'
import { ALARM_KINDS } from '../alarms/kinds.ts'
import { parseEventDetail } from '../audit/detail.ts'
import type { Site, Transaction } from '../context.ts'
import type { UploadedEvent } from './protocol.ts'
import { getControllerStatus } from './status.ts'

/** Longer than a restart of either side takes. */
const OFFLINE_ALARM_DELAY_MS = 60_000

/** Applies an uploaded alarm event to the server's table, from which the board and the alerts are made. */
export async function mirrorAlarm(
  trx: Transaction,
  controllerId: string,
  event: UploadedEvent,
): Promise<void> {
  const { at, doorId, personId } = event
  const { alarmId, message = '', ...detail } = parseEventDetail(event.detail)
  const kind = ALARM_KINDS.find((name) => name === event.reason)
  const door = await trx
    .selectFrom('doors')
    .select('controllerId')
    .where('id', '=', doorId)
    .executeTakeFirst()
  if (!kind || (doorId !== null && door?.controllerId !== controllerId)) return
  // An alarm without a door is about the controller's machine, whose host name need not be unique.
  const subject = doorId === null ? controllerId : String(detail.subject)
  await trx
    .updateTable('alarms')
    .set({ clearedAt: at })
    .where((eb) => eb.and({ kind, subject, doorId, clearedAt: null }))
    .execute()
  if (event.kind !== 'alarm.raised') return
  await trx
    .insertInto('alarms')
    .values({ id: String(alarmId), kind, subject, doorId, personId, detail: String(message), raisedAt: at })
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}

/** Forgets what the previous owner of a door observed. The next one reports whatever still holds. */
export async function resetDoorState(site: Site, trx: Transaction, doorId: string): Promise<void> {
  const alarms = await trx
    .selectFrom('alarms')
    .select(['kind', 'subject'])
    .where((eb) => eb.and({ doorId, clearedAt: null }))
    .where('kind', '!=', 'lockdown')
    .execute()
  for (const alarm of alarms) await setAlarm(site, trx, alarm, false)
  const deviceIds = trx.selectFrom('devices').select('id').where('doorId', '=', doorId)
  await trx.deleteFrom('deviceStates').where('deviceId', 'in', deviceIds).execute()
  await trx.deleteFrom('doorStates').where('doorId', '=', doorId).execute()
}

/** Raises an alarm for each door whose controller has been silent while this server, started at `startedAt`, ran. */
export async function updateControllerAlarms(site: Site, startedAt: number): Promise<void> {
  const [kind, now] = ['controller-offline', site.clock()] as const
  const rows = await site.db
    .selectFrom('controllers')
    .innerJoin('doors', 'doors.controllerId', 'controllers.id')
    .leftJoin('alarms', (join) =>
      join.onRef('subject', '=', 'doors.id').on('kind', '=', kind).on('clearedAt', 'is', null),
    )
    .selectAll('controllers')
    .select(['doors.id as doorId', 'alarms.id as alarmId'])
    .execute()
  for (const { doorId, alarmId, ...controller } of rows) {
    const isOffline = ['offline', 'expired'].includes(getControllerStatus(controller, now))
    const isTooEarly =
      isOffline && now - Math.max(startedAt, controller.lastSeenAt ?? 0) < OFFLINE_ALARM_DELAY_MS
    if (isTooEarly || isOffline === (alarmId !== null)) continue
    const detail = `${quote(controller.name)} has stopped contacting the server, so no change or lockdown reaches this door.`
    await reportCondition(site, { kind, subject: doorId, doorId, detail }, isOffline)
  }
}

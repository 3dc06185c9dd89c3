/** The current state of every door, for the live board. */
import { z } from 'zod'
import type { Actor, Site } from '../context.ts'
import { getControllerStatus } from '../controllers/status.ts'
import { canUnlockRemotely } from '../devices/remote-unlock.ts'
import { getScheduleStatus } from '../devices/unlock-schedule.ts'
import { compareByName } from '../people/groups.ts'
import { decryptLockConfig } from '../policy/doors.ts'
import { requirePermission } from '../policy/permissions.ts'
import { alarmSchema, listAlarms } from './open-alarms.ts'

const boardDoorSchema = z.object({
  id: z.string(),
  name: z.string(),
  lockdown: z.boolean().describe("The door's own lockdown, which is independent of the site's."),
  position: z.enum(['open', 'closed', 'unknown']).nullable().describe('Null if the door has no contact.'),
  lock: z
    .enum(['locked', 'unlocked', 'scheduled'])
    .describe('What the lock was last told, not a measurement.'),
  awaitsFirstPerson: z.boolean(),
  controllerOffline: z
    .boolean()
    .describe('Whether its controller is not connected, so that its state is unknown.'),
  simulated: z.boolean(),
  readerCount: z.number(),
  canUnlock: z.boolean().describe('Whether the caller may unlock it remotely.'),
})
export const boardSchema = z.object({
  lockdown: z.boolean(),
  doors: z.array(boardDoorSchema),
  alarms: z.array(alarmSchema),
})

export type Board = z.infer<typeof boardSchema>
export type BoardDoor = z.infer<typeof boardDoorSchema>

/** Uses a fixed number of queries, because every open board calls it twice a second. */
export async function getBoard(site: Site, actor: Actor): Promise<Board> {
  requirePermission(actor, 'board:read')
  const { db } = site
  const now = site.clock()
  const [settings, holidays, doors, devices] = await Promise.all([
    db.selectFrom('site').select(['lockdown', 'timeZone']).executeTakeFirstOrThrow(),
    db.selectFrom('holidays').select('date').execute(),
    db
      .selectFrom('doors')
      .leftJoin('doorSettings', 'doorSettings.doorId', 'doors.id')
      .leftJoin('doorStates', 'doorStates.doorId', 'doors.id')
      .select([
        'id',
        'name',
        'lockdown',
        'controllerId',
        'lock',
        'operatorUnlock',
        'schedule',
        'unlockedUntil',
        'leaseUntil',
        'firstPersonAt',
      ])
      .execute(),
    db
      .selectFrom('devices')
      .leftJoin('deviceStates', 'deviceId', 'devices.id')
      .leftJoin('alarms', (join) =>
        join
          .onRef('subject', '=', 'devices.id')
          .on('alarms.kind', '=', 'device-fault')
          .on('clearedAt', 'is', null),
      )
      .select(['devices.doorId', 'devices.kind', 'active', 'alarms.id as faultId'])
      .execute(),
  ])
  const { items: alarms } = await listAlarms(site, actor)
  const controllers = await db.selectFrom('controllers').selectAll().execute()
  const connectedIds = new Set(
    controllers.filter((row) => getControllerStatus(row, now) === 'connected').map(({ id }) => id),
  )
  const calendar = { timeZone: settings.timeZone, holidays: new Set(holidays.map(({ date }) => date)) }
  const devicesByDoor = Map.groupBy(devices, ({ doorId }) => doorId)
  const toBoardDoor = (door: (typeof doors)[number]): BoardDoor => {
    const { contact: contacts, reader: readers } = Object.groupBy(
      devicesByDoor.get(door.id) ?? [],
      ({ kind }) => kind,
    )
    const isOffline = door.controllerId !== null && !connectedIds.has(door.controllerId)
    const levels = contacts?.map(({ active, faultId }) => (faultId || isOffline ? null : active))
    const status = getScheduleStatus(JSON.parse(door.schedule ?? 'null'), calendar, door.firstPersonAt, now)
    return {
      id: door.id,
      name: door.name,
      lockdown: door.lockdown === 1,
      position: !levels ? null : levels.includes(1) ? 'open' : levels.includes(null) ? 'unknown' : 'closed',
      lock:
        (door.leaseUntil ?? 0) > now ? 'scheduled' : (door.unlockedUntil ?? 0) > now ? 'unlocked' : 'locked',
      awaitsFirstPerson: status === 'awaiting-first-person',
      controllerOffline: isOffline,
      simulated: decryptLockConfig(site, door).kind === 'simulated',
      readerCount: readers?.length ?? 0,
      canUnlock: canUnlockRemotely(actor, door.operatorUnlock === 1),
    }
  }
  return { lockdown: settings.lockdown === 1, doors: doors.toSorted(compareByName).map(toBoardDoor), alarms }
}

import {
  acknowledgeAlarm,
  alarmListSchema,
  boardSchema,
  getBoard,
  listAlarms,
  lockdownSchema,
  remoteUnlockSchema,
  runDoorOperation,
  setDoorLockdown,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

export const boardRoutes: Route[] = [
  defineRoute('GET /api/board', {
    summary: 'The current state of every door, with the open alarms',
    permission: 'board:read',
    response: boardSchema,
    handle: ({ site, actor }) => getBoard(site, actor),
  }),
  defineRoute('GET /api/alarms', {
    summary: 'List the alarms that are active, or await acknowledgement',
    permission: 'board:read',
    response: alarmListSchema,
    handle: ({ site, actor }) => listAlarms(site, actor),
  }),
  defineRoute('POST /api/alarms/:id/acknowledgement', {
    summary: 'Acknowledge an alarm, with its earlier occurrences',
    permission: 'alarms:acknowledge',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => acknowledgeAlarm(site, actor, params.id),
  }),
  defineRoute('POST /api/doors/:id/unlock', {
    summary: 'Unlock a door once. An operator may unlock only a door that allows it',
    permission: 'doors:unlock',
    params: idParamsSchema,
    response: remoteUnlockSchema,
    handle: ({ site, entry, actor, params }) => runDoorOperation(site, entry, actor, params.id, 'unlock'),
  }),
  defineRoute('PUT /api/doors/:id/lockdown', {
    summary: "Start a door's lockdown or, as an administrator, end it",
    permission: 'lockdown:start',
    params: idParamsSchema,
    body: lockdownSchema,
    response: lockdownSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      setDoorLockdown(site, actor, params.id, body).finally(notifyDoorsChanged),
  }),
]

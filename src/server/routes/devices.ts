import {
  addDevice,
  deviceInputSchema,
  deviceListSchema,
  deviceSchema,
  getUnlockSettings,
  idSchema,
  listDevices,
  removeDevice,
  replaceDevice,
  unlockSettingsChangeSchema,
  unlockSettingsSchema,
  updateUnlockSettings,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

const deviceParamsSchema = idParamsSchema.extend({ deviceId: idSchema })

export const deviceRoutes: Route[] = [
  defineRoute('GET /api/doors/:id/devices', {
    summary: "List a door's contacts, exit buttons and readers, with their state",
    permission: 'doors:read',
    params: idParamsSchema,
    response: deviceListSchema,
    handle: ({ site, params }) => listDevices(site, params.id),
  }),
  defineRoute('POST /api/doors/:id/devices', {
    summary: 'Add a contact, an exit button or a reader',
    permission: 'doors:write',
    params: idParamsSchema,
    body: deviceInputSchema,
    status: 201,
    response: deviceSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      addDevice(site, actor, params.id, body).finally(notifyDoorsChanged),
  }),
  defineRoute('PUT /api/doors/:id/devices/:deviceId', {
    summary: "Replace a device's settings",
    permission: 'doors:write',
    params: deviceParamsSchema,
    body: deviceInputSchema,
    response: deviceSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      replaceDevice(site, actor, params.id, params.deviceId, body).finally(notifyDoorsChanged),
  }),
  defineRoute('DELETE /api/doors/:id/devices/:deviceId', {
    summary: 'Remove a device',
    permission: 'doors:write',
    params: deviceParamsSchema,
    handle: ({ site, actor, params, notifyDoorsChanged }) =>
      removeDevice(site, actor, params.id, params.deviceId).finally(notifyDoorsChanged),
  }),
  defineRoute('GET /api/doors/:id/unlock-settings', {
    summary: "A door's unlock schedule, and whether operators may unlock it",
    permission: 'doors:read',
    params: idParamsSchema,
    response: unlockSettingsSchema,
    handle: ({ site, params }) => getUnlockSettings(site, params.id),
  }),
  defineRoute('PATCH /api/doors/:id/unlock-settings', {
    summary: "Change a door's unlock schedule, or whether operators may unlock it",
    permission: 'doors:write',
    params: idParamsSchema,
    body: unlockSettingsChangeSchema,
    response: unlockSettingsSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      updateUnlockSettings(site, actor, params.id, body).finally(notifyDoorsChanged),
  }),
]

import {
  controllerChangeSchema,
  controllerCredentialsSchema,
  controllerInputSchema,
  controllerListSchema,
  controllerPairingSchema,
  controllerPairInputSchema,
  controllerSchema,
  createController,
  createControllerPairing,
  deleteController,
  envelopeSchema,
  listControllers,
  listMissedChanges,
  missedChangesSchema,
  pairController,
  pairingResultSchema,
  pairInputSchema,
  pairKiosk,
  revokeController,
  syncController,
  syncRequestSchema,
  updateController,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

const writeOptions = { permission: 'controllers:write', params: idParamsSchema } as const

export const controllerRoutes: Route[] = [
  defineRoute('GET /api/controllers', {
    summary: 'List door controllers',
    permission: 'controllers:read',
    response: controllerListSchema,
    handle: ({ site, actor }) => listControllers(site, actor),
  }),
  defineRoute('POST /api/controllers', {
    summary: 'Add a controller',
    permission: 'controllers:write',
    body: controllerInputSchema,
    status: 201,
    response: controllerSchema,
    handle: ({ site, actor, body, notifyDoorsChanged }) =>
      createController(site, actor, body).finally(notifyDoorsChanged),
  }),
  defineRoute('PATCH /api/controllers/:id', {
    ...writeOptions,
    summary: "Change a controller's name, doors or snapshot lifetime",
    body: controllerChangeSchema,
    response: controllerSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      updateController(site, actor, params.id, body).finally(notifyDoorsChanged),
  }),
  defineRoute('DELETE /api/controllers/:id', {
    ...writeOptions,
    summary: 'Revoke and delete a controller, and return its doors to the server',
    handle: ({ site, actor, params, notifyDoorsChanged }) =>
      deleteController(site, actor, params.id).finally(notifyDoorsChanged),
  }),
  defineRoute('POST /api/controllers/:id/pairing', {
    ...writeOptions,
    summary: 'Make a one-time code that pairs a machine as this controller',
    status: 201,
    response: controllerPairingSchema,
    handle: ({ site, actor, params }) => createControllerPairing(site, actor, params.id),
  }),
  defineRoute('DELETE /api/controllers/:id/pairing', {
    ...writeOptions,
    summary: "Revoke a controller's credential",
    response: controllerSchema,
    handle: ({ site, actor, params }) => revokeController(site, actor, params.id),
  }),
  defineRoute('GET /api/controllers/:id/missed-changes', {
    summary: 'The changes that have not reached a controller',
    permission: 'controllers:read',
    params: idParamsSchema,
    response: missedChangesSchema,
    handle: ({ site, actor, params }) => listMissedChanges(site, actor, params.id),
  }),
  defineRoute('POST /api/controller/pair', {
    summary: "Exchange a one-time pairing code for a controller's credential and keys",
    permission: 'public',
    body: controllerPairInputSchema,
    status: 201,
    response: controllerCredentialsSchema,
    handle: ({ site, body }) => pairController(site, body),
  }),
  defineRoute('POST /api/controller/sync', {
    summary: "Upload a controller's events, and receive the changes to its snapshot",
    permission: 'controller:sync',
    body: syncRequestSchema,
    limit: 8 * 2 ** 20,
    response: envelopeSchema,
    async handle({ site, actor, body, notifyDoorsChanged }) {
      const envelope = await syncController(site, actor, body)
      if (body.events.some(({ kind }) => kind === 'alarm.raised')) notifyDoorsChanged()
      return envelope
    },
  }),
  defineRoute('POST /api/controller/kiosks', {
    summary: "Redeem a kiosk's pairing code, for one of this controller's doors",
    permission: 'controller:sync',
    body: pairInputSchema,
    status: 201,
    response: pairingResultSchema,
    handle: ({ site, actor, body }) => pairKiosk(site, body, actor.id),
  }),
]

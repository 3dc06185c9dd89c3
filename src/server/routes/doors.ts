import {
  accessPageSchema,
  accessQuerySchema,
  createDoor,
  createPairing,
  deleteDoor,
  doorChangeSchema,
  doorInputSchema,
  doorListSchema,
  doorSchema,
  errorRatesSchema,
  estimateErrorRates,
  explainAccess,
  explainQuerySchema,
  explanationSchema,
  getDoor,
  idSchema,
  kioskChangeSchema,
  kioskListSchema,
  listDoorAccess,
  listDoors,
  listKiosks,
  listRules,
  lockTestSchema,
  pairingSchema,
  renameKiosk,
  revokeKiosk,
  ruleListSchema,
  rulesInputSchema,
  runDoorOperation,
  setRules,
  updateDoor,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

const readDoorOptions = { permission: 'doors:read', params: idParamsSchema } as const
const writeDoorOptions = { permission: 'doors:write', params: idParamsSchema } as const

const kioskParamsSchema = idParamsSchema.extend({ kioskId: idSchema })

export const doorRoutes: Route[] = [
  defineRoute('GET /api/doors', {
    summary: 'List doors',
    permission: 'doors:read',
    response: doorListSchema,
    handle: ({ site }) => listDoors(site),
  }),
  defineRoute('POST /api/doors', {
    summary: 'Add a door',
    permission: 'doors:write',
    body: doorInputSchema,
    status: 201,
    response: doorSchema,
    handle: ({ site, actor, body, notifyDoorsChanged }) =>
      createDoor(site, actor, body).finally(notifyDoorsChanged),
  }),
  defineRoute('GET /api/doors/:id', {
    ...readDoorOptions,
    summary: 'Read a door',
    response: doorSchema,
    handle: ({ site, params }) => getDoor(site, params.id),
  }),
  defineRoute('PATCH /api/doors/:id', {
    ...writeDoorOptions,
    summary: "Change a door's name, mode, lock or lockdown",
    body: doorChangeSchema,
    response: doorSchema,
    handle: ({ site, actor, params, body, notifyDoorsChanged }) =>
      updateDoor(site, actor, params.id, body).finally(notifyDoorsChanged),
  }),
  defineRoute('DELETE /api/doors/:id', {
    ...writeDoorOptions,
    summary: 'Delete a door, with its rules and kiosks',
    handle: ({ site, actor, params, notifyDoorsChanged }) =>
      deleteDoor(site, actor, params.id).finally(notifyDoorsChanged),
  }),
  defineRoute('POST /api/doors/:id/lock/test', {
    ...writeDoorOptions,
    summary: "Test the connection to a door's lock, without unlocking it",
    response: lockTestSchema,
    handle: ({ site, entry, actor, params }) => runDoorOperation(site, entry, actor, params.id, 'test-lock'),
  }),
  defineRoute('GET /api/doors/:id/rules', {
    ...readDoorOptions,
    summary: "List a door's rules",
    response: ruleListSchema,
    handle: ({ site, params }) => listRules(site, params.id),
  }),
  defineRoute('PUT /api/doors/:id/rules', {
    ...writeDoorOptions,
    summary: "Replace a door's rules",
    body: rulesInputSchema,
    limit: 2 * 2 ** 20,
    response: ruleListSchema,
    handle: ({ site, actor, params, body }) => setRules(site, actor, params.id, body),
  }),
  defineRoute('GET /api/doors/:id/access', {
    ...readDoorOptions,
    summary: 'Who can open this door',
    query: accessQuerySchema,
    response: accessPageSchema,
    handle: async ({ site, entry, params, query }) =>
      listDoorAccess(site, params.id, query, await entry.galleries.getRecent()),
  }),
  defineRoute('GET /api/doors/:id/explain', {
    ...readDoorOptions,
    summary: 'Why the rules admit or refuse a person at a time',
    query: explainQuerySchema,
    response: explanationSchema,
    handle: async ({ site, entry, params, query }) =>
      explainAccess(site, params.id, query, await entry.galleries.getRecent()),
  }),
  defineRoute('GET /api/doors/:id/error-rates', {
    ...readDoorOptions,
    summary: "The face check's expected error rates at this door",
    response: errorRatesSchema,
    handle: ({ site, entry, params }) => estimateErrorRates(site, entry, params.id),
  }),
  defineRoute('POST /api/doors/:id/pairing', {
    summary: 'Make a one-time code that pairs a kiosk with this door',
    permission: 'kiosks:pair',
    params: idParamsSchema,
    status: 201,
    response: pairingSchema,
    handle: ({ site, actor, params }) => createPairing(site, actor, params.id),
  }),
  defineRoute('GET /api/doors/:id/kiosks', {
    ...readDoorOptions,
    summary: "List a door's kiosks",
    response: kioskListSchema,
    handle: ({ site, params }) => listKiosks(site, params.id),
  }),
  defineRoute('PATCH /api/doors/:id/kiosks/:kioskId', {
    summary: 'Name a kiosk',
    permission: 'doors:write',
    params: kioskParamsSchema,
    body: kioskChangeSchema,
    handle: ({ site, actor, params, body }) => renameKiosk(site, actor, params.id, params.kioskId, body),
  }),
  defineRoute('DELETE /api/doors/:id/kiosks/:kioskId', {
    summary: "Revoke a kiosk's credential",
    permission: 'doors:write',
    params: kioskParamsSchema,
    handle: ({ site, actor, params }) => revokeKiosk(site, actor, params.id, params.kioskId),
  }),
]

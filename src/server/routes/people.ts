import {
  addCard,
  cardInputSchema,
  createPerson,
  createVisitor,
  deletePerson,
  exemptionInputSchema,
  exemptionKindSchema,
  getPerson,
  idSchema,
  importRoster,
  listPeople,
  MAX_ROSTER_BYTES,
  newPersonSchema,
  peoplePageSchema,
  peopleQuerySchema,
  personChangeSchema,
  personSchema,
  pinInputSchema,
  previewRoster,
  removeCard,
  removeExemption,
  removePin,
  rosterOptionsSchema,
  rosterReportSchema,
  setCard,
  setExemption,
  setPin,
  updatePerson,
  visitorInputSchema,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { binaryBodySchema, idParamsSchema } from './params.ts'

/**
 * A roster import sets memberships, so it requires an administrator. Windows sends CSV files with Excel's
 * media type.
 */
const rosterOptions = {
  permission: 'roster:import' as const,
  consumes: [
    'text/csv',
    'text/tab-separated-values',
    'text/plain',
    'application/vnd.ms-excel',
    'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
    'application/octet-stream',
  ],
  body: binaryBodySchema,
  limit: MAX_ROSTER_BYTES,
  query: rosterOptionsSchema,
  response: rosterReportSchema,
}

const personOptions = {
  permission: 'people:write',
  params: idParamsSchema,
  response: personSchema,
} as const

const exemptionOptions = { ...personOptions, params: idParamsSchema.extend({ kind: exemptionKindSchema }) }

export const peopleRoutes: Route[] = [
  defineRoute('GET /api/people', {
    summary: 'List or search people',
    permission: 'people:read',
    query: peopleQuerySchema,
    response: peoplePageSchema,
    handle: async ({ site, entry, query }) => listPeople(site, query, await entry.galleries.getRecent()),
  }),
  defineRoute('POST /api/people', {
    summary: 'Add a person. Only an administrator may give groups',
    permission: 'people:write',
    body: newPersonSchema,
    status: 201,
    response: personSchema,
    handle: ({ site, actor, body }) => createPerson(site, actor, body),
  }),
  defineRoute('POST /api/visitors', {
    summary:
      'Add a person with a visitor pass, a card and a PIN. An operator is limited by the visitorHours of its groups',
    permission: 'people:write',
    body: visitorInputSchema,
    status: 201,
    response: personSchema,
    handle: ({ site, actor, body }) => createVisitor(site, actor, body),
  }),
  defineRoute('POST /api/people/import/preview', {
    ...rosterOptions,
    summary: 'What importing a roster would change',
    handle: ({ site, body, query }) => previewRoster(site, body, query),
  }),
  defineRoute('POST /api/people/import', {
    ...rosterOptions,
    summary: 'Import a roster: every row, or none',
    handle: ({ site, actor, body, query }) => importRoster(site, actor, body, query),
  }),
  defineRoute('GET /api/people/:id', {
    ...personOptions,
    summary: 'Read a person',
    permission: 'people:read',
    handle: async ({ site, entry, params }) => getPerson(site, params.id, await entry.galleries.getRecent()),
  }),
  defineRoute('PATCH /api/people/:id', {
    ...personOptions,
    summary: 'Change a person. Only an administrator may change groups, lift a suspension or extend dates',
    body: personChangeSchema,
    handle: ({ site, actor, params, body }) => updatePerson(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/people/:id', {
    summary: 'Erase a person',
    permission: 'people:write',
    params: idParamsSchema,
    async handle({ site, entry, actor, params }) {
      await deletePerson(site, actor, params.id)
      // Refresh the gallery, so that the templates are also removed from memory.
      await entry.galleries.getCurrent(params.id)
    },
  }),
  defineRoute('PUT /api/people/:id/card', {
    ...personOptions,
    summary: "Replace a person's primary card. Only an administrator may issue a withdrawn one",
    body: cardInputSchema,
    handle: ({ site, actor, params, body }) => setCard(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/people/:id/card', {
    ...personOptions,
    summary: "Withdraw all of a person's cards",
    handle: ({ site, actor, params }) => removeCard(site, actor, params.id),
  }),
  defineRoute('POST /api/people/:id/cards', {
    ...personOptions,
    summary: 'Give a person one more card. Only an administrator may issue a withdrawn one',
    body: cardInputSchema,
    handle: ({ site, actor, params, body }) => addCard(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/people/:id/cards/:cardId', {
    ...personOptions,
    summary: "Withdraw one of a person's cards",
    params: idParamsSchema.extend({ cardId: idSchema }),
    handle: ({ site, actor, params }) => removeCard(site, actor, params.id, params.cardId),
  }),
  defineRoute('PUT /api/people/:id/exemptions/:kind', {
    ...exemptionOptions,
    summary: 'Exempt a person from head turns or from the face check, for a period',
    permission: 'people:grant',
    body: exemptionInputSchema,
    handle: ({ site, actor, params, body }) => setExemption(site, actor, params.id, params.kind, body),
  }),
  defineRoute('DELETE /api/people/:id/exemptions/:kind', {
    ...exemptionOptions,
    summary: "End a person's exemption",
    handle: ({ site, actor, params }) => removeExemption(site, actor, params.id, params.kind),
  }),
  defineRoute('PUT /api/people/:id/pin', {
    ...personOptions,
    summary: "Set a person's PIN",
    body: pinInputSchema,
    handle: ({ site, actor, params, body }) => setPin(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/people/:id/pin', {
    ...personOptions,
    summary: "Remove a person's PIN",
    handle: ({ site, actor, params }) => removePin(site, actor, params.id),
  }),
]

import {
  changeOwnPin,
  createOwnInvitation,
  createPersonalLink,
  endPersonalLinks,
  exportPersonalRecord,
  mailPersonalLink,
  personalLinkInputSchema,
  personalLinkRequestSchema,
  personalLinkSchema,
  personalRecordSchema,
  pinInputSchema,
  reportLostCard,
  requestPersonalLink,
  revokePersonalLinks,
  viewPersonalRecord,
  withdrawOwnConsent,
} from '../../access-control/index.ts'
import { getConfiguredOrigin } from '../address.ts'
import { getServerOrigin } from '../browser-security.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

export const selfServiceRoutes: Route[] = [
  defineRoute('POST /api/people/:id/personal-link', {
    summary: 'Create a personal link, and revoke earlier ones. The link is /me/#<secret>',
    permission: 'personal-links:reveal',
    params: idParamsSchema,
    body: personalLinkInputSchema.nullish(),
    status: 201,
    response: personalLinkSchema,
    handle: ({ site, actor, params, body }) => createPersonalLink(site, actor, params.id, body ?? {}),
  }),
  defineRoute('POST /api/people/:id/personal-link/mail', {
    summary: 'Mail a person a personal link, and revoke earlier ones',
    permission: 'enrollment:manage',
    params: idParamsSchema,
    body: personalLinkInputSchema.nullish(),
    handle: ({ site, address, actor, params, body, request }) =>
      mailPersonalLink(site, actor, params.id, `${getServerOrigin(address, request)}/me/`, body ?? {}),
  }),
  defineRoute('DELETE /api/people/:id/personal-link', {
    summary: "Revoke a person's personal links and their invitation",
    permission: 'enrollment:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => revokePersonalLinks(site, actor, params.id),
  }),
  defineRoute('POST /api/me/link', {
    summary: 'Ask for a personal link by mail. The response does not reveal whether the address is known',
    permission: 'public',
    body: personalLinkRequestSchema,
    // An anonymous client chooses its Host header, so the mailed link must not depend on it.
    handle: ({ site, address, body, request }) =>
      requestPersonalLink(
        site,
        body,
        `${getConfiguredOrigin(address, request.socket.localPort!)}/me/`,
        request.ip,
      ),
  }),
  defineRoute('DELETE /api/me/link', {
    summary: "Revoke one's own personal links",
    permission: 'self-service:use',
    handle: ({ site, actor }) => endPersonalLinks(site, actor),
  }),
  defineRoute('GET /api/me', {
    summary: "One's own record, with its latest events",
    permission: 'self-service:use',
    response: personalRecordSchema,
    handle: async ({ site, entry, actor }) =>
      viewPersonalRecord(site, actor, await entry.galleries.getRecent()),
  }),
  defineRoute('GET /api/me/export', {
    summary: "One's own record, with all its events",
    permission: 'self-service:use',
    response: personalRecordSchema,
    handle: async ({ site, entry, actor }) =>
      exportPersonalRecord(site, actor, await entry.galleries.getRecent()),
  }),
  defineRoute('PUT /api/me/pin', {
    summary: "Set one's own PIN",
    permission: 'self-service:use',
    body: pinInputSchema,
    handle: ({ site, actor, body }) => changeOwnPin(site, actor, body),
  }),
  defineRoute('DELETE /api/me/cards/:id', {
    summary: "Report one of one's own cards lost, which withdraws it",
    permission: 'self-service:use',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => reportLostCard(site, actor, params.id),
  }),
  defineRoute('POST /api/me/invitation', {
    summary: 'Get an invitation, to enrol a face or enrol again. The link is /enrol/#<secret>',
    permission: 'self-service:use',
    response: personalLinkSchema,
    handle: ({ site, actor }) => createOwnInvitation(site, actor),
  }),
  defineRoute('DELETE /api/me/consent', {
    summary: "Withdraw one's own consent, and erase one's templates",
    permission: 'self-service:use',
    async handle({ site, entry, actor }) {
      await withdrawOwnConsent(site, actor)
      // Refresh the gallery, so that the templates are also removed from memory.
      await entry.galleries.getCurrent()
    },
  }),
]

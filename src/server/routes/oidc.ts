import { z } from 'zod'
import {
  accountSchema,
  beginOidcSignIn,
  completeOidcSignIn,
  getOidcSettings,
  OIDC_REQUEST_LIFETIME_MS,
  oidcCallbackSchema,
  oidcInputSchema,
  oidcSettingsSchema,
  removeOidcSettings,
  setOidcSettings,
} from '../../access-control/index.ts'
import { getSessionCookieName } from '../access.ts'
import type { ServerAddress } from '../address.ts'
import { getServerOrigin } from '../browser-security.ts'
import { defineRoute, type Route } from '../route.ts'
import { getCookieOptions, setSessionCookie } from '../session-cookie.ts'

const getRequestCookieName = (address: ServerAddress): string => `${getSessionCookieName(address)}-oidc`

/** The provider redirects to the page, which posts the response. No API route needs to accept a cross-site request. */
export const oidcRoutes: Route[] = [
  defineRoute('GET /api/accounts/oidc', {
    summary: "The identity provider's settings, without the client secret",
    permission: 'accounts:manage',
    response: oidcSettingsSchema,
    handle: ({ site, actor }) => getOidcSettings(site, actor),
  }),
  defineRoute('PUT /api/accounts/oidc', {
    summary: 'Set the identity provider, and end the sessions that began at it',
    permission: 'accounts:manage',
    body: oidcInputSchema,
    response: oidcSettingsSchema,
    handle: ({ site, actor, body }) => setOidcSettings(site, actor, body),
  }),
  defineRoute('DELETE /api/accounts/oidc', {
    summary: 'Remove the identity provider, and end the sessions that began at it',
    permission: 'accounts:manage',
    handle: ({ site, actor }) => removeOidcSettings(site, actor),
  }),
  defineRoute('POST /api/session/oidc', {
    summary: "Begin a sign-in at the identity provider, and get the provider's URL",
    permission: 'public',
    response: z.object({ url: z.string() }),
    async handle({ site, address, request, reply }) {
      const { url, cookie } = await beginOidcSignIn(
        site,
        `${getServerOrigin(address, request)}/admin/`,
        request.ip,
      )
      reply.setCookie(getRequestCookieName(address), cookie, {
        ...getCookieOptions(address),
        maxAge: OIDC_REQUEST_LIFETIME_MS / 1000,
      })
      return { url }
    },
  }),
  defineRoute('POST /api/session/oidc/callback', {
    summary: "Sign in with the identity provider's response",
    permission: 'public',
    body: oidcCallbackSchema,
    response: accountSchema,
    async handle(context) {
      const { site, address, body, request, reply } = context
      const name = getRequestCookieName(address)
      const session = await completeOidcSignIn(site, request.cookies[name] ?? '', body.query, request.ip)
      reply.clearCookie(name, getCookieOptions(address))
      return setSessionCookie(context, session)
    },
  }),
]

import { z } from 'zod'
import {
  accountSchema,
  changePassword,
  completeSetup,
  createTotpSecret,
  disableTotp,
  enableTotp,
  findSession,
  getOidcName,
  listPermissions,
  needsSetup,
  passwordChangeSchema,
  permissionSchema,
  setupSchema,
  signIn,
  signInSchema,
  signOut,
  totpActivationSchema,
  totpRemovalSchema,
  totpSecretSchema,
} from '../../access-control/index.ts'
import { getSessionCookieName } from '../access.ts'
import { defineRoute, type Route } from '../route.ts'
import { getCookieOptions, getSessionSecret, setSessionCookie } from '../session-cookie.ts'

const sessionViewSchema = accountSchema.extend({ permissions: z.array(permissionSchema) })
export type SessionView = z.infer<typeof sessionViewSchema>

export const sessionRoutes: Route[] = [
  defineRoute('GET /api/setup', {
    summary: 'Whether the site still lacks its first administrator, and the name of its identity provider',
    permission: 'public',
    response: z.object({ needed: z.boolean(), oidcName: z.string().optional() }),
    handle: async ({ site }) => ({ needed: await needsSetup(site), oidcName: await getOidcName(site) }),
  }),
  defineRoute('POST /api/setup', {
    summary: 'Exchange the one-time set-up token for the first administrator, signed in',
    permission: 'public',
    body: setupSchema,
    status: 201,
    response: accountSchema,
    handle: async (context) => setSessionCookie(context, await completeSetup(context.site, context.body)),
  }),
  defineRoute('POST /api/session', {
    summary: 'Sign in',
    permission: 'public',
    body: signInSchema,
    response: accountSchema,
    handle: async (context) =>
      setSessionCookie(context, await signIn(context.site, context.body, context.request.ip)),
  }),
  defineRoute('GET /api/session', {
    summary: 'Who is signed in, and their permissions',
    permission: 'session:manage',
    response: sessionViewSchema,
    handle: async (context) => ({
      ...(await findSession(context.site, getSessionSecret(context), false))!.account,
      permissions: listPermissions(context.actor),
    }),
  }),
  defineRoute('DELETE /api/session', {
    summary: 'Sign out',
    permission: 'session:manage',
    async handle(context) {
      await signOut(context.site, getSessionSecret(context))
      context.reply.clearCookie(getSessionCookieName(context.address), getCookieOptions(context.address))
    },
  }),
  defineRoute('PUT /api/session/password', {
    summary: "Change one's own password, and end one's other sessions",
    permission: 'session:manage',
    body: passwordChangeSchema,
    handle: (context) => changePassword(context.site, getSessionSecret(context), context.body),
  }),
  defineRoute('POST /api/session/totp', {
    summary: 'Generate a secret for an authenticator app. Nothing is stored',
    permission: 'session:manage',
    response: totpSecretSchema,
    handle: (context) => createTotpSecret(context.site, getSessionSecret(context)),
  }),
  defineRoute('PUT /api/session/totp', {
    summary: "Require that secret's codes at sign-in, and end one's other sessions",
    permission: 'session:manage',
    body: totpActivationSchema,
    handle: (context) => enableTotp(context.site, getSessionSecret(context), context.body),
  }),
  defineRoute('POST /api/session/totp/removal', {
    summary: "Remove one's own authenticator",
    permission: 'session:manage',
    body: totpRemovalSchema,
    handle: (context) => disableTotp(context.site, getSessionSecret(context), context.body),
  }),
]

/** Authentication and authorization of routes, and the matching OpenAPI security schemes. */
import type { FastifyInstance, FastifyRequest } from 'fastify'
import {
  type Actor,
  authenticateApiKey,
  authenticateController,
  authenticateInvitee,
  authenticateKiosk,
  authenticatePerson,
  findSession,
  getPrincipals,
  INVALID_PERSONAL_LINK_MESSAGE,
  isAccountOnly,
  type Permission,
  type PermittedActor,
  requirePermission,
  roleSchema,
  type Site,
} from '../access-control/index.ts'
import { ServiceError } from '../core/index.ts'
import type { ServerAddress } from './address.ts'
import { createConcurrencyLimiter } from './concurrency-limiter.ts'
import { NOT_FOUND_ERROR } from './errors.ts'

/** A `public` route requires no credential. */
export type RoutePermission = Permission | 'public'
export type RouteActor<P extends RoutePermission> = P extends Permission ? PermittedActor<P> : undefined

declare module 'fastify' {
  interface FastifyContextConfig {
    permission?: RoutePermission
  }
  interface FastifyRequest {
    actor?: Actor
  }
}

/**
 * The `__Host-` prefix prevents a sibling domain from setting the cookie. Browsers accept it only over HTTPS.
 */
export const getSessionCookieName = ({ secure }: ServerAddress): string =>
  `${secure ? '__Host-' : ''}facespace-session`

type SecurityScheme = { description: string } & (
  { type: 'apiKey'; in: 'cookie' | 'header'; name: string } | { type: 'http'; scheme: 'bearer' }
)

export function getSecuritySchemes(address: ServerAddress): Record<string, SecurityScheme> {
  return {
    session: {
      type: 'apiKey',
      in: 'cookie',
      name: getSessionCookieName(address),
      description: 'From POST /api/session. Each operation lists the roles that may call it.',
    },
    'api-key': { type: 'apiKey', in: 'header', name: 'x-api-key', description: 'An API key with a role.' },
    'collection-key': {
      type: 'apiKey',
      in: 'header',
      name: 'x-api-key',
      description: 'An API key for one collection.',
    },
    kiosk: { type: 'http', scheme: 'bearer', description: 'The credential from POST /api/kiosk/pair.' },
    controller: {
      type: 'http',
      scheme: 'bearer',
      description: 'The credential from POST /api/controller/pair.',
    },
    invitee: { type: 'http', scheme: 'bearer', description: "The secret in an invitation's link." },
    person: { type: 'http', scheme: 'bearer', description: 'The secret in a personal link.' },
  }
}

/** The OpenAPI security requirements of a route: one alternative for each principal that can authenticate. */
export function getSecurityRequirements(permission: RoutePermission): Record<string, string[]>[] {
  if (permission === 'public') return []
  const roleSchemes = isAccountOnly(permission) ? ['session'] : ['session', 'api-key']
  return getPrincipals(permission)
    .filter((principal) => principal !== 'system')
    .flatMap((principal): Record<string, string[]>[] =>
      roleSchema.safeParse(principal).success
        ? roleSchemes.map((scheme) => ({ [scheme]: [principal] }))
        : [{ [principal]: [] }],
    )
}

interface Authenticator {
  /** A `key` is in the header x-api-key, or is a bearer token. */
  readonly source: 'cookie' | 'bearer' | 'key'
  authenticate(site: Site, secret: string, request: FastifyRequest): Promise<Actor | undefined>
  readonly errorMessage: string
}

/** By the name of the security scheme. */
const AUTHENTICATORS: Record<string, Authenticator> = {
  session: {
    source: 'cookie',
    // A page's polling is not user activity, and must not keep an unattended session open.
    authenticate: async (site, secret, { headers }) =>
      (await findSession(site, secret, !headers['x-background-request']))?.actor,
    errorMessage: 'Sign in first.',
  },
  'api-key': {
    source: 'key',
    authenticate: (site, key) => authenticateApiKey(site, key, 'api-key'),
    errorMessage: 'This API key is wrong or revoked, or it has no role.',
  },
  'collection-key': {
    source: 'key',
    authenticate: (site, key) => authenticateApiKey(site, key, 'collection-key'),
    errorMessage:
      "Send a collection's API key in the header x-api-key. This one is missing, wrong or revoked.",
  },
  kiosk: {
    source: 'bearer',
    authenticate: authenticateKiosk,
    errorMessage: 'This kiosk is not paired with a door. Ask an administrator for a code.',
  },
  controller: {
    source: 'bearer',
    authenticate: authenticateController,
    errorMessage: 'This controller is revoked or unknown. Pair it again with a new --code.',
  },
  invitee: {
    source: 'bearer',
    authenticate: authenticateInvitee,
    errorMessage: 'This invitation is wrong, used or expired. Ask for a new one.',
  },
  person: { source: 'bearer', authenticate: authenticatePerson, errorMessage: INVALID_PERSONAL_LINK_MESSAGE },
}

/** Tries only the schemes of the principals that have `permission`, so any other credential gets HTTP 401. */
async function authenticateRequest(
  site: Site,
  address: ServerAddress,
  request: FastifyRequest,
  permission: Permission,
): Promise<Actor> {
  const schemes = [...new Set(getSecurityRequirements(permission).flatMap(Object.keys))]
  const key = request.headers['x-api-key'] as string | undefined
  const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1]
  const secrets = { cookie: request.cookies[getSessionCookieName(address)], bearer, key: key ?? bearer }
  for (const scheme of schemes) {
    const { source, authenticate } = AUTHENTICATORS[scheme]
    const secret = secrets[source]
    const actor = secret && (await authenticate(site, secret, request))
    if (actor) return actor
  }
  const expectedScheme = key && schemes.includes('api-key') ? 'api-key' : schemes[0]
  throw new ServiceError('unauthenticated', AUTHENTICATORS[expectedScheme].errorMessage)
}

/** Per person. The holders of links are untrusted and may send large bodies, which are buffered in memory. */
const MAX_CONCURRENT_LINK_REQUESTS = 4

/** Authorizes each request before its body is read. A route that declares no `permission` rejects all. */
export function registerAuthorization(app: FastifyInstance, site: Site, address: ServerAddress): void {
  app.decorateRequest('actor')
  const limitLinkRequests = createConcurrencyLimiter(MAX_CONCURRENT_LINK_REQUESTS)
  app.addHook('onRequest', async (request, reply) => {
    if (request.is404) throw NOT_FOUND_ERROR
    const { permission } = request.routeOptions.config
    if (permission === undefined) throw new Error('The route declares no permission in its config.')
    if (permission === 'public') return
    request.actor = await authenticateRequest(site, address, request, permission)
    requirePermission(request.actor, permission)
    if (request.actor.kind === 'invitee' || request.actor.kind === 'person')
      limitLinkRequests(request.actor.id, reply)
  })
}

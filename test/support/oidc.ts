import { generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Provider } from 'oidc-provider'

/**
 * Starts an OpenID provider on loopback, with one confidential client for the server at `serverUrl`. Its login page
 * signs in `provider.user`, an object of claims, or refuses if that is undefined. `settings` is the body for
 * `PUT /api/accounts/oidc`.
 */
export async function startOidcProvider(
  serverUrl: string,
  { groupsInIdToken = true, host = '127.0.0.1' } = {},
) {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const issuer = `http://${host}:${server.address().port}`
  const scope = 'openid profile groups'
  const roleGroups = { administrator: ['door-admins'], operator: ['reception'] }
  const fixture = {
    user: undefined,
    settings: { name: 'Campus', issuer, clientId: 'doors', clientSecret: 'client secret', scope, roleGroups },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  }
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'doors',
        client_secret: 'client secret',
        redirect_uris: [`${serverUrl}/admin/`],
        token_endpoint_auth_method: 'client_secret_post',
      },
    ],
    jwks: {
      keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })],
    },
    cookies: { keys: ['cookie key'] },
    pkce: { required: () => true },
    claims: { profile: ['preferred_username'], groups: ['groups', 'realm_access'] },
    conformIdTokenClaims: !groupsInIdToken,
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_, accountId) => ({ accountId, claims: () => fixture.user }),
  })
  async function finishLogin(request, response) {
    if (!fixture.user) return provider.interactionFinished(request, response, { error: 'access_denied' })
    const accountId = fixture.user.sub
    const grant = new provider.Grant({ accountId, clientId: 'doors' })
    grant.addOIDCScope(scope)
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    })
  }
  const handleRequest = provider.callback()
  server.on('request', (request, response) =>
    (request.url.startsWith('/interaction/') ? finishLogin : handleRequest)(request, response),
  )
  return fixture
}

/** Follows the provider's redirects from `url` with a new cookie jar, and returns the query that it sends to the client. */
export async function followProviderRedirects(url: string) {
  const { origin } = new URL(url)
  const cookies = new Map()
  let location = new URL(url)
  while (location.origin === origin) {
    const response = await fetch(location, {
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
    })
    if (!response.headers.has('location')) throw new Error(await response.text())
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0])
    location = new URL(response.headers.get('location'), origin)
  }
  return location.search
}

/** The OpenID Connect authorization code flow with PKCE. This module knows nothing of accounts. */
import type { Configuration } from 'openid-client'
import { isLoopbackUrl, type OidcConfig } from './schemas.ts'

/** The secrets of one sign-in, which bind the provider's response to the browser that began it. */
export interface AuthorizationRequest {
  readonly redirectUri: string
  readonly state: string
  readonly nonce: string
  readonly codeVerifier: string
}

export interface ProviderIdentity {
  /** The issuer and the `sub` claim. Only together are they unique and stable. */
  readonly subject: string
  readonly preferredName: string
  /** Undefined if the provider sent no such claim. */
  readonly groups?: readonly string[]
}

type Claims = Readonly<Record<string, unknown>>

const REQUEST_TIMEOUT_SECONDS = 10

/** Fetches and validates the provider's metadata. */
export async function discoverProvider(config: OidcConfig): Promise<Configuration> {
  const client = await import('openid-client')
  const { issuer, clientId, clientSecret, clientAuthentication } = config
  const authenticate =
    clientAuthentication === 'client_secret_basic' ? client.ClientSecretBasic : client.ClientSecretPost
  const url = new URL(issuer)
  return client.discovery(
    url,
    clientId,
    undefined,
    clientSecret ? authenticate(clientSecret) : client.None(),
    {
      timeout: REQUEST_TIMEOUT_SECONDS,
      execute: [
        client.enableNonRepudiationChecks,
        ...(url.protocol === 'http:' && isLoopbackUrl(url) ? [client.allowInsecureRequests] : []),
      ],
    },
  )
}

/** Formats a client error with its OAuth error code or its cause, which its message omits. */
export function formatProviderError(thrown: unknown): string {
  const {
    message,
    error,
    error_description: description,
    cause,
  } = thrown as Error & { error?: string; error_description?: string }
  const detail =
    description ??
    error ??
    (cause instanceof Error ? cause.message : cause instanceof Response ? `HTTP ${cause.status}` : undefined)
  return `${message}${detail ? ` (${detail})` : ''}`.slice(0, 300)
}

export async function createAuthorizationUrl(
  config: OidcConfig,
  redirectUri: string,
): Promise<{ url: string; request: AuthorizationRequest }> {
  const client = await import('openid-client')
  const request = {
    redirectUri,
    state: client.randomState(),
    nonce: client.randomNonce(),
    codeVerifier: client.randomPKCECodeVerifier(),
  }
  const url = client.buildAuthorizationUrl(await discoverProvider(config), {
    redirect_uri: redirectUri,
    scope: config.scope,
    state: request.state,
    nonce: request.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(request.codeVerifier),
    code_challenge_method: 'S256',
  })
  return { url: url.href, request }
}

/** `name` is tried as a key first, because namespaced claims are URLs that contain dots. */
export function readGroupsClaim(claims: Claims, name: string): string[] | undefined {
  const value =
    claims[name] ??
    name.split('.').reduce<unknown>((parent, key) => (parent as Claims | undefined)?.[key], claims)
  if (typeof value === 'string') return [value]
  return Array.isArray(value) ? value.filter((group) => typeof group === 'string') : undefined
}

/** Redeems the code in `query` and validates the ID token. Claims that it lacks are read from the UserInfo endpoint. */
export async function fetchIdentity(
  config: OidcConfig,
  request: AuthorizationRequest,
  query: string,
): Promise<ProviderIdentity> {
  const client = await import('openid-client')
  const provider = await discoverProvider(config)
  const callbackUrl = Object.assign(new URL(request.redirectUri), { search: query })
  const tokens = await client.authorizationCodeGrant(provider, callbackUrl, {
    expectedState: request.state,
    expectedNonce: request.nonce,
    pkceCodeVerifier: request.codeVerifier,
  })
  const idToken = tokens.claims()!
  const needsUserInfo =
    !readGroupsClaim(idToken, config.groupsClaim) && provider.serverMetadata().userinfo_endpoint
  const claims: Claims = {
    ...(needsUserInfo && (await client.fetchUserInfo(provider, tokens.access_token, idToken.sub))),
    ...idToken,
  }
  return {
    subject: `${idToken.iss} ${idToken.sub}`,
    preferredName: String(claims.preferred_username ?? claims.email ?? claims.name ?? idToken.sub),
    groups: readGroupsClaim(claims, config.groupsClaim),
  }
}

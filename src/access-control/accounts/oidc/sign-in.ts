/** Sign-in through the identity provider. The pending request travels in an encrypted cookie, so any server can finish it. */
import { quote, ServiceError } from '../../../core/index.ts'
import { recordEvent } from '../../audit/record.ts'
import type { Site, Transaction } from '../../context.ts'
import { normalizeText } from '../../people/fields.ts'
import { decryptJson, encryptJson } from '../../storage/integrations.ts'
import type { Role } from '../../storage/schema.ts'
import { enforceThrottles, refundAttempt, type Throttle } from '../../throttle.ts'
import { computeVersion } from '../../version.ts'
import { insertAccount, toAccount } from '../accounts.ts'
import { type Account, roleSchema } from '../schemas.ts'
import { type NewSession, startSession } from '../sessions.ts'
import {
  type AuthorizationRequest,
  createAuthorizationUrl,
  fetchIdentity,
  formatProviderError,
  type ProviderIdentity,
} from './provider.ts'
import type { OidcConfig } from './schemas.ts'
import { readOidcConfig } from './settings.ts'

export const OIDC_REQUEST_LIFETIME_MS: number = 10 * 60_000
const MAX_USERNAME_STEM_LENGTH = 80
const actor = { kind: 'system' } as const

interface PendingSignIn extends AuthorizationRequest {
  readonly expiresAt: number
  /** A code must not be redeemed at, or mapped to a role by, other settings than those that requested it. */
  readonly configVersion: string
}

/** Both steps make requests to the provider for an anonymous client, so both are counted. */
const getThrottles = (site: Site, address: string): Throttle[] => [
  { key: `oidc:${site.keys.computeMac('sign-in', address)}`, limit: 60, forgetMs: 10_000 },
]

const createRestartError = (): ServiceError =>
  new ServiceError('unauthenticated', 'This sign-in has expired, or began in another browser. Start again.')

/** Returns the provider's URL, and the value of the cookie that `completeOidcSignIn` needs. */
export async function beginOidcSignIn(
  site: Site,
  redirectUri: string,
  address: string,
): Promise<{ url: string; cookie: string }> {
  const config = await readOidcConfig(site, site.db)
  if (!config) throw new ServiceError('not-found', 'No identity provider is configured.')
  await enforceThrottles(site, getThrottles(site, address))
  const { url, request } = await createAuthorizationUrl(config, redirectUri).catch((error: unknown) => {
    throw new ServiceError(
      'unavailable',
      `${config.name} is not answering: ${formatProviderError(error)}. Local accounts can still sign in.`,
    )
  })
  const pending: PendingSignIn = {
    ...request,
    expiresAt: site.clock() + OIDC_REQUEST_LIFETIME_MS,
    configVersion: computeVersion(config),
  }
  return {
    url,
    cookie: encryptJson(site, pending, 'oidc request').toBase64({ alphabet: 'base64url', omitPadding: true }),
  }
}

function parsePendingSignIn(site: Site, cookie: string): PendingSignIn {
  try {
    return decryptJson(site, Uint8Array.fromBase64(cookie, { alphabet: 'base64url' }), 'oidc request')
  } catch {
    throw createRestartError()
  }
}

function findRole({ roleGroups }: OidcConfig, groups: readonly string[] = []): Role | undefined {
  const memberships = new Set(groups.map(normalizeText))
  return roleSchema.options.find((role) => roleGroups[role].some((group) => memberships.has(group)))
}

/** A name that is taken gets a number. It never selects the existing account, because users may choose their own claims. */
async function chooseUsername(trx: Transaction, preferredName: string): Promise<string> {
  const words = preferredName
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+-]*/gu)
  const stem = [...(words?.join('-') ?? 'user')].slice(0, MAX_USERNAME_STEM_LENGTH).join('')
  const usernames = new Set(
    (await trx.selectFrom('accounts').select('username').execute()).map(({ username }) => username),
  )
  let username = stem
  for (let number = 2; usernames.has(username); number++) username = `${stem}-${number}`
  return username
}

/** Creates or updates the identity's account, or returns the reason for a refusal. */
async function synchronizeAccount(
  site: Site,
  trx: Transaction,
  identity: ProviderIdentity,
  role: Role | undefined,
): Promise<Account | 'no-role' | 'account-disabled'> {
  const row = await trx
    .selectFrom('accounts')
    .selectAll()
    .where('oidcSubject', '=', identity.subject)
    .executeTakeFirst()
  if (!role || row?.disabled) {
    const reason = role ? 'account-disabled' : 'no-role'
    if (row) await trx.deleteFrom('sessions').where('accountId', '=', row.id).execute()
    await recordEvent(site, trx, {
      kind: 'session.refused',
      actor,
      reason,
      detail: { method: 'oidc', accountId: row?.id, username: row?.username },
    })
    return reason
  }
  if (!row) {
    const username = await chooseUsername(trx, identity.preferredName)
    return insertAccount(site, trx, actor, {
      username,
      role,
      passwordHash: '',
      oidcSubject: identity.subject,
    })
  }
  if (row.role !== role) {
    await trx.updateTable('accounts').set({ role }).where('id', '=', row.id).execute()
    await recordEvent(site, trx, {
      kind: 'account.updated',
      actor,
      detail: { accountId: row.id, username: row.username, role },
    })
  }
  return toAccount({ ...row, role })
}

/** `query` is the query string of the provider's redirect. The account's role is set from its groups at every sign-in. */
export async function completeOidcSignIn(
  site: Site,
  cookie: string,
  query: string,
  address: string,
): Promise<NewSession> {
  const pending = parsePendingSignIn(site, cookie)
  const config = await readOidcConfig(site, site.db)
  if (!config || computeVersion(config) !== pending.configVersion || pending.expiresAt <= site.clock())
    throw createRestartError()
  const throttles = getThrottles(site, address)
  await enforceThrottles(site, throttles)
  const identity = await fetchIdentity(config, pending, query).catch(async (error: unknown) => {
    await site.write((trx) =>
      recordEvent(site, trx, {
        kind: 'session.refused',
        actor,
        reason: 'provider-error',
        detail: { method: 'oidc', address },
      }),
    )
    throw new ServiceError(
      'unauthenticated',
      `${config.name} did not sign you in: ${formatProviderError(error)}.`,
    )
  })
  const result = await site.write(async (trx) => {
    if (computeVersion(await readOidcConfig(site, trx)) !== pending.configVersion) throw createRestartError()
    const account = await synchronizeAccount(site, trx, identity, findRole(config, identity.groups))
    if (typeof account === 'string') return account
    await refundAttempt(trx, throttles)
    return startSession(site, trx, account)
  })
  if (typeof result !== 'string') return result
  if (result === 'account-disabled')
    throw new ServiceError('forbidden', 'Your account here is disabled. An administrator can enable it.')
  throw new ServiceError(
    'forbidden',
    identity.groups
      ? `None of your groups at ${config.name} has a role here. Ask an administrator.`
      : `${config.name} sent no ${quote(config.groupsClaim)} claim, so you have no role here. Ask an administrator.`,
  )
}

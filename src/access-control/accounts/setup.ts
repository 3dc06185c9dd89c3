/** First-time setup and credential resets. They are authorized by access to the server's console. */
import { randomBytes } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Database, Site } from '../context.ts'
import { findLink, issueLink, redeemLink } from '../links.ts'
import { applySettingsChange } from '../policy/settings.ts'
import type { Tables } from '../storage/schema.ts'
import { insertAccount, requireLocalAccount } from './accounts.ts'
import { getThrottleKeyPrefix, hashPassword } from './passwords.ts'
import { parseInput, type Setup, setupSchema, signInSchema } from './schemas.ts'
import { type NewSession, startSession } from './sessions.ts'
import { NO_TOTP } from './totp-codes.ts'

const SETUP_LIFETIME_MS = 24 * 60 * 60_000

async function hasAccounts(db: Database): Promise<boolean> {
  return (await db.selectFrom('accounts').select('id').limit(1).execute()).length > 0
}

export async function needsSetup(site: Site): Promise<boolean> {
  return !(await hasAccounts(site.db))
}

/**
 * Issues the secret of the link that creates the first administrator, and revokes any earlier one. Returns
 * undefined once an account exists.
 */
export function beginSetup(site: Site): Promise<string | undefined> {
  return site.write(async (trx) => {
    if (await hasAccounts(trx)) return undefined
    return (await issueLink(site, trx, { purpose: 'setup', subject: null, lifetimeMs: SETUP_LIFETIME_MS }))
      .secret
  })
}

/** Names the site, creates its first administrator and signs them in, in one transaction. */
export async function completeSetup(site: Site, input: Setup): Promise<NewSession> {
  const { token, siteName, timeZone, username, password } = parseInput(setupSchema, input)
  const invalidLinkError = new ServiceError(
    'unauthenticated',
    'This set-up link has been used or has expired. Sign in, or restart the server for a new link.',
  )
  // Checked before the transaction too, so that a caller without a valid token cannot trigger password
  // hashing.
  if (!(await findLink(site, site.db, 'setup', token))) throw invalidLinkError
  const passwordHash = await hashPassword(password)
  return site.write(async (trx) => {
    if (!(await redeemLink(site, trx, 'setup', token)) || (await hasAccounts(trx))) throw invalidLinkError
    const account = await insertAccount(
      site,
      trx,
      { kind: 'system' },
      { username, role: 'administrator', passwordHash },
    )
    const actor = { kind: 'account', id: account.id, role: account.role } as const
    await applySettingsChange(site, trx, actor, { name: siteName, timeZone })
    return startSession(site, trx, account)
  })
}

/** Sets `columns` of a local account, ends its sessions, and clears its sign-in throttles. */
async function resetCredentials(
  site: Site,
  name: string,
  eventKind: string,
  columns: Partial<Tables['accounts']>,
): Promise<void> {
  const { username } = parseInput(signInSchema.pick({ username: true }), { username: name })
  await site.write(async (trx) => {
    const accounts = await trx.selectFrom('accounts').selectAll().orderBy('username').execute()
    const account = accounts.find((row) => row.username === username)
    if (!account) {
      const usernames = accounts.map((row) => row.username).join(', ')
      const advice = usernames
        ? `The accounts are: ${usernames}.`
        : 'Start the server, and open the set-up link that it prints.'
      throw new ServiceError('not-found', `There is no account named ${quote(name)}. ${advice}`)
    }
    if (account.disabled) {
      throw new ServiceError(
        'conflict',
        `The account ${quote(username)} is disabled. An administrator can enable it.`,
      )
    }
    requireLocalAccount(account)
    await trx.updateTable('accounts').set(columns).where('id', '=', account.id).execute()
    await trx.deleteFrom('sessions').where('accountId', '=', account.id).execute()
    const prefix = getThrottleKeyPrefix(site, username)
    await trx
      .deleteFrom('throttles')
      .where((eb) => eb(eb.fn('substr', ['key', eb.lit(1), eb.lit(prefix.length)]), '=', prefix))
      .execute()
    const detail = { accountId: account.id, username }
    await recordEvent(site, trx, { kind: eventKind, actor: { kind: 'system' }, detail })
  })
}

/** Sets and returns a random password. An authenticator stays required. */
export async function resetPassword(site: Site, name: string): Promise<string> {
  const password = randomBytes(12)
    .toString('hex')
    .replace(/.{6}(?!$)/g, '$&-')
  await resetCredentials(site, name, 'account.password-reset', { passwordHash: await hashPassword(password) })
  return password
}

export function resetTotp(site: Site, name: string): Promise<void> {
  return resetCredentials(site, name, 'account.totp-reset', NO_TOTP)
}

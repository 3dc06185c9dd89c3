import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { generateSecret, hashSecret } from '../links.ts'
import { clearFailures, enforceThrottles, refundAttempt } from '../throttle.ts'
import { toAccount } from './accounts.ts'
import { getPasswordThrottles, verifyPassword } from './passwords.ts'
import { type Account, parseInput, type SignIn, signInSchema } from './schemas.ts'
import { consumeTotpCode } from './totp-codes.ts'

export const SESSION_IDLE_TIMEOUT_MS: number = 60 * 60_000
export const SESSION_LIFETIME_MS: number = 12 * 60 * 60_000
/**
 * Minimum interval between updates of a session's expiry, so that page reads do not compete with doors for
 * the disk.
 */
const SESSION_RENEWAL_INTERVAL_MS = 60_000

export interface Session {
  readonly account: Account
  readonly actor: Extract<Actor, { kind: 'account' }>
}

/** `secret` is the cookie's value. Only its hash is stored. */
export type NewSession = Session & { readonly secret: string }

/** The password is right, but the account also needs a code from its authenticator. */
export class CodeRequiredError extends ServiceError {
  readonly outcome = 'code-required'

  constructor(message: string) {
    super('unauthenticated', message)
  }
}

function toSession(account: Account): Session {
  return { account, actor: { kind: 'account', id: account.id, role: account.role } }
}

export async function startSession(site: Site, trx: Transaction, account: Account): Promise<NewSession> {
  const session = { ...toSession(account), secret: generateSecret() }
  const now = site.clock()
  await trx
    .insertInto('sessions')
    .values({
      hash: hashSecret(session.secret),
      accountId: account.id,
      createdAt: now,
      expiresAt: now + SESSION_IDLE_TIMEOUT_MS,
    })
    .execute()
  await recordEvent(site, trx, {
    kind: 'session.started',
    actor: session.actor,
    detail: { method: account.method },
  })
  return session
}

/**
 * An unknown username, a disabled account and a wrong password all throw the same error. `address` is the
 * client's IP address.
 */
export async function signIn(site: Site, input: SignIn, address: string = ''): Promise<NewSession> {
  const { username, password, code } = parseInput(signInSchema, input)
  const accountThrottles = getPasswordThrottles(site, username, address)
  const addressThrottles = [
    { key: `address:${site.keys.computeMac('sign-in', address)}`, limit: 30, forgetMs: 60_000 },
  ]
  await enforceThrottles(site, [...accountThrottles, ...addressThrottles])
  const candidate = await site.db
    .selectFrom('accounts')
    .selectAll()
    .where('username', '=', username)
    .executeTakeFirst()
  const matches = await verifyPassword(candidate?.passwordHash, password)
  // The error is returned rather than thrown, so that its audit event is committed.
  const result = await site.write(async (trx): Promise<NewSession | ServiceError> => {
    // The account may have changed while the password was being hashed.
    const row = await trx
      .selectFrom('accounts')
      .selectAll()
      .where('username', '=', username)
      .executeTakeFirst()
    const isVerified = matches && row?.passwordHash === candidate?.passwordHash
    const isAccepted = row && isVerified && !row.disabled
    if (isAccepted && row.totpSecret && code === undefined) {
      // The account's count stays, so that this step cannot reset the backoff between guesses of the code.
      await refundAttempt(trx, addressThrottles)
      return new CodeRequiredError('Enter the code from your authenticator app.')
    }
    if (isAccepted && (!row.totpSecret || (await consumeTotpCode(site, trx, row, code!)))) {
      await clearFailures(trx, accountThrottles)
      await refundAttempt(trx, addressThrottles)
      return startSession(site, trx, toAccount(row))
    }
    await recordEvent(site, trx, {
      kind: 'session.refused',
      actor: { kind: 'system' },
      reason: isAccepted
        ? 'wrong-code'
        : !row
          ? 'unknown-account'
          : isVerified
            ? 'account-disabled'
            : 'wrong-password',
      detail: { accountId: row?.id, username: row?.username, address: address || undefined },
    })
    return isAccepted
      ? new CodeRequiredError('The code is wrong or has been used. Wait for the next one.')
      : new ServiceError('unauthenticated', 'The name or the password is wrong.')
  })
  if (result instanceof ServiceError) throw result
  return result
}

/**
 * Returns the session of a cookie's `secret`, with the account's current role, or undefined if it has ended.
 * Restarts its idle timeout if `renew` is set.
 */
export async function findSession(
  site: Site,
  secret: string,
  renew: boolean = true,
): Promise<Session | undefined> {
  const hash = hashSecret(secret)
  const now = site.clock()
  const row = await site.db
    .selectFrom('sessions')
    .innerJoin('accounts', 'accounts.id', 'sessions.accountId')
    .selectAll('accounts')
    .select(['sessions.createdAt as startedAt', 'expiresAt'])
    .where('hash', '=', hash)
    .where('expiresAt', '>', now)
    .where('disabled', '=', 0)
    .executeTakeFirst()
  if (!row) return undefined
  const expiresAt = Math.min(now + SESSION_IDLE_TIMEOUT_MS, row.startedAt + SESSION_LIFETIME_MS)
  if (renew && expiresAt - row.expiresAt >= SESSION_RENEWAL_INTERVAL_MS) {
    await site
      .write((trx) => trx.updateTable('sessions').set({ expiresAt }).where('hash', '=', hash).execute())
      // Read access must keep working when the disk is full.
      .catch(() => undefined)
  }
  return toSession(toAccount(row))
}

export async function signOut(site: Site, secret: string): Promise<void> {
  const session = await findSession(site, secret)
  if (!session) return
  await site.write(async (trx) => {
    await trx.deleteFrom('sessions').where('hash', '=', hashSecret(secret)).execute()
    await recordEvent(site, trx, { kind: 'session.ended', actor: session.actor })
  })
}

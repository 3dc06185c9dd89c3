/** Changes that a signed-in local account makes to its own password and authenticator. */
import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { hashSecret } from '../links.ts'
import { getSettings } from '../policy/settings.ts'
import type { Tables } from '../storage/schema.ts'
import { clearFailures, enforceThrottles } from '../throttle.ts'
import { requireAccount, requireLocalAccount } from './accounts.ts'
import { getPasswordThrottles, hashPassword, verifyPassword } from './passwords.ts'
import {
  parseInput,
  type PasswordChange,
  passwordChangeSchema,
  type TotpActivation,
  totpActivationSchema,
  type TotpRemoval,
  totpRemovalSchema,
  type TotpSecret,
} from './schemas.ts'
import { findSession, type Session } from './sessions.ts'
import { consumeTotpCode, createTotpColumns, generateTotpSecret, NO_TOTP } from './totp-codes.ts'

type AccountRow = Tables['accounts']

interface CredentialChange {
  readonly eventKind: string
  /** The account's current password. */
  readonly current: string
  /** Returns the columns to set. If it throws, the attempt counts as a failure. */
  getColumns(trx: Transaction, account: AccountRow): Promise<Partial<AccountRow>>
}

const createSessionEndedError = (): ServiceError =>
  new ServiceError('unauthenticated', 'Your session has ended. Sign in again.')

async function requireLocalSession(site: Site, secret: string): Promise<Session> {
  const session = await findSession(site, secret)
  if (!session) throw createSessionEndedError()
  requireLocalAccount(await requireAccount(site.db, session.account.id))
  return session
}

/** Verifies the current password, applies `change`, and ends the account's other sessions. */
async function changeCredentials(site: Site, secret: string, change: CredentialChange): Promise<void> {
  const { account, actor } = await requireLocalSession(site, secret)
  const { id, username } = account
  const throttles = getPasswordThrottles(site, username, 'password change')
  await enforceThrottles(site, throttles)
  if (!(await verifyPassword((await requireAccount(site.db, id)).passwordHash, change.current)))
    throw new ServiceError('invalid', 'The current password is wrong.')
  await site.write(async (trx) => {
    const hash = hashSecret(secret)
    if (!(await trx.selectFrom('sessions').select('hash').where('hash', '=', hash).executeTakeFirst()))
      throw createSessionEndedError()
    const columns = await change.getColumns(trx, await requireAccount(trx, id))
    await trx.updateTable('accounts').set(columns).where('id', '=', id).execute()
    await trx.deleteFrom('sessions').where('accountId', '=', id).where('hash', '!=', hash).execute()
    await clearFailures(trx, throttles)
    await recordEvent(site, trx, { kind: change.eventKind, actor })
  })
}

export async function changePassword(site: Site, secret: string, input: PasswordChange): Promise<void> {
  const { current, password } = parseInput(passwordChangeSchema, input)
  const passwordHash = await hashPassword(password)
  await changeCredentials(site, secret, {
    eventKind: 'account.password-changed',
    current,
    getColumns: async () => ({ passwordHash }),
  })
}

/** Generates a secret for an authenticator app. Nothing is stored until `enableTotp` confirms it. */
export async function createTotpSecret(site: Site, secret: string): Promise<TotpSecret> {
  const { account } = await requireLocalSession(site, secret)
  return generateTotpSecret((await getSettings(site)).name, account.username)
}

export async function enableTotp(site: Site, sessionSecret: string, input: TotpActivation): Promise<void> {
  const { current, secret, code } = parseInput(totpActivationSchema, input)
  await changeCredentials(site, sessionSecret, {
    eventKind: 'account.totp-enabled',
    current,
    async getColumns(_, { id, totpSecret }) {
      if (totpSecret)
        throw new ServiceError('conflict', 'This account has an authenticator. Remove it first.')
      const columns = createTotpColumns(site, id, secret, code)
      if (columns) return columns
      throw new ServiceError(
        'invalid',
        'The code is wrong. Check that the clocks of your device and the server are right.',
      )
    },
  })
}

export async function disableTotp(site: Site, secret: string, input: TotpRemoval): Promise<void> {
  const { current, code } = parseInput(totpRemovalSchema, input)
  await changeCredentials(site, secret, {
    eventKind: 'account.totp-removed',
    current,
    async getColumns(trx, account) {
      if (await consumeTotpCode(site, trx, account, code)) return NO_TOTP
      throw new ServiceError('invalid', 'The code is wrong or has been used. Wait for the next one.')
    },
  })
}

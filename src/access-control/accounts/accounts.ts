import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import type { Tables } from '../storage/schema.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { hashPassword } from './passwords.ts'
import {
  type Account,
  type AccountChange,
  accountChangeSchema,
  type NewAccount,
  newAccountSchema,
  parseInput,
} from './schemas.ts'
import { NO_TOTP } from './totp-codes.ts'

type AccountRow = Tables['accounts']

export function toAccount({
  id,
  username,
  role,
  disabled,
  oidcSubject,
  totpSecret,
  createdAt,
}: AccountRow): Account {
  const method = oidcSubject !== null ? 'oidc' : totpSecret ? 'password-and-totp' : 'password'
  return {
    id,
    username,
    role,
    disabled: disabled === 1,
    method,
    createdAt,
    version: computeVersion(role, disabled),
  }
}

export function requireLocalAccount({ username, oidcSubject }: AccountRow): void {
  if (oidcSubject === null) return
  throw new ServiceError(
    'conflict',
    `${quote(username)} signs in through the identity provider, which manages its role and credentials.`,
  )
}

export async function requireAccount(db: Database, id: string): Promise<AccountRow> {
  const row = await db.selectFrom('accounts').selectAll().where('id', '=', id).executeTakeFirst()
  if (row) return row
  throw new ServiceError('not-found', 'There is no such account. It may have been deleted.')
}

/** A local administrator can sign in while the identity provider is down or misconfigured. */
async function requireRemainingAdministrator(trx: Transaction): Promise<void> {
  const administrators = trx
    .selectFrom('accounts')
    .select('id')
    .where('role', '=', 'administrator')
    .where('disabled', '=', 0)
    .where('oidcSubject', 'is', null)
  if (await administrators.executeTakeFirst()) return
  throw new ServiceError(
    'conflict',
    'This is the last administrator with a local password. Make another local account an administrator first.',
  )
}

export async function insertAccount(
  site: Site,
  trx: Transaction,
  actor: Actor,
  {
    username,
    role,
    passwordHash,
    oidcSubject,
  }: Pick<AccountRow, 'username' | 'role' | 'passwordHash'> & { oidcSubject?: string },
): Promise<Account> {
  if (await trx.selectFrom('accounts').select('id').where('username', '=', username).executeTakeFirst()) {
    throw new ServiceError(
      'conflict',
      `There is already an account named "${username}". Choose another name.`,
    )
  }
  const row: AccountRow = {
    id: crypto.randomUUID(),
    username,
    role,
    passwordHash,
    oidcSubject: oidcSubject ?? null,
    ...NO_TOTP,
    disabled: 0,
    createdAt: site.clock(),
  }
  await trx.insertInto('accounts').values(row).execute()
  await recordEvent(site, trx, {
    kind: 'account.created',
    actor,
    detail: { accountId: row.id, username, role },
  })
  return toAccount(row)
}

export async function listAccounts(site: Site, actor: Actor): Promise<{ items: Account[] }> {
  requirePermission(actor, 'accounts:manage')
  return {
    items: (await site.db.selectFrom('accounts').selectAll().orderBy('username').execute()).map(toAccount),
  }
}

export async function getAccount(site: Site, actor: Actor, id: string): Promise<Account> {
  requirePermission(actor, 'accounts:manage')
  return toAccount(await requireAccount(site.db, id))
}

export async function createAccount(site: Site, actor: Actor, input: NewAccount): Promise<Account> {
  requirePermission(actor, 'accounts:manage')
  const { username, password, role } = parseInput(newAccountSchema, input)
  const passwordHash = await hashPassword(password)
  return site.write((trx) => insertAccount(site, trx, actor, { username, role, passwordHash }))
}

/**
 * A new `role` applies from the account's next request. Setting `password`, `removeTotp` or `disabled` ends all its
 * sessions.
 */
export async function updateAccount(
  site: Site,
  actor: Actor,
  id: string,
  input: AccountChange,
): Promise<Account> {
  requirePermission(actor, 'accounts:manage')
  const { role, disabled, password, removeTotp, version } = parseInput(accountChangeSchema, input)
  if ((password !== undefined || removeTotp) && actor.kind === 'account' && actor.id === id) {
    throw new ServiceError(
      'invalid',
      'To change your own password or authenticator, use "Your account", which asks for the current password.',
    )
  }
  const passwordHash = password === undefined ? undefined : await hashPassword(password)
  return site.write(async (trx) => {
    const before = await requireAccount(trx, id)
    requireVersion(version, toAccount(before).version, 'this account')
    if (passwordHash || (role ?? before.role) !== before.role) requireLocalAccount(before)
    const after: AccountRow = {
      ...before,
      ...(removeTotp && NO_TOTP),
      role: role ?? before.role,
      disabled: (disabled ?? before.disabled) ? 1 : 0,
      passwordHash: passwordHash ?? before.passwordHash,
    }
    await trx.updateTable('accounts').set(after).where('id', '=', id).execute()
    if (before.role === 'administrator') await requireRemainingAdministrator(trx)
    if (passwordHash || removeTotp || disabled)
      await trx.deleteFrom('sessions').where('accountId', '=', id).execute()
    const detail = {
      accountId: id,
      username: before.username,
      role,
      disabled,
      passwordReset: passwordHash ? true : undefined,
      removeTotp,
    }
    await recordEvent(site, trx, { kind: 'account.updated', actor, detail })
    return toAccount(after)
  })
}

export async function deleteAccount(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'accounts:manage')
  await site.write(async (trx) => {
    const { username, role } = await requireAccount(trx, id)
    await trx.deleteFrom('accounts').where('id', '=', id).execute()
    if (role === 'administrator') await requireRemainingAdministrator(trx)
    await recordEvent(site, trx, { kind: 'account.deleted', actor, detail: { accountId: id, username } })
  })
}

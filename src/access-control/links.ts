import { createHash, randomBytes } from 'node:crypto'
import type { Database, Site, Transaction } from './context.ts'
import type { Tables } from './storage/schema.ts'

type LinkPurpose = Tables['links']['purpose']
export type Link = Pick<Tables['links'], 'subject' | 'expiresAt'>

/** Returns 256 random bits in base64url, which is safe in a URL, a cookie or a header. */
export function generateSecret(): string {
  return randomBytes(32).toString('base64url')
}

/**
 * Hashes a secret from `generateSecret` for storage. A fast hash suffices, because the secret has 256 bits of
 * entropy.
 */
export function hashSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url')
}

export async function revokeLinks(
  trx: Transaction,
  purpose: LinkPurpose,
  subject: string | null,
): Promise<void> {
  await trx
    .deleteFrom('links')
    .where('purpose', '=', purpose)
    .where('subject', subject === null ? 'is' : '=', subject)
    .execute()
}

/** Revokes the invitations and personal links of up to one batch of people, and any unsent mail that carries them. */
export async function revokePersonLinks(trx: Transaction, personIds: readonly string[]): Promise<void> {
  await trx
    .deleteFrom('links')
    .where('purpose', 'in', ['invitation', 'personal'])
    .where('subject', 'in', personIds)
    .execute()
}

interface LinkOptions {
  readonly purpose: LinkPurpose
  readonly subject: string | null
  readonly lifetimeMs: number
}

/** Creates a link and returns its secret. */
export async function insertLink(
  site: Site,
  trx: Transaction,
  { purpose, subject, lifetimeMs }: LinkOptions,
  secret: string = generateSecret(),
): Promise<{ secret: string; expiresAt: number }> {
  const expiresAt = site.clock() + lifetimeMs
  await trx
    .insertInto('links')
    .values({ hash: hashSecret(secret), purpose, subject, expiresAt })
    .execute()
  return { secret, expiresAt }
}

/** Like `insertLink`, but revokes any earlier link with the same `purpose` and `subject`. */
export async function issueLink(
  site: Site,
  trx: Transaction,
  options: LinkOptions,
  secret?: string,
): Promise<{ secret: string; expiresAt: number }> {
  await revokeLinks(trx, options.purpose, options.subject)
  return insertLink(site, trx, options, secret)
}

/** Looks up a link without consuming it. Returns undefined if it is unknown, redeemed or expired. */
export function findLink(
  site: Site,
  db: Database,
  purpose: LinkPurpose,
  secret: string,
): Promise<Link | undefined> {
  return db
    .selectFrom('links')
    .select(['subject', 'expiresAt'])
    .where((eb) => eb.and({ hash: hashSecret(secret), purpose }))
    .where('expiresAt', '>', site.clock())
    .executeTakeFirst()
}

/** Consumes a link atomically: among concurrent callers, exactly one receives it. */
export function redeemLink(
  site: Site,
  trx: Transaction,
  purpose: LinkPurpose,
  secret: string,
): Promise<Link | undefined> {
  return trx
    .deleteFrom('links')
    .where((eb) => eb.and({ hash: hashSecret(secret), purpose }))
    .where('expiresAt', '>', site.clock())
    .returning(['subject', 'expiresAt'])
    .executeTakeFirst()
}

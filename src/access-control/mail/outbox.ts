/** The transactional outbox: a message is stored with the change that causes it, and sent after the commit. */
import { splitIntoBatches } from '../../database/index.ts'
import { parseInput } from '../accounts/schemas.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { decryptJson, encryptJson } from '../storage/integrations.ts'
import type { Tables } from '../storage/schema.ts'
import { emailSchema, type OutboxStatus } from './schemas.ts'
import { readSmtpConfig } from './settings.ts'
import type { MailMessage } from './smtp.ts'

export interface OutgoingMail extends MailMessage {
  /** The person whom the message names. Erasing them deletes it. */
  readonly personId?: string
  /** The hash of the link that the message carries. Revoking the link deletes it. */
  readonly linkHash?: string
  /** When to abandon delivery. Default: after 24 hours. */
  readonly expiresAt?: number
  /** Bulk mail is sent after all other mail. */
  readonly isBulk?: boolean
}

const DEFAULT_LIFETIME_MS = 86_400_000
/** How long after its expiry an undelivered message is still listed. */
const FAILURE_RETENTION_MS = 7 * 86_400_000
const MAX_LISTED_ERRORS = 50

export const decryptMessage = (site: Site, { id, message }: Tables['mailOutbox']): MailMessage =>
  decryptJson(site, message, `mail ${id}`)

/** Stores `messages` for delivery after `trx` commits. Returns false, and stores nothing, if no mail server is configured. */
export async function enqueueMail(
  site: Site,
  trx: Transaction,
  messages: readonly OutgoingMail[],
): Promise<boolean> {
  if (!(await readSmtpConfig(site, trx))) return false
  const now = site.clock()
  const rows = messages.map(({ to, subject, text, personId, linkHash, expiresAt, isBulk }) => {
    const id = crypto.randomUUID()
    return {
      id,
      personId: personId ?? null,
      linkHash: linkHash ?? null,
      message: encryptJson(site, { to: parseInput(emailSchema, to), subject, text }, `mail ${id}`),
      priority: isBulk ? 1 : 0,
      attemptCount: 0,
      nextAttemptAt: now,
      lastError: null,
      createdAt: now,
      expiresAt: expiresAt ?? now + DEFAULT_LIFETIME_MS,
    }
  })
  for (const batch of splitIntoBatches(rows)) await trx.insertInto('mailOutbox').values(batch).execute()
  return true
}

export async function pruneOutbox(site: Site, trx: Transaction): Promise<void> {
  await trx
    .deleteFrom('mailOutbox')
    .where('expiresAt', '<', site.clock() - FAILURE_RETENTION_MS)
    .execute()
}

export async function getOutboxStatus(site: Site, actor: Actor): Promise<OutboxStatus> {
  requirePermission(actor, 'enrollment:manage')
  const { total, pending } = await site.db
    .selectFrom('mailOutbox')
    .select(({ fn }) => [fn.countAll().as('total'), fn.count('nextAttemptAt').as('pending')])
    .executeTakeFirstOrThrow()
  const errors = await site.db
    .selectFrom('mailOutbox')
    .leftJoin('people', 'people.id', 'personId')
    .select(['mailOutbox.id', 'personId', 'name as personName', 'lastError as error', 'nextAttemptAt'])
    .where('lastError', 'is not', null)
    .$narrowType<{ error: string }>()
    .orderBy('mailOutbox.createdAt', 'desc')
    .orderBy('mailOutbox.id')
    .limit(MAX_LISTED_ERRORS)
    .execute()
  return {
    configured: (await readSmtpConfig(site, site.db)) !== undefined,
    pendingCount: Number(pending),
    failedCount: Number(total) - Number(pending),
    errors,
  }
}

/** Makes every unexpired message whose last attempt failed due now. */
export async function retryFailedMail(site: Site, actor: Actor): Promise<void> {
  requirePermission(actor, 'enrollment:manage')
  await site.write(async (trx) => {
    const { numUpdatedRows } = await trx
      .updateTable('mailOutbox')
      .set({ nextAttemptAt: site.clock(), attemptCount: 0, lastError: null })
      .where('lastError', 'is not', null)
      .where('expiresAt', '>', site.clock())
      .executeTakeFirstOrThrow()
    const messageCount = Number(numUpdatedRows)
    if (messageCount > 0)
      await recordEvent(site, trx, { kind: 'mail.retried', actor, detail: { messageCount } })
  })
}

/**
 * Delivers the outbox, at least once. A server leases the messages that it sends, so that no other server sends
 * them unless it crashes.
 */
import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from 'kysely'
import type { Site, Transaction } from '../context.ts'
import { getSettings } from '../policy/settings.ts'
import type { Tables } from '../storage/schema.ts'
import { decryptMessage } from './outbox.ts'
import { readSmtpConfig } from './settings.ts'
import { createSmtpClient, type SmtpClient, type SmtpFailure } from './smtp.ts'

type OutboxRow = Tables['mailOutbox']

const BATCH_SIZE = 24
const BATCH_TIMEOUT_MS = 120_000
/** Exceeds `BATCH_TIMEOUT_MS`, so that a lease cannot expire while its holder is sending. */
export const MAIL_LEASE_MS: number = 300_000
const INITIAL_RETRY_DELAY_MS = 15_000
const MAX_RETRY_DELAY_MS = 1_800_000

const getRetryTime = (site: Site, attemptCount: number): number =>
  site.clock() + Math.min(MAX_RETRY_DELAY_MS, INITIAL_RETRY_DELAY_MS * 2 ** attemptCount)

/** A retry time beyond twice the longest delay means that the clock was set back, so it is due too. */
const isDue =
  (now: number) =>
  (eb: ExpressionBuilder<Tables, 'mailOutbox'>): ExpressionWrapper<Tables, 'mailOutbox', SqlBool> =>
    eb.or([eb('nextAttemptAt', '<=', now), eb('nextAttemptAt', '>', now + 2 * MAX_RETRY_DELAY_MS)])

async function abandonExpiredMail(trx: Transaction, now: number): Promise<void> {
  await trx
    .updateTable('mailOutbox')
    .set((eb) => ({
      nextAttemptAt: null,
      lastError: eb.fn.coalesce('lastError', eb.val('It expired before it could be sent.')),
    }))
    .where(isDue(now))
    .where('expiresAt', '<=', now)
    .execute()
}

async function leaseBatch(trx: Transaction, now: number): Promise<OutboxRow[]> {
  await abandonExpiredMail(trx, now)
  const dueIds = trx
    .selectFrom('mailOutbox')
    .select('id')
    .where(isDue(now))
    .orderBy('priority')
    .orderBy('nextAttemptAt')
    .limit(BATCH_SIZE)
  return trx
    .updateTable('mailOutbox')
    .set({ nextAttemptAt: now + MAIL_LEASE_MS, lastError: null })
    .where('id', 'in', dueIds)
    .returningAll()
    .execute()
}

/** Postpones every due message after a failure that affects them all, such as a rejected login. */
async function postponeDueMail(
  site: Site,
  trx: Transaction,
  attemptCount: number,
  { error }: SmtpFailure,
): Promise<void> {
  await trx
    .updateTable('mailOutbox')
    .set((eb) => ({ attemptCount: eb('attemptCount', '+', 1), lastError: error }))
    .where(isDue(site.clock()))
    .execute()
  await abandonExpiredMail(trx, site.clock())
  await trx
    .updateTable('mailOutbox')
    .set({ nextAttemptAt: getRetryTime(site, attemptCount) })
    .where(isDue(site.clock()))
    .execute()
}

/** Returns the number of messages that the mail server accepted. */
async function sendBatch(
  site: Site,
  client: SmtpClient,
  rows: readonly OutboxRow[],
  signal: AbortSignal,
): Promise<number> {
  const batchSignal = AbortSignal.any([signal, AbortSignal.timeout(BATCH_TIMEOUT_MS)])
  const failures = await Promise.all(
    rows.map((row) =>
      // A signal for each message, because nodemailer adds a listener to it.
      Promise.try(() => client.send(row.id, decryptMessage(site, row), AbortSignal.any([batchSignal]))).catch(
        ({ message }: Error): SmtpFailure => ({ error: message, isPermanent: true }),
      ),
    ),
  )
  const sentIds = rows.filter((_, index) => !failures[index]).map(({ id }) => id)
  await site.write(async (trx) => {
    if (sentIds.length > 0) await trx.deleteFrom('mailOutbox').where('id', 'in', sentIds).execute()
    for (const [index, { id, attemptCount }] of rows.entries()) {
      const failure = failures[index]
      if (!failure) continue
      const nextAttemptAt = failure.isPermanent ? null : getRetryTime(site, attemptCount)
      await trx
        .updateTable('mailOutbox')
        .set({ attemptCount: attemptCount + 1, nextAttemptAt, lastError: failure.error })
        .where('id', '=', id)
        .execute()
    }
  })
  return sentIds.length
}

/**
 * Sends due messages until none remains, a whole batch fails, or `signal` aborts. Returns the number that the mail
 * server accepted.
 */
export async function deliverMail(
  site: Site,
  signal: AbortSignal = new AbortController().signal,
): Promise<number> {
  const { attemptCount } = await site.db
    .selectFrom('mailOutbox')
    .select(({ fn }) => fn.min<number | null>('attemptCount').as('attemptCount'))
    .where(isDue(site.clock()))
    .executeTakeFirstOrThrow()
  const config = attemptCount !== null && (await readSmtpConfig(site, site.db))
  if (!config) return 0
  using client = await createSmtpClient(config, (await getSettings(site)).name)
  const failure = await client.verify()
  if (failure) {
    await site.write((trx) => postponeDueMail(site, trx, attemptCount, failure))
    return 0
  }
  let totalCount = 0
  while (!signal.aborted) {
    const rows = await site.write((trx) => leaseBatch(trx, site.clock()))
    const sentCount = rows.length > 0 ? await sendBatch(site, client, rows, signal) : 0
    if (sentCount === 0) break
    totalCount += sentCount
  }
  return totalCount
}

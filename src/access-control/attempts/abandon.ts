/** Logs the attempts that end without a decision: abandoned, or turned away before they began. */
import { randomUUID } from 'node:crypto'
import type { Expression, ExpressionBuilder, SqlBool } from 'kysely'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import { findClaimant } from './claimant.ts'
import type { RefusalReason } from './reasons.ts'
import { getRefusalEventFields } from './refusal-event.ts'
import { toKioskActor } from './token.ts'

type AttemptCondition = (eb: ExpressionBuilder<Tables, 'attempts'>) => Expression<SqlBool>

/** Logs a refusal under the time at which the attempt began. Without `attempt`, it begins and ends now. */
export async function recordUndecidedAttempt(
  site: Site,
  trx: Transaction,
  { actor, doorId }: { actor: Actor; doorId: string },
  reason: RefusalReason,
  cardHash: string | undefined,
  attempt?: Pick<Tables['attempts'], 'id' | 'startedAt'>,
): Promise<void> {
  await recordEvent(site, trx, {
    kind: 'entry.decided',
    at: attempt?.startedAt,
    actor,
    doorId,
    attemptId: attempt?.id ?? randomUUID(),
    outcome: 'refused',
    ...(await getRefusalEventFields(trx, reason, await findClaimant(trx, { cardHash }), cardHash)),
  })
}

/** Ends the open attempts that meet `condition`, and logs each as abandoned. */
export async function abandonAttempts(
  site: Site,
  trx: Transaction,
  condition: AttemptCondition,
): Promise<void> {
  const attempts = await trx.deleteFrom('attempts').where(condition).returningAll().execute()
  for (const attempt of attempts.toSorted((a, b) => a.startedAt - b.startedAt))
    await recordUndecidedAttempt(
      site,
      trx,
      { actor: toKioskActor(attempt), doorId: attempt.doorId },
      'abandoned',
      attempt.cardHash ?? undefined,
      attempt,
    )
}

/** Abandons the expired attempts. It takes the write lock only if there is one, so it can be called every few seconds. */
export async function expireAttempts(site: Site): Promise<void> {
  const isExpired: AttemptCondition = (eb) => eb('expiresAt', '<', site.clock())
  if (await site.db.selectFrom('attempts').select('id').where(isExpired).limit(1).executeTakeFirst())
    await site.write((trx) => abandonAttempts(site, trx, isExpired))
}

/**
 * Refusal details for the audit log only. They must not reach the kiosk, which could then enumerate valid
 * cards.
 */
import type { NewAuditEvent } from '../audit/record.ts'
import type { Database } from '../context.ts'
import type { RefusalReason } from './reasons.ts'

type RefusalEventFields = Pick<NewAuditEvent, 'reason' | 'personId' | 'detail'>

/**
 * An unknown or withdrawn card takes precedence over `reason`, which moves to `detail.also`. If `person` was
 * recognized, they remain the event's subject, and `detail.cardOf` names the former holder of the withdrawn
 * card when that is someone else.
 */
export async function getRefusalEventFields(
  db: Database,
  reason: RefusalReason,
  person: { readonly id: string; readonly hasPin: boolean } | undefined,
  cardHash: string | null | undefined,
): Promise<RefusalEventFields> {
  if (reason === 'wrong-pin' && person?.hasPin === false) return { reason: 'no-pin', personId: person.id }
  // A controller erases an expired snapshot, and then knows no card.
  if (!cardHash || reason === 'snapshot-expired') return { reason, personId: person?.id }
  const withdrawn = await db
    .selectFrom('withdrawnCards')
    .select('personId')
    .where('hash', '=', cardHash)
    .executeTakeFirst()
  if (person && !withdrawn) return { reason, personId: person.id }
  return {
    reason: withdrawn ? 'withdrawn-card' : 'unknown-card',
    personId: person?.id ?? withdrawn?.personId,
    detail: {
      ...(reason !== 'unknown-card' && reason !== 'wrong-card' && { also: reason }),
      ...(person && withdrawn?.personId !== person.id && { cardOf: withdrawn?.personId }),
    },
  }
}

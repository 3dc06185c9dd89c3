import type { Database } from '../context.ts'
import { findHeldCard } from '../people/held-cards.ts'
import { toPass } from '../people/passes.ts'
import type { DoorPolicy } from '../policy/entitlement.ts'
import { type CardFlow, selectCardFlow } from '../policy/factors.ts'
import type { Claimant } from './decision.ts'
import type { Attempt } from './token.ts'

export type ClaimantRecord = Claimant & {
  readonly name: string
  readonly hasPin: boolean
  readonly unlockSeconds: number | null
}

/** Returns the holder of `cardHash` if it is set, otherwise the person whom `face` identified. */
export async function findClaimant(
  db: Database,
  { cardHash, face }: Pick<Attempt, 'cardHash' | 'face'>,
): Promise<ClaimantRecord | undefined> {
  const identifiedId = face?.result === 'match' ? face.personId : undefined
  const id = cardHash ? (await findHeldCard(db, cardHash))?.personId : identifiedId
  if (!id) return undefined
  const row = await db
    .selectFrom('people')
    .leftJoin('templates', (join) => join.onRef('personId', '=', 'people.id').on('status', '=', 'active'))
    .select([
      'name',
      'pinHash',
      'suspended',
      'validFrom',
      'validUntil',
      'passStartsAt',
      'passEndsAt',
      'unlockSeconds',
      'templates.id as templateId',
    ])
    .where('people.id', '=', id)
    .orderBy('templates.id')
    .executeTakeFirst()
  if (!row) return undefined
  const groups = await db.selectFrom('memberships').select('groupId').where('personId', '=', id).execute()
  const { name, validFrom, validUntil, unlockSeconds, templateId } = row
  return {
    id,
    name,
    validFrom,
    validUntil,
    unlockSeconds,
    templateId,
    isEnrolled: templateId !== null,
    hasPin: row.pinHash !== null,
    suspended: row.suspended === 1,
    pass: toPass(row),
    groupIds: groups.map(({ groupId }) => groupId),
    exemptions: await db
      .selectFrom('exemptions')
      .select(['kind', 'validFrom', 'validUntil'])
      .where('personId', '=', id)
      .execute(),
  }
}

/**
 * The flow for the card `cardHash`, which `holder` holds. An unknown card counts as enrolled or not by its hash, so
 * that the flow does not reveal that it is unknown.
 */
export const selectFlowForCard = (
  policy: DoorPolicy,
  cardHash: string,
  holder: Claimant | undefined,
  time: number,
): CardFlow =>
  selectCardFlow(policy, holder ?? { isEnrolled: cardHash.charCodeAt(0) % 2 === 1, exemptions: [] }, time)

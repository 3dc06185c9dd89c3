/** Compares planned steps with the current state, because people can be edited while an import is applied. */
import type { Site, Transaction } from '../context.ts'
import { loadHeldCards } from '../people/held-cards.ts'
import type { PersonRow } from '../people/queries.ts'
import { hashReference } from '../people/restrictions.ts'
import type { PlanStep } from './plan-step.ts'
import { computeFingerprint, loadGroupsById, loadStoredPeople } from './snapshot.ts'

/** A step as the journal stores it: without the person's earlier state or PIN hash. */
export interface StoredStep extends Omit<PlanStep, 'before' | 'groups' | 'changes'> {
  /** The names of the changed fields. */
  readonly fields: readonly string[]
  readonly previousCardHash?: string | null
}

/** A step that is still valid. `previousCardholderId` is set only if that person still holds the card. */
export interface CurrentStep extends StoredStep {
  readonly before: PersonRow | undefined
}

export function toStoredStep({ before, groups: _groups, changes, after, ...step }: PlanStep): StoredStep {
  const fields = changes.map(({ field }) => (field === 'groups' ? 'groupIds' : field))
  return { ...step, after: { ...after, pinHash: null }, fields, previousCardHash: before?.cardHash }
}

/** Splits `steps` into those that can be applied, and the stale ones, which would overwrite a newer change. */
export async function revalidateSteps(
  site: Site,
  trx: Transaction,
  steps: readonly StoredStep[],
): Promise<{ current: CurrentStep[]; stale: StoredStep[] }> {
  const groupsById = await loadGroupsById(trx)
  const people = await loadStoredPeople(
    trx,
    steps.map(({ after }) => after.id),
    groupsById,
  )
  // PostgreSQL rejects an empty IN list.
  const newKeys = ['', ...steps.flatMap(({ after, fingerprint }) => (fingerprint ? [] : after.referenceKey!))]
  const newCards = [
    '',
    ...steps.flatMap(({ after, fields }) => (fields.includes('card') ? after.cardHash! : [])),
  ]
  const taken = await trx
    .selectFrom('people')
    .select('referenceKey')
    .where('referenceKey', 'in', newKeys)
    .execute()
  const heldCards = await loadHeldCards(trx, 'hash', newCards)
  const withdrawn = await trx
    .selectFrom('withdrawnCards')
    .select('hash')
    .where('hash', 'in', newCards)
    .where('byHand', '=', 1)
    .execute()
  const keyHashes = new Map(newKeys.map((key) => [key, hashReference(site, key)]))
  const erased = await trx
    .selectFrom('erasedReferences')
    .select('hash')
    .where('hash', 'in', [...keyHashes.values()])
    .execute()

  function revalidateStep(step: StoredStep): CurrentStep | undefined {
    const { after, fields, groupIds = [], fingerprint, erasedHash } = step
    const stored = people.get(after.id)
    if ((stored && computeFingerprint(stored)) !== fingerprint || !groupIds.every((id) => groupsById.has(id)))
      return undefined
    if (!stored) {
      if (taken.some(({ referenceKey }) => referenceKey === after.referenceKey)) return undefined
      if (!erasedHash && erased.some(({ hash }) => hash === keyHashes.get(after.referenceKey!)))
        return undefined
    }
    const before = stored?.person
    if (!fields.includes('card')) {
      const { cardHash = null, cardEnding = null } = before ?? {}
      return { ...step, before, after: { ...after, cardHash, cardEnding } }
    }
    const held = heldCards.find(({ hash }) => hash === after.cardHash)
    const holderId = held?.isPrimary ? held.personId : undefined
    // The person's own additional card becomes their primary one.
    const isTaken = held && held.personId !== (held.isPrimary ? step.previousCardholderId : after.id)
    const wasReplaced = before?.cardHash && before.cardHash !== step.previousCardHash
    if (isTaken || wasReplaced || withdrawn.some(({ hash }) => hash === after.cardHash)) return undefined
    return { ...step, before, previousCardholderId: holderId }
  }

  const results = steps.map(revalidateStep)
  const current = results.filter((step) => step !== undefined)
  // A person whose card another step of this batch takes must not keep it, and needs no event if they get another.
  const takenCards = new Set(
    current.flatMap(({ after, previousCardholderId }) => (previousCardholderId ? after.cardHash : [])),
  )
  const receiverIds = new Set(
    current.flatMap(({ after, fields }) => (fields.includes('card') ? after.id : [])),
  )
  return {
    current: current.map((step) => {
      if (receiverIds.has(step.previousCardholderId ?? ''))
        return { ...step, previousCardholderId: undefined }
      if (receiverIds.has(step.after.id) || !takenCards.has(step.after.cardHash)) return step
      const noCard = { cardHash: null, cardEnding: null }
      return { ...step, before: { ...step.before!, ...noCard }, after: { ...step.after, ...noCard } }
    }),
    stale: steps.filter((_, i) => !results[i]),
  }
}

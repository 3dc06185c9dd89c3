import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { revokeLinks } from '../links.ts'
import { requirePermission } from '../policy/permissions.ts'
import { readPerson, requirePerson } from './queries.ts'
import { hashReference } from './restrictions.ts'
import { incrementRevision } from './revision.ts'
import type { Person } from './schemas.ts'

/**
 * Also revokes invitations, so that an old link cannot enroll the person again. Returns the number of
 * templates erased.
 */
async function eraseTemplates(trx: Transaction, id: string): Promise<number> {
  await requirePerson(trx, id)
  const { numDeletedRows } = await trx
    .deleteFrom('templates')
    .where('personId', '=', id)
    .executeTakeFirstOrThrow()
  await revokeLinks(trx, 'invitation', id)
  await incrementRevision(trx, [id])
  return Number(numDeletedRows)
}

/** The caller must have authorized `actor`, and must scrub the database after the commit. */
export async function applyConsentWithdrawal(
  site: Site,
  trx: Transaction,
  actor: Actor,
  id: string,
): Promise<void> {
  const erased = await eraseTemplates(trx, id)
  await trx
    .updateTable('people')
    .set({ consentedAt: null, consentVersion: null, refusal: 'withdrawn', refusedAt: site.clock() })
    .where('id', '=', id)
    .execute()
  await recordEvent(site, trx, { kind: 'consent.withdrawn', actor, personId: id, detail: { erased } })
}

/** Erases the person's active and pending templates. Their card and PIN remain valid. */
export async function withdrawConsent(site: Site, actor: Actor, id: string): Promise<Person> {
  requirePermission(actor, 'enrollment:manage')
  const person = await site.write(async (trx) => {
    await applyConsentWithdrawal(site, trx, actor, id)
    return readPerson(trx, id)
  })
  await site.scrub()
  return person
}

/**
 * Audit events remain, under an id that no longer resolves to a name. Keyed hashes of the reference and of
 * manually withdrawn cards also remain, unlinked from the person, so that a stale roster cannot restore them.
 */
export async function deletePerson(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'people:write')
  await site.write(async (trx) => {
    const erased = await eraseTemplates(trx, id)
    const { referenceKey } = await requirePerson(trx, id)
    if (referenceKey !== null) {
      await trx
        .insertInto('erasedReferences')
        .values({ hash: hashReference(site, referenceKey) })
        .onConflict((on) => on.doNothing())
        .execute()
    }
    await trx.deleteFrom('withdrawnCards').where('personId', '=', id).where('byHand', '=', 0).execute()
    await revokeLinks(trx, 'personal', id)
    await trx.deleteFrom('memberships').where('personId', '=', id).execute()
    await trx.deleteFrom('people').where('id', '=', id).execute()
    await recordEvent(site, trx, { kind: 'person.deleted', actor, personId: id, detail: { erased } })
  })
  await site.scrub()
}

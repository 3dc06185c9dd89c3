/** Exempts a person from the head turns or from the face check, for a period. */
import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import type { ExemptionKind } from '../storage/schema.ts'
import { readPerson, requirePerson } from './queries.ts'
import type { ExemptionInput, Person } from './schemas.ts'
import { getSiteDate } from './today.ts'

const RETENTION_MS = 30 * 86_400_000

/** Replaces the person's exemption of this `kind`. `note` is not logged, because erasure cannot reach the log. */
export async function setExemption(
  site: Site,
  actor: Actor,
  personId: string,
  kind: ExemptionKind,
  input: ExemptionInput,
): Promise<Person> {
  requirePermission(actor, 'people:grant', 'exempt someone')
  const today = await getSiteDate(site)
  const { validFrom = today, validUntil, reason, note = null } = input
  if (validUntil < validFrom || validUntil < today) {
    const bound = validUntil < today ? `today, ${today}` : `its first, ${validFrom}`
    throw new ServiceError(
      'invalid',
      `The exemption's last day, ${validUntil}, is before ${bound}. Correct it.`,
    )
  }
  return site.write(async (trx) => {
    await requirePerson(trx, personId)
    const fields = { validFrom, validUntil, reason, note }
    await trx
      .insertInto('exemptions')
      .values({ personId, kind, ...fields })
      .onConflict((on) => on.columns(['personId', 'kind']).doUpdateSet(fields))
      .execute()
    const detail = { exemption: kind, validFrom, validUntil }
    await recordEvent(site, trx, { kind: 'exemption.set', actor, personId, reason, detail })
    return readPerson(trx, personId)
  })
}

export async function removeExemption(
  site: Site,
  actor: Actor,
  personId: string,
  kind: ExemptionKind,
): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    const removed = await trx
      .deleteFrom('exemptions')
      .where((eb) => eb.and({ personId, kind }))
      .returning('kind')
      .executeTakeFirst()
    if (removed)
      await recordEvent(site, trx, {
        kind: 'exemption.removed',
        actor,
        personId,
        detail: { exemption: kind },
      })
    return readPerson(trx, personId)
  })
}

/** Deletes the exemptions that ended more than `RETENTION_MS` ago, because their notes may describe a person's health. */
export async function pruneExemptions(site: Site, trx: Transaction): Promise<void> {
  const cutoffDate = new Date(site.clock() - RETENTION_MS).toISOString().slice(0, 10)
  await trx.deleteFrom('exemptions').where('validUntil', '<', cutoffDate).execute()
}

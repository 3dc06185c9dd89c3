/** Records manual changes of access, so that a stale roster does not undo them. */
import { splitIntoBatches } from '../../database/index.ts'
import type { Database, Site, Transaction } from '../context.ts'
import type { Restriction, Tables } from '../storage/schema.ts'
import type { Person, PersonChange } from './schemas.ts'

/** `key` is the result of `toReferenceKey`. */
export const hashReference = (site: Site, key: string): string =>
  site.keys.computeMac('erased-reference', key)

/** `changes` holds only the fields that differ from `before`. */
export async function updateRestrictions(
  trx: Transaction,
  before: Person,
  changes: PersonChange,
): Promise<void> {
  const imposed = new Map<Restriction, boolean>()
  for (const field of ['validFrom', 'validUntil', 'suspended'] as const)
    if (changes[field] !== undefined) imposed.set(field, Boolean(changes[field]))
  if (changes.email !== undefined) imposed.set('email', true)
  if (changes.suspended !== undefined) imposed.set('missing', false)
  if (changes.groupIds) {
    for (const { id } of before.groups) imposed.set(`group:${id}`, true)
    for (const id of changes.groupIds) imposed.set(`group:${id}`, false)
    const previousIds = new Set(before.groups.map(({ id }) => id))
    const currentIds = new Set(changes.groupIds)
    for (const id of previousIds.symmetricDifference(currentIds))
      imposed.set(`member:${id}`, currentIds.has(id))
  }
  if (imposed.size === 0) return
  const personId = before.id
  await trx
    .deleteFrom('restrictions')
    .where('personId', '=', personId)
    .where('what', 'in', [...imposed.keys()])
    .execute()
  const rows = [...imposed].flatMap(([what, isImposed]) => (isImposed ? { personId, what } : []))
  if (rows.length > 0) await trx.insertInto('restrictions').values(rows).execute()
}

/** Whether the person was manually removed from any group. */
export async function wasRemovedFromGroup(db: Database, personId: string): Promise<boolean> {
  const rows = await db.selectFrom('restrictions').select('what').where('personId', '=', personId).execute()
  return rows.some(({ what }) => what.startsWith('group:'))
}

export interface RevocationRecords {
  readonly restrictions: Tables['restrictions'][]
  readonly withdrawnCards: Tables['withdrawnCards'][]
  readonly erasedReferences: Tables['erasedReferences'][]
}

export async function readRevocationRecords(db: Database): Promise<RevocationRecords> {
  return {
    restrictions: await db.selectFrom('restrictions').selectAll().execute(),
    withdrawnCards: await db.selectFrom('withdrawnCards').selectAll().execute(),
    erasedReferences: await db.selectFrom('erasedReferences').selectAll().execute(),
  }
}

/**
 * Merges the replaced database's `records` into a restored backup. Call it after people and cards are
 * reconciled.
 */
export async function mergeRevocationRecords(trx: Transaction, records: RevocationRecords): Promise<void> {
  const people = new Set((await trx.selectFrom('people').select('id').execute()).map(({ id }) => id))
  const cards = records.withdrawnCards.map((card) =>
    people.has(card.personId ?? '') ? card : { ...card, personId: null },
  )
  for (const rows of splitIntoBatches(cards)) {
    const hashes = rows.map(({ hash }) => hash)
    await trx.deleteFrom('withdrawnCards').where('hash', 'in', hashes).execute()
    await trx.insertInto('withdrawnCards').values(rows).execute()
  }
  await trx
    .deleteFrom('withdrawnCards')
    .where('hash', 'in', trx.selectFrom('people').select('cardHash').$castTo<{ cardHash: string }>())
    .execute()
  await trx
    .deleteFrom('withdrawnCards')
    .where('hash', 'in', trx.selectFrom('additionalCards').select('hash'))
    .execute()
  const restrictions = records.restrictions.filter(({ personId }) => people.has(personId))
  for (const [table, tableRows] of [
    ['restrictions', restrictions],
    ['erasedReferences', records.erasedReferences],
  ] as const) {
    for (const rows of splitIntoBatches<(typeof tableRows)[number]>(tableRows))
      await trx
        .insertInto(table)
        .values(rows)
        .onConflict((on) => on.doNothing())
        .execute()
  }
}

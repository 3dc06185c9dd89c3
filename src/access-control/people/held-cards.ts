/**
 * The cards that people hold. A person's primary card, which rosters manage, is in `people`. Any others are in
 * `additionalCards`. No card is in both.
 */
import type { Database } from '../context.ts'
import { computeVersion } from '../version.ts'
import type { PersonCard } from './schemas.ts'

export interface HeldCard {
  readonly hash: string
  readonly personId: string
  readonly ending: string
  readonly isPrimary: boolean
}

/** Returns the cards whose `column` is in `values`: the primary ones, then the others in order of issue. */
export async function loadHeldCards(
  db: Database,
  column: 'hash' | 'personId',
  values: readonly string[],
): Promise<HeldCard[]> {
  if (values.length === 0) return []
  const rows = await db
    .selectFrom('people')
    .select((eb) => [
      'cardHash as hash',
      'id as personId',
      'cardEnding as ending',
      eb.lit(-1).as('createdAt'),
    ])
    .where(column === 'hash' ? 'cardHash' : 'id', 'in', values)
    .where('cardHash', 'is not', null)
    .$castTo<Omit<HeldCard, 'isPrimary'> & { createdAt: number }>()
    .unionAll(
      db
        .selectFrom('additionalCards')
        .select(['hash', 'personId', 'ending', 'createdAt'])
        .where(column, 'in', values),
    )
    .execute()
  return rows
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(({ createdAt, ...card }) => ({ ...card, isPrimary: createdAt === -1 }))
}

export const findHeldCard = async (db: Database, hash: string): Promise<HeldCard | undefined> =>
  (await loadHeldCards(db, 'hash', [hash]))[0]

/** Takes the card `hash` from its holder, if it has one, without recording a withdrawal. */
export async function releaseCard(db: Database, hash: string): Promise<void> {
  await db
    .updateTable('people')
    .set({ cardHash: null, cardEnding: null })
    .where('cardHash', '=', hash)
    .execute()
  await db.deleteFrom('additionalCards').where('hash', '=', hash).execute()
}

/** The id is derived from the stored hash, which therefore never leaves the server. */
export const toPersonCard = ({ hash, ending, isPrimary }: HeldCard): PersonCard => ({
  id: computeVersion('card', hash),
  ending,
  isPrimary,
})

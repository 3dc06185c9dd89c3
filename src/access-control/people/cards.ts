import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { normalizeCard, normalizeLegacyCard } from './card-number.ts'
import { findHeldCard, type HeldCard, loadHeldCards, releaseCard, toPersonCard } from './held-cards.ts'
import { readPerson, requirePerson } from './queries.ts'
import type { CardInput, Person } from './schemas.ts'

const MAX_CARDS_PER_PERSON = 10

/** The keyed hashes under which a card can be stored, and its last characters. */
export interface CardIdentity {
  readonly cardHash: string
  /** Formats 1 and 2 stored this instead. A hash cannot be converted, so such a card keeps it until it is set again. */
  readonly legacyHash: string
  readonly cardEnding: string
}

/** Invalid input yields hashes that match no card. */
function identifyCard(site: Site, input: string): CardIdentity {
  const card = normalizeCard(input) ?? ''
  // `cardEnding` always hides at least two characters.
  const visibleLength = Math.min(4, card.length - 2)
  return {
    cardHash: site.keys.computeMac('card', `#${card}`),
    legacyHash: site.keys.computeMac('card', normalizeLegacyCard(input) ?? ''),
    cardEnding: visibleLength > 0 ? card.slice(-visibleLength) : '',
  }
}

/** Like `identifyCard`, but throws unless `input` can be issued as a card. */
export function parseCard(site: Site, input: string): CardIdentity {
  // Rejects placeholders such as "0", "none" and "lost".
  if (/[1-9]|^[0A-F]{6,}$/.test(normalizeCard(input) ?? '')) return identifyCard(site, input)
  throw new ServiceError(
    'invalid',
    /\dE\+\d/i.test(input)
      ? `The card number ${quote(input)} was rounded by a spreadsheet. Format the column as text and enter the numbers again.`
      : `${quote(input)} is not a card number. Give the digits and letters that the reader types.`,
  )
}

/** The hash under which `card` is held or withdrawn, or else the one that it would be issued under. */
export const selectCardHash = (
  { cardHash, legacyHash }: CardIdentity,
  isStored: (hash: string) => boolean,
): string => (!isStored(cardHash) && isStored(legacyHash) ? legacyHash : cardHash)

/** `selectCardHash` for the card number `input`. */
export async function findCardHash(site: Site, db: Database, input: string): Promise<string> {
  const card = identifyCard(site, input)
  const hashes = [card.cardHash, card.legacyHash]
  const withdrawn = await db.selectFrom('withdrawnCards').select('hash').where('hash', 'in', hashes).execute()
  const stored = [...withdrawn, ...(await loadHeldCards(db, 'hash', hashes))]
  return selectCardHash(card, (hash) => stored.some((row) => row.hash === hash))
}

async function withdrawCard(trx: Transaction, { hash, personId }: HeldCard): Promise<void> {
  await releaseCard(trx, hash)
  const withdrawal = { personId, byHand: 1 } as const
  await trx
    .insertInto('withdrawnCards')
    .values({ hash, ...withdrawal })
    .onConflict((on) => on.column('hash').doUpdateSet(withdrawal))
    .execute()
}

/** Visitors' cards are lent again, so a card is free once its holder's pass has ended. Throws for any other holder. */
async function reclaimCard(
  site: Site,
  trx: Transaction,
  actor: Actor,
  { personId }: HeldCard,
): Promise<void> {
  const { name, passEndsAt } = await requirePerson(trx, personId)
  if (passEndsAt === null || passEndsAt > site.clock())
    throw new ServiceError('conflict', `This card belongs to ${quote(name)}. Remove it from them first.`)
  await recordEvent(site, trx, { kind: 'card.removed', actor, personId, reason: 'pass-expired' })
}

/**
 * Gives `card` to a person. With `replace` it becomes their primary card, and the previous one is withdrawn. With
 * `add` it becomes primary only if they have none. Reissuing a withdrawn card needs `people:grant`.
 */
export async function issueCard(
  site: Site,
  trx: Transaction,
  actor: Actor,
  personId: string,
  card: string,
  action: 'replace' | 'add',
): Promise<void> {
  await requirePerson(trx, personId)
  const { cardHash, cardEnding } = parseCard(site, card)
  const storedHash = await findCardHash(site, trx, card)
  const held = await findHeldCard(trx, storedHash)
  if (held && held.personId !== personId) await reclaimCard(site, trx, actor, held)
  else if (held && action === 'add') return
  const withdrawn = await trx
    .deleteFrom('withdrawnCards')
    .where('hash', '=', storedHash)
    .returning('hash')
    .executeTakeFirst()
  if (withdrawn) requirePermission(actor, 'people:grant', 'issue a withdrawn card again')
  await releaseCard(trx, storedHash)
  const others = await loadHeldCards(trx, 'personId', [personId])
  const primary = others.find(({ isPrimary }) => isPrimary)
  if (primary && action === 'add') {
    if (others.length >= MAX_CARDS_PER_PERSON)
      throw new ServiceError(
        'conflict',
        `A person can hold at most ${MAX_CARDS_PER_PERSON} cards. Remove one first.`,
      )
    await trx
      .insertInto('additionalCards')
      .values({ hash: cardHash, personId, ending: cardEnding, createdAt: site.clock() })
      .execute()
  } else {
    if (primary) await withdrawCard(trx, primary)
    await trx.updateTable('people').set({ cardHash, cardEnding }).where('id', '=', personId).execute()
  }
  const kind = primary && action === 'add' ? 'card.added' : 'card.set'
  await recordEvent(site, trx, { kind, actor, personId, reason: withdrawn && 'issued-again' })
}

/** Sets the person's primary card, and withdraws the previous one. Their other cards remain. */
export async function setCard(site: Site, actor: Actor, id: string, { card }: CardInput): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    await issueCard(site, trx, actor, id, card, 'replace')
    return readPerson(trx, id)
  })
}

/** Gives the person one more card. Adding a card that they hold changes nothing. */
export async function addCard(site: Site, actor: Actor, id: string, { card }: CardInput): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    await issueCard(site, trx, actor, id, card, 'add')
    return readPerson(trx, id)
  })
}

/** Withdraws the person's card `cardId`, or all their cards if it is undefined. The caller authorizes `actor`. */
export async function withdrawPersonCard(
  site: Site,
  trx: Transaction,
  actor: Actor,
  personId: string,
  cardId: string | undefined,
  reason?: 'lost',
): Promise<void> {
  await requirePerson(trx, personId)
  const held = await loadHeldCards(trx, 'personId', [personId])
  const cards = held.filter((card) => cardId === undefined || toPersonCard(card).id === cardId)
  if (cardId !== undefined && cards.length === 0)
    throw new ServiceError('not-found', 'There is no such card. It may have been withdrawn already.')
  for (const card of cards) {
    await withdrawCard(trx, card)
    await recordEvent(site, trx, { kind: 'card.removed', actor, personId, reason })
  }
}

/** Withdraws the card `cardId`. Without it, the person is left with no card. */
export async function removeCard(site: Site, actor: Actor, id: string, cardId?: string): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    await withdrawPersonCard(site, trx, actor, id, cardId)
    return readPerson(trx, id)
  })
}

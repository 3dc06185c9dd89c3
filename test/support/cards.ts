import { findCardHash } from '../../src/access-control/people/cards.ts'
import { findHeldCard } from '../../src/access-control/people/held-cards.ts'

/** Looks up a card as a door does. */
export const findCardholderId = async (site, db, input) =>
  (await findHeldCard(db, await findCardHash(site, db, input)))?.personId

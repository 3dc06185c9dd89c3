/** The changes that a person makes through their personal link. Each checks the link in its own transaction. */
import { ServiceError } from '../../core/index.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { issueInvitation } from '../enrollment/invitation.ts'
import { isSelfEnrollmentBlocked, OUTCOME_MESSAGES } from '../enrollment/used-invitations.ts'
import { withdrawPersonCard } from '../people/cards.ts'
import { applyConsentWithdrawal } from '../people/erasure.ts'
import type { PinInput } from '../people/schemas.ts'
import { notifyPerson, setPinByLink, throttleLinkHolder } from './link-holder.ts'
import { requirePersonalLink } from './personal-links.ts'
import type { PersonalLink } from './schemas.ts'

const OWN_INVITATION_HOURS = 1

async function writeAsPerson<T>(
  site: Site,
  actor: Actor,
  change: (trx: Transaction, personId: string) => Promise<T>,
): Promise<T> {
  await throttleLinkHolder(site, (await requirePersonalLink(site, site.db, actor)).personId)
  return site.write(async (trx) => change(trx, (await requirePersonalLink(site, trx, actor)).personId))
}

export function changeOwnPin(site: Site, actor: Actor, input: PinInput): Promise<void> {
  return setPinByLink(site, actor, async (db) => (await requirePersonalLink(site, db, actor)).personId, input)
}

/** Withdraws the card, so that no roster or restore brings it back. */
export function reportLostCard(site: Site, actor: Actor, cardId: string): Promise<void> {
  return writeAsPerson(site, actor, async (trx, personId) => {
    await withdrawPersonCard(site, trx, actor, personId, cardId, 'lost')
    await notifyPerson(site, trx, personId, 'Your door card was reported lost')
  })
}

/** Erases the person's active and pending templates. */
export async function withdrawOwnConsent(site: Site, actor: Actor): Promise<void> {
  await writeAsPerson(site, actor, async (trx, personId) => {
    await applyConsentWithdrawal(site, trx, actor, personId)
    await notifyPerson(site, trx, personId, 'Your face was erased')
  })
  await site.scrub()
}

/** Issues an invitation to the person. The face that they submit needs approval like any other. */
export function createOwnInvitation(site: Site, actor: Actor): Promise<PersonalLink> {
  return writeAsPerson(site, actor, async (trx, personId) => {
    if (await isSelfEnrollmentBlocked(trx, personId))
      throw new ServiceError('conflict', OUTCOME_MESSAGES.stopped)
    return issueInvitation(site, trx, actor, personId, { hours: OWN_INVITATION_HOURS })
  })
}

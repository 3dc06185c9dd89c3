/** Remembers how each invitation ended, so that a client which lost the response learns it from a retry. */
import { ServiceError } from '../../core/index.ts'
import type { Database, Site, Transaction } from '../context.ts'
import { findLink } from '../links.ts'
import type { InvitationOutcome } from '../storage/schema.ts'

const OUTCOME_RETENTION_MS = 14 * 86_400_000

export const OUTCOME_MESSAGES: Readonly<Record<InvitationOutcome, string>> = {
  submitted: 'Your photos have already been received. There is no need to send them again.',
  declined: 'You have already declined this invitation, and your face was not enrolled.',
  'declined-renewal': 'You have already declined this invitation. Your earlier enrolment was not changed.',
  stopped: 'This enrolment cannot be completed by link. Please enrol in person at the desk.',
}

export class UsedInvitationError extends ServiceError {
  readonly outcome: InvitationOutcome

  constructor(outcome: InvitationOutcome) {
    super('unauthenticated', OUTCOME_MESSAGES[outcome])
    this.outcome = outcome
  }
}

/** After a duplicate face, a person could otherwise invite themselves repeatedly to probe who is enrolled. */
const SELF_ENROLLMENT = 'self-enrollment'

export async function isSelfEnrollmentBlocked(db: Database, personId: string): Promise<boolean> {
  const query = db
    .selectFrom('restrictions')
    .select('what')
    .where((eb) => eb.and({ personId, what: SELF_ENROLLMENT }))
  return (await query.executeTakeFirst()) !== undefined
}

export async function unblockSelfEnrollment(trx: Transaction, personId: string): Promise<void> {
  await trx
    .deleteFrom('restrictions')
    .where((eb) => eb.and({ personId, what: SELF_ENROLLMENT }))
    .execute()
}

/** Ends the person's invitation. The row that remains no longer refers to them. */
export async function consumeInvitation(
  site: Site,
  trx: Transaction,
  personId: string,
  outcome: InvitationOutcome,
): Promise<void> {
  await trx
    .updateTable('links')
    .set({ purpose: 'used-invitation', subject: outcome, expiresAt: site.clock() + OUTCOME_RETENTION_MS })
    .where((eb) => eb.and({ purpose: 'invitation', subject: personId }))
    .execute()
  if (outcome !== 'stopped') return
  await trx
    .insertInto('restrictions')
    .values({ personId, what: SELF_ENROLLMENT })
    .onConflict((on) => on.doNothing())
    .execute()
}

/** Throws a `UsedInvitationError` if `secret` belongs to an invitation that has been answered. */
export async function assertInvitationUnused(site: Site, secret: string): Promise<void> {
  const link = await findLink(site, site.db, 'used-invitation', secret)
  if (link) throw new UsedInvitationError(link.subject as InvitationOutcome)
}

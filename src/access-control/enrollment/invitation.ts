/** Self-service enrollment through an expiring, single-use link. */
import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { storeEnrollment } from '../faces/templates.ts'
import { findLink, issueLink, revokeLinks } from '../links.ts'
import { createInvitationMail } from '../mail/messages.ts'
import { enqueueMail } from '../mail/outbox.ts'
import { findRecipients, requireRecipient } from '../mail/recipients.ts'
import { readSmtpConfig, requireSmtpConfig } from '../mail/settings.ts'
import { CONSENT_VERSION, getConsentWording, recordConsent } from '../people/consent.ts'
import { readPerson, requirePerson } from '../people/queries.ts'
import type { PinInput } from '../people/schemas.ts'
import { requirePermission } from '../policy/permissions.ts'
import { getSettings, readSettings } from '../policy/settings.ts'
import { notifyPerson, setPinByLink } from '../self-service/link-holder.ts'
import { erasePendingEnrollment } from './approval.ts'
import { findDuplicateEnrollment, recordDuplicateRefusal, requireConsent } from './enroll.ts'
import { embedEnrollmentPhotos } from './photos.ts'
import type {
  EnrollmentResult,
  Invitation,
  InvitationInput,
  InviteeEnrollmentInput,
  InviteeView,
} from './schemas.ts'
import { assertInvitationUnused, consumeInvitation, OUTCOME_MESSAGES } from './used-invitations.ts'

export const getInvitationLifetimeMs = ({ hours = 72 }: InvitationInput): number => hours * 3_600_000

/**
 * Invitees whose photos this process is embedding. One submission each bounds memory, even if the client
 * disconnects.
 */
const inviteesInProgress = new Set<string>()

/** Issues an invitation, and revokes the person's earlier one. The caller must have authorized `actor`. */
export async function issueInvitation(
  site: Site,
  trx: Transaction,
  actor: Actor,
  personId: string,
  input: InvitationInput,
): Promise<Omit<Invitation, 'mailed'>> {
  const link = await issueLink(site, trx, {
    purpose: 'invitation',
    subject: personId,
    lifetimeMs: getInvitationLifetimeMs(input),
  })
  await recordEvent(site, trx, {
    kind: 'invitation.created',
    actor,
    personId,
    detail: { expiresAt: link.expiresAt },
  })
  return link
}

/** `pageUrl` is the URL of the enrollment page. Without it, nothing is mailed. */
export async function createInvitation(
  site: Site,
  actor: Actor,
  personId: string,
  input: InvitationInput = {},
  pageUrl?: string,
): Promise<Invitation> {
  requirePermission(actor, 'enrollment:manage')
  return site.write(async (trx) => {
    await requirePerson(trx, personId)
    if (input.byMail) {
      await requireSmtpConfig(site, trx)
      await requireRecipient(trx, personId)
    }
    const link = await issueInvitation(site, trx, actor, personId, input)
    const [recipient] = await findRecipients(trx, 'id', [personId])
    if (input.byMail === false || !recipient || !pageUrl) return { ...link, mailed: false }
    const message = createInvitationMail(await readSettings(trx), recipient, { ...link, pageUrl })
    return { ...link, mailed: await enqueueMail(site, trx, [message]) }
  })
}

export async function revokeInvitation(site: Site, actor: Actor, personId: string): Promise<void> {
  requirePermission(actor, 'enrollment:manage')
  return site.write(async (trx) => {
    await requirePerson(trx, personId)
    await revokeLinks(trx, 'invitation', personId)
    await recordEvent(site, trx, { kind: 'invitation.revoked', actor, personId })
  })
}

/** Returns the actor for an invitation's `secret`, with the invited person's `id`. Throws if it has been answered. */
export async function authenticateInvitee(site: Site, secret: string): Promise<Actor | undefined> {
  const link = await findLink(site, site.db, 'invitation', secret)
  if (link?.subject) return { kind: 'invitee', id: link.subject }
  await assertInvitationUnused(site, secret)
  return undefined
}

async function hasActiveEnrollment(db: Database, personId: string): Promise<boolean> {
  return (await readPerson(db, personId)).enrolment === 'active'
}

async function requireInvitation(
  site: Site,
  db: Database,
  invitee: Actor,
): Promise<{ personId: string; expiresAt: number }> {
  requirePermission(invitee, 'invitation:respond')
  const link = await db
    .selectFrom('links')
    .select('expiresAt')
    .where((eb) => eb.and({ purpose: 'invitation', subject: invitee.id }))
    .where('expiresAt', '>', site.clock())
    .executeTakeFirst()
  if (!link)
    throw new ServiceError(
      'unauthenticated',
      'This invitation has expired or has been used. Ask for a new one.',
    )
  return { personId: invitee.id, expiresAt: link.expiresAt }
}

export async function viewInvitation(site: Site, invitee: Actor): Promise<InviteeView> {
  const { personId, expiresAt } = await requireInvitation(site, site.db, invitee)
  const { name, enrolment, hasPin } = await readPerson(site.db, personId)
  const recipients = await findRecipients(site.db, 'id', [personId])
  return {
    name,
    site: (await getSettings(site)).name,
    expiresAt,
    enrolled: enrolment === 'active',
    hasPin,
    canRequestLink: recipients.length > 0 && (await readSmtpConfig(site, site.db)) !== undefined,
    consentText: (await getConsentWording(site)).paragraphs.join('\n\n'),
  }
}

/** Sets the invitee's PIN. The invitation stays open, so that they can still enroll a face or decline. */
export function chooseInviteePin(site: Site, invitee: Actor, input: PinInput): Promise<void> {
  return setPinByLink(
    site,
    invitee,
    async (db) => (await requireInvitation(site, db, invitee)).personId,
    input,
  )
}

/**
 * Ends the invitation, records the refusal, and erases any pending enrollment. An active enrollment and its consent
 * are kept: erasing it would let the link's holder downgrade the person from face verification to a PIN.
 */
export async function declineInvitation(site: Site, invitee: Actor): Promise<void> {
  const erased = await site.write(async (trx) => {
    const { personId } = await requireInvitation(site, trx, invitee)
    const erased = await erasePendingEnrollment(trx, personId)
    const isEnrolled = await hasActiveEnrollment(trx, personId)
    await consumeInvitation(site, trx, personId, isEnrolled ? 'declined-renewal' : 'declined')
    await trx
      .updateTable('people')
      .set({ refusal: 'declined', refusedAt: site.clock() })
      .$if(!isEnrolled, (query) => query.set({ consentedAt: null, consentVersion: null }))
      .where('id', '=', personId)
      .execute()
    await recordEvent(site, trx, {
      kind: 'invitation.declined',
      actor: invitee,
      personId,
      detail: { erased },
    })
    return erased
  })
  if (erased > 0) await site.scrub()
}

/**
 * Rejected photos leave the link valid. A duplicate face consumes it, so that it cannot be used to probe who
 * is enrolled.
 */
export async function enrollByInvitation(
  site: Site,
  services: Pick<Services, 'frames' | 'galleries'>,
  invitee: Actor,
  { consent, photos }: InviteeEnrollmentInput,
): Promise<EnrollmentResult> {
  const { personId } = await requireInvitation(site, site.db, invitee)
  if (consent !== true) throw new ServiceError('invalid', 'Agree to face recognition first.')
  await recordConsent(site, invitee, personId, { version: CONSENT_VERSION })
  if (inviteesInProgress.has(personId))
    throw new ServiceError('throttled', 'Your last photos are still being read. Wait a moment.', 1)
  inviteesInProgress.add(personId)
  const embeddingsByModel = await embedEnrollmentPhotos(services, photos).finally(() =>
    inviteesInProgress.delete(personId),
  )
  await services.galleries.getCurrent()
  const stored = await site.write(async (trx) => {
    await requireInvitation(site, trx, invitee)
    await requireConsent(trx, personId)
    const resembles = await findDuplicateEnrollment(services, trx, { personId, embeddingsByModel })
    await consumeInvitation(site, trx, personId, resembles ? 'stopped' : 'submitted')
    if (resembles) {
      await recordDuplicateRefusal(site, trx, invitee, personId, resembles)
      return false
    }
    await storeEnrollment(site, trx, 'pending', { personId, embeddingsByModel })
    const detail = { photos: embeddingsByModel[0].length }
    await recordEvent(site, trx, { kind: 'enrolment.submitted', actor: invitee, personId, detail })
    await notifyPerson(site, trx, personId, 'A face was submitted for you')
    return true
  })
  if (!stored) throw new ServiceError('conflict', OUTCOME_MESSAGES.stopped)
  return { status: 'pending', photos: embeddingsByModel[0].length }
}

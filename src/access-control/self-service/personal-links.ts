/** Personal links authenticate a person until they expire or are revoked. Unlike an invitation, one can be used repeatedly. */
import { ServiceError } from '../../core/index.ts'
import { parseInput } from '../accounts/schemas.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { findLink, hashSecret, insertLink, revokeLinks, revokePersonLinks } from '../links.ts'
import { createPersonalLinkMail } from '../mail/messages.ts'
import { enqueueMail } from '../mail/outbox.ts'
import { findRecipients, type Recipient, requireRecipient } from '../mail/recipients.ts'
import { requireSmtpConfig } from '../mail/settings.ts'
import { requirePerson } from '../people/queries.ts'
import { requirePermission } from '../policy/permissions.ts'
import { readSettings } from '../policy/settings.ts'
import { countAttempt, enforceThrottles } from '../throttle.ts'
import {
  type PersonalLink,
  type PersonalLinkInput,
  type PersonalLinkRequest,
  personalLinkRequestSchema,
} from './schemas.ts'

const HOUR_MS = 3_600_000
const DEFAULT_LIFETIME_HOURS = 24
const REQUESTED_LIFETIME_HOURS = 1

export const INVALID_PERSONAL_LINK_MESSAGE =
  'This personal link is wrong, revoked or expired. Ask for a new one.'

async function insertPersonalLink(
  site: Site,
  trx: Transaction,
  actor: Actor,
  personId: string,
  hours: number,
): Promise<PersonalLink> {
  const link = await insertLink(site, trx, {
    purpose: 'personal',
    subject: personId,
    lifetimeMs: hours * HOUR_MS,
  })
  await recordEvent(site, trx, {
    kind: 'personal-link.created',
    actor,
    personId,
    detail: { expiresAt: link.expiresAt },
  })
  return link
}

async function enqueuePersonalLink(
  site: Site,
  trx: Transaction,
  actor: Actor,
  recipient: Recipient,
  pageUrl: string,
  hours: number,
): Promise<void> {
  const link = await insertPersonalLink(site, trx, actor, recipient.id, hours)
  await enqueueMail(site, trx, [
    createPersonalLinkMail(await readSettings(trx), recipient, { ...link, pageUrl }),
  ])
}

/** Returns a new link's secret, and revokes the person's earlier links. */
export async function createPersonalLink(
  site: Site,
  actor: Actor,
  personId: string,
  { hours = DEFAULT_LIFETIME_HOURS }: PersonalLinkInput = {},
): Promise<PersonalLink> {
  requirePermission(actor, 'personal-links:reveal')
  return site.write(async (trx) => {
    await requirePerson(trx, personId)
    await revokeLinks(trx, 'personal', personId)
    return insertPersonalLink(site, trx, actor, personId, hours)
  })
}

/** Mails a new link without revealing it to `actor`, and revokes the person's earlier links. */
export async function mailPersonalLink(
  site: Site,
  actor: Actor,
  personId: string,
  pageUrl: string,
  { hours = DEFAULT_LIFETIME_HOURS }: PersonalLinkInput = {},
): Promise<void> {
  requirePermission(actor, 'enrollment:manage')
  await site.write(async (trx) => {
    const recipient = await requireRecipient(trx, personId)
    await requireSmtpConfig(site, trx)
    await revokeLinks(trx, 'personal', personId)
    await enqueuePersonalLink(site, trx, actor, recipient, pageUrl, hours)
  })
}

/**
 * Mails a link to the owner of `input.email`, if there is one. The result is the same if there is none. Anyone can
 * call this, so it revokes nothing. `clientAddress` is the caller's IP address.
 */
export async function requestPersonalLink(
  site: Site,
  input: PersonalLinkRequest,
  pageUrl: string,
  clientAddress: string,
): Promise<void> {
  const { email } = parseInput(personalLinkRequestSchema, input)
  await requireSmtpConfig(site, site.db).catch(() => {
    throw new ServiceError(
      'conflict',
      'This site sends no mail. Ask the staff who manage the doors for a link.',
    )
  })
  const getKey = (text: string): string => `link-request:${site.keys.computeMac('link-request', text)}`
  // A campus may put thousands of people behind one address.
  await enforceThrottles(
    site,
    [{ key: getKey(clientAddress), limit: 100, forgetMs: 5000 }],
    'Too many requests.',
  )
  const retryAfter = await site.write(async (trx) => {
    const waitSeconds = await countAttempt(site, trx, [
      { key: getKey(email), limit: 3, maxWaitMs: 2 * HOUR_MS, forgetMs: 4 * HOUR_MS },
    ])
    const [recipient] = waitSeconds > 0 ? [] : await findRecipients(trx, 'email', [email])
    if (recipient)
      await enqueuePersonalLink(site, trx, { kind: 'system' }, recipient, pageUrl, REQUESTED_LIFETIME_HOURS)
    return waitSeconds
  })
  if (retryAfter > 0)
    throw new ServiceError(
      'throttled',
      `Links were already requested for this address. Use the last one, or try again in ${retryAfter} seconds.`,
      retryAfter,
    )
}

/** Also revokes the person's invitation, because a personal link can create one. */
export async function revokePersonalLinks(site: Site, actor: Actor, personId: string): Promise<void> {
  requirePermission(actor, 'enrollment:manage')
  await site.write(async (trx) => {
    await requirePerson(trx, personId)
    await revokePersonLinks(trx, [personId])
    await recordEvent(site, trx, { kind: 'personal-link.revoked', actor, personId })
  })
}

export async function authenticatePerson(site: Site, secret: string): Promise<Actor | undefined> {
  const link = await findLink(site, site.db, 'personal', secret)
  return link?.subject ? { kind: 'person', id: link.subject, linkHash: hashSecret(secret) } : undefined
}

/** Checks that the link which authenticated `actor` is still valid in `db`. */
export async function requirePersonalLink(
  site: Site,
  db: Database,
  actor: Actor,
): Promise<{ personId: string; expiresAt: number }> {
  requirePermission(actor, 'self-service:use')
  const link = await db
    .selectFrom('links')
    .select('expiresAt')
    .where((eb) => eb.and({ hash: actor.linkHash, purpose: 'personal', subject: actor.id }))
    .where('expiresAt', '>', site.clock())
    .executeTakeFirst()
  if (!link) throw new ServiceError('unauthenticated', INVALID_PERSONAL_LINK_MESSAGE)
  return { personId: actor.id, expiresAt: link.expiresAt }
}

/** Revokes all of the person's own personal links. */
export async function endPersonalLinks(site: Site, actor: Actor): Promise<void> {
  await site.write(async (trx) => {
    const { personId } = await requirePersonalLink(site, trx, actor)
    await revokeLinks(trx, 'personal', personId)
    await recordEvent(site, trx, { kind: 'personal-link.revoked', actor, personId })
  })
}

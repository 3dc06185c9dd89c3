/** The text of the mail that people receive. */
import { hashSecret } from '../links.ts'
import type { Settings } from '../policy/schemas.ts'
import type { OutgoingMail } from './outbox.ts'
import type { Recipient } from './recipients.ts'

type SiteDetails = Pick<Settings, 'name' | 'timeZone'>

export interface MailedLink {
  /** The URL of the page that takes `secret` as its fragment. */
  readonly pageUrl: string
  readonly secret: string
  readonly expiresAt: number
}

const formatters = new Map<string, Intl.DateTimeFormat>()

function formatTime(time: number, timeZone: string): string {
  const createFormatter = (): Intl.DateTimeFormat =>
    new Intl.DateTimeFormat('en-GB', { dateStyle: 'full', timeStyle: 'short', timeZone })
  return `${formatters.getOrInsertComputed(timeZone, createFormatter).format(time)} (${timeZone})`
}

function createMessage(
  { id, name, email }: Recipient,
  subject: string,
  paragraphs: readonly string[],
): OutgoingMail {
  return { personId: id, to: email, subject, text: `${[`Hello, ${name}.`, ...paragraphs].join('\n\n')}\n` }
}

function createLinkMessage(
  site: SiteDetails,
  recipient: Recipient,
  link: MailedLink,
  subject: string,
  introduction: string,
): OutgoingMail {
  const { pageUrl, secret, expiresAt } = link
  const message = createMessage(recipient, subject, [
    introduction,
    `${pageUrl}#${secret}`,
    `This link is for you alone, so do not forward it. It works until ${formatTime(expiresAt, site.timeZone)}.`,
  ])
  return { ...message, linkHash: hashSecret(secret), expiresAt }
}

export function createInvitationMail(
  site: SiteDetails,
  recipient: Recipient,
  link: MailedLink,
): OutgoingMail {
  const introduction = `${site.name} invites you to choose a PIN for its doors and, if you wish, to enrol your face. A card and a PIN work without a camera.`
  return createLinkMessage(site, recipient, link, `Set up your door access at ${site.name}`, introduction)
}

export function createPersonalLinkMail(
  site: SiteDetails,
  recipient: Recipient,
  link: MailedLink,
): OutgoingMail {
  const introduction = `Here you can see what ${site.name} holds about you, change your PIN, report a lost card, and enrol or erase your face. If you did not expect this message, you can ignore it.`
  return createLinkMessage(site, recipient, link, `Your door access at ${site.name}`, introduction)
}

/** Tells a person of a change that was made through their link, so that they notice its misuse. */
export function createChangeNotice(
  site: SiteDetails,
  recipient: Recipient,
  change: string,
  time: number,
): OutgoingMail {
  return createMessage(recipient, `${change} at ${site.name}`, [
    `${change} through your link on ${formatTime(time, site.timeZone)}.`,
    'If that was not you, tell the staff who manage the doors at once.',
  ])
}

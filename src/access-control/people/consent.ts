import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { getSettings } from '../policy/settings.ts'
import { readPerson, requirePerson } from './queries.ts'
import type { ConsentInput, ConsentWording, Person } from './schemas.ts'

/** Increment on any change to the wording: each consent stores the version that was agreed to. */
export const CONSENT_VERSION = '1'

function formatConsentParagraphs(siteName: string, retentionDays: number): string[] {
  return [
    `I agree that ${siteName} may use my face to recognise me at its doors.`,
    'Pictures of my face are turned into templates: lists of numbers that describe it. The pictures are not kept. ' +
      'Templates are biometric data, and a likeness of a face can be rebuilt from them. They are stored encrypted, ' +
      'and are used only to decide entry and to check that no face is enrolled under two names.',
    'A door looks at me only after a tap on its screen or a card. ' +
      `Each attempt is logged with its door, time and result, and the log is kept for ${retentionDays} days.`,
    'This is my choice. If I decline, I can enter with a card and a PIN, without a camera.',
    'I can withdraw at any time by telling the staff who manage the doors. My templates are kept until then, or until ' +
      'my record is deleted, and are then erased at once. Earlier backups hold encrypted copies until they are deleted.',
  ]
}

export async function getConsentWording(site: Site): Promise<ConsentWording> {
  const { name, retentionDays } = await getSettings(site)
  return { version: CONSENT_VERSION, paragraphs: formatConsentParagraphs(name, retentionDays) }
}

export async function clearRefusal(trx: Transaction, id: string): Promise<void> {
  await trx.updateTable('people').set({ refusal: null, refusedAt: null }).where('id', '=', id).execute()
}

/** The audit event stores the exact wording, including the site's name and retention period at that time. */
export async function recordConsent(
  site: Site,
  actor: Actor,
  id: string,
  { version }: ConsentInput,
): Promise<Person> {
  const isOwnConsent = actor.kind === 'invitee' && actor.id === id
  requirePermission(actor, isOwnConsent ? 'invitation:respond' : 'enrollment:manage')
  if (version !== CONSENT_VERSION) {
    throw new ServiceError(
      'conflict',
      'That is not the current consent wording. Reload the page and read it again.',
    )
  }
  const { paragraphs } = await getConsentWording(site)
  return site.write(async (trx) => {
    const { consentVersion, refusal } = await requirePerson(trx, id)
    if (consentVersion !== version || refusal !== null) {
      await clearRefusal(trx, id)
      await trx
        .updateTable('people')
        .set({ consentedAt: site.clock(), consentVersion: version })
        .where('id', '=', id)
        .execute()
      await recordEvent(site, trx, {
        kind: 'consent.given',
        actor,
        personId: id,
        detail: { version, wording: paragraphs.join('\n') },
      })
    }
    return readPerson(trx, id)
  })
}

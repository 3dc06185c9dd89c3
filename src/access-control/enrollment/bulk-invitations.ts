/** Bulk invitations. Those that cannot be mailed are exported as CSV for a mail merge. */
import { iterateBatches } from '../../database/index.ts'
import { formatCsvRows } from '../../datasets/index.ts'
import { recordEvents } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { generateSecret, hashSecret } from '../links.ts'
import { createInvitationMail } from '../mail/messages.ts'
import { enqueueMail } from '../mail/outbox.ts'
import { findRecipients } from '../mail/recipients.ts'
import { readSmtpConfig, requireSmtpConfig } from '../mail/settings.ts'
import { selectPeople, type TemplateStatus } from '../people/queries.ts'
import { getSiteDate } from '../people/today.ts'
import { requirePermission } from '../policy/permissions.ts'
import { getSettings } from '../policy/settings.ts'
import { getInvitationLifetimeMs } from './invitation.ts'
import type { BulkInvitationInput, BulkInvitations } from './schemas.ts'

const PEOPLE_PER_TRANSACTION = 100

async function findOpenInvitations(
  site: Site,
  db: Database,
  personIds: readonly string[],
): Promise<Set<string | null>> {
  const links = await db
    .selectFrom('links')
    .select('subject')
    .where('purpose', '=', 'invitation')
    .where('subject', 'in', personIds)
    .where('expiresAt', '>', site.clock())
    .execute()
  return new Set(links.map(({ subject }) => subject))
}

/**
 * Invites the people selected by `input` who have no usable or pending template, are not visitors, suspended or
 * expired, and have not refused. People with an outdated enrollment are invited only if `input` selects them as
 * such. Nobody is mailed while their invitation is open, unless `input.resend` is set. Earlier invitations of the
 * invited are revoked. `pageUrl` is the URL of the enrollment page.
 */
export async function createBulkInvitations(
  site: Site,
  actor: Actor,
  pageUrl: string,
  input: BulkInvitationInput,
  templateStatus?: TemplateStatus,
): Promise<BulkInvitations> {
  requirePermission(actor, 'enrollment:manage')
  const expiresAt = site.clock() + getInvitationLifetimeMs(input)
  if (input.byMail) await requireSmtpConfig(site, site.db)
  const settings = await getSettings(site)
  const localDate = await getSiteDate(site)
  const candidates = await selectPeople(site.db, input, templateStatus)
    .select('id')
    .where('suspended', '=', 0)
    .where('passEndsAt', 'is', null)
    .where((eb) => eb('validUntil', 'is', null).or('validUntil', '>=', localDate))
    .orderBy('searchText')
    .execute()
  let [invited, mailed, csv] = [0, 0, `\ufeff${formatCsvRows([['reference', 'name', 'link', 'expires']])}`]
  // One transaction per batch, so that entry attempts are not blocked.
  for await (const batch of iterateBatches(
    candidates.map(({ id }) => id),
    PEOPLE_PER_TRANSACTION,
  )) {
    await site.write(async (trx) => {
      const templates = await trx
        .selectFrom('templates')
        .select(['personId', 'status'])
        .where('personId', 'in', batch)
        .execute()
      const enrolledIds = new Set(
        templates
          .filter(
            ({ personId, status }) =>
              status === 'pending' ||
              (input.only !== 'outdated' && !templateStatus?.unusableIds.has(personId)),
          )
          .map(({ personId }) => personId),
      )
      const rows = await trx
        .selectFrom('people')
        .select(['id', 'reference', 'name'])
        .where('id', 'in', batch)
        .where('refusal', 'is', null)
        .orderBy('searchText')
        .execute()
      const sendsMail = input.byMail !== false && (await readSmtpConfig(site, trx)) !== undefined
      const recipients = new Map(
        (sendsMail ? await findRecipients(trx, 'id', batch) : []).map((recipient) => [
          recipient.id,
          recipient,
        ]),
      )
      const openIds = input.resend ? new Set() : await findOpenInvitations(site, trx, batch)
      const people = rows.filter(({ id }) => !enrolledIds.has(id) && !(recipients.has(id) && openIds.has(id)))
      if (people.length === 0) return
      const [ids, secrets] = [people.map(({ id }) => id), people.map(generateSecret)]
      const purpose = 'invitation' as const
      await trx.deleteFrom('links').where('purpose', '=', purpose).where('subject', 'in', ids).execute()
      await trx
        .insertInto('links')
        .values(ids.map((subject, i) => ({ hash: hashSecret(secrets[i]), purpose, subject, expiresAt })))
        .execute()
      await recordEvents(
        site,
        trx,
        ids.map((personId) => ({ kind: 'invitation.created', actor, personId, detail: { expiresAt } })),
      )
      const messages = ids.flatMap((id, i) => {
        const recipient = recipients.get(id)
        return recipient
          ? {
              ...createInvitationMail(settings, recipient, { pageUrl, secret: secrets[i], expiresAt }),
              isBulk: true,
            }
          : []
      })
      await enqueueMail(site, trx, messages)
      const expires = new Date(expiresAt).toJSON()
      const csvRows = people.flatMap(({ id, reference, name }, i) =>
        recipients.has(id) ? [] : [[reference, name, `${pageUrl}#${secrets[i]}`, expires]],
      )
      invited += people.length
      mailed += messages.length
      if (csvRows.length > 0) csv += formatCsvRows(csvRows)
    })
  }
  return { invited, mailed, expiresAt, csv }
}

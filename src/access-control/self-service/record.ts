/** What the site holds about one person, as they may see it. */
import { recordEvent } from '../audit/record.ts'
import type { AuditEvent } from '../audit/schemas.ts'
import { iterateMatchingEvents } from '../audit/search.ts'
import type { Actor, Site } from '../context.ts'
import { readPerson, type TemplateStatus } from '../people/queries.ts'
import { getSettings } from '../policy/settings.ts'
import { throttleLinkHolder } from './link-holder.ts'
import { requirePersonalLink } from './personal-links.ts'
import type { PersonalEvent, PersonalRecord } from './schemas.ts'

const RECENT_EVENT_COUNT = 20
const EVENTS_PER_PAGE = 500

const ACTOR_LABELS: Readonly<Record<string, PersonalEvent['by']>> = {
  person: 'you',
  invitee: 'you',
  account: 'staff',
  'api-key': 'system',
  system: 'system',
}

/** Lists its fields explicitly, because an event's actor and detail can identify other people. */
function toPersonalEvent({ at, kind, actor, doorName, outcome, reason, detail }: AuditEvent): PersonalEvent {
  const by = ACTOR_LABELS[actor.split(':')[0]] ?? 'door'
  return {
    at,
    kind,
    by,
    doorName,
    outcome,
    reason,
    ...(kind === 'consent.given' && typeof detail.wording === 'string' && { consentWording: detail.wording }),
  }
}

async function readRecord(
  site: Site,
  actor: Actor,
  maxEventCount: number,
  templateStatus?: TemplateStatus,
): Promise<PersonalRecord> {
  const { personId, expiresAt } = await requirePersonalLink(site, site.db, actor)
  const { name, timeZone, retentionDays } = await getSettings(site)
  const { version: _version, ...person } = await readPerson(site.db, personId, templateStatus)
  const templates = await site.db
    .selectFrom('templates')
    .select(['status', 'descriptor as embeddingModel', 'count as photoCount', 'createdAt'])
    .where('personId', '=', personId)
    .orderBy('createdAt')
    .execute()
  const events: PersonalEvent[] = []
  const query = { personId, perAttempt: 'true', limit: Math.min(maxEventCount, EVENTS_PER_PAGE) } as const
  for await (const batch of iterateMatchingEvents(site.db, query)) {
    events.push(...batch.map(toPersonalEvent))
    if (events.length >= maxEventCount) break
  }
  return {
    site: { name, timeZone, retentionDays },
    linkExpiresAt: expiresAt,
    person,
    templates,
    events: events.slice(0, maxEventCount),
  }
}

/** The record with its most recent events. */
export function viewPersonalRecord(
  site: Site,
  actor: Actor,
  templateStatus?: TemplateStatus,
): Promise<PersonalRecord> {
  return readRecord(site, actor, RECENT_EVENT_COUNT, templateStatus)
}

/** The record with all its events. The export is itself logged. */
export async function exportPersonalRecord(
  site: Site,
  actor: Actor,
  templateStatus?: TemplateStatus,
): Promise<PersonalRecord> {
  const { personId } = await requirePersonalLink(site, site.db, actor)
  await throttleLinkHolder(site, personId)
  await site.write((trx) => recordEvent(site, trx, { kind: 'person.exported', actor, personId }))
  return readRecord(site, actor, Infinity, templateStatus)
}

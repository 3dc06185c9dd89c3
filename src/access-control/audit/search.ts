import { setImmediate } from 'node:timers/promises'
import { parseInput } from '../accounts/schemas.ts'
import type { Actor, Database, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { compileFilter, findSequenceRange } from './filter.ts'
import { createEventReader } from './read-events.ts'
import {
  type AuditEvent,
  type AuditPage,
  type AuditQuery,
  auditQuerySchema,
  type ParsedAuditQuery,
} from './schemas.ts'

/** Upper bound on the events that one query scans, so that a search does not delay door requests. */
const MAX_EVENTS_PER_SCAN = 20_000

/**
 * Yields the matching events that exist when iteration starts, in batches of at most `query.limit`. The order
 * is oldest first if `query.after` is set, and otherwise newest first.
 */
export async function* iterateMatchingEvents(
  db: Database,
  query: ParsedAuditQuery,
): AsyncGenerator<AuditEvent[]> {
  const { limit } = query
  const selectMatches = await compileFilter(db, query)
  if (!selectMatches) return
  const readEvents = await createEventReader(db, query.personId)
  const ascending = query.after !== undefined
  const direction = ascending ? 'asc' : 'desc'
  let [low, high] = await findSequenceRange(db, query)
  while (low <= high) {
    const [start, end] = ascending
      ? [low, Math.min(high, low + MAX_EVENTS_PER_SCAN)]
      : [Math.max(low, high - MAX_EVENTS_PER_SCAN), high]
    const events = await readEvents(
      selectMatches(start, end).orderBy('seq', direction).limit(limit),
      direction,
    )
    if (events.length > 0) yield events
    const lastSeq = events.length >= limit ? events.at(-1)!.seq : undefined
    if (ascending) low = (lastSeq ?? end) + 1
    else high = (lastSeq ?? start) - 1
    await setImmediate()
  }
}

/** Replaces `detail.personIds`, which can have hundreds of ids, by their count. An export keeps them. */
function summarizePeople(event: AuditEvent): AuditEvent {
  const { personIds, ...detail } = event.detail
  return Array.isArray(personIds) ? { ...event, detail: { ...detail, personCount: personIds.length } } : event
}

/**
 * Returns one page of events, newest first. For the following page, pass its `next` as `before` (or as
 * `after`, when tailing the log).
 */
export async function searchAudit(site: Site, actor: Actor, input: AuditQuery = {}): Promise<AuditPage> {
  requirePermission(actor, 'audit:read')
  const query = parseInput(auditQuerySchema, input)
  const { limit } = query
  const items: AuditEvent[] = []
  for await (const batch of iterateMatchingEvents(site.db, { ...query, limit: limit + 1 })) {
    items.push(...batch.map(summarizePeople))
    if (items.length > limit) return { items: items.slice(0, limit), next: items[limit - 1].seq }
  }
  return { items }
}

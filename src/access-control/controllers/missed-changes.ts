/** The changes that a controller has not confirmed, for staff. */
import type { Actor, Site } from '../context.ts'
import { hasPermission, requirePermission } from '../policy/permissions.ts'
import { type ChangeEvent, listChangeEvents } from './changes.ts'
import { requireController } from './controllers.ts'
import type { MissedChanges } from './schemas.ts'
import { filterMembers, isOneOf, loadScope } from './scope.ts'

const MAX_LISTED_CHANGES = 200

/** Kinds of event that change no decision. Any other kind that is about a door or a person does. */
const IRRELEVANT_KINDS =
  /^(invitation\.|personal-link\.|person\.exported$|alarm\.|consent\.given$|enrolment\.(?!completed$|approved$)|kiosk\.(invited|renamed)$)/
/** Kinds of event that reach every door when they name none. */
const SITE_WIDE_KINDS = /^(lockdown\.|holiday\.|settings\.|site\.restored$|group\.deleted$)/
const CONTROLLER_KINDS = /^controller\.(changed|revoked|door-)/

/** After these, the person is outside the scope whether or not they were in it. */
const mayRemovePerson = ({ kind, detail }: ChangeEvent): boolean =>
  kind === 'person.deleted' || (kind === 'person.changed' && 'groupIds' in detail)

/** Erasures and changes of groups are listed for every controller, since the server does not record whom each holds. */
export async function listMissedChanges(site: Site, actor: Actor, id: string): Promise<MissedChanges> {
  requirePermission(actor, 'controllers:read')
  const { db } = site
  const { appliedSeq } = await requireController(db, id)
  if (appliedSeq === null) return { items: [], total: 0 }
  const scope = await loadScope(db, id)
  const events = (await listChangeEvents(db, appliedSeq)).filter(
    ({ kind, detail }) =>
      !IRRELEVANT_KINDS.test(kind) && (CONTROLLER_KINDS.test(kind) || !('controllerId' in detail)),
  )
  const members = await filterMembers(db, scope.group, [
    ...new Set(events.flatMap(({ personIds }) => personIds)),
  ])
  const missed = events.filter((event) => {
    const { kind, doorId, personIds, detail } = event
    if (CONTROLLER_KINDS.test(kind)) return detail.controllerId === id
    if (doorId !== null) return scope.door.includes(doorId)
    return (
      SITE_WIDE_KINDS.test(kind) ||
      mayRemovePerson(event) ||
      personIds.some((personId) => members.has(personId))
    )
  })
  const listed = missed.slice(0, MAX_LISTED_CHANGES)
  const loadNames = async (
    table: 'people' | 'doors',
    column: 'personId' | 'doorId',
  ): Promise<Map<string | null, string>> => {
    const ids = listed.flatMap((event) => event[column] ?? [])
    const rows = await db.selectFrom(table).select(['id', 'name']).where(isOneOf('id', ids)).execute()
    return new Map(rows.map((row) => [row.id, row.name]))
  }
  const [personNames, doorNames] = [await loadNames('people', 'personId'), await loadNames('doors', 'doorId')]
  const canReadLog = hasPermission(actor, 'audit:read')
  const items = listed.map(({ personIds, detail: { personIds: batchIds, ...detail }, ...event }) => ({
    ...event,
    personName: personNames.get(event.personId) ?? null,
    doorName: doorNames.get(event.doorId) ?? null,
    // An operator may read people, but neither the log nor a door's configuration.
    detail: batchIds
      ? { ...detail, personCount: personIds.length }
      : event.personId !== null || canReadLog
        ? detail
        : {},
  }))
  return { items, total: missed.length }
}

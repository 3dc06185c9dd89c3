import { type Selectable, type SelectQueryBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ServiceError } from '../../core/index.ts'
import type { Database, Site } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import { computeVersion } from '../version.ts'
import { toSearchText } from './fields.ts'
import { compareByName } from './groups.ts'
import { loadHeldCards, toPersonCard } from './held-cards.ts'
import { toPass } from './passes.ts'
import type { PageQuery, PeoplePage, PeopleQuery, Person } from './schemas.ts'

export type PersonRow = Selectable<Tables['people']>
export type PeopleSelection = SelectQueryBuilder<Tables, 'people', object>

/** What the gallery knows about templates: only it decrypts them, and knows which embedding models are installed. */
export interface TemplateStatus {
  /** The ids of enrolled people who have no template that this server can use. */
  readonly unusableIds: ReadonlySet<string>
  /** The id of the most accurate embedding model. An enrollment without a template of it is outdated. */
  readonly preferredDescriptor: string
}

/**
 * Keeps one statement within the parameter limit. Further ids are listed once these people have enrolled
 * again.
 */
const MAX_UNUSABLE_IDS = 10_000

export async function requirePerson(db: Database, id: string): Promise<PersonRow> {
  const row = await db.selectFrom('people').selectAll().where('id', '=', id).executeTakeFirst()
  if (!row) throw new ServiceError('not-found', 'There is no such person. They may have been deleted.')
  return row
}

async function loadPersonDetails(
  db: Database,
  rows: readonly PersonRow[],
  templateStatus?: TemplateStatus,
): Promise<Person[]> {
  if (rows.length === 0) return []
  const ids = rows.map(({ id }) => id)
  const groups = await db
    .selectFrom('memberships')
    .innerJoin('groups', 'id', 'groupId')
    .select(['personId', 'id', 'name'])
    .where('personId', 'in', ids)
    .execute()
  const templates = await db
    .selectFrom('templates')
    .select(['personId', 'status', 'descriptor'])
    .where('personId', 'in', ids)
    .execute()
  const links = await db
    .selectFrom('links')
    .select(['purpose', 'subject', 'expiresAt'])
    .where('subject', 'in', ids)
    .orderBy('expiresAt')
    .execute()
  const cardsById = Map.groupBy(await loadHeldCards(db, 'personId', ids), ({ personId }) => personId)
  const exemptions = await db
    .selectFrom('exemptions')
    .selectAll()
    .where('personId', 'in', ids)
    .orderBy('kind')
    .execute()
  const linksByKey = new Map(
    links.map(({ purpose, subject, expiresAt }) => [`${purpose} ${subject}`, { expiresAt }]),
  )
  return rows.map((row) => {
    const own = templates.filter(({ personId }) => personId === row.id)
    const descriptors = own.filter(({ status }) => status === 'active').map(({ descriptor }) => descriptor)
    const enrolled = templateStatus?.unusableIds.has(row.id) ? 'unusable' : 'active'
    const enrolment = descriptors.length > 0 ? enrolled : (own[0]?.status ?? 'none')
    const ownGroups = groups.filter(({ personId }) => personId === row.id)
    const groupIds = ownGroups.map(({ id }) => id).toSorted()
    const cards = cardsById.get(row.id)?.map(toPersonCard) ?? []
    return {
      id: row.id,
      version: computeVersion(
        row.name,
        row.reference,
        row.email,
        row.validFrom,
        row.validUntil,
        row.suspended,
        toPass(row),
        row.unlockSeconds,
        groupIds,
      ),
      reference: row.reference,
      name: row.name,
      email: row.email,
      validFrom: row.validFrom,
      validUntil: row.validUntil,
      pass: toPass(row),
      unlockSeconds: row.unlockSeconds,
      exemptions: exemptions.flatMap(({ personId, ...exemption }) => (personId === row.id ? exemption : [])),
      suspended: row.suspended === 1,
      groups: ownGroups.map(({ id, name }) => ({ id, name })).sort(compareByName),
      cards,
      cardEnding: cards[0]?.ending ?? null,
      hasPin: row.pinHash !== null,
      consent: row.consentedAt === null ? null : { at: row.consentedAt, version: row.consentVersion ?? '' },
      refusal: row.refusal && { kind: row.refusal, at: row.refusedAt ?? 0 },
      invitation: linksByKey.get(`invitation ${row.id}`) ?? null,
      personalLink: linksByKey.get(`personal ${row.id}`) ?? null,
      enrolment,
      outdated:
        enrolment === 'active' &&
        !!templateStatus &&
        !descriptors.includes(templateStatus.preferredDescriptor),
      createdAt: row.createdAt,
    }
  })
}

export async function readPerson(db: Database, id: string, templateStatus?: TemplateStatus): Promise<Person> {
  const [person] = await loadPersonDetails(db, [await requirePerson(db, id)], templateStatus)
  return person
}

export function getPerson(site: Site, id: string, templateStatus?: TemplateStatus): Promise<Person> {
  return readPerson(site.db, id, templateStatus)
}

function parseCursor(after: string): [string, string] {
  try {
    return z.tuple([z.string(), z.string()]).parse(JSON.parse(Buffer.from(after, 'base64url').toString()))
  } catch {
    throw new ServiceError(
      'invalid',
      '"after" is not the "next" of an earlier page. Start again from the first page.',
    )
  }
}

function filterBySearch(selection: PeopleSelection, search: string = ''): PeopleSelection {
  return toSearchText(search.replace(/[,\p{Cc}]/gu, ' '))
    .split(' ')
    .filter(Boolean)
    .map((word) => `%${word.replace(/[!%_]/g, '!$&')}%`)
    .reduce(
      (filtered, pattern) =>
        filtered.where(sql<boolean>`${sql.ref('searchText')} like ${pattern} escape '!'`),
      selection,
    )
}

/**
 * Returns one page of `selection`, ordered by name. Keyset pagination neither skips nor repeats rows when the
 * list changes.
 */
export async function paginatePeople(
  db: Database,
  selection: PeopleSelection,
  query: PageQuery,
  templateStatus?: TemplateStatus,
): Promise<PeoplePage> {
  const { search, after, limit = 50 } = query
  let filtered = filterBySearch(selection, search)
  const { total } = await filtered.select((eb) => eb.fn.countAll().as('total')).executeTakeFirstOrThrow()
  if (after) {
    const [text, id] = parseCursor(after)
    filtered = filtered.where((eb) => eb(eb.refTuple('searchText', 'id'), '>', eb.tuple(text, id)))
  }
  const rows = await filtered
    .selectAll('people')
    .orderBy('searchText')
    .orderBy('id')
    .limit(limit + 1)
    .execute()
  const page = {
    items: await loadPersonDetails(db, rows.slice(0, limit), templateStatus),
    total: Number(total),
  }
  if (rows.length <= limit) return page
  const { searchText, id } = rows[limit - 1]
  return { ...page, next: Buffer.from(JSON.stringify([searchText, id])).toString('base64url') }
}

/** Uses a correlated subquery, so that the scan stops when a page is full instead of sorting whole groups. */
export function selectGroupMembers(db: Database, groupIds: readonly string[]): PeopleSelection {
  return db.selectFrom('people').where(({ exists, selectFrom }) =>
    exists(
      selectFrom('memberships')
        .select('personId')
        .whereRef('personId', '=', 'people.id')
        // Concatenating '' stops the planner from doing one index lookup per person and group.
        .where(sql`${sql.ref('groupId')} || ''`, 'in', ['', ...groupIds]),
    ),
  )
}

export function selectPeople(
  db: Database,
  { search, groupId, only }: PeopleQuery,
  templateStatus?: TemplateStatus,
): PeopleSelection {
  // PostgreSQL rejects an empty IN list.
  const unusableIds = ['', ...(templateStatus?.unusableIds ?? [])].slice(0, MAX_UNUSABLE_IDS)
  let selection: PeopleSelection = groupId ? selectGroupMembers(db, [groupId]) : db.selectFrom('people')
  if (only === 'suspended') selection = selection.where('suspended', '=', 1)
  else if (only === 'refused') selection = selection.where('refusal', 'is not', null)
  else if (only === 'visitors') selection = selection.where('passEndsAt', 'is not', null)
  else if (only === 'exempt')
    selection = selection.where('id', 'in', db.selectFrom('exemptions').select('personId'))
  else if (only === 'unusable') selection = selection.where('id', 'in', unusableIds)
  else if (only) {
    selection = selection.where((eb) => {
      const active = eb
        .selectFrom('templates')
        .select('personId')
        .whereRef('personId', '=', 'people.id')
        .where('status', '=', 'active')
      if (only !== 'outdated') return only === 'enrolled' ? eb.exists(active) : eb.not(eb.exists(active))
      const preferred = active.where('descriptor', '=', templateStatus?.preferredDescriptor ?? '')
      return eb.and([eb.exists(active), eb.not(eb.exists(preferred)), eb('id', 'not in', unusableIds)])
    })
  }
  return filterBySearch(selection, search)
}

export function listPeople(
  { db }: Site,
  query: PeopleQuery = {},
  templateStatus?: TemplateStatus,
): Promise<PeoplePage> {
  const { after, limit } = query
  return paginatePeople(db, selectPeople(db, query, templateStatus), { after, limit }, templateStatus)
}

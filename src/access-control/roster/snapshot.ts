/** The stored state that a roster is compared with. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import type { Database, Site } from '../context.ts'
import type { PersonRow } from '../people/queries.ts'
import { hashReference } from '../people/restrictions.ts'
import type { Restriction, Tables } from '../storage/schema.ts'
import type { NamedGroup } from './groups.ts'

const PAGE_SIZE = 500

export interface StoredPerson {
  readonly person: PersonRow
  readonly groups: NamedGroup[]
  readonly restrictions: Restriction[]
}

export interface PeopleSnapshot {
  readonly groups: NamedGroup[]
  /** By the earlier names of renamed groups, in lower case. */
  readonly groupsByAlias: ReadonlyMap<string, NamedGroup>
  readonly people: StoredPerson[]
  readonly withdrawnCards: ReadonlyMap<string, Tables['withdrawnCards']>
  /** The id of each additional card's holder, by the card's hash. */
  readonly additionalCardholderIds: ReadonlyMap<string, string>
  /** Returns the hash of the reference `key` if it belonged to an erased person. */
  findErasedHash(key: string): string | undefined
}

/** Reads the people with `ids`, as they are now. A membership of a group that is not in `groupsById` is left out. */
export async function loadStoredPeople(
  db: Database,
  ids: readonly string[],
  groupsById: ReadonlyMap<string, NamedGroup>,
): Promise<Map<string, StoredPerson>> {
  const people = new Map<string, StoredPerson>()
  for (const person of await db.selectFrom('people').selectAll().where('id', 'in', ids).execute())
    people.set(person.id, { person, groups: [], restrictions: [] })
  for (const row of await db.selectFrom('memberships').selectAll().where('personId', 'in', ids).execute())
    if (groupsById.has(row.groupId)) people.get(row.personId)?.groups.push(groupsById.get(row.groupId)!)
  for (const row of await db.selectFrom('restrictions').selectAll().where('personId', 'in', ids).execute())
    people.get(row.personId)?.restrictions.push(row.what)
  return people
}

export async function loadGroupsById(db: Database): Promise<Map<string, NamedGroup>> {
  const groups = await db.selectFrom('groups').select(['id', 'name']).execute()
  return new Map(groups.map((group) => [group.id, group]))
}

/** Reads people in pages, so that entry attempts are not blocked. */
export async function loadPeopleSnapshot(site: Site): Promise<PeopleSnapshot> {
  const { db } = site
  const groupsById = await loadGroupsById(db)
  const people: StoredPerson[] = []
  for (let lastId = ''; ; await yieldToEventLoop()) {
    const page = await db
      .selectFrom('people')
      .select('id')
      .where('id', '>', lastId)
      .orderBy('id')
      .limit(PAGE_SIZE)
      .execute()
    if (page.length === 0) break
    people.push(
      ...(
        await loadStoredPeople(
          db,
          page.map(({ id }) => id),
          groupsById,
        )
      ).values(),
    )
    lastId = page.at(-1)!.id
  }
  const aliases = await db.selectFrom('groupAliases').selectAll().execute()
  const cards = await db.selectFrom('withdrawnCards').selectAll().execute()
  const additionalCards = await db.selectFrom('additionalCards').select(['hash', 'personId']).execute()
  const erasedHashes = new Set(
    (await db.selectFrom('erasedReferences').selectAll().execute()).map(({ hash }) => hash),
  )
  return {
    groups: [...groupsById.values()],
    groupsByAlias: new Map(
      aliases.flatMap(({ name, groupId }) =>
        groupsById.has(groupId) ? [[name, groupsById.get(groupId)!]] : [],
      ),
    ),
    people,
    withdrawnCards: new Map(cards.map((card) => [card.hash, card])),
    additionalCardholderIds: new Map(additionalCards.map(({ hash, personId }) => [hash, personId])),
    findErasedHash(key) {
      const hash = erasedHashes.size > 0 ? hashReference(site, key) : ''
      return erasedHashes.has(hash) ? hash : undefined
    },
  }
}

/** Everything about a person that a plan depends on, apart from their card, which another step may take first. */
export function computeFingerprint({ person, groups, restrictions }: StoredPerson): string {
  const { name, reference, email, validFrom, validUntil, suspended } = person
  return JSON.stringify([
    name,
    reference,
    email,
    validFrom,
    validUntil,
    suspended,
    groups.map(({ id }) => id).sort(),
    restrictions.toSorted(),
  ])
}

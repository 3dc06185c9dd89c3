import { sql, type Transaction } from 'kysely'
import { toSearchText } from '../../people/fields.ts'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  `create table "groupAliases" (
    name text not null primary key,
    "groupId" text not null references groups (id) on delete cascade)`,
  `create table "rosterBatches" (
    "importId" text not null,
    position integer not null,
    "createdAt" bigint not null,
    steps text not null,
    primary key ("importId", position))`,
  'create table "rosterImports" (id text not null primary key, settings text not null)',
]

export async function addRosterTables(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
  // Format 3 also folds apostrophes, hyphens and letters such as ø.
  for (const person of await trx
    .selectFrom('people')
    .select(['id', 'name', 'reference', 'searchText'])
    .execute()) {
    const searchText = toSearchText(`${person.name} ${person.reference ?? ''}`)
    if (searchText !== person.searchText)
      await trx.updateTable('people').set({ searchText }).where('id', '=', person.id).execute()
  }
}

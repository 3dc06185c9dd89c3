import { sql, type Transaction } from 'kysely'
import type { Tables } from './schema.ts'

const STATEMENTS = [
  `create table "withdrawnCards" (
    hash text not null primary key,
    "personId" text references people (id) on delete set null,
    "byHand" integer not null)`,
  'create index "withdrawnCards_personId" on "withdrawnCards" ("personId")',
  `create table restrictions (
    "personId" text not null references people (id) on delete cascade,
    what text not null,
    primary key ("personId", what))`,
  'create table "erasedReferences" (hash text not null primary key)',
  'alter table attempts add column "cardHash" text',
  // Format 1 does not record which restrictions were set manually, so all are treated as manual.
  `insert into restrictions select id, 'suspended' from people where suspended = 1`,
  `insert into restrictions select id, 'validFrom' from people where "validFrom" is not null`,
  `insert into restrictions select id, 'validUntil' from people where "validUntil" is not null`,
]

export async function addRestrictionTables(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

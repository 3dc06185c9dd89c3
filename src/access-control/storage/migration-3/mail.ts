import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  'create table integrations (name text not null primary key, config bytea not null)',
  `create table "mailOutbox" (
    id text not null primary key,
    "personId" text references people (id) on delete cascade,
    "linkHash" text references links (hash) on delete cascade,
    message bytea not null,
    priority integer not null,
    "attemptCount" integer not null,
    "nextAttemptAt" bigint,
    "lastError" text,
    "createdAt" bigint not null,
    "expiresAt" bigint not null)`,
  'create index "mailOutbox_due" on "mailOutbox" (priority, "nextAttemptAt")',
  'create index "mailOutbox_personId" on "mailOutbox" ("personId")',
  'create index "mailOutbox_linkHash" on "mailOutbox" ("linkHash")',
]

export async function addMailTables(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

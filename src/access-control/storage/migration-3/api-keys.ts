import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  `create table collections (
    id text not null primary key,
    name text not null unique,
    descriptor text,
    "exampleCount" integer not null,
    revision bigint not null,
    "createdAt" bigint not null)`,
  `create table subjects (
    id text not null primary key,
    "collectionId" text not null references collections (id) on delete cascade,
    name text,
    revision bigint not null,
    unique ("collectionId", name))`,
  'create index "subjectsByRevision" on subjects ("collectionId", revision, id)',
  `create table examples (
    id text not null primary key,
    "collectionId" text not null references collections (id) on delete cascade,
    "subjectId" text not null references subjects (id) on delete cascade,
    sealed bytea not null,
    "createdAt" bigint not null)`,
  'create index "examplesBySubject" on examples ("subjectId")',
  'create index "examplesByAge" on examples ("collectionId", "createdAt", id)',
  `create table "apiKeys" (
    id text not null primary key,
    hash text not null unique,
    name text not null,
    role text,
    "collectionId" text references collections (id) on delete cascade,
    "createdAt" bigint not null,
    "lastUsedAt" bigint)`,
]

export async function addApiKeyTables(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

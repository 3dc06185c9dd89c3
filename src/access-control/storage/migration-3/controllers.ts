import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  `create table controllers (
    id text not null primary key,
    name text not null,
    "snapshotSeconds" integer not null,
    hash text unique,
    "pairedAt" bigint,
    "lastSeenAt" bigint,
    url text,
    "appliedSeq" bigint,
    "snapshotExpiresAt" bigint,
    "createdAt" bigint not null)`,
  'create table "controllerReceipts" (id text not null primary key, "receivedAt" bigint not null)',
  'create index "controllerReceipts_receivedAt" on "controllerReceipts" ("receivedAt")',
  `create table "controllerCommands" (
    id text not null primary key,
    "controllerId" text not null references controllers (id) on delete cascade,
    kind text not null,
    "doorId" text not null,
    actor text not null,
    "expiresAt" bigint not null,
    delivered integer not null,
    result text)`,
  'alter table doors add column "controllerId" text references controllers (id) on delete set null',
  'alter table site add column "snapshotExpiresAt" bigint',
]

export async function addControllers(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

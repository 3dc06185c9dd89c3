import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  `create table devices (
    id text not null primary key,
    "doorId" text not null references doors (id) on delete cascade,
    kind text not null,
    name text not null,
    config bytea not null,
    "createdAt" bigint not null)`,
  `create table "doorSettings" (
    "doorId" text not null primary key references doors (id) on delete cascade,
    "operatorUnlock" integer not null,
    schedule text)`,
  `create table "doorStates" (
    "doorId" text not null primary key references doors (id) on delete cascade,
    "unlockedUntil" bigint,
    "attemptId" text,
    "personId" text,
    "firstPersonAt" bigint,
    "leaseUntil" bigint)`,
  `create table "deviceStates" (
    "deviceId" text not null primary key references devices (id) on delete cascade,
    active integer,
    "changedAt" bigint,
    cause text,
    "personId" text,
    "pendingCard" text)`,
  `create table "deviceMessages" (
    "deviceId" text not null references devices (id) on delete cascade,
    "messageId" text not null,
    "receivedAt" bigint not null,
    primary key ("deviceId", "messageId"))`,
  'create table leases (name text not null primary key, holder text not null, "expiresAt" bigint not null)',
  `create table alarms (
    id text not null primary key,
    kind text not null,
    subject text not null,
    "doorId" text references doors (id) on delete cascade,
    "personId" text,
    detail text not null,
    "raisedAt" bigint not null,
    "clearedAt" bigint,
    "acknowledgedAt" bigint,
    "alertedAt" bigint)`,
  'create index alarms_active on alarms (kind, subject) where "clearedAt" is null',
  'create index alarms_unacknowledged on alarms ("raisedAt") where "acknowledgedAt" is null',
  'create index alarms_unalerted on alarms ("raisedAt") where "alertedAt" is null',
  `create table "alertDestinations" (
    id text not null primary key,
    config bytea not null,
    "createdAt" bigint not null,
    "lastSuccessAt" bigint,
    "lastError" text)`,
  `create table "alertDeliveries" (
    id text not null primary key,
    "destinationId" text not null references "alertDestinations" (id) on delete cascade,
    "alarmIds" text not null,
    "createdAt" bigint not null,
    "attemptCount" integer not null,
    "dueAt" bigint)`,
  'create index "alertDeliveries_due" on "alertDeliveries" ("dueAt") where "dueAt" is not null',
]

export async function addDeviceTables(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  `alter table doors add column "modeSchedule" text not null default '[]'`,
  'alter table doors add column "cameraFallback" integer not null default 0',
  'alter table people add column "passStartsAt" bigint',
  'alter table people add column "passEndsAt" bigint',
  'alter table people add column "unlockSeconds" integer',
  'alter table groups add column "visitorHours" integer',
  `create table "additionalCards" (
    hash text not null primary key,
    "personId" text not null references people (id) on delete cascade,
    ending text not null,
    "createdAt" bigint not null)`,
  'create index "additionalCards_personId" on "additionalCards" ("personId")',
  `create table exemptions (
    "personId" text not null references people (id) on delete cascade,
    kind text not null,
    "validFrom" text not null,
    "validUntil" text not null,
    reason text not null,
    note text,
    primary key ("personId", kind))`,
  'create table "doorGroups" (id text not null primary key, name text not null)',
  `create table "doorGroupMembers" (
    "doorId" text not null references doors (id) on delete cascade,
    "doorGroupId" text not null references "doorGroups" (id) on delete cascade,
    primary key ("doorId", "doorGroupId"))`,
  `create table "doorGroupRules" (
    id text not null primary key,
    "doorGroupId" text not null references "doorGroups" (id) on delete cascade,
    "groupId" text not null references groups (id) on delete cascade,
    windows text not null,
    "onHolidays" integer not null)`,
  'create index "doorGroupRules_doorGroupId" on "doorGroupRules" ("doorGroupId")',
]

export async function addModesAndCredentials(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

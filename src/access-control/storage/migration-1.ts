import { PostgresAdapter, sql, type Transaction } from 'kysely'
import type { Tables } from './schema.ts'

const TEXT = 'text not null'
const INTEGER = 'integer not null'
const TIMESTAMP = 'bigint not null'
/** PostgreSQL's binary type. SQLite accepts any type name and stores blobs unchanged. */
const BYTES = 'bytea not null'
const PRIMARY_KEY = 'text not null primary key'
const defineForeignKey = (table: string): string =>
  `text not null references "${table}" (id) on delete cascade`

const TABLES: Record<string, Record<string, string>> = {
  site: {
    id: 'integer primary key',
    name: TEXT,
    timeZone: TEXT,
    retentionDays: INTEGER,
    lockdown: INTEGER,
    keyCheck: TEXT,
    revision: INTEGER,
  },
  accounts: {
    id: PRIMARY_KEY,
    username: `${TEXT} unique`,
    role: TEXT,
    passwordHash: TEXT,
    disabled: INTEGER,
    createdAt: TIMESTAMP,
  },
  sessions: {
    hash: PRIMARY_KEY,
    accountId: defineForeignKey('accounts'),
    createdAt: TIMESTAMP,
    expiresAt: TIMESTAMP,
  },
  links: { hash: PRIMARY_KEY, purpose: TEXT, subject: 'text', expiresAt: TIMESTAMP },
  people: {
    id: PRIMARY_KEY,
    reference: 'text',
    referenceKey: 'text unique',
    searchText: `${TEXT} default ''`,
    name: TEXT,
    validFrom: 'text',
    validUntil: 'text',
    suspended: INTEGER,
    cardHash: 'text unique',
    cardEnding: 'text',
    pinHash: 'text',
    consentedAt: 'bigint',
    consentVersion: 'text',
    revision: INTEGER,
    createdAt: TIMESTAMP,
  },
  groups: { id: PRIMARY_KEY, name: `${TEXT} unique` },
  memberships: { personId: defineForeignKey('people'), groupId: defineForeignKey('groups') },
  templates: {
    id: PRIMARY_KEY,
    personId: defineForeignKey('people'),
    status: TEXT,
    descriptor: TEXT,
    count: INTEGER,
    sealed: BYTES,
    createdAt: TIMESTAMP,
  },
  doors: {
    id: PRIMARY_KEY,
    name: TEXT,
    mode: TEXT,
    lockdown: INTEGER,
    unlockSeconds: INTEGER,
    lock: BYTES,
    createdAt: TIMESTAMP,
  },
  rules: {
    id: PRIMARY_KEY,
    doorId: defineForeignKey('doors'),
    groupId: defineForeignKey('groups'),
    windows: TEXT,
    onHolidays: INTEGER,
  },
  holidays: { date: PRIMARY_KEY, name: TEXT },
  kiosks: {
    id: PRIMARY_KEY,
    doorId: defineForeignKey('doors'),
    hash: `${TEXT} unique`,
    pairedAt: TIMESTAMP,
    lastSeenAt: 'bigint',
  },
  attempts: {
    id: PRIMARY_KEY,
    doorId: defineForeignKey('doors'),
    kioskId: defineForeignKey('kiosks'),
    step: INTEGER,
    expiresAt: TIMESTAMP,
  },
  throttles: { key: PRIMARY_KEY, failures: INTEGER, lastFailureAt: TIMESTAMP, blockedUntil: TIMESTAMP },
  audit: {
    seq: 'integer primary key',
    at: TIMESTAMP,
    kind: TEXT,
    actor: TEXT,
    doorId: 'text',
    personId: 'text',
    attemptId: 'text',
    outcome: 'text',
    reason: 'text',
    detail: TEXT,
    mac: TEXT,
  },
  auditEnds: {
    id: 'integer primary key',
    firstSeq: INTEGER,
    firstPrevious: TEXT,
    lastSeq: INTEGER,
    lastMac: TEXT,
    mac: TEXT,
  },
}

const INDEXES: [table: string, ...columns: string[]][] = [
  ['sessions', 'accountId'],
  ['links', 'subject'],
  ['people', 'searchText', 'id'],
  ['people', 'revision'],
  ['memberships', 'groupId', 'personId'],
  ['templates', 'personId', 'status'],
  ['templates', 'status', 'createdAt'],
  ['rules', 'doorId'],
  ['rules', 'groupId'],
  ['kiosks', 'doorId'],
  ['attempts', 'expiresAt'],
  ['audit', 'at', 'seq'],
  ['audit', 'kind', 'seq'],
  ['audit', 'actor', 'seq'],
  ['audit', 'personId', 'seq'],
  ['audit', 'attemptId', 'seq'],
  ['audit', 'doorId', 'seq'],
  ['audit', 'outcome', 'seq'],
  ['audit', 'reason', 'seq'],
]

export async function createTables(trx: Transaction<Tables>): Promise<void> {
  // SQLite's `integer` has 64 bits, and only a primary key of exactly that type aliases the rowid.
  const integerType = trx.getExecutor().adapter instanceof PostgresAdapter ? 'bigint' : 'integer'
  for (const [table, columns] of Object.entries(TABLES)) {
    const definitions = Object.entries(columns).map(
      ([name, type]) => sql`${sql.id(name)} ${sql.raw(type.replace('integer', integerType))}`,
    )
    await sql`create table ${sql.id(table)} (${sql.join(definitions)})`.execute(trx)
  }
  for (const [table, ...columns] of INDEXES) {
    await trx.schema
      .createIndex([table, ...columns].join('_'))
      .on(table)
      .columns(columns)
      .execute()
  }
  await trx.schema
    .createIndex('memberships_once')
    .unique()
    .on('memberships')
    .columns(['personId', 'groupId'])
    .execute()
}

/** Copies all of a site's tables between SQLite and PostgreSQL databases, in pages. */
import { createHash } from 'node:crypto'
import { type Kysely, sql } from 'kysely'
import { InputError } from '../../core/index.ts'
import type { Database, Transaction } from '../context.ts'
import { siteMigrator } from '../storage/migrations.ts'
import type { Tables } from '../storage/schema.ts'

type Row = Record<string, unknown>

/** The unique key columns of every table, in foreign key order: parents before children. */
export const TABLE_KEYS: Record<Exclude<keyof Tables, 'migrations'>, string[]> = {
  site: ['id'],
  accounts: ['id'],
  collections: ['id'],
  subjects: ['id'],
  examples: ['id'],
  apiKeys: ['id'],
  sessions: ['hash'],
  links: ['hash'],
  people: ['id'],
  integrations: ['name'],
  mailOutbox: ['id'],
  additionalCards: ['hash'],
  exemptions: ['personId', 'kind'],
  groups: ['id'],
  groupAliases: ['name'],
  rosterBatches: ['importId', 'position'],
  rosterImports: ['id'],
  memberships: ['personId', 'groupId'],
  restrictions: ['personId', 'what'],
  withdrawnCards: ['hash'],
  erasedReferences: ['hash'],
  templates: ['id'],
  lookAlikes: ['personId', 'otherId'],
  controllers: ['id'],
  controllerReceipts: ['id'],
  controllerCommands: ['id'],
  doors: ['id'],
  devices: ['id'],
  doorSettings: ['doorId'],
  doorStates: ['doorId'],
  deviceStates: ['deviceId'],
  deviceMessages: ['deviceId', 'messageId'],
  leases: ['name'],
  alarms: ['id'],
  alertDestinations: ['id'],
  alertDeliveries: ['id'],
  rules: ['id'],
  doorGroups: ['id'],
  doorGroupMembers: ['doorId', 'doorGroupId'],
  doorGroupRules: ['id'],
  holidays: ['date'],
  kiosks: ['id'],
  attempts: ['id'],
  throttles: ['key'],
  audit: ['seq'],
  auditEnds: ['id'],
}
const PAGE_SIZE = 500

async function* iteratePages(db: Database, table: string, keyColumns: string[]): AsyncGenerator<Row[]> {
  const columns = sql.join(keyColumns.map((name) => sql.id(name)))
  let whereClause = sql``
  for (;;) {
    const page = sql<Row>`select * from ${sql.id(table)} ${whereClause} order by ${columns} limit ${sql.lit(PAGE_SIZE)}`
    const { rows } = await page.execute(db)
    if (rows.length > 0) yield rows
    if (rows.length < PAGE_SIZE) return
    whereClause = sql`where (${columns}) > (${sql.join(keyColumns.map((name) => rows[PAGE_SIZE - 1][name]))})`
  }
}

/**
 * Sums the hashes of `rows`. The result is independent of row order, because the two databases may collate
 * text differently.
 */
function computeChecksum(rows: Row[]): bigint {
  const toSerializable = (value: unknown): unknown =>
    value instanceof Uint8Array ? [Buffer.from(value).toString('base64')] : value
  return rows.reduce((sum, row) => {
    const text = JSON.stringify(
      Object.keys(row)
        .toSorted()
        .map((name) => toSerializable(row[name])),
    )
    return sum + BigInt(`0x${createHash('sha256').update(text).digest('hex')}`)
  }, 0n)
}

/**
 * Copies `source`, which must not change meanwhile, into the empty database `target`. Verifies each table by
 * checksum.
 */
export async function copySite(source: Database, target: Transaction): Promise<void> {
  if ((await siteMigrator.getVersion(target)) > 0) {
    throw new InputError('That database already holds a site. Give an empty one. Nothing was changed.')
  }
  await siteMigrator.migrate(target, 0)
  const untypedTarget = target as unknown as Kysely<Record<string, Row>>
  for (const [table, keyColumns] of Object.entries(TABLE_KEYS)) {
    let checksumDifference = 0n
    for await (const rows of iteratePages(source, table, keyColumns)) {
      await untypedTarget.insertInto(table).values(rows).execute()
      checksumDifference += computeChecksum(rows)
    }
    for await (const rows of iteratePages(target, table, keyColumns)) {
      checksumDifference -= computeChecksum(rows)
      // Keep-alive: a PostgreSQL source would otherwise reach its idle-in-transaction timeout.
      await sql`select 1`.execute(source)
    }
    if (checksumDifference !== 0n) {
      throw new InputError(
        `The copy of the table "${table}" differs from the original, so it was not kept. Check that the database's encoding is UTF8.`,
      )
    }
  }
}

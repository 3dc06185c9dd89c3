/** A restore keeps the latest API keys and collections, so that it revives no revoked key or erased subject. */
import { splitIntoBatches } from '../../database/index.ts'
import type { Database, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'

/** Parents before children. */
const API_TABLES = ['collections', 'subjects', 'examples', 'apiKeys'] as const

export type ApiRows = ReadonlyMap<(typeof API_TABLES)[number], readonly Tables[(typeof API_TABLES)[number]][]>

export const readApiRows = async (db: Database): Promise<ApiRows> =>
  new Map(
    await Array.fromAsync(
      API_TABLES,
      async (table) => [table, await db.selectFrom(table).selectAll().execute()] as const,
    ),
  ) as ApiRows

export async function replaceApiRows(trx: Transaction, latestRows: ApiRows): Promise<void> {
  for (const table of API_TABLES.toReversed()) await trx.deleteFrom(table).execute()
  for (const [table, rows] of latestRows)
    for (const batch of splitIntoBatches(rows)) await trx.insertInto(table).values(batch).execute()
}

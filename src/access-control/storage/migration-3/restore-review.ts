import type { Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

export async function addRestoreReview(trx: Transaction<Tables>): Promise<void> {
  await trx.schema.alterTable('site').addColumn('changesLostSince', 'bigint').execute()
}

import { sql, type Transaction } from 'kysely'
import { IS_BATCH_EVENT, IS_LATE_EVENT, LATE_EVENT_TIME } from '../../audit/conditions.ts'
import type { Tables } from '../schema.ts'

export async function addAuditIndexes(trx: Transaction<Tables>): Promise<void> {
  await sql`create index audit_batches on audit (seq) where ${IS_BATCH_EVENT}`.execute(trx)
  await sql`create index audit_late on audit ((${LATE_EVENT_TIME})) where ${IS_LATE_EVENT}`.execute(trx)
}

import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

export async function addKioskState(trx: Transaction<Tables>): Promise<void> {
  await sql`alter table kiosks add column name text`.execute(trx)
  await sql`alter table kiosks add column "cameraFailedAt" bigint`.execute(trx)
}

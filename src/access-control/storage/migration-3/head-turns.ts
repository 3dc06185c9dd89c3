import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

/** Doors of earlier formats always asked for three turns. */
export async function addHeadTurns(trx: Transaction<Tables>): Promise<void> {
  await sql`alter table doors add column "headTurns" integer not null default 3`.execute(trx)
}

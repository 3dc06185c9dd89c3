import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

export async function addEmailAddresses(trx: Transaction<Tables>): Promise<void> {
  await sql`alter table people add column email text`.execute(trx)
  await sql`create index people_email on people (email)`.execute(trx)
}

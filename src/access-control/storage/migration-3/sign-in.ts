import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  'alter table accounts add column "oidcSubject" text',
  'create unique index "accounts_oidcSubject" on accounts ("oidcSubject")',
  'alter table accounts add column "totpSecret" bytea',
  'alter table accounts add column "totpCounter" bigint',
]

export async function addSignInMethods(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

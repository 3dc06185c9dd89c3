import { sql, type Transaction } from 'kysely'
import { parseEventDetail } from '../../audit/detail.ts'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  'alter table doors add column "lockFailure" text',
  'alter table attempts add column "startedAt" bigint not null default 0',
  'update attempts set "startedAt" = "expiresAt"',
]

/** Earlier formats record a lock's failure only in the audit log: its last unlock, or else a later test. */
async function copyLockFailure(trx: Transaction<Tables>, doorId: string): Promise<void> {
  const findLastEvent = (kind: string): Promise<Tables['audit'] | undefined> =>
    trx
      .selectFrom('audit')
      .selectAll()
      .where((eb) => eb.and({ doorId, kind }))
      .orderBy('seq', 'desc')
      .limit(1)
      .executeTakeFirst()
  const [unlock, test] = [await findLastEvent('lock.answered'), await findLastEvent('lock.tested')]
  const event = unlock?.outcome === 'failed' || (unlock?.seq ?? 0) > (test?.seq ?? 0) ? unlock : test
  if (event?.outcome !== 'failed') return
  const detail = String(parseEventDetail(event.detail).answer ?? '')
  const lockFailure = JSON.stringify({ of: event === unlock ? 'unlock' : 'test', at: event.at, detail })
  await trx.updateTable('doors').set({ lockFailure }).where('id', '=', doorId).execute()
}

export async function addDoorState(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
  for (const { id } of await trx.selectFrom('doors').select('id').execute()) await copyLockFailure(trx, id)
}

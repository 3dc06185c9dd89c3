import { sql, type Transaction } from 'kysely'
import { parseEventDetail } from '../../audit/detail.ts'
import type { Tables } from '../schema.ts'

export async function addLookAlikes(trx: Transaction<Tables>): Promise<void> {
  await sql`create table "lookAlikes" (
    "personId" text not null references people (id) on delete cascade,
    "otherId" text not null references people (id) on delete cascade,
    primary key ("personId", "otherId"))`.execute(trx)
  await sql`create index "lookAlikes_otherId" on "lookAlikes" ("otherId")`.execute(trx)
  // Earlier formats record an allowed duplicate only in the audit log.
  const events = await trx
    .selectFrom('audit')
    .select(['personId', 'detail'])
    .where('reason', '=', 'duplicate-allowed')
    .execute()
  for (const { personId, detail } of events) {
    const ids = sql.join([personId, String(parseEventDetail(detail).resembles)])
    await sql`insert into "lookAlikes"
      select a.id, b.id from people as a, people as b where a.id in (${ids}) and b.id in (${ids}) and a.id <> b.id
      on conflict do nothing`.execute(trx)
  }
}

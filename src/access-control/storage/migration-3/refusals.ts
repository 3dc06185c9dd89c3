import { sql, type Transaction } from 'kysely'
import type { Tables } from '../schema.ts'

const STATEMENTS = [
  'alter table people add column refusal text',
  'alter table people add column "refusedAt" bigint',
  // Earlier formats record a refusal only in the audit log. It holds unless a consent or enrollment follows it.
  `update people
    set refusal = case audit.kind when 'invitation.declined' then 'declined' else 'withdrawn' end,
      "refusedAt" = audit.at
    from audit
    where audit."personId" = people.id
      and audit.kind in ('invitation.declined', 'consent.withdrawn')
      and audit.seq in (
        select max(seq) from audit
        where kind in ('invitation.declined', 'consent.withdrawn', 'consent.given', 'enrolment.submitted',
          'enrolment.completed')
        group by "personId")`,
  // Earlier formats kept the pending templates, and the consent, of an invitee who then declined.
  `delete from templates
    where status = 'pending' and "personId" in (select id from people where refusal = 'declined')`,
  `update people set "consentedAt" = null, "consentVersion" = null
    where refusal = 'declined' and id not in (select "personId" from templates)`,
]

export async function addRefusals(trx: Transaction<Tables>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(trx)
}

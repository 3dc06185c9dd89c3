import { quote, ServiceError } from '../../core/index.ts'
import type { Database } from '../context.ts'
import { requirePerson } from '../people/queries.ts'

export interface Recipient {
  readonly id: string
  readonly name: string
  readonly email: string
}

/**
 * Returns the people whose `column` is in `values` and who can be mailed. An address that several people share gets
 * no mail, because its reader could act as any of them.
 */
export function findRecipients(
  db: Database,
  column: 'id' | 'email',
  values: readonly string[],
): Promise<Recipient[]> {
  return db
    .selectFrom('people')
    .select(['id', 'name', 'email'])
    .where(column, 'in', values)
    .where('email', 'is not', null)
    .where(({ exists, not, selectFrom }) =>
      not(
        exists(
          selectFrom('people as other')
            .select('other.id')
            .whereRef('other.email', '=', 'people.email')
            .whereRef('other.id', '!=', 'people.id'),
        ),
      ),
    )
    .$narrowType<{ email: string }>()
    .execute()
}

export async function requireRecipient(db: Database, personId: string): Promise<Recipient> {
  const [recipient] = await findRecipients(db, 'id', [personId])
  if (recipient) return recipient
  const { name, email } = await requirePerson(db, personId)
  throw new ServiceError(
    'conflict',
    email === null
      ? `${quote(name)} has no e-mail address.`
      : `Someone else has the address ${quote(email)} too, so no link is mailed to it.`,
  )
}

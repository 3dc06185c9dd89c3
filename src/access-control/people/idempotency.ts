/** Makes a retried creation of a person return the first result, by deriving their id from the request's key. */
import { quote, ServiceError } from '../../core/index.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { readPerson } from './queries.ts'
import type { Person, PersonInput } from './schemas.ts'

/** Returns a version 8 UUID. It is a MAC, so that a client cannot choose the id of another person. */
export function derivePersonId(site: Site, actor: Actor, idempotencyKey: string): string {
  const mac = site.keys.computeMac('person-id', JSON.stringify(['id' in actor && actor.id, idempotencyKey]))
  const hex = Buffer.from(mac, 'base64url').toString('hex')
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5')
}

/** Returns the person `id` if an earlier request created them. Throws if they differ from `input`. */
export async function findCreatedPerson(
  trx: Transaction,
  id: string,
  input: PersonInput,
): Promise<Person | undefined> {
  if (!(await trx.selectFrom('people').select('id').where('id', '=', id).executeTakeFirst())) return undefined
  const person = await readPerson(trx, id)
  const hasSameFields = (
    ['name', 'reference', 'email', 'validFrom', 'validUntil', 'suspended'] as const
  ).every((field) => input[field] === undefined || input[field] === person[field])
  const groupIds = new Set(person.groups.map((group) => group.id))
  if (hasSameFields && groupIds.symmetricDifference(new Set(input.groupIds)).size === 0) return person
  throw new ServiceError(
    'conflict',
    `An earlier try already added ${quote(person.name)}, with other details. Change them on that person's page.`,
  )
}

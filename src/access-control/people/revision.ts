import { splitIntoBatches } from '../../database/index.ts'
import type { Transaction } from '../context.ts'

/**
 * Invalidates in-memory galleries, and returns the new revision. `personIds` are the people whose templates
 * or groups changed; omit it for a change of rules or a deleted person.
 */
export async function incrementRevision(
  trx: Transaction,
  personIds: readonly string[] = [],
): Promise<number> {
  const { revision } = await trx
    .updateTable('site')
    .set((eb) => ({ revision: eb('revision', '+', 1) }))
    .returning('revision')
    .executeTakeFirstOrThrow()
  for (const ids of splitIntoBatches(personIds)) {
    await trx.updateTable('people').set({ revision }).where('id', 'in', ids).execute()
  }
  return revision
}

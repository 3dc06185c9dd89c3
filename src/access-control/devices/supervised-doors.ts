import type { Database } from '../context.ts'

/** The doors whose devices the servers supervise. */
export async function listSupervisedDoorIds(db: Database): Promise<string[]> {
  return (await db.selectFrom('doors').select('id').where('controllerId', 'is', null).execute()).map(
    ({ id }) => id,
  )
}

/** Pairs of people, such as twins, whose faces an administrator enrolled although they match. */
import type { Database, Transaction } from '../context.ts'

export async function recordLookAlikes(trx: Transaction, firstId: string, secondId: string): Promise<void> {
  await trx
    .insertInto('lookAlikes')
    .values([
      { personId: firstId, otherId: secondId },
      { personId: secondId, otherId: firstId },
    ])
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}

/** True only on a controller, which lacks people without a rule at its doors, and so cannot tell the two apart. */
export async function hasAbsentLookAlike(db: Database, personId: string): Promise<boolean> {
  const absent = await db
    .selectFrom('lookAlikes')
    .leftJoin('people', 'people.id', 'otherId')
    .select('otherId')
    .where('personId', '=', personId)
    .where('people.id', 'is', null)
    .execute()
  return absent.length > 0
}

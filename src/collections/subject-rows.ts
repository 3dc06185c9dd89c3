import { quote } from '../core/index.ts'
import { CollectionError } from './errors.ts'
import type { CollectionDatabase, CollectionTransaction } from './store.ts'

export async function findSubjectId(
  db: CollectionDatabase,
  collectionId: string,
  name: string,
): Promise<string | undefined> {
  const query = db.selectFrom('subjects').select('id')
  return (await query.where((eb) => eb.and({ collectionId, name })).executeTakeFirst())?.id
}

export async function requireSubjectId(
  db: CollectionDatabase,
  collectionId: string,
  name: string,
): Promise<string> {
  const id = await findSubjectId(db, collectionId, name)
  if (id) return id
  throw new CollectionError('no-subject', `There is no subject ${quote(name)}.`)
}

export async function insertSubject(
  trx: CollectionTransaction,
  collectionId: string,
  name: string,
  revision: number,
): Promise<string> {
  const id = crypto.randomUUID()
  await trx.insertInto('subjects').values({ id, collectionId, name, revision }).execute()
  return id
}

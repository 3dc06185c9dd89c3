/** The subjects of a collection: the named people whose examples it holds. */
import { setImmediate } from 'node:timers/promises'
import { quote } from '../core/index.ts'
import { CollectionError } from './errors.ts'
import { deleteExamples } from './examples.ts'
import { advanceRevision, type CollectionStore, type CollectionTransaction } from './store.ts'
import { findSubjectId, insertSubject, requireSubjectId } from './subject-rows.ts'

const PAGE_SIZE = 1000

/** Reads in pages, so that a large collection does not block the thread. */
export async function listSubjects({ db }: CollectionStore, collectionId: string): Promise<string[]> {
  const names: string[] = []
  for (;;) {
    const rows = await db
      .selectFrom('subjects')
      .select('name')
      .where('collectionId', '=', collectionId)
      .where('name', '>', names.at(-1) ?? '')
      .orderBy('name')
      .limit(PAGE_SIZE)
      .execute()
    names.push(...rows.map(({ name }) => name!))
    if (rows.length < PAGE_SIZE) return names
    await setImmediate()
  }
}

export async function addSubject(store: CollectionStore, collectionId: string, name: string): Promise<void> {
  await store.write(async (trx) => {
    if (await findSubjectId(trx, collectionId, name))
      throw new CollectionError('subject-exists', `The subject ${quote(name)} already exists.`)
    await insertSubject(trx, collectionId, name, await advanceRevision(trx, collectionId))
  })
}

/** If a subject `newName` exists, the two are merged. Returns false if the names are equal. */
export function renameSubject(
  store: CollectionStore,
  collectionId: string,
  name: string,
  newName: string,
): Promise<boolean> {
  return store.write(async (trx) => {
    const id = await requireSubjectId(trx, collectionId, name)
    if (name === newName) return false
    const targetId = await findSubjectId(trx, collectionId, newName)
    const revision = await advanceRevision(trx, collectionId)
    const updateSubject = trx.updateTable('subjects').set({ revision })
    await updateSubject
      .set({ name: targetId ? null : newName })
      .where('id', '=', id)
      .execute()
    if (targetId) {
      await trx.updateTable('examples').set({ subjectId: targetId }).where('subjectId', '=', id).execute()
      await updateSubject.where('id', '=', targetId).execute()
    }
    return true
  })
}

async function eraseSubjects(trx: CollectionTransaction, collectionId: string, ids: string[]): Promise<void> {
  const { numDeletedRows } = await trx.deleteFrom('examples').where('subjectId', 'in', ids).executeTakeFirst()
  const revision = await advanceRevision(trx, collectionId, -Number(numDeletedRows))
  await trx.updateTable('subjects').set({ name: null, revision }).where('id', 'in', ids).execute()
}

/** Erases the subject's name and embeddings. */
export async function deleteSubject(
  store: CollectionStore,
  collectionId: string,
  name: string,
): Promise<void> {
  await store.write(async (trx) =>
    eraseSubjects(trx, collectionId, [await requireSubjectId(trx, collectionId, name)]),
  )
  await store.scrub()
}

/** Uses many short transactions, so that doors can write in between. Returns the number of subjects. */
export async function deleteAllSubjects(store: CollectionStore, collectionId: string): Promise<number> {
  await deleteExamples(store, collectionId, {})
  let count = 0
  for (;;) {
    const rows = await store.db
      .selectFrom('subjects')
      .select('id')
      .where('collectionId', '=', collectionId)
      .where('name', '>', '')
      .limit(PAGE_SIZE)
      .execute()
    if (rows.length === 0) break
    const ids = rows.map(({ id }) => id)
    await store.write((trx) => eraseSubjects(trx, collectionId, ids))
    count += ids.length
    await setImmediate()
  }
  await store.scrub()
  return count
}

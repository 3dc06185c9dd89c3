/** The examples of a collection: one encrypted embedding for each uploaded image. No image is stored. */
import { setImmediate } from 'node:timers/promises'
import { quote, ServiceError } from '../core/index.ts'
import type { Embedding } from '../face/index.ts'
import { CollectionError } from './errors.ts'
import {
  advanceRevision,
  type CollectionDatabase,
  type CollectionStore,
  type CollectionTables,
  requireCollection,
} from './store.ts'
import { findSubjectId, insertSubject } from './subject-rows.ts'

export const MAX_EXAMPLES = { perCollection: 2_000_000, perSubject: 10_000 }
const DELETE_BATCH_SIZE = 500

export interface Example {
  readonly id: string
  readonly subject: string
}

/** Without a field, selects every example. */
export interface ExampleFilter {
  readonly subject?: string
  readonly ids?: readonly string[]
}

const getAssociatedData = (id: string, descriptor: string): string => `example ${id} ${descriptor}`

export const encryptExample = ({ keys }: CollectionStore, id: string, embedding: Embedding): Uint8Array =>
  keys.encrypt(embedding.vector, getAssociatedData(id, embedding.descriptor))

export const decryptExample = (
  { keys }: CollectionStore,
  { id, sealed }: Pick<CollectionTables['examples'], 'id' | 'sealed'>,
  descriptor: string,
): Embedding => ({ descriptor, vector: keys.decrypt(sealed, getAssociatedData(id, descriptor)) })

// oxlint-disable-next-line typescript/explicit-function-return-type -- Kysely infers the type of a join
const selectExamples = (db: CollectionDatabase, collectionId: string, { subject, ids }: ExampleFilter) =>
  db
    .selectFrom('examples')
    .innerJoin('subjects', 'subjects.id', 'examples.subjectId')
    // Each filter is served by a different index.
    .where(subject === undefined ? 'examples.collectionId' : 'subjects.collectionId', '=', collectionId)
    .$if(subject !== undefined, (query) => query.where('subjects.name', '=', subject!))
    .$if(ids !== undefined, (query) => query.where('examples.id', 'in', ids!))

async function countExamples(
  db: CollectionDatabase,
  collectionId: string,
  subject?: string,
): Promise<number> {
  if (subject === undefined) return (await requireCollection(db, collectionId)).exampleCount
  const { count } = await selectExamples(db, collectionId, { subject })
    .select((eb) => eb.fn.countAll().as('count'))
    .executeTakeFirstOrThrow()
  return Number(count)
}

/** Adds `embedding` to `subject`, which is created if it does not exist. */
export function addExample(
  store: CollectionStore,
  collectionId: string,
  subject: string,
  embedding: Embedding,
): Promise<Example> {
  const { descriptor } = embedding
  return store.write(async (trx) => {
    const collection = await requireCollection(trx, collectionId)
    if ((collection.descriptor ?? descriptor) !== descriptor)
      throw new ServiceError('conflict', "The collection's network has just changed. Send the image again.")
    if (collection.exampleCount >= MAX_EXAMPLES.perCollection)
      throw new ServiceError('conflict', `A collection holds at most ${MAX_EXAMPLES.perCollection} examples.`)
    if ((await countExamples(trx, collectionId, subject)) >= MAX_EXAMPLES.perSubject)
      throw new ServiceError('conflict', `A subject has at most ${MAX_EXAMPLES.perSubject} examples.`)
    await trx.updateTable('collections').set({ descriptor }).where('id', '=', collectionId).execute()
    const revision = await advanceRevision(trx, collectionId, 1)
    const existingId = await findSubjectId(trx, collectionId, subject)
    if (existingId) await trx.updateTable('subjects').set({ revision }).where('id', '=', existingId).execute()
    const subjectId = existingId ?? (await insertSubject(trx, collectionId, subject, revision))
    const id = crypto.randomUUID()
    const sealed = encryptExample(store, id, embedding)
    await trx
      .insertInto('examples')
      .values({ id, collectionId, subjectId, sealed, createdAt: store.clock() })
      .execute()
    return { id, subject }
  })
}

/** One page of examples, oldest first. `page` counts from 0. */
export async function listExamples(
  { db }: CollectionStore,
  collectionId: string,
  { subject, page, size }: { subject?: string; page: number; size: number },
): Promise<{ items: Example[]; totalCount: number }> {
  const rows = await selectExamples(db, collectionId, { subject })
    .select(['examples.id', 'subjects.name as subject'])
    .orderBy('examples.createdAt')
    .orderBy('examples.id')
    .limit(size)
    .offset(page * size)
    .execute()
  return { items: rows as Example[], totalCount: await countExamples(db, collectionId, subject) }
}

export const createNoExampleError = (id: string): CollectionError =>
  new CollectionError('no-example', `There is no example with the image_id ${quote(id)}.`)

export async function getExample(
  store: CollectionStore,
  collectionId: string,
  id: string,
): Promise<Example & { embedding: Embedding }> {
  const row = await selectExamples(store.db, collectionId, { ids: [id] })
    .innerJoin('collections', 'collections.id', 'examples.collectionId')
    .select(['examples.id', 'sealed', 'descriptor', 'subjects.name'])
    .executeTakeFirst()
  if (!row) throw createNoExampleError(id)
  return { id, subject: row.name!, embedding: decryptExample(store, row, row.descriptor!) }
}

/**
 * Erases the examples that `filter` selects, and returns them. Their subjects remain. It uses many short
 * transactions, so that doors can write in between.
 */
export async function deleteExamples(
  store: CollectionStore,
  collectionId: string,
  filter: ExampleFilter,
): Promise<Example[]> {
  const deleted: Example[] = []
  for (let hasMore = filter.ids?.length !== 0; hasMore; await setImmediate()) {
    const batch = await store.write(async (trx) => {
      const rows = await selectExamples(trx, collectionId, filter)
        .select(['examples.id', 'subjectId', 'subjects.name'])
        .limit(DELETE_BATCH_SIZE)
        .execute()
      if (rows.length === 0) return []
      const [ids, subjectIds] = [rows.map(({ id }) => id), rows.map(({ subjectId }) => subjectId)]
      await trx.deleteFrom('examples').where('id', 'in', ids).execute()
      const revision = await advanceRevision(trx, collectionId, -rows.length)
      await trx.updateTable('subjects').set({ revision }).where('id', 'in', subjectIds).execute()
      return rows.map(({ id, name }) => ({ id, subject: name! }))
    })
    deleted.push(...batch)
    hasMore = batch.length === DELETE_BATCH_SIZE
  }
  if (deleted.length > 0) await store.scrub()
  return deleted
}

/** The tables behind the recognition API, and what its operations need from the database that holds them. */
import type { Kysely, Transaction } from 'kysely'
import { ServiceError } from '../core/index.ts'

export interface CollectionTables {
  collections: {
    id: string
    name: string
    /** The id of the embedding model of every example. Null while there is none. */
    descriptor: string | null
    exampleCount: number
    /** Incremented on each change, so that every server's index can detect it. */
    revision: number
    createdAt: number
  }
  subjects: {
    id: string
    collectionId: string
    /** Null for a deleted subject, whose row tells other servers' indexes to drop it. */
    name: string | null
    /** The collection's `revision` when this subject or its examples last changed. */
    revision: number
  }
  /** `sealed` is the encrypted embedding. */
  examples: { id: string; collectionId: string; subjectId: string; sealed: Uint8Array; createdAt: number }
}

export type CollectionDatabase = Kysely<CollectionTables>
export type CollectionTransaction = Transaction<CollectionTables>

export interface CollectionStore {
  readonly db: CollectionDatabase
  write<T>(callback: (trx: CollectionTransaction) => Promise<T>): Promise<T>
  /** Removes deleted rows from the database's files. */
  scrub(): Promise<void>
  readonly keys: Record<'encrypt' | 'decrypt', (bytes: Uint8Array, associatedData: string) => Uint8Array>
  clock(): number
}

export async function requireCollection(
  db: CollectionDatabase,
  id: string,
): Promise<CollectionTables['collections']> {
  const row = await db.selectFrom('collections').selectAll().where('id', '=', id).executeTakeFirst()
  if (row) return row
  throw new ServiceError('not-found', 'There is no such collection. It may have been deleted.')
}

/** Starts a change that adds `addedCount` examples, or removes them if it is negative. Returns the new revision. */
export async function advanceRevision(
  trx: CollectionTransaction,
  id: string,
  addedCount: number = 0,
): Promise<number> {
  const before = await requireCollection(trx, id)
  const [revision, exampleCount] = [before.revision + 1, before.exampleCount + addedCount]
  await trx
    .updateTable('collections')
    .set({ revision, exampleCount, descriptor: exampleCount === 0 ? null : before.descriptor })
    .where('id', '=', id)
    .execute()
  return revision
}

/** Opens the index file, and holds the queries that every part of the album needs. */
import { realpathSync } from 'node:fs'
import { chmod, mkdir } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { type RawBuilder, sql } from 'kysely'
import { InputError, quote } from '../core/index.ts'
import {
  getErrorCode,
  openSqlite,
  readApplicationId,
  type Store,
  translateError,
  tryLockFile,
} from '../database/index.ts'
import { createPrivateFile, decodePath, encodePath, tryStat } from '../platform/node/index.ts'
import { type AlbumDatabase, type AlbumTables, APPLICATION_ID, migrator, type SettingsRow } from './schema.ts'

export type AlbumStore = Store<AlbumTables>

const OTHER_KIND_MESSAGE = 'It is another kind of file, and was not changed.'

/** The file is read only through SQLite, because closing another descriptor would release this process's locks on it. */
async function prepareFile(path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
  await createPrivateFile(path)
  const applicationId = readApplicationId(path)
  // An empty file, such as `touch` creates, may have any mode.
  if (applicationId === undefined) await chmod(path, 0o600)
  else if (applicationId !== APPLICATION_ID) throw new InputError(OTHER_KIND_MESSAGE)
}

export async function openAlbumStore(path: string, mayCreate: boolean): Promise<AlbumStore> {
  const stats = tryStat(path)
  if (!stats && !mayCreate)
    throw new InputError(
      `There is no album index at ${quote(path)}. Scan a directory of photos to create one.`,
    )
  try {
    // SQLite would take a file of one byte for an empty database.
    if (stats && (!stats.isFile() || stats.size === 1)) throw new InputError(OTHER_KIND_MESSAGE)
    await prepareFile(resolve(path))
    await using stack = new AsyncDisposableStack()
    const store = stack.use(openSqlite<AlbumTables>(resolve(path)))
    if ((await migrator.getVersion(store.db)) < migrator.latestVersion)
      await store.write(async (trx) => migrator.migrate(trx, await migrator.getVersion(trx)))
    stack.move()
    return store
  } catch (error) {
    const cause =
      getErrorCode(error) === 'SQLITE_NOTADB' ? new InputError(OTHER_KIND_MESSAGE) : translateError(error)
    if (!(cause instanceof InputError)) throw cause
    throw new InputError(`Cannot open the album index ${quote(path)}. ${cause.message}`, { cause })
  }
}

/** Excludes other scans of the index at `path` until the result is disposed. Decisions need no lock. */
export function lockForScan(path: string): Disposable {
  const lock = tryLockFile(`${realpathSync(path)}-lock`, 'exclusive')
  if (lock) return lock
  throw new InputError(`Another scan of ${quote(path)} is running. Try again when it has finished.`)
}

/** Removes deleted embeddings and thumbnails from the write-ahead log. */
export const scrubStore = (store: AlbumStore): Promise<void> => store.scrub(['embeddings', 'thumbnails'])

export const readSettings = (db: AlbumDatabase): Promise<SettingsRow> =>
  db.selectFrom('settings').selectAll().executeTakeFirstOrThrow()

/** A subquery for `in` that takes any number of `ids` as one parameter. */
export const toIdList = (ids: readonly number[]): RawBuilder<number> =>
  sql<number>`(select value from json_each(${JSON.stringify(ids)}))`

export const toPathBytes = (path: string): Buffer => Buffer.from(encodePath(path))

export const fromPathBytes = (bytes: Uint8Array): string =>
  decodePath(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))

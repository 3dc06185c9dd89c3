import { setTimeout as sleep } from 'node:timers/promises'
import { Mutex } from 'async-mutex'
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely'
import { ServiceError } from '../core/index.ts'
import { createReleasedError, getErrorCode, translateError } from './errors.ts'
import { SqliteConnection } from './sqlite-connection.ts'
import type { Store } from './store.ts'

/** `delete` keeps the database in a single file, for a copy that no other process has open. */
export type JournalMode = 'wal' | 'delete'

const BUSY_TIMEOUT_MS = 5000
const BUSY_POLL_INTERVAL_MS = 2
const SCRUB_RETRY_DELAY_MS = 1000

/** Without this override, Kysely puts all queries behind one mutex: reads wait for writes, and deadlock inside one. */
class ConcurrentSqliteAdapter extends SqliteAdapter {
  override get supportsMultipleConnections(): boolean {
    return true
  }
}

const isReadQuery = ({ query, sql }: CompiledQuery): boolean =>
  query.kind === 'SelectQueryNode' || /^\s*(select|explain)\b/i.test(sql)

/** The connections of a database, and the operations that depend on where it is stored. */
export interface SqliteBackend extends Disposable {
  readonly reader: SqliteConnection
  readonly writer: SqliteConnection
  /** Commits the transaction of `writer` durably. */
  commit(): void
  /** The connection whose write-ahead log can hold deleted rows. */
  readonly file: SqliteConnection
}

/** Without fullfsync, macOS leaves synced data in the drive's cache. */
export const DURABILITY_PRAGMAS = `pragma synchronous = full; pragma fullfsync = on; pragma secure_delete = on;
  pragma journal_size_limit = 16777216`

function openFileBackend(path: string, journalMode: JournalMode): SqliteBackend {
  using stack = new DisposableStack()
  const writer = stack.use(new SqliteConnection(path, { timeout: BUSY_TIMEOUT_MS }))
  writer.exec(`pragma journal_mode = ${journalMode}; ${DURABILITY_PRAGMAS};
    pragma foreign_keys = on; pragma busy_timeout = 0; pragma cache_size = -65536`)
  const reader = stack.use(new SqliteConnection(path, { timeout: BUSY_TIMEOUT_MS }))
  const connections = stack.move()
  return {
    reader,
    writer,
    file: writer,
    commit: () => void writer.query('commit'),
    [Symbol.dispose]: () => connections.dispose(),
  }
}

/**
 * Runs immediate transactions on one connection, and concurrent reads on another.
 * Kysely's driver uses deferred transactions, which fail with SQLITE_BUSY if another process writes first.
 */
class SqliteDriver implements Driver {
  readonly #backend: SqliteBackend
  readonly #writer: SqliteConnection
  readonly #writerMutex = new Mutex()
  /** The logical connection that holds `#writerMutex` for a transaction. */
  #transactionOwner?: DatabaseConnection
  #scrubRetryTimer?: NodeJS.Timeout

  constructor(backend: SqliteBackend) {
    this.#backend = backend
    this.#writer = backend.writer
  }

  async init(): Promise<void> {}

  async releaseConnection(connection: DatabaseConnection): Promise<void> {
    connection.executeQuery = () => Promise.reject(createReleasedError())
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    const connection: DatabaseConnection = {
      executeQuery: (query) => this.#executeQuery(connection, query),
      streamQuery: () => {
        throw new Error('Use pagination: an open cursor would keep deleted rows in the write-ahead log.')
      },
    }
    return connection
  }

  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await this.#writerMutex.acquire()
    const deadline = performance.now() + BUSY_TIMEOUT_MS
    for (;;) {
      try {
        this.#writer.query('begin immediate')
        this.#transactionOwner = connection
        return
      } catch (error) {
        if (getErrorCode(error) !== 'SQLITE_BUSY' || performance.now() > deadline) {
          this.#writerMutex.release()
          throw translateError(error)
        }
        // SQLite's busy handler would block the event loop.
        await sleep(BUSY_POLL_INTERVAL_MS)
      }
    }
  }

  async commitTransaction(connection: DatabaseConnection): Promise<void> {
    try {
      this.#backend.commit()
    } catch (error) {
      throw translateError(error)
    } finally {
      await this.rollbackTransaction(connection)
    }
  }

  async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.#transactionOwner !== connection) return
    this.#transactionOwner = undefined
    try {
      // SQLite rolls back by itself after some errors, such as SQLITE_FULL.
      if (this.#writer.isTransaction) this.#writer.query('rollback')
    } finally {
      this.#writerMutex.release()
    }
  }

  /** Truncates the write-ahead log. Retries in the background while a reader, such as a backup, prevents that. */
  scrub(): Promise<void> {
    return this.#writerMutex.runExclusive(() => {
      clearTimeout(this.#scrubRetryTimer)
      if (this.#writer.isOpen && !this.#tryCheckpoint())
        this.#scrubRetryTimer = setTimeout(() => void this.scrub(), SCRUB_RETRY_DELAY_MS).unref()
    })
  }

  destroy(): Promise<void> {
    return this.#writerMutex.runExclusive(() => {
      clearTimeout(this.#scrubRetryTimer)
      this.#backend[Symbol.dispose]()
    })
  }

  #tryCheckpoint(): boolean {
    try {
      return this.#backend.file.query<{ busy: number }>('pragma wal_checkpoint(truncate)').rows[0].busy === 0
    } catch {
      // The write-ahead log still holds every commit, so a failed checkpoint loses nothing.
      return false
    }
  }

  async #executeQuery<Row>(connection: DatabaseConnection, query: CompiledQuery): Promise<QueryResult<Row>> {
    try {
      if (this.#transactionOwner === connection) {
        if (this.#writer.isTransaction) return this.#writer.query(query.sql, query.parameters)
        throw new ServiceError('unavailable', 'The disk failed during a change, so nothing was saved.')
      }
      if (isReadQuery(query)) return this.#backend.reader.query(query.sql, query.parameters)
      await this.beginTransaction(connection)
      try {
        const result = this.#writer.query<Row>(query.sql, query.parameters)
        await this.commitTransaction(connection)
        return result
      } finally {
        await this.rollbackTransaction(connection)
      }
    } catch (error) {
      throw translateError(error)
    }
  }
}

export function createSqliteStore<Tables>(backend: SqliteBackend): Store<Tables> {
  const driver = new SqliteDriver(backend)
  const db = new Kysely<Tables>({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new ConcurrentSqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (database) => new SqliteIntrospector(database),
    },
  })
  const close = (): Promise<void> => driver.destroy()
  return {
    db,
    write: (callback) => db.transaction().execute(callback),
    scrub: () => driver.scrub(),
    close,
    [Symbol.asyncDispose]: close,
  }
}

export function openSqlite<Tables>(path: string, journalMode: JournalMode = 'wal'): Store<Tables> {
  return createSqliteStore(openFileBackend(path, journalMode))
}

/** Writes a consistent snapshot to `targetPath`, which must be empty. Blocks this thread, but no writer in another process. */
export function snapshotSqlite(sourcePath: string, targetPath: string): void {
  using source = new SqliteConnection(sourcePath, { timeout: BUSY_TIMEOUT_MS })
  source.query('vacuum into ?', [targetPath])
}

/** The `application_id` of the database at `path`, or undefined if it has no tables yet. Changes no setting of the file. */
export function readApplicationId(path: string): number | undefined {
  using connection = new SqliteConnection(path, { timeout: BUSY_TIMEOUT_MS })
  const query =
    'select application_id as id from pragma_application_id where exists (select 1 from sqlite_schema)'
  return connection.query<{ id: number }>(query).rows[0]?.id
}

import {
  Kysely,
  PostgresDialect,
  type PostgresPool,
  type PostgresPoolClient,
  sql,
  type Transaction,
} from 'kysely'
import { Client, DatabaseError, Pool, type QueryResult, TypeOverrides, types as builtIn } from 'pg'
import { InputError, ServiceError } from '../core/index.ts'
import { isLoopback } from '../platform/node/index.ts'
import { createClosedError, createReleasedError, getErrorCode, translateError } from './errors.ts'
import type { Store } from './store.ts'

/** "face" in ASCII. Advisory locks are scoped to one database and need no table. */
const WRITE_LOCK_ID = 0x66616365
const ACQUIRE_WRITE_LOCK = sql`select pg_advisory_xact_lock(${sql.lit(WRITE_LOCK_ID)})`
const READ_POOL_SIZE = 8

/**
 * In milliseconds, ascending, so that a hung client loses the write lock before the clients that wait for it
 * time out.
 */
const TIMEOUTS = { idleInTransaction: 5000, lock: 8000, connection: 8000, statement: 10_000, query: 12_000 }
/**
 * These are set in each transaction, because a pooler such as PgBouncer refuses start-up parameters. `synchronous_commit`
 * is forced on, so that a commit is durable whatever the cluster or the URL sets. The stricter `remote_apply` is kept.
 */
const CONFIGURE_TRANSACTION = sql`
  select set_config('idle_in_transaction_session_timeout', ${sql.lit(String(TIMEOUTS.idleInTransaction))}, true),
    set_config('lock_timeout', ${sql.lit(String(TIMEOUTS.lock))}, true),
    set_config('statement_timeout', ${sql.lit(String(TIMEOUTS.statement))}, true),
    case when current_setting('synchronous_commit') <> 'remote_apply' then set_config('synchronous_commit', 'on', true) end`

/**
 * Parses bigint as number and bytea as Uint8Array, as the SQLite driver does. Stored integers are far below
 * 2⁵³.
 */
const types = new TypeOverrides()
const parseBytes = builtIn.getTypeParser(builtIn.builtins.BYTEA)
types.setTypeParser(builtIn.builtins.INT8, Number)
types.setTypeParser(builtIn.builtins.BYTEA, (text) => new Uint8Array(parseBytes(text)))

/** Whether `error` leaves the connection unusable. Only a statement-level error from the server does not. */
const isConnectionError = (error: unknown): boolean =>
  !(error instanceof DatabaseError) || /^(08|57P|25P03)/.test(getErrorCode(error))

/**
 * The message includes only the error code, because the original error may contain the URL and its password.
 */
function createConnectionError(error: unknown): ServiceError {
  const code = getErrorCode(error) || 'no answer'
  if (
    /CERT|SIGNATURE/.test(code) ||
    (error as Error).message === 'The server does not support SSL connections'
  ) {
    return new ServiceError(
      'unavailable',
      'PostgreSQL offers no TLS with a certificate that this machine trusts. Name its authority with ?sslrootcert=FILE in the address or, on a network that you trust, add ?sslmode=disable.',
    )
  }
  if (code === '08P01') {
    return new ServiceError(
      'unavailable',
      "A connection pooler refused the connection (08P01). Check the database name, the user and any options in the address, and the pooler's log.",
    )
  }
  return new ServiceError(
    'unavailable',
    `The database cannot be reached (${code}). Check that PostgreSQL is running, and its address. Look whether your last change was saved before you repeat it.`,
  )
}

const ignore = (): void => {}

/**
 * Acquires a client from `pool`. After a connection error, its queries fail immediately and `release`
 * discards it.
 */
async function acquireClient(pool: Pool): Promise<PostgresPoolClient> {
  const client = await pool.connect().catch((error: unknown) => {
    const translated = error instanceof DatabaseError ? translateError(error) : undefined
    throw translated instanceof ServiceError ? translated : createConnectionError(error)
  })
  let connectionError: ServiceError | undefined
  let isReleased = false
  const query = async (text: string, values: unknown[]): Promise<QueryResult> => {
    if (isReleased) throw createReleasedError()
    if (connectionError) throw connectionError
    return client.query(text, values).catch((error: unknown) => {
      if (isConnectionError(error)) connectionError = createConnectionError(error)
      throw connectionError ?? translateError(error)
    })
  }
  const release = (discard?: boolean): void => {
    isReleased = true
    client.release(discard || connectionError !== undefined)
  }
  return { query, release } as never
}

/**
 * pg defaults to plain text, so this returns verified TLS for any host that is not local. An `sslmode` in
 * `connectionString` overrides it. `host` is passed because pg otherwise verifies the certificate of an IP
 * address against localhost.
 */
export function getDefaultTlsOptions(connectionString: string): { host: string } | undefined {
  const { host } = new Client({ connectionString })
  const isLocalHost = host.startsWith('/') || isLoopback(host.replace(/^\[|\]$/g, ''))
  return isLocalHost || process.env.PGSSLMODE ? undefined : { host }
}

function createConnectionPool<Tables>(connectionString: string, max: number): Kysely<Tables> {
  const pool = new Pool({
    connectionTimeoutMillis: TIMEOUTS.connection,
    query_timeout: TIMEOUTS.query,
    connectionString,
    max,
    types,
    application_name: 'facespace',
    ssl: getDefaultTlsOptions(connectionString),
    keepAlive: true,
    allowExitOnIdle: true,
  })
  // An unhandled 'error' event would terminate the process. The affected query reports the error.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore))
  const wrappedPool: PostgresPool = {
    connect: () => acquireClient(pool),
    end: () => pool.end(),
    options: pool.options,
  }
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: wrappedPool }) })
}

/** Opens the database at `url`. Writes use a dedicated connection, so that reads never queue behind them. */
export function openPostgres<Tables>(url: string): Store<Tables> {
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url)) {
    throw new InputError(
      'The database address must look like postgres://user@host:5432/name. Put the password in PGPASSWORD, or percent-encode it.',
    )
  }
  const [db, writer] = [
    createConnectionPool<Tables>(url, READ_POOL_SIZE),
    createConnectionPool<Tables>(url, 1),
  ]
  const pendingWrites = new Set<Promise<unknown>>()
  let closing: Promise<unknown> | undefined

  async function write<T>(callback: (trx: Transaction<Tables>) => Promise<T>): Promise<T> {
    if (closing) throw createClosedError()
    // Under read committed, each statement after the lock sees everything that the previous lock holder
    // committed.
    const result = writer
      .transaction()
      .setIsolationLevel('read committed')
      .execute(async (trx) => {
        await CONFIGURE_TRANSACTION.execute(trx)
        await ACQUIRE_WRITE_LOCK.execute(trx)
        return callback(trx)
      })
    pendingWrites.add(result)
    return result.finally(() => pendingWrites.delete(result))
  }

  /** Vacuum frees dead rows for reuse but does not overwrite them. If it fails, autovacuum does the same later. */
  async function scrub(tables: readonly string[]): Promise<void> {
    const names = sql.join(tables.map((table) => sql.id(table)))
    await sql`vacuum (skip_locked, truncate false) ${names}`.execute(db).catch(ignore)
  }

  async function close(): Promise<void> {
    await (closing ??= Promise.allSettled(pendingWrites).then(() =>
      Promise.all([db.destroy(), writer.destroy()]),
    ))
  }

  return { db, write, scrub, close, [Symbol.asyncDispose]: close }
}

import type { Kysely, Transaction } from 'kysely'

/** An open SQLite or PostgreSQL database whose table types are `Tables`. */
export interface Store<Tables> extends AsyncDisposable {
  /** Reads committed data, and never waits for a write transaction. */
  readonly db: Kysely<Tables>
  /** Runs `callback` in a durable transaction. Writers are serialized across processes, so `callback` must write only through `trx`. */
  write<T>(callback: (trx: Transaction<Tables>) => Promise<T>): Promise<T>
  /** Removes the deleted rows of `tables` from the database's files. Call it after the deleting transaction commits. */
  scrub(tables: readonly (keyof Tables & string)[]): Promise<void>
  /** Waits for pending writes, and closes the connections. */
  close(): Promise<void>
}

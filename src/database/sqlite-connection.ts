import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'
import type { QueryResult } from 'kysely'
import { createClosedError, createNulError } from './errors.ts'

const MAX_CACHED_STATEMENTS = 500

/** node:sqlite binds every number as a float, and accepts NUL characters and types that PostgreSQL would not. */
function toSqliteValue(value: unknown): SQLInputValue {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value
  if (typeof value === 'string') {
    if (value.includes('\0')) throw createNulError()
    return value
  }
  if (value === null || typeof value === 'bigint' || value instanceof Uint8Array) return value
  throw new TypeError(`Cannot bind a query parameter of type ${typeof value}.`)
}

/** A synchronous SQLite connection with a prepared statement cache. */
export class SqliteConnection extends DatabaseSync {
  readonly #statements = new Map<string, { statement: StatementSync; returnsRows: boolean }>()

  query<Row>(sql: string, parameters: readonly unknown[] = []): QueryResult<Row> {
    if (!this.isOpen) throw createClosedError()
    if (this.#statements.size >= MAX_CACHED_STATEMENTS) this.#statements.clear()
    const { statement, returnsRows } = this.#statements.getOrInsertComputed(sql, () => {
      const prepared = this.prepare(sql)
      return { statement: prepared, returnsRows: prepared.columns().length > 0 }
    })
    const values = parameters.map(toSqliteValue)
    if (returnsRows) return { rows: statement.all(...values) as Row[] }
    return { rows: [], numAffectedRows: BigInt(statement.run(...values).changes) }
  }
}

import { DatabaseSync } from 'node:sqlite'
import { getErrorCode } from './errors.ts'

export type LockMode = 'shared' | 'exclusive'

/**
 * Locks the empty file at `path` until the result is disposed. Returns undefined if a conflicting lock is held.
 * This is SQLite's file lock, which the operating system releases as soon as the process exits.
 */
export function tryLockFile(path: string, mode: LockMode): Disposable | undefined {
  const connection = new DatabaseSync(path)
  try {
    connection.exec(mode === 'exclusive' ? 'begin exclusive' : 'begin; select * from sqlite_schema')
    return connection
  } catch (error) {
    connection.close()
    if (getErrorCode(error) === 'SQLITE_BUSY') return undefined
    throw error
  }
}

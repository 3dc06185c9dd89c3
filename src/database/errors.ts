import { ServiceError } from '../core/index.ts'

/** Names of the SQLite primary result codes that are handled here: https://sqlite.org/rescode.html */
const SQLITE_CODES: Record<number, string> = {
  5: 'SQLITE_BUSY',
  8: 'SQLITE_READONLY',
  10: 'SQLITE_IOERR',
  11: 'SQLITE_CORRUPT',
  13: 'SQLITE_FULL',
  14: 'SQLITE_CANTOPEN',
  26: 'SQLITE_NOTADB',
}

const CORRUPTION_CODES = /^(SQLITE_(CORRUPT|NOTADB)|XX00[12])/

const MESSAGES_BY_CODE: [code: RegExp, message: string][] = [
  [
    /^(SQLITE_FULL|53100|ENOSPC|EDQUOT)/,
    'The disk is full, so nothing was saved. Free some space and try again.',
  ],
  [
    /^(SQLITE_IOERR|58030|EIO|EFBIG)/,
    'The disk could not be read or written. Check that it is not full or failing, and try again.',
  ],
  [/^SQLITE_BUSY/, 'Another program is holding the database. Close it, or wait, and try again.'],
  [CORRUPTION_CODES, 'The database is damaged or incomplete. Restore an earlier backup.'],
  [
    /^(SQLITE_(READONLY|CANTOPEN)|EACCES|EPERM|EROFS)/,
    "The database's files cannot be used. Check their owner and permissions, and that the disk is not read-only.",
  ],
  [/^(ENOTDIR|EISDIR)/, 'A file stands where a folder is needed, or the reverse. Check the paths given.'],
  [/^(55P03|57014|53300)/, 'The database is too busy to answer in time, so nothing was saved. Try again.'],
  [/^28(000|P01)/, 'PostgreSQL refused the user or the password. Check them, and its pg_hba.conf.'],
  [/^3D000/, 'PostgreSQL has no database of that name. Check the address, or create it with createdb.'],
  [
    /^(42501|25006)/,
    "This user cannot write to the database. Give the primary's address, and the database's owner.",
  ],
]

export const createClosedError = (): ServiceError =>
  new ServiceError('unavailable', 'The database has been closed.')

/** A query that outlives its transaction would otherwise be committed on its own, even after a rollback. */
export const createReleasedError = (): Error =>
  new Error('Cannot run a query in a transaction that has ended.')

export const createNulError = (): ServiceError =>
  new ServiceError('invalid', 'The text holds a NUL character. Remove it.')

/** Returns the SQLite result code name, PostgreSQL SQLSTATE or system error code of `error`, or ''. */
export function getErrorCode(error: unknown): string {
  const { code = '', errcode = 0 } = (error ?? {}) as { code?: unknown; errcode?: number }
  // The low byte of an extended result code is its primary code.
  return SQLITE_CODES[errcode & 0xff] ?? String(code)
}

export const isCorruptionError = (error: unknown): boolean => CORRUPTION_CODES.test(getErrorCode(error))

/**
 * Converts a file system or database error to a `ServiceError` with a message for the operator. Returns other
 * errors unchanged.
 */
export function translateError(error: unknown): unknown {
  if (getErrorCode(error) === '22021') return createNulError()
  const message = MESSAGES_BY_CODE.find(([code]) => code.test(getErrorCode(error)))?.[1]
  return message ? Object.assign(new ServiceError('unavailable', message), { cause: error }) : error
}

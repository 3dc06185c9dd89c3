import { closeSync, openSync, readFileSync, readSync, type Stats, statSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { UnreadableError } from '../../core/index.ts'
import { encodePath } from './path-encoding.ts'

/** The largest file that `readFile` supports. */
const MAX_FILE_BYTES = 2 ** 31 - 1
/** Below this size, the four thread pool round trips of `readFile` cost more than the read. */
const SMALL_FILE_BYTES = 256 * 1024

const ERROR_REASONS: Record<string, string> = {
  ENOENT: 'no such file',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'it is a folder, not a file',
  ENOTDIR: 'part of the path is a file, not a folder',
  EEXIST: 'part of the path is a file, not a folder',
  ELOOP: 'its links form a loop',
  ENAMETOOLONG: 'the name is too long',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
  EROFS: 'the disk is read-only',
}

/** The cause of a file system error, as a clause. */
export function getErrorReason(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException
  return ERROR_REASONS[code] ?? message
}

/**
 * Runs the file system call `operation`, and rethrows its failure as an UnreadableError that names `path`.
 */
export function wrapReadError<T>(path: string, operation: () => T): T {
  try {
    return operation()
  } catch (error) {
    // Node.js replaces the invalid bytes of a command line argument, so the original name is lost.
    const isMisdecoded = path.includes('\ufffd') && (error as NodeJS.ErrnoException).code === 'ENOENT'
    throw new UnreadableError(
      path,
      isMisdecoded ? 'its name is not UTF-8: give its folder, or rename it' : getErrorReason(error),
    )
  }
}

/** The stats of `path`, following symbolic links, or undefined if it is inaccessible. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(encodePath(path))
  } catch {
    return undefined
  }
}

/**
 * Returns the stats of a regular file. Rejects directories, and also devices and pipes, whose reads may never
 * end.
 */
export function statFile(path: string): Stats {
  const stats = wrapReadError(path, () => statSync(encodePath(path)))
  if (stats.isFile()) return stats
  throw new UnreadableError(path, stats.isDirectory() ? ERROR_REASONS.EISDIR : 'it is not an ordinary file')
}

/** Reads a whole file. A file larger than `maxBytes` is rejected before it is read. */
export async function readBytes(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<Uint8Array> {
  const { size } = statFile(path)
  if (size > maxBytes) {
    const limit = Math.round(maxBytes / 2 ** 20)
    throw new UnreadableError(
      path,
      `it holds ${Math.ceil(size / 2 ** 20)} MiB, and the limit is ${limit} MiB`,
    )
  }
  try {
    const buffer = size < SMALL_FILE_BYTES ? readFileSync(encodePath(path)) : await readFile(encodePath(path))
    // A plain view, because Buffer's `slice` shares memory where Uint8Array's copies.
    return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length)
  } catch (error) {
    throw new UnreadableError(path, getErrorReason(error))
  }
}

/** Reads the start of a file. The default `length` is enough to detect its format. */
export function readFileHead(path: string, length: number = 512): Uint8Array {
  return wrapReadError(path, () => {
    const head = new Uint8Array(length)
    const file = openSync(encodePath(path), 'r')
    try {
      return head.subarray(0, readSync(file, head))
    } finally {
      closeSync(file)
    }
  })
}

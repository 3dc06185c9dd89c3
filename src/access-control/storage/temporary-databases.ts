/**
 * The working copies of a backup or restore. Each holds personal data, so one that a killed process left must be
 * found and deleted. Its owner holds a lock on it, and records its path in a pointer file in the data directory.
 */
import { existsSync, rmSync } from 'node:fs'
import { mkdtempDisposable, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { onExit } from 'signal-exit'
import { tryLockFile } from '../../database/index.ts'
import { createPrivateFile, readFileHead } from '../../platform/node/index.ts'

const DIRECTORY_PREFIX = 'facespace-incomplete-'
const DIRECTORY_PATTERN = new RegExp(`^${DIRECTORY_PREFIX}\\w{6}$`)
const POINTER_SUFFIX = '.path'
const DATABASE_NAME = 'site.db'
const LOCK_NAME = 'owner.lock'
/** Version 0.1.0 used such names for its working copies, and for every atomically written file. */
const HIDDEN_FILE_PATTERN = /^\.facespace-[\da-f-]{36}\.tmp$/

export const isSqliteHeader = (header: Uint8Array): boolean =>
  Buffer.from(header).toString('latin1', 0, 16) === 'SQLite format 3\0'

/** Returns false if a running process owns the directory `path`. */
async function deleteUnlessLocked(path: string): Promise<boolean> {
  // The database is created after the lock is taken, so without it the owner may be about to lock.
  if (!existsSync(join(path, DATABASE_NAME))) return !existsSync(path)
  const lock = tryLockFile(join(path, LOCK_NAME), 'exclusive')
  if (!lock) return false
  lock[Symbol.dispose]()
  await rm(path, { recursive: true, force: true })
  return true
}

async function deleteIfAbandoned(path: string): Promise<void> {
  if (DIRECTORY_PATTERN.test(basename(path))) await deleteUnlessLocked(path)
  else if (DIRECTORY_PATTERN.test(basename(path, POINTER_SUFFIX))) {
    const target = await readFile(path, 'utf8')
    // A missing parent may be an unmounted disk, so the pointer is kept for a later call.
    if (basename(target) !== basename(path, POINTER_SUFFIX) || !existsSync(dirname(target))) return
    if (await deleteUnlessLocked(target)) await rm(path, { force: true })
  } else if (HIDDEN_FILE_PATTERN.test(basename(path)) && isSqliteHeader(readFileHead(path))) {
    for (const suffix of ['-journal', '-wal', '-shm', '']) await rm(path + suffix, { force: true })
  }
}

/**
 * Deletes the abandoned working copies that are in `directory`, or that its pointer files name. Errors are ignored,
 * because an unreachable copy must not make an erasure fail. The next call retries.
 */
export async function deleteAbandonedDatabases(directory: string): Promise<void> {
  const names = await readdir(directory).catch((): string[] => [])
  for (const name of names) await deleteIfAbandoned(join(directory, name)).catch(() => {})
}

/**
 * Creates an empty private file in a new subdirectory of `directory`. Disposal deletes the subdirectory, and so does
 * a signal that ends the process.
 */
export async function createTemporaryDatabase(
  directory: string,
  dataDirectory: string,
): Promise<AsyncDisposable & { path: string }> {
  for (const path of new Set([directory, dataDirectory])) await deleteAbandonedDatabases(path)
  await using stack = new AsyncDisposableStack()
  const temporary = stack.use(await mkdtempDisposable(join(directory, DIRECTORY_PREFIX))).path
  stack.defer(onExit(() => rmSync(temporary, { recursive: true, force: true })))
  stack.use(tryLockFile(join(temporary, LOCK_NAME), 'exclusive'))
  const pointerPath = join(dataDirectory, basename(temporary) + POINTER_SUFFIX)
  // A backup must work even if the data directory is full or, with PostgreSQL, absent.
  await writeFile(pointerPath, temporary, { mode: 0o600, flush: true }).catch(() => {})
  stack.defer(() => rm(pointerPath, { force: true }))
  const path = join(temporary, DATABASE_NAME)
  await createPrivateFile(path)
  return Object.assign(stack.move(), { path })
}

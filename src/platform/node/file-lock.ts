import { realpath } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError, quote } from '../../core/index.ts'
import { tryStat } from './files.ts'

/**
 * A lock is not refreshed during synchronous work, so only a long interval without a refresh shows that its
 * holder died.
 */
const STALE_LOCK_MS = 60_000
const LOCK_TIMEOUT_MS = 2 * STALE_LOCK_MS

/**
 * Retries only while another process holds the lock. The library's own retries would also repeat on a
 * read-only directory.
 */
async function acquireLock(path: string): Promise<() => Promise<void>> {
  const { lock } = await import('proper-lockfile')
  const deadline = Date.now() + LOCK_TIMEOUT_MS
  for (;;) {
    try {
      // The default handler throws from a timer. `withFileLock` detects whether losing the lock mattered.
      const release = await lock(path, { stale: STALE_LOCK_MS, update: 2000, onCompromised: () => {} })
      return () => release().catch(() => undefined)
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code !== 'ELOCKED') {
        throw new InputError(
          `Cannot write beside ${quote(path)} (${code}). Check that its folder is writable.`,
          { cause: error },
        )
      }
      if (Date.now() > deadline) {
        throw new InputError(
          `Another process is still changing ${quote(path)}. Try again when it has finished.`,
        )
      }
      await sleep(50)
    }
  }
}

function getFileVersion(path: string): string {
  const { ino, size, mtimeMs } = tryStat(path) ?? {}
  return `${ino}:${size}:${mtimeMs}`
}

/**
 * Runs `task` under an inter-process lock on `path`. A path that is not an existing file needs no lock. A
 * suspended process can lose its lock, so `task` must call `checkUnchanged` just before it writes.
 */
export async function withFileLock<T>(
  path: string,
  task: (checkUnchanged: () => void) => Promise<T>,
): Promise<T> {
  await using cleanup = new AsyncDisposableStack()
  if (tryStat(path)?.isFile()) cleanup.defer(await acquireLock(await realpath(path)))
  const version = getFileVersion(path)
  return await task(() => {
    if (getFileVersion(path) === version) return
    throw new InputError(`Another process changed ${quote(path)} meanwhile, so nothing was saved. Try again.`)
  })
}

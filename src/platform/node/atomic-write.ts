import { rmSync, type Stats } from 'node:fs'
import { mkdir, open, readdir, realpath, rename, rm } from 'node:fs/promises'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import { getErrorReason, tryStat } from './files.ts'
import { encodePath } from './path-encoding.ts'

/** A file's content, or a function that writes it to the existing, empty file at the given path. */
export type FileContent = Uint8Array | string | ((temporaryPath: string) => Promise<void>)

export interface WriteOptions {
  /** Denies access to other users, unless the replaced file was shared with its group alone. */
  readonly isPrivate?: boolean
}

const OWNER_ONLY_MODE = 0o600
const OTHERS_MASK = 0o007

/** The prefix is followed by the writer's process id, which is meaningful only on its host. */
const TEMPORARY_PREFIX = `.facespace-${encodeURIComponent(hostname())}.pid`
const cleanedDirectories: Set<string> = new Set()

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}

/** Removes the temporary files of writers that were killed. Each directory is scanned once per process. */
async function removeStaleTemporaryFiles(directory: string): Promise<void> {
  if (cleanedDirectories.has(directory)) return
  cleanedDirectories.add(directory)
  for (const name of await readdir(directory)) {
    if (!name.startsWith(TEMPORARY_PREFIX) || !name.endsWith('.tmp')) continue
    if (!isProcessRunning(Number.parseInt(name.slice(TEMPORARY_PREFIX.length))))
      await rm(join(directory, name))
  }
}

/** Undefined selects the default mode. */
function chooseMode(existing: Stats | undefined, isPrivate: boolean): number | undefined {
  return isPrivate && (!existing || existing.mode & OTHERS_MASK) ? OWNER_ONLY_MODE : existing?.mode
}

/**
 * Atomically replaces the file at `path`, preserving its owner, its mode and any symbolic link to it, and
 * creating its directory. For a path that a user chose, call `writeOutput` instead. write-file-atomic is not
 * used because it ignores a short write, so a full disk would leave a truncated file.
 */
export async function writeAtomic(
  path: string,
  data: FileContent,
  { isPrivate = false }: WriteOptions = {},
): Promise<void> {
  const { onExit } = await import('signal-exit')
  const target = await realpath(path).catch(() => path)
  const existing = tryStat(target)
  const directory = dirname(target)
  const temporaryPath = encodePath(
    join(directory, `${TEMPORARY_PREFIX}${process.pid}-${crypto.randomUUID()}.tmp`),
  )
  const removeExitHandler = onExit(() => rmSync(temporaryPath, { force: true }))
  try {
    if (existing?.isDirectory() || /[/\\]$/.test(path)) throw new Error(getErrorReason({ code: 'EISDIR' }))
    if (existing && !existing.isFile()) throw new Error('it is not an ordinary file')
    await mkdir(encodePath(directory), { recursive: true })
    await removeStaleTemporaryFiles(directory).catch(() => undefined)
    {
      const mode = chooseMode(existing, isPrivate)
      await using file = await open(temporaryPath, 'wx', mode)
      if (existing) {
        // Only root may change the owner, and some file systems have no owners.
        await file
          .chown(existing.uid, existing.gid)
          .catch(() => file.chown(-1, existing.gid))
          .catch(() => undefined)
        await file.chmod(mode!)
      }
      await (typeof data === 'function' ? data(temporaryPath.toString()) : file.writeFile(data))
      await file.sync()
    }
    await rename(temporaryPath, encodePath(target))
  } catch (error) {
    await rm(temporaryPath, { force: true }).catch(() => undefined)
    if (error instanceof InputError) throw error
    throw new InputError(`Cannot write ${quote(path)} (${getErrorReason(error)}).`, { cause: error })
  } finally {
    removeExitHandler()
  }
}

import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import { getErrorCode, type LockMode, tryLockFile } from '../../database/index.ts'
import { createPrivateFile, syncPath } from '../../platform/node/index.ts'

export interface SiteLocation {
  /** The site's data directory. */
  readonly data: string
  /** Path of the key file. Default: site.key in the data directory. */
  readonly keyFile?: string
  /** A postgres:// URL. Default: a SQLite database in the data directory. */
  readonly database?: string
}

export interface SitePaths {
  readonly directory: string
  readonly database: string
  readonly key: string
}

export function resolveSitePaths({ data, keyFile }: SiteLocation): SitePaths {
  const directory = resolve(data)
  return {
    directory,
    database: join(directory, 'site.db'),
    key: resolve(keyFile ?? join(directory, 'site.key')),
  }
}

const getPostgresMarkerPath = ({ directory }: SitePaths): string => join(directory, 'uses-postgresql.txt')

/**
 * Writes a marker file, so that a command without --database does not serve a stale or empty SQLite site from
 * the data directory.
 */
export async function writePostgresMarker(paths: SitePaths): Promise<void> {
  if (existsSync(getPostgresMarkerPath(paths))) return
  await mkdir(paths.directory, { recursive: true, mode: 0o700 })
  const text = 'This site is kept in PostgreSQL. While this file is here, facespace needs --database.\n'
  await writeFile(getPostgresMarkerPath(paths), text, { mode: 0o600, flush: true })
  await syncPath(paths.directory, 'directory')
}

export function assertNoPostgresMarker(paths: SitePaths): void {
  if (!existsSync(getPostgresMarkerPath(paths))) return
  throw new InputError(
    `The site in ${quote(paths.directory)} is kept in PostgreSQL. Give its address with --database. To use SQLite here again, without what has changed in PostgreSQL, delete ${quote(getPostgresMarkerPath(paths))}.`,
  )
}

export function assertSiteExists({ directory, database }: SitePaths): void {
  if (!existsSync(database))
    throw new InputError(`There is no site in ${quote(directory)}. Give its folder with --data.`)
}

export async function createDataDirectory(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    if (getErrorCode(error) !== 'EEXIST') throw error
    throw new InputError(`${quote(directory)} is a file. Give a folder for the site's data.`)
  })
}

/** Locks `directory` until the result is disposed: shared to use the site, or exclusive to replace it. */
export async function lockDataDirectory(directory: string, mode: LockMode): Promise<Disposable> {
  await createDataDirectory(directory)
  const path = join(directory, 'site.lock')
  await createPrivateFile(path)
  const lock = tryLockFile(path, mode)
  if (lock) return lock
  throw new InputError(
    mode === 'exclusive'
      ? `The site in ${quote(directory)} is running. Stop it first. Nothing was changed.`
      : `The site in ${quote(directory)} is being restored or moved. Try again when that has finished.`,
  )
}

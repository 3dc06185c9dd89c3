import { existsSync } from 'node:fs'
import { mkdir, rename } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { sql } from 'kysely'
import { InputError, quote } from '../../core/index.ts'
import { openSqlite, snapshotSqlite, translateError } from '../../database/index.ts'
import { syncPath } from '../../platform/node/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { AuditVerification } from '../audit/schemas.ts'
import { verifyAudit } from '../audit/verify.ts'
import type { Site } from '../context.ts'
import { openSite, openSiteFile, type SiteOptions } from '../lifecycle/open.ts'
import { resolveSitePaths } from '../storage/data-directory.ts'
import type { Tables } from '../storage/schema.ts'
import { createTemporaryDatabase } from '../storage/temporary-databases.ts'
import { copySite } from './copy.ts'

export interface BackupReport {
  readonly people: number
  readonly audit: AuditVerification
  /** Messages for the operator. */
  readonly notes: string[]
}

/** Runs SQLite's integrity check and verifies the audit log. A tampered log is reported, not thrown, because it is evidence. */
export async function verifyDatabase(copy: Site): Promise<BackupReport> {
  const { rows } = await sql<{ integrity_check: string }>`pragma integrity_check(1)`.execute(copy.db)
  if (rows[0].integrity_check !== 'ok')
    throw new InputError('The database is damaged. Use an earlier backup.')
  const { people } = await copy.db
    .selectFrom('people')
    .select((eb) => eb.fn.countAll<number>().as('people'))
    .executeTakeFirstOrThrow()
  const audit = await verifyAudit(copy)
  return { people, audit, notes: audit.intact ? [] : [audit.message] }
}

/** Durably renames the closed database at `sourcePath`. */
export async function commitDatabaseFile(sourcePath: string, targetPath: string): Promise<void> {
  await syncPath(sourcePath, 'file')
  await rename(sourcePath, targetPath)
  await syncPath(dirname(targetPath), 'directory')
}

/** Copies one repeatable-read snapshot, which blocks no writer. */
async function snapshotPostgres({ db }: Site, targetPath: string): Promise<void> {
  await using copy = openSqlite<Tables>(targetPath, 'delete')
  const snapshot = db.transaction().setIsolationLevel('repeatable read').setAccessMode('read only')
  await copy.write((trx) => snapshot.execute((source) => copySite(source, trx)))
}

/**
 * Writes a consistent snapshot of a site to the new file `file`, and verifies it. The backup does not contain the
 * key. A server may be running, but in another process, because the copy blocks this thread.
 */
export async function backupSite(options: SiteOptions, file: string): Promise<BackupReport> {
  const paths = resolveSitePaths(options)
  const targetPath = resolve(file)
  if (existsSync(targetPath))
    throw new InputError(`${quote(file)} already exists. Give the backup a new file name.`)
  await using site = await openSite({ ...options, create: false })
  try {
    await mkdir(dirname(targetPath), { recursive: true })
    await using temporary = await createTemporaryDatabase(dirname(targetPath), paths.directory)
    if (options.database === undefined) snapshotSqlite(paths.database, temporary.path)
    else await snapshotPostgres(site, temporary.path)
    await using copy = await openSiteFile(temporary.path, paths.key, options, 'delete')
    const report = await verifyDatabase(copy)
    await copy.close()
    await commitDatabaseFile(temporary.path, targetPath)
    const notes = [
      ...report.notes,
      `The backup cannot be restored without the key, ${quote(paths.key)}. Keep a copy of that, apart from the backups.`,
    ]
    const detail = { upTo: report.audit.head.seq }
    await site
      .write((trx) => recordEvent(site, trx, { kind: 'site.backed-up', actor: { kind: 'system' }, detail }))
      .catch((error: Error) => notes.push(`The backup is whole, but could not be logged. ${error.message}`))
    return { ...report, notes }
  } catch (error) {
    throw translateError(error)
  }
}

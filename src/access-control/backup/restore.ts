import { createReadStream, existsSync } from 'node:fs'
import { link, rename, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import { openSqlite, translateError } from '../../database/index.ts'
import { readFileHead, statFile, syncPath } from '../../platform/node/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { openSiteFile } from '../lifecycle/open.ts'
import { formatReplacedFileName, REPLACED_RETENTION_DAYS } from '../lifecycle/replaced-databases.ts'
import {
  assertNoPostgresMarker,
  lockDataDirectory,
  resolveSitePaths,
  type SitePaths,
} from '../storage/data-directory.ts'
import { siteMigrator } from '../storage/migrations.ts'
import type { Tables } from '../storage/schema.ts'
import { createTemporaryDatabase, isSqliteHeader } from '../storage/temporary-databases.ts'
import { type BackupReport, commitDatabaseFile, verifyDatabase } from './backup.ts'
import { copyToPostgres } from './move.ts'
import { reconcileAccess } from './reconcile-access.ts'
import { replaceApiRows } from './reconcile-api-keys.ts'
import { reconcileDevices, resetDeviceState } from './reconcile-devices.ts'
import { reconcileIdentities } from './reconcile-identities.ts'
import { findLatestStates, readLastEvent, type ReconciliationOptions } from './reconciliation-sources.ts'

const RECONCILED_NOTE =
  'Erasures, consent, faces, suspensions, dates, passes, exemptions, cards, PINs, revoked kiosks, ' +
  'controllers, accounts, API keys and collections stay as they were just before the restore. Apart ' +
  'from those and any named below, everything is as in the backup.'
const NOT_RECONCILED_NOTE =
  'No later record of this site could be read, so whatever was erased, withdrawn, suspended, removed or' +
  ' revoked after the backup is back. Every door is therefore in lockdown, every controller is revoked,' +
  ' and every API key and alert destination is removed. An administrator must repeat those changes, and' +
  ' then end the lockdown.'
const DROP_OLD_DATABASE_NOTE =
  'The old database still holds names and templates, and later erasures will not reach it. Drop it once the restored site works.'

/**
 * Throws unless `file` is a self-contained SQLite database. A live database is rejected, because its latest
 * commits are in its WAL file.
 */
function assertBackupFile(file: string): void {
  statFile(file)
  const header = readFileHead(file)
  const WAL_FORMAT = 2
  if (!isSqliteHeader(header)) {
    throw new InputError(`${quote(file)} is not a backup. Give a file that "facespace backup" wrote.`)
  }
  if (header[18] === WAL_FORMAT && existsSync(`${file}-wal`) && statFile(`${file}-wal`).size > 0) {
    throw new InputError(
      `${quote(file)} is a site's working database. Copy it with "facespace backup" first.`,
    )
  }
}

/** `openSiteFile` would create a new site in an empty database. */
async function containsSite(path: string): Promise<boolean> {
  await using store = openSqlite<Tables>(path, 'delete')
  return (await siteMigrator.getVersion(store.db)) > 0
}

export interface RestoreOptions extends ReconciliationOptions {
  /** Restores the rules and memberships that were removed or changed since the backup. */
  readonly restoreAccess?: boolean
}

/** Keeps every door shut until an administrator confirms, by ending the lockdown, that lost changes were repeated. */
async function lockDownForReview(site: Site, trx: Transaction, backupTime: number): Promise<void> {
  await trx
    .updateTable('site')
    .set((eb) => ({ lockdown: 1, changesLostSince: eb.fn.coalesce('changesLostSince', eb.val(backupTime)) }))
    .execute()
  await recordEvent(site, trx, { kind: 'lockdown.started', actor: { kind: 'system' }, reason: 'restore' })
}

async function reconcileCopy(options: RestoreOptions, copy: Site): Promise<BackupReport> {
  const report = await verifyDatabase(copy)
  const latestStates = await findLatestStates(options, copy.db)
  const isReconciled = latestStates.length > 0
  const reconciliationNotes = await copy.write(async (trx) => {
    for (const table of ['sessions', 'mailOutbox', 'links', 'attempts'] as const)
      await trx.deleteFrom(table).execute()
    await resetDeviceState(copy, trx)
    const backupTime = (await readLastEvent(trx))?.at ?? 0
    const detail = { upTo: report.audit.head.seq, carriedOver: isReconciled }
    await recordEvent(copy, trx, { kind: 'site.restored', actor: { kind: 'system' }, detail })
    if (!isReconciled) await lockDownForReview(copy, trx, backupTime)
    // A lockdown does not stop a key, and any of them may have been revoked.
    if (!isReconciled) await trx.deleteFrom('apiKeys').execute()
    // Nor does it stop alerts to a destination that was removed.
    if (!isReconciled) await trx.deleteFrom('alertDestinations').execute()
    if (!isReconciled) await trx.updateTable('controllers').set({ hash: null, appliedSeq: null }).execute()
    const notes = [isReconciled ? RECONCILED_NOTE : NOT_RECONCILED_NOTE]
    for (const latest of latestStates) {
      await reconcileIdentities(copy, trx, latest)
      await replaceApiRows(trx, latest.apiRows)
      notes.push(...(await reconcileDevices(copy, trx, latest.deviceConfiguration)))
      notes.push(...(await reconcileAccess(copy, trx, latest, options.restoreAccess ?? false)))
    }
    return new Set(notes)
  })
  const sessionsNote =
    'Everyone is signed out, and invitations, personal links and pairing links must be made again.'
  return { ...report, notes: [...report.notes, ...reconciliationNotes, sessionsNote] }
}

/**
 * Hard-links the current database under an archive name, so that the data directory always contains a
 * site.db.
 */
async function archiveCurrentDatabase({ directory, database }: SitePaths, now: number): Promise<string[]> {
  const archivePath = join(directory, formatReplacedFileName(now))
  const databaseExists = existsSync(database)
  if (databaseExists) await link(database, archivePath)
  // Otherwise SQLite would replay the old write-ahead log into the restored database.
  if (existsSync(`${database}-wal`)) await rename(`${database}-wal`, `${archivePath}-wal`)
  await rm(`${database}-shm`, { force: true })
  await syncPath(directory, 'directory')
  if (!databaseExists) return []
  return [
    `The replaced database, with the audit events since the backup, is ${quote(archivePath)}. It still holds personal data, so the server deletes it after ${REPLACED_RETENTION_DAYS} days.`,
  ]
}

/**
 * Atomically restores the backup `file` over a stopped SQLite site, or into an empty PostgreSQL database.
 * Verifies the backup against the site's key first.
 */
export async function restoreSite(options: RestoreOptions, file: string): Promise<BackupReport> {
  const paths = resolveSitePaths(options)
  assertBackupFile(file)
  if (options.database === undefined) assertNoPostgresMarker(paths)
  else if (options.replaces === undefined && !options.oldDatabaseLost) {
    throw new InputError(
      'This would undo every erasure, suspension and lockdown since the backup. Name the database used ' +
        'until now with --replaces, so that they are kept, or add --old-database-lost if it cannot be read. ' +
        'Nothing was changed.',
    )
  }
  try {
    using _lock = await lockDataDirectory(paths.directory, 'exclusive')
    await using temporary = await createTemporaryDatabase(paths.directory, paths.directory)
    await writeFile(temporary.path, createReadStream(resolve(file)))
    if (!(await containsSite(temporary.path))) throw new InputError(`${quote(file)} holds no site.`)
    await using copy = await openSiteFile(temporary.path, paths.key, options, 'delete')
    const report = await reconcileCopy(options, copy)
    if (options.replaces !== undefined) report.notes.push(DROP_OLD_DATABASE_NOTE)
    if (options.database === undefined) {
      await copy.close()
      // Sync first, so that an I/O error occurs before the current database is touched.
      await syncPath(temporary.path, 'file')
      report.notes.push(...(await archiveCurrentDatabase(paths, copy.clock())))
      await commitDatabaseFile(temporary.path, paths.database)
    } else await copyToPostgres(copy, options.database, paths)
    return report
  } catch (error) {
    throw translateError(error)
  }
}

/** Finds the databases that record a site's changes since its backup was taken. */
import { existsSync } from 'node:fs'
import { InputError, quote, ServiceError } from '../../core/index.ts'
import { isCorruptionError, NewerFormatError, translateError } from '../../database/index.ts'
import type { Database, Site } from '../context.ts'
import { openSite, openSiteFile, type SiteOptions } from '../lifecycle/open.ts'
import { listReplacedDatabases } from '../lifecycle/replaced-databases.ts'
import { resolveSitePaths } from '../storage/data-directory.ts'
import { type LatestState, readLatestState } from './latest-state.ts'

export interface ReconciliationOptions extends SiteOptions {
  /** URL of the PostgreSQL database that the restore replaces. */
  readonly replaces?: string
  /**
   * Allows the restore when the old database is unreadable, which reverts every erasure and suspension since
   * the backup.
   */
  readonly oldDatabaseLost?: boolean
}

interface ReconciliationSource {
  readonly latest: LatestState
  /**
   * How its audit log relates to the backup's: it extends it, is a prefix of it, or diverged in an earlier
   * restore.
   */
  readonly history: 'continues' | 'older' | 'forked'
}

export const readLastEvent = (db: Database): Promise<{ seq: number; at: number; mac: string } | undefined> =>
  db.selectFrom('audit').select(['seq', 'at', 'mac']).orderBy('seq', 'desc').limit(1).executeTakeFirst()

/** Whether the audit log of `db` contains the last event of `other`, or has been pruned past it. */
async function containsLastEvent(db: Database, other: Database): Promise<boolean> {
  const head = await readLastEvent(other)
  if (!head) return true
  const next = await db
    .selectFrom('audit')
    .select(['seq', 'mac'])
    .where('seq', '>=', head.seq)
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst()
  return next !== undefined && (next.seq > head.seq || next.mac === head.mac)
}

/** Returns undefined if `site` is unrelated to `backup`: they share no account, door or collection. */
async function readSource(site: Site, backup: Database): Promise<ReconciliationSource | undefined> {
  const ids = backup
    .selectFrom('accounts')
    .select('id')
    .union([backup.selectFrom('doors').select('id'), backup.selectFrom('collections').select('id')])
  const backupIds = new Set((await ids.execute()).map(({ id }) => id))
  const latest = await readLatestState(site.db, backup, await readLastEvent(backup))
  const latestRows = [...latest.accounts, ...latest.doorsById.values(), ...latest.apiRows.get('collections')!]
  if (!latestRows.some(({ id }) => backupIds.has(id))) return undefined
  if (await containsLastEvent(site.db, backup)) return { latest, history: 'continues' }
  return { latest, history: (await containsLastEvent(backup, site.db)) ? 'older' : 'forked' }
}

function handleUnreadableSource({ oldDatabaseLost }: ReconciliationOptions, cause: string): [] {
  if (oldDatabaseLost) return []
  throw new InputError(
    `Cannot read what has changed since the backup, so nothing was restored. ${cause} ` +
      'To undo every later erasure, suspension and lockdown instead, add --old-database-lost. The doors then stay in lockdown until an administrator ends it.',
  )
}

/**
 * Returns undefined if the file is corrupt or has another site's key. Recoverable errors, such as a full
 * disk, are thrown unless `options.oldDatabaseLost` is set.
 */
async function readSourceFile(
  path: string,
  backup: Database,
  options: ReconciliationOptions,
): Promise<ReconciliationSource | undefined> {
  try {
    await using site = await openSiteFile(path, resolveSitePaths(options).key)
    return await readSource(site, backup)
  } catch (thrown) {
    const error = translateError(thrown)
    if (!(error instanceof InputError)) throw error
    const isRecoverable =
      error instanceof NewerFormatError || (error instanceof ServiceError && !isCorruptionError(error.cause))
    if (isRecoverable) handleUnreadableSource(options, error.message)
    return undefined
  }
}

/**
 * Returns the states to reconcile `backup` with, oldest first. An empty result means that later changes are
 * unknown.
 */
export async function findLatestStates(
  options: ReconciliationOptions,
  backup: Database,
): Promise<LatestState[]> {
  const { database, replaces } = options
  if (replaces !== undefined) {
    await using site = await openSite({ ...options, database: replaces, create: false })
    const previous = await readSource(site, backup)
    if (previous?.history === 'continues') return [previous.latest]
    const problem = previous ? 'does not go on from the backup' : 'holds another site than the backup'
    throw new InputError(
      `The database given as --replaces ${problem}. Check its address. Nothing was changed.`,
    )
  }
  const paths = resolveSitePaths(options)
  if (database !== undefined || !existsSync(paths.database)) return []
  const current = await readSourceFile(paths.database, backup, options)
  if (!current || current.history === 'older') {
    const problem = current ? 'is older than the backup' : 'is damaged, or holds another site'
    return handleUnreadableSource(options, `${quote(paths.database)} ${problem}.`)
  }
  if (current.history === 'continues') return [current.latest]
  // An older backup was restored earlier, so some changes exist only in the database which that restore
  // replaced.
  for (const path of await listReplacedDatabases(paths.directory)) {
    const earlier = await readSourceFile(path, backup, options)
    if (earlier?.history === 'continues') return [earlier.latest, current.latest]
  }
  return handleUnreadableSource(
    options,
    'This site was itself restored from an earlier backup, and the database that it replaced is gone.',
  )
}

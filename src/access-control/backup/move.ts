import { sql } from 'kysely'
import { quote } from '../../core/index.ts'
import { openPostgres, translateError } from '../../database/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Site } from '../context.ts'
import { openSiteFile, type SiteOptions } from '../lifecycle/open.ts'
import {
  assertNoPostgresMarker,
  assertSiteExists,
  lockDataDirectory,
  resolveSitePaths,
  type SitePaths,
  writePostgresMarker,
} from '../storage/data-directory.ts'
import type { Tables } from '../storage/schema.ts'
import { type BackupReport, verifyDatabase } from './backup.ts'
import { copySite } from './copy.ts'

/**
 * Copies `source` into the empty PostgreSQL database at `url` in one transaction, and writes the marker file
 * in the data directory.
 */
export async function copyToPostgres(
  source: Site,
  url: string,
  paths: SitePaths,
  kind?: 'site.moved',
): Promise<void> {
  await using target = openPostgres<Tables>(url)
  await target.write(async (trx) => {
    await copySite(source.db, trx)
    if (kind) await recordEvent(source, trx, { kind, actor: { kind: 'system' } })
    await sql`analyze people, templates, memberships, audit`.execute(trx)
    // Write the marker before the commit, so that a crash between them cannot leave two servable copies of
    // the site.
    await writePostgresMarker(paths)
  })
}

/** Moves a stopped site from SQLite to PostgreSQL atomically. The SQLite file is left unchanged. */
export async function moveSite(options: SiteOptions & { readonly database: string }): Promise<BackupReport> {
  const paths = resolveSitePaths(options)
  assertNoPostgresMarker(paths)
  assertSiteExists(paths)
  using _lock = await lockDataDirectory(paths.directory, 'exclusive')
  try {
    await using source = await openSiteFile(paths.database, paths.key, options)
    const report = await verifyDatabase(source)
    await copyToPostgres(source, options.database, paths, 'site.moved')
    const notes = [
      ...report.notes,
      `Start every server with --database and a copy of the key, ${quote(paths.key)}.`,
      `${quote(paths.database)} is no longer served, but still holds personal data. Delete it once you have a backup from PostgreSQL.`,
    ]
    return { ...report, notes }
  } catch (error) {
    throw translateError(error)
  }
}

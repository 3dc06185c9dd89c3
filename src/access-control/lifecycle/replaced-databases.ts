/**
 * A restore or a move leaves the previous database in the data directory. Later erasures must be applied to
 * that file too.
 */
import { existsSync } from 'node:fs'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { openSqlite } from '../../database/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'

export const REPLACED_RETENTION_DAYS = 30

/** Kinds of audit event that erase only pending templates. */
const PENDING_ERASURE_KINDS = ['enrolment.rejected', 'enrolment.expired', 'invitation.declined']

interface Erasure {
  readonly kind: string
  readonly personId: string | null
  readonly at: number
}

async function applyErasures(trx: Transaction, erasures: readonly Erasure[]): Promise<void> {
  for (const { kind, personId, at } of erasures) {
    await trx
      .deleteFrom('templates')
      .where('personId', '=', personId)
      .where('createdAt', '<=', at)
      .$if(PENDING_ERASURE_KINDS.includes(kind), (query) => query.where('status', '=', 'pending'))
      .execute()
    if (kind === 'person.deleted') await trx.deleteFrom('people').where('id', '=', personId).execute()
  }
}

async function applyErasuresToFile(path: string, erasures: readonly Erasure[]): Promise<void> {
  await using store = openSqlite<Tables>(path)
  await store.write((trx) => applyErasures(trx, erasures))
}

/** A restore or a move carries every collection over whole, so the old copy of one that has changed can go. */
async function deleteChangedCollections(path: string, site: Site): Promise<void> {
  await using store = openSqlite<Tables>(path)
  const current = await site.db.selectFrom('collections').select(['id', 'revision']).execute()
  for (const { id, revision } of await store.db.selectFrom('collections').selectAll().execute()) {
    if (!current.some((row) => row.id === id && row.revision === revision))
      await store.write((trx) => trx.deleteFrom('collections').where('id', '=', id).execute())
  }
}

export const formatReplacedFileName = (now: number): string =>
  `replaced-${new Date(now).toJSON().replaceAll(':', '-')}.db`

const isReplacedFileName = (name: string): boolean => /^replaced-[\dT.-]+Z\.db$/.test(name)

/** Lists the paths of the databases that restores have replaced, newest first. */
export async function listReplacedDatabases(directory: string): Promise<string[]> {
  const names = (await readdir(directory)).filter(isReplacedFileName)
  return names
    .toSorted()
    .toReversed()
    .map((name) => join(directory, name))
}

/**
 * Replaced databases expire, because erasures cannot be applied to a corrupt file, or to people who exist
 * only in that file.
 */
async function deleteReplacedDatabase(site: Site, directory: string, file: string): Promise<void> {
  for (const suffix of ['-wal', '-shm']) await rm(join(directory, file + suffix), { force: true })
  await rm(join(directory, file))
  await site.write((trx) =>
    recordEvent(site, trx, { kind: 'site.replaced-deleted', actor: { kind: 'system' }, detail: { file } }),
  )
}

/**
 * Deletes expired replaced databases, and applies all recorded erasures to the rest. With `usesPostgres`,
 * site.db counts as replaced too.
 */
export async function scrubReplacedDatabases(
  directory: string,
  site: Site,
  usesPostgres: boolean,
): Promise<void> {
  const files = existsSync(directory) ? await readdir(directory) : []
  // The file names sort chronologically.
  const cutoffName = formatReplacedFileName(site.clock() - REPLACED_RETENTION_DAYS * 86_400_000)
  const expired = files.filter((name) => isReplacedFileName(name) && name < cutoffName)
  // A replaced database is often corrupt, which must not make an erasure fail. The next scrub retries.
  await Promise.allSettled(expired.map((name) => deleteReplacedDatabase(site, directory, name)))
  const names = files.filter(
    (name) =>
      (isReplacedFileName(name) || (usesPostgres && name === 'site.db')) && existsSync(join(directory, name)),
  )
  if (names.length === 0) return
  await Promise.allSettled(names.map((name) => deleteChangedCollections(join(directory, name), site)))
  const erasures = await site.db
    .selectFrom('audit')
    .select(['kind', 'personId', 'at'])
    .where('kind', 'in', ['consent.withdrawn', 'person.deleted', ...PENDING_ERASURE_KINDS])
    .execute()
  if (erasures.length === 0) return
  await Promise.allSettled(names.map((name) => applyErasuresToFile(join(directory, name), erasures)))
}

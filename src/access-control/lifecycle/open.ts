import { randomInt } from 'node:crypto'
import { existsSync } from 'node:fs'
import { InputError, quote, type Random } from '../../core/index.ts'
import {
  type JournalMode,
  openPostgres,
  openSqlite,
  type Store,
  translateError,
} from '../../database/index.ts'
import { createPrivateFile } from '../../platform/node/index.ts'
import { initializeChain } from '../audit/chain.ts'
import type { Site, Transaction } from '../context.ts'
import {
  assertNoPostgresMarker,
  assertSiteExists,
  lockDataDirectory,
  resolveSitePaths,
  type SiteLocation,
  type SitePaths,
  writePostgresMarker,
} from '../storage/data-directory.ts'
import { computeKeyCheck, loadMatchingKey, loadOrCreateKey, type SiteKeys } from '../storage/keys.ts'
import { siteMigrator } from '../storage/migrations.ts'
import type { Tables } from '../storage/schema.ts'
import { deleteAbandonedDatabases } from '../storage/temporary-databases.ts'
import { scrubReplacedDatabases } from './replaced-databases.ts'

export interface SiteOptions extends SiteLocation {
  /** Whether to create the site if it does not exist. Default: true. */
  readonly create?: boolean
  readonly clock?: () => number
  readonly random?: Random
}

const DEFAULT_RETENTION_DAYS = 365
/** The tables with names, addresses, notes, cards' endings or biometric data. */
const PERSONAL_DATA_TABLES: readonly (keyof Tables)[] = [
  'templates',
  'people',
  'exemptions',
  'additionalCards',
  'mailOutbox',
  'rosterBatches',
  'subjects',
  'examples',
]

export const secureRandom: Random = () => randomInt(2 ** 47) / 2 ** 47

/** Inserts the rows that a new site begins with. */
export async function createSiteRows(trx: Transaction, keys: SiteKeys): Promise<void> {
  await trx
    .insertInto('site')
    .values({
      id: 1,
      name: 'facespace',
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
      retentionDays: DEFAULT_RETENTION_DAYS,
      lockdown: 0,
      keyCheck: computeKeyCheck(keys),
      revision: 0,
    })
    .execute()
  await initializeChain(keys, trx)
}

/** Creates or migrates the schema, and returns the keys. An existing site's key is verified before any migration. */
async function initializeSite(trx: Transaction, keyFile: string): Promise<SiteKeys> {
  const version = await siteMigrator.getVersion(trx)
  if (version > 0) {
    const site = await trx.selectFrom('site').select('keyCheck').executeTakeFirstOrThrow()
    const keys = await loadMatchingKey(keyFile, site.keyCheck)
    await siteMigrator.migrate(trx, version)
    return keys
  }
  const keys = await loadOrCreateKey(keyFile)
  await siteMigrator.migrate(trx, version)
  await createSiteRows(trx, keys)
  return keys
}

type SiteEnvironment = Pick<SiteOptions, 'clock' | 'random'>

/** Takes ownership of `store`, and closes it if `initialize` fails. */
async function createSite(
  store: Store<Tables>,
  initialize: (trx: Transaction) => Promise<SiteKeys>,
  { clock = Date.now, random = secureRandom }: SiteEnvironment,
): Promise<Site> {
  try {
    const keys = await store.write(initialize)
    return {
      ...store,
      scrub: () => store.scrub(PERSONAL_DATA_TABLES),
      keys,
      clock,
      random,
    }
  } catch (error) {
    await store.close()
    throw translateError(error)
  }
}

/** Opens and migrates the SQLite file at `path`, without locking a data directory. */
export async function openSiteFile(
  path: string,
  keyFile: string,
  environment: SiteEnvironment = {},
  journalMode: JournalMode = 'wal',
): Promise<Site> {
  return createSite(openSqlite(path, journalMode), (trx) => initializeSite(trx, keyFile), environment)
}

/** Scrubs `site`, and every other copy of it that an erasure must reach. */
async function scrubAllCopies(site: Site, directory: string, usesPostgres: boolean): Promise<void> {
  await site.scrub()
  await deleteAbandonedDatabases(directory)
  await scrubReplacedDatabases(directory, site, usesPostgres)
}

/** The write lock serializes servers that start concurrently: the first creates the site, and the rest verify their key. */
async function openPostgresSite(url: string, paths: SitePaths, options: SiteOptions): Promise<Site> {
  const initialize = async (trx: Transaction): Promise<SiteKeys> => {
    const hasSqliteFile = existsSync(paths.database)
    const isEmpty = (await siteMigrator.getVersion(trx)) === 0
    if (isEmpty && options.create === false)
      throw new InputError('There is no site in that database. Check its address.')
    if (isEmpty && hasSqliteFile) {
      throw new InputError(
        `That database is empty, but ${quote(paths.directory)} holds a site. Bring it over with "facespace move", or give another folder.`,
      )
    }
    const keys = await initializeSite(trx, paths.key)
    if (!hasSqliteFile && options.create !== false) await writePostgresMarker(paths)
    return keys
  }
  const site = await createSite(openPostgres(url), initialize, options)
  return {
    ...site,
    scrub: () => scrubAllCopies(site, paths.directory, true),
  }
}

/** Opens a site, creating it and its key on first use. Several processes may have it open. */
export async function openSite(options: SiteOptions): Promise<Site> {
  const paths = resolveSitePaths(options)
  if (options.database !== undefined) return openPostgresSite(options.database, paths, options)
  assertNoPostgresMarker(paths)
  if (options.create === false) assertSiteExists(paths)
  try {
    await using stack = new AsyncDisposableStack()
    stack.use(await lockDataDirectory(paths.directory, 'shared'))
    await createPrivateFile(paths.database)
    const site = stack.use(await openSiteFile(paths.database, paths.key, options))
    const resources = stack.move()
    let closing: Promise<void> | undefined
    const close = (): Promise<void> => (closing ??= resources.disposeAsync())
    return {
      ...site,
      scrub: () => scrubAllCopies(site, paths.directory, false),
      close,
      [Symbol.asyncDispose]: close,
    }
  } catch (error) {
    throw translateError(error)
  }
}

import { ServiceError } from '../core/index.ts'
import type { Database, Site, Transaction } from './context.ts'

/**
 * A failure counter with exponential backoff. `key`, such as `door:<id>`, is stored in plain text and must
 * contain no secret.
 */
export interface Throttle {
  readonly key: string
  /** The failure count at which the backoff starts. Default: 5. */
  readonly limit?: number
  /** Upper bound of the backoff, which starts at 30 s and doubles. Default: 5 minutes. */
  readonly maxWaitMs?: number
  /** The failure count decays by one in each period of this length. Default: 15 minutes. */
  readonly forgetMs?: number
}

const INITIAL_WAIT_MS = 30_000
const DEFAULTS = { limit: 5, maxWaitMs: 5 * 60_000, forgetMs: 15 * 60_000 }

const getKeys = (throttles: readonly Throttle[]): string[] => throttles.map(({ key }) => key)

/** Returns the seconds until all `throttles` allow an attempt, or 0 if they do now. Read-only. */
async function getWaitSeconds(site: Site, db: Database, throttles: readonly Throttle[]): Promise<number> {
  if (throttles.length === 0) return 0
  const rows = await db
    .selectFrom('throttles')
    .select(['key', 'blockedUntil'])
    .where('key', 'in', getKeys(throttles))
    .execute()
  const waits = rows.map(({ key, blockedUntil }) => {
    const { maxWaitMs } = { ...DEFAULTS, ...throttles.find((throttle) => throttle.key === key) }
    const remainingMs = blockedUntil - site.clock()
    // A wait this far above `maxWaitMs` means that the clock was set back. Honoring it could block a door for
    // years.
    return remainingMs > 2 * maxWaitMs ? 0 : Math.ceil(remainingMs / 1000)
  })
  return Math.max(0, ...waits)
}

/**
 * Counts an attempt as a failure before it is evaluated, so that concurrent and abandoned attempts are
 * counted too. Returns 0 if the attempt may proceed. Otherwise it returns the seconds to wait, and counts
 * nothing.
 *
 * Commit `trx` before evaluating the attempt: an error in the same transaction would roll back the count.
 */
export async function countAttempt(
  site: Site,
  trx: Transaction,
  throttles: readonly Throttle[],
): Promise<number> {
  const waitSeconds = await getWaitSeconds(site, trx, throttles)
  if (waitSeconds > 0) return waitSeconds
  const now = site.clock()
  for (const throttle of throttles) {
    const { key, limit, maxWaitMs, forgetMs } = { ...DEFAULTS, ...throttle }
    const previous = await trx.selectFrom('throttles').selectAll().where('key', '=', key).executeTakeFirst()
    const decayStart = Math.min(previous?.lastFailureAt ?? now, now)
    const decayedCount = Math.max(0, Math.floor((now - decayStart) / forgetMs))
    const remainingCount = Math.max(0, (previous?.failures ?? 0) - decayedCount)
    // Cap the count where the backoff reaches `maxWaitMs`. A higher count would only delay recovery.
    const failures = Math.min(
      remainingCount + 1,
      limit + Math.max(0, Math.ceil(Math.log2(maxWaitMs / INITIAL_WAIT_MS))),
    )
    const row = {
      key,
      failures,
      // Advancing by whole periods lets the count decay while attempts continue.
      lastFailureAt: remainingCount > 0 ? decayStart + decayedCount * forgetMs : now,
      blockedUntil:
        failures < limit ? 0 : now + Math.min(maxWaitMs, INITIAL_WAIT_MS * 2 ** (failures - limit)),
    }
    await trx
      .insertInto('throttles')
      .values(row)
      .onConflict((conflict) => conflict.column('key').doUpdateSet(row))
      .execute()
  }
  return 0
}

/** Counts an attempt in a transaction of its own. Throws a `throttled` error if it may not proceed. */
export async function enforceThrottles(
  site: Site,
  throttles: readonly Throttle[],
  cause: string = 'Too many failed tries.',
): Promise<void> {
  const retryAfter = await site.write((trx) => countAttempt(site, trx, throttles))
  if (retryAfter > 0)
    throw new ServiceError('throttled', `${cause} Try again in ${retryAfter} seconds.`, retryAfter)
}

/**
 * Uncounts one successful attempt and keeps earlier failures. For shared keys, such as a door or an IP
 * address.
 */
export async function refundAttempt(trx: Transaction, throttles: readonly Throttle[]): Promise<void> {
  if (throttles.length === 0) return
  await trx
    .updateTable('throttles')
    .set((eb) => ({ failures: eb('failures', '-', 1), blockedUntil: 0 }))
    .where('key', 'in', getKeys(throttles))
    .where('failures', '>', 0)
    .execute()
}

/** Resets the failure count. For a card, person or account whose owner has just authenticated. */
export async function clearFailures(trx: Transaction, throttles: readonly Throttle[]): Promise<void> {
  if (throttles.length === 0) return
  await trx.deleteFrom('throttles').where('key', 'in', getKeys(throttles)).execute()
}

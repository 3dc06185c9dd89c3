import { setImmediate } from 'node:timers/promises'
import type { Site, Transaction } from '../context.ts'
import { CHAIN_BROKEN_KIND, computeEventMac, writeChainEnds } from './chain.ts'
import { recordEvent, recoverChainEnds } from './record.ts'

const BATCH_SIZE = 500
const DAY_MS = 86_400_000
const actor = { kind: 'system' } as const

async function pruneBatch(site: Site, trx: Transaction, cutoff: number): Promise<number> {
  const oldestEvents = await trx.selectFrom('audit').selectAll().orderBy('seq').limit(BATCH_SIZE).execute()
  const firstRetainedIndex = oldestEvents.findIndex(({ at }) => at >= cutoff)
  const expired = firstRetainedIndex < 0 ? oldestEvents : oldestEvents.slice(0, firstRetainedIndex)
  const lastExpired = expired.at(-1)
  if (!lastExpired) return 0
  const ends = await recoverChainEnds(site, trx)
  // Verify before deleting. Otherwise a back-dated event would be pruned, and the new chain ends signed as
  // valid.
  const tamperedEvent = expired.find(
    (row, i) => row.mac !== computeEventMac(site.keys, expired[i - 1]?.mac ?? ends.firstPrevious, row),
  )
  await trx.deleteFrom('audit').where('seq', '<=', lastExpired.seq).execute()
  await writeChainEnds(
    site.keys,
    trx,
    lastExpired.seq < ends.firstSeq
      ? ends
      : { ...ends, firstSeq: lastExpired.seq + 1, firstPrevious: lastExpired.mac },
  )
  if (tamperedEvent)
    await recordEvent(site, trx, { kind: CHAIN_BROKEN_KIND, actor, detail: { seq: tamperedEvent.seq } })
  return expired.length
}

/**
 * Deletes the events older than the site's retention period, in short transactions. Returns the number
 * deleted.
 */
export async function pruneAudit(site: Site): Promise<number> {
  const { retentionDays } = await site.db.selectFrom('site').select('retentionDays').executeTakeFirstOrThrow()
  const before = site.clock() - retentionDays * DAY_MS
  let totalCount = 0
  for (let deletedCount = BATCH_SIZE; deletedCount === BATCH_SIZE; await setImmediate()) {
    deletedCount = await site.write(async (trx) => {
      const count = await pruneBatch(site, trx, before)
      // The `retentionDays` setting is not signed, so the first batch records the value that was applied.
      if (count > 0 && totalCount === 0)
        await recordEvent(site, trx, { kind: 'audit.pruned', actor, detail: { retentionDays, before } })
      return count
    })
    totalCount += deletedCount
  }
  return totalCount
}

/**
 * When the oldest event is more than `threshold` days past retention, a notice is recorded. Pruning then
 * resumes from `gracePeriod` days until `noticeExpiry` days after that notice.
 */
const OVERDUE_DAYS = { threshold: 7, gracePeriod: 7, noticeExpiry: 30 }

/**
 * Returns whether pruning may run now. Events far past retention suggest a wrong clock or a mistyped
 * `retentionDays`, so this records an `audit.overdue` notice and returns false during the grace period.
 */
export function checkPruningAllowed(site: Site): Promise<boolean> {
  return site.write(async (trx) => {
    const now = site.clock()
    const { retentionDays } = await trx.selectFrom('site').select('retentionDays').executeTakeFirstOrThrow()
    const oldestEvent = await trx.selectFrom('audit').select('at').orderBy('seq').limit(1).executeTakeFirst()
    if (!oldestEvent || oldestEvent.at >= now - (retentionDays + OVERDUE_DAYS.threshold) * DAY_MS) return true
    const kind = 'audit.overdue'
    const notice = await trx
      .selectFrom('audit')
      .select('at')
      .where('kind', '=', kind)
      .where('at', '>', now - OVERDUE_DAYS.noticeExpiry * DAY_MS)
      .where('at', '<=', now)
      .orderBy('seq', 'desc')
      .limit(1)
      .executeTakeFirst()
    if (notice) return now - notice.at >= OVERDUE_DAYS.gracePeriod * DAY_MS
    await recordEvent(site, trx, {
      kind,
      actor,
      detail: { retentionDays, removedInDays: OVERDUE_DAYS.gracePeriod },
    })
    return false
  })
}

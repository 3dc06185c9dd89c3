import { pruneDeviceRecords } from '../alarms/open-alarms.ts'
import { expireAttempts } from '../attempts/abandon.ts'
import { checkPruningAllowed, pruneAudit } from '../audit/prune.ts'
import type { Site } from '../context.ts'
import { pruneReceipts } from '../controllers/uploads.ts'
import { expirePendingEnrollments } from '../enrollment/approval.ts'
import { pruneOutbox } from '../mail/outbox.ts'
import { pruneExemptions } from '../people/exemptions.ts'
import { resumeRosterImports } from '../roster/journal.ts'

/** Longer than the failure count of any throttle takes to decay to zero. */
const THROTTLE_RETENTION_MS = 2 * 86_400_000

/**
 * Finishes interrupted roster imports, and deletes expired attempts, pending templates, exemptions, sessions, links, throttles and audit events. Call it hourly.
 */
export async function runMaintenance(site: Site): Promise<void> {
  await expireAttempts(site)
  const now = site.clock()
  await resumeRosterImports(site)
  await site.write(async (trx) => {
    await expirePendingEnrollments(site, trx)
    await pruneReceipts(site, trx)
    await pruneOutbox(site, trx)
    await pruneExemptions(site, trx)
    await pruneDeviceRecords(site, trx)
    for (const table of ['sessions', 'links', 'controllerCommands'] as const) {
      await trx.deleteFrom(table).where('expiresAt', '<', now).execute()
    }
    await trx
      .deleteFrom('throttles')
      .where('lastFailureAt', '<', now - THROTTLE_RETENTION_MS)
      .execute()
  })
  if (await checkPruningAllowed(site)) await pruneAudit(site)
  await site.scrub()
}

/** The server's side of one exchange with a controller. */
import { ServiceError } from '../../core/index.ts'
import type { Actor, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { siteMigrator } from '../storage/migrations.ts'
import { storeCommandResults, takeCommands } from './commands.ts'
import { requireController } from './controllers.ts'
import { createEnvelope } from './envelope.ts'
import type { Envelope, SyncRequest } from './protocol.ts'
import { readSnapshotUpdate } from './snapshot.ts'
import { storeEvents, storeReportedRows } from './uploads.ts'

/** Any response acknowledges the request's uploads, which are committed before it is sent. */
export async function syncController(site: Site, actor: Actor, request: SyncRequest): Promise<Envelope> {
  requirePermission(actor, 'controller:sync')
  const receivedAt = site.clock()
  const { id, hash, snapshotSeconds } = await requireController(site.db, actor.id)
  if (hash === null) throw new ServiceError('unauthenticated', 'This controller has been revoked.')
  const { nonce, status, events, rows, results } = request
  if (status || events.length + results.length + Object.keys(rows).length > 0) {
    await site.write(async (trx) => {
      await storeEvents(site, trx, id, events)
      await storeReportedRows(trx, id, rows)
      await storeCommandResults(trx, id, results)
      const url = status?.url && new URL(status.url).origin
      await trx
        .updateTable('controllers')
        .set({ ...status, url, id, lastSeenAt: request.isStalled ? undefined : receivedAt })
        .where('id', '=', id)
        .execute()
    })
  }
  // Commands first, so that the snapshot has every change that was made before them.
  const commands = await takeCommands(site, id)
  return createEnvelope(site.keys, hash, nonce, {
    ...(await readSnapshotUpdate(site, id, request)),
    commands,
    format: siteMigrator.latestVersion,
    lifetimeMs: 1000 * snapshotSeconds,
    receivedAt,
    sentAt: site.clock(),
  })
}

import pMap from 'p-map'
import type { Site } from '../context.ts'
import { parseLockFailure, recordLockResult } from '../devices/lock-state.ts'
import type { LockController } from '../devices/locks/index.ts'
import { decryptLockConfig } from '../policy/doors.ts'

const PROBE_CONCURRENCY = 16

/** Runs the read-only test of each lock of `doorIds`, and records the result if the lock starts or stops failing. */
export async function probeLocks(
  site: Site,
  locks: Pick<LockController, 'test'>,
  doorIds: ReadonlySet<string>,
): Promise<void> {
  const doors = await site.db.selectFrom('doors').select(['id', 'lock', 'lockFailure']).execute()
  await pMap(
    doors.filter(({ id }) => doorIds.has(id)),
    async (door) => {
      const failure = parseLockFailure(door.lockFailure)
      // Only a successful unlock shows that a failed one is repaired.
      if (failure && failure.of !== 'test') return
      const config = decryptLockConfig(site, door)
      let result = await locks.test(config)
      // One lost packet is not a fault.
      if (result.outcome === 'failed' && !failure) result = await locks.test(config)
      if ((result.outcome === 'failed') === (failure !== null)) return
      await site.write((trx) =>
        recordLockResult(site, trx, 'test', result, { actor: { kind: 'system' }, doorId: door.id }),
      )
    },
    { concurrency: PROBE_CONCURRENCY },
  )
}

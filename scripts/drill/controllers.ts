/** Real `facespace controller` processes, each behind a proxy that can partition it from the servers. */
import { join } from 'node:path'
import { decryptAttempt } from '../../src/access-control/attempts/token.ts'
import type { Site } from '../../src/access-control/context.ts'
import { loadOrCreateKey } from '../../src/access-control/storage/keys.ts'
import type { Random } from '../../src/core/random.ts'
import { type PartitionProxy, startPartitionProxy } from '../../test/support/partition-proxy.ts'
import type { FaultTarget } from './faults.ts'
import type { ObservedController } from './observations.ts'
import { pickRandom } from './scenarios.ts'
import { pickLiveUrl, ServerProcess } from './servers.ts'
import type { ControllerRecord } from './site.ts'

export interface DrillController extends ObservedController {
  readonly process: ServerProcess
  readonly proxy: PartitionProxy
  /** The people whose suspension it has, according to the changes that the server lists as missed. */
  readonly confirmedSuspensions: Set<string>
  readonly faultTargets: readonly FaultTarget[]
  getAttemptId(token: string): string
}

/** `cleanup` stops the controller and its proxy. */
export async function startController(
  record: ControllerRecord,
  directory: string,
  servers: readonly ServerProcess[],
  random: Random,
  cleanup: AsyncDisposableStack,
): Promise<DrillController> {
  const contactTimes: number[] = []
  const proxy = cleanup.use(
    await startPartitionProxy(
      () => pickLiveUrl(servers, random),
      () => contactTimes.push(Date.now()),
    ),
  )
  const data = join(directory, record.id)
  const process = new ServerProcess('controller', [
    '--server',
    proxy.url,
    '--data',
    data,
    '--code',
    record.code,
  ])
  cleanup.defer(() => process.kill())
  await process.start()
  const keys = await loadOrCreateKey(join(data, 'controller.key'))
  const faultTargets: FaultTarget[] = [
    { name: 'controller', controllerId: record.id, kill: () => process.kill(), start: () => process.start() },
    {
      name: 'network',
      controllerId: record.id,
      kill: async () => proxy.setPartition(pickRandom(random, ['reset', 'stall', 'lose-responses'] as const)),
      start: async () => proxy.setPartition(undefined),
    },
  ]
  const getAttemptId = (token: string): string => decryptAttempt({ keys } as Site, token)!.id
  return {
    ...record,
    process,
    proxy,
    contactTimes,
    confirmedSuspensions: new Set(),
    faultTargets,
    getAttemptId,
  }
}

import { setTimeout as sleep } from 'node:timers/promises'
import type { Random } from '../../src/core/random.ts'

export interface FaultTarget {
  /** `network` is the link between one controller and the servers. */
  readonly name: 'server' | 'database' | 'broker' | 'controller' | 'network'
  readonly controllerId?: string
  kill(): Promise<unknown>
  start(): Promise<unknown>
}

export interface Fault extends Pick<FaultTarget, 'name' | 'controllerId'> {
  readonly startedAt: number
  readonly endedAt: number
}

/**
 * Mean time between a start and the next kill. Slow-starting targets get longer, so that attempts complete.
 */
const MEAN_UPTIME_MS = { server: 30_000, database: 30_000, broker: 8000, controller: 30_000, network: 3000 }
const MAX_OUTAGE_MS = 400
const MAX_PARTITION_MS = 6000

/** Kills and restarts `target` until `endsAt`, and at least once. */
export async function injectFaults(target: FaultTarget, random: Random, endsAt: number): Promise<Fault[]> {
  const { name, controllerId } = target
  for (const faults: Fault[] = []; ;) {
    const [uptimeMs, remainingMs] = [MEAN_UPTIME_MS[name] * (0.25 + 1.5 * random()), endsAt - Date.now()]
    if (faults.length > 0 && uptimeMs > remainingMs) return sleep(Math.max(0, remainingMs), faults)
    await sleep(Math.max(0, Math.min(uptimeMs, remainingMs * (0.5 + random() / 2))))
    const startedAt = Date.now()
    await target.kill()
    await sleep(
      (name === 'network' ? Math.min(MAX_PARTITION_MS, Math.max(0, remainingMs)) : MAX_OUTAGE_MS) * random(),
    )
    await target.start()
    faults.push({ name, controllerId, startedAt, endedAt: Date.now() })
  }
}

import type { Database, Site } from '../context.ts'
import { updateDoorHealth } from '../health/door-health.ts'
import { probeLocks } from '../health/lock-probe.ts'
import { PeriodicTask } from '../periodic-task.ts'
import type { Observation } from './inputs/contacts.ts'
import { type DeviceServices, DeviceWatcher } from './inputs/device-watcher.ts'
import { computeDeviceVersion, decryptDevice } from './inputs/devices.ts'
import { ObservationQueue } from './inputs/observation-queue.ts'
import { LeaderLease } from './leader-lease.ts'
import { listSupervisedDoorIds } from './supervised-doors.ts'
import { updateScheduledUnlock } from './unlock-schedule.ts'

const TICK_INTERVAL_MS = 1000
const HEALTH_INTERVAL_MS = 2000
const LOCK_PROBE_INTERVAL_MS = 60_000
/** A contact waits this long for an exit request that was sent, or is polled, just after it. */
const EXIT_REQUEST_DELAY_MS = 400

export interface SupervisorOptions {
  /** The doors to supervise. Default: those of the servers. */
  readonly selectDoors?: (db: Database) => Promise<string[]>
  /** Whether no other process supervises these doors, so that no leader need be elected. */
  readonly exclusive?: boolean
  /** Called after contacts were recorded, which may have raised an alarm. */
  readonly onChange?: () => void
}

/**
 * Runs the contacts, exit buttons, readers and unlock schedules of a set of doors, and watches their health. Every
 * server decides the cards that it claims first. One elected leader does the rest.
 */
export class DeviceSupervisor {
  readonly #site: Site
  readonly #services: DeviceServices
  readonly #options: SupervisorOptions
  readonly #lease?: LeaderLease
  readonly #queue: ObservationQueue
  readonly #tasks: Record<'tick' | 'flush' | 'health' | 'probe', PeriodicTask>
  /** By the device's id and version. */
  readonly #watchers = new Map<string, DeviceWatcher>()
  /** By door id. They run concurrently, so that a lock that hangs delays no other. */
  readonly #scheduleUpdates = new Map<string, Promise<void>>()
  #doorIds: ReadonlySet<string> = new Set()
  #isLeader = false
  #startedAt = 0

  constructor(site: Site, services: DeviceServices, options: SupervisorOptions = {}) {
    this.#site = site
    this.#services = services
    this.#options = options
    this.#lease = options.exclusive ? undefined : new LeaderLease(site)
    this.#queue = new ObservationQueue(site)
    const createLeaderTask = (intervalMs: number, callback: () => Promise<void>): PeriodicTask =>
      new PeriodicTask(intervalMs, async () => this.#isLeader && callback(), services.onError)
    this.#tasks = {
      tick: new PeriodicTask(TICK_INTERVAL_MS, () => this.#tick(), services.onError),
      flush: createLeaderTask(TICK_INTERVAL_MS, () => this.#flush()),
      health: createLeaderTask(HEALTH_INTERVAL_MS, () =>
        updateDoorHealth(site, this.#doorIds, this.#startedAt),
      ),
      probe: createLeaderTask(LOCK_PROBE_INTERVAL_MS, () => probeLocks(site, services.locks, this.#doorIds)),
    }
  }

  start(): void {
    this.#startedAt = this.#site.clock()
    for (const task of Object.values(this.#tasks)) task.start()
  }

  /** Applies a change of devices, schedules or lockdown now, instead of within a second. */
  refresh(): void {
    this.#tasks.tick.trigger()
    this.#tasks.health.trigger()
  }

  /** A scheduled unlock is left to its lease, so that a restart or another server can continue it. */
  async stop(): Promise<void> {
    await Promise.all(Object.values(this.#tasks).map((task) => task.stop()))
    await Promise.all([
      ...this.#scheduleUpdates.values(),
      ...this.#watchers.values().map((watcher) => watcher.close()),
    ])
    this.#watchers.clear()
    try {
      if (this.#isLeader) await this.#flush()
      await this.#lease?.release()
    } catch (error) {
      this.#services.onError?.(error)
    }
  }

  async #tick(): Promise<void> {
    const { db } = this.#site
    const { selectDoors = listSupervisedDoorIds } = this.#options
    const doorIds = (this.#doorIds = new Set(await selectDoors(db)))
    const devices = (await db.selectFrom('devices').selectAll().execute()).filter(({ doorId }) =>
      doorIds.has(doorId),
    )
    const scheduledDoors = await db
      .selectFrom('doorSettings')
      .select('doorId')
      .where('schedule', 'is not', null)
      .union(db.selectFrom('doorStates').select('doorId').where('leaseUntil', 'is not', null))
      .execute()
    // The remaining tasks are idempotent, so a site with neither is spared the lease's writes.
    const needsLeader = devices.length > 0 || scheduledDoors.length > 0
    this.#isLeader = !needsLeader || ((await this.#lease?.acquire()) ?? true)

    const rows = new Map(devices.map((row) => [`${row.id} ${computeDeviceVersion(row)}`, row]))
    for (const [key, watcher] of this.#watchers) {
      if (rows.has(key) && this.#shouldWatch(watcher.device)) continue
      this.#watchers.delete(key)
      await watcher.close()
      this.#queue.removeDevice(watcher.device.id)
    }
    for (const [key, row] of rows) {
      if (this.#watchers.has(key)) continue
      const device = decryptDevice(this.#site, row)
      if (this.#shouldWatch(device))
        this.#watchers.set(
          key,
          new DeviceWatcher(this.#site, this.#services, device, (item) => this.#observe(item)),
        )
    }

    if (!this.#isLeader) return this.#queue.trim()
    for (const { doorId } of scheduledDoors) if (doorIds.has(doorId)) this.#updateSchedule(doorId)
    await this.#flush()
    if (this.#watchers.size > 0) await this.#checkTimers()
  }

  async #checkTimers(): Promise<void> {
    const { db } = this.#site
    const rows = await db.selectFrom('deviceStates').selectAll().execute()
    const alarms = await db
      .selectFrom('alarms')
      .select('subject')
      .where('kind', '=', 'device-fault')
      .where('clearedAt', 'is', null)
      .execute()
    const states = new Map(rows.map((row) => [row.deviceId, row]))
    const faultyIds = new Set(alarms.map(({ subject }) => subject))
    for (const watcher of this.#watchers.values())
      await watcher.checkTimers(states.get(watcher.device.id) ?? {}, faultyIds.has(watcher.device.id))
  }

  /** A small relay cannot serve the polls of several servers. */
  #shouldWatch({ source }: DeviceWatcher['device']): boolean {
    return this.#isLeader || source.kind === 'mqtt'
  }

  #updateSchedule(doorId: string): void {
    this.#scheduleUpdates.getOrInsertComputed(doorId, () =>
      updateScheduledUnlock(this.#site, this.#services.locks, doorId)
        .catch((error: unknown) => this.#services.onError?.(error))
        .finally(() => this.#scheduleUpdates.delete(doorId)),
    )
  }

  #observe(observation: Observation): void {
    const { kind, doorId } = observation.device
    const isStandby = !this.#isLeader
    const enqueue = (): void => {
      this.#queue.add(observation, isStandby)
      this.#tasks.flush.trigger()
    }
    const hasExitButton = this.#watchers
      .values()
      .some(({ device }) => device.doorId === doorId && device.kind === 'exit-button')
    if (kind === 'contact' && hasExitButton) setTimeout(enqueue, EXIT_REQUEST_DELAY_MS).unref()
    else enqueue()
  }

  async #flush(): Promise<void> {
    if (await this.#queue.flush(async (db) => (await this.#lease?.isTaken(db)) ?? false))
      this.#options.onChange?.()
  }
}

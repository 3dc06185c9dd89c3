import {
  AlertDispatcher,
  checkServerHealth,
  clearOtherServersAlarms,
  DeviceSupervisor,
  expireAttempts,
  listLocks,
  type LockController,
  PeriodicTask,
  runMaintenance,
  type ServerLink,
  type ServerResources,
  type Site,
  updateControllerAlarms,
} from '../access-control/index.ts'

const MAINTENANCE_INTERVAL_MS = 3_600_000
const HEALTH_INTERVAL_MS = 60_000
/** How often to poll for expired attempts, and for door changes made by other servers. Only Home Assistant lags: decisions read the database. */
const DOOR_POLL_INTERVAL_MS = 2000

/** Everything that a server does between requests: maintenance, the doors' devices, health checks and alerts. */
export class BackgroundTasks {
  readonly #site: Site
  readonly #locks: LockController
  readonly #lockSync: PeriodicTask
  readonly #supervisor: DeviceSupervisor
  readonly #alerts?: AlertDispatcher
  readonly #tasks: readonly { start(): void; stop(): Promise<void> }[]
  #syncedState?: string
  #hasCheckedHealth = false

  constructor(
    site: Site,
    locks: LockController,
    onError: (error: unknown) => void,
    resources: ServerResources = {},
    serverLink?: ServerLink,
  ) {
    this.#site = site
    this.#locks = locks
    // A controller leaves alerts to its server, and shares its doors with no other process.
    const alerts = (this.#alerts = serverLink ? undefined : new AlertDispatcher(site, onError))
    this.#supervisor = new DeviceSupervisor(
      site,
      { locks, onError },
      { exclusive: serverLink !== undefined, onChange: () => (serverLink ?? alerts)?.refresh() },
    )
    const startedAt = site.clock()
    this.#lockSync = new PeriodicTask(DOOR_POLL_INTERVAL_MS, () => this.#syncLocks(), onError)
    this.#tasks = [
      new PeriodicTask(MAINTENANCE_INTERVAL_MS, () => runMaintenance(site), onError),
      new PeriodicTask(DOOR_POLL_INTERVAL_MS, () => expireAttempts(site), onError),
      new PeriodicTask(HEALTH_INTERVAL_MS, () => this.#checkHealth(resources), onError),
      this.#lockSync,
      this.#supervisor,
      ...(alerts
        ? [
            alerts,
            new PeriodicTask(DOOR_POLL_INTERVAL_MS, () => updateControllerAlarms(site, startedAt), onError),
          ]
        : []),
    ]
  }

  start(): void {
    for (const task of this.#tasks) task.start()
  }

  /** Applies a change of doors, devices or lockdown now, and returns without waiting. */
  refreshDoors(): void {
    this.#lockSync.trigger()
    this.#supervisor.refresh()
    this.#alerts?.refresh()
  }

  async stop(): Promise<void> {
    await Promise.all(this.#tasks.map((task) => task.stop()))
  }

  async #checkHealth(resources: ServerResources): Promise<void> {
    if (!this.#hasCheckedHealth) await clearOtherServersAlarms(this.#site)
    this.#hasCheckedHealth = true
    await checkServerHealth(this.#site, resources)
  }

  async #syncLocks(): Promise<void> {
    const doors = await listLocks(this.#site)
    const state = doors
      .map((door) => JSON.stringify(door))
      .toSorted()
      .join()
    if (state !== this.#syncedState) await this.#locks.syncDoors(doors)
    this.#syncedState = state
  }
}

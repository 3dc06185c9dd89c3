/** Runs one drill on one kind of database. */
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { UNLOCK_LIFETIME_MS } from '../../src/access-control/devices/locks/unlock.ts'
import type { SiteOptions } from '../../src/access-control/lifecycle/open.ts'
import { createSeededRandom, type Random } from '../../src/core/random.ts'
import { startMosquitto } from '../../test/support/mosquitto.ts'
import { startPostgres } from '../../test/support/postgres.ts'
import { SimulatedAdministrator } from './administrator.ts'
import { startController } from './controllers.ts'
import { type Fault, type FaultTarget, injectFaults } from './faults.ts'
import { connectHardware } from './hardware.ts'
import type { Observations, Violations } from './observations.ts'
import { createRandomScenario, pickRandom, type Scenario } from './scenarios.ts'
import { ServerProcess } from './servers.ts'
import { SimulatedUsers } from './simulated-users.ts'
import { createDrillSite, type DrillSite, PIN, readSiteRecords } from './site.ts'
import { findViolations } from './violations.ts'

const MIN_CONCURRENT_KIOSKS = 4
const DOORS_PER_CONCURRENT_KIOSK = 12
/** Longer than a door's throttle lasts. */
const RECOVERY_TIMEOUT_MS = 90_000

export interface DrillOptions {
  readonly database: 'sqlite' | 'postgres'
  readonly seconds: number
  readonly seed: number
  /** Whether to make attempts by face, which need ffmpeg and the public head-turn clips. */
  readonly faces?: boolean
  /** Default: 2. */
  readonly controllerCount?: 0 | 1 | 2
  /**
   * Called after the site is created and before the servers start. Tests use it to make the database or the
   * broker misbehave, which shows that the drill detects violations. The servers always run unmodified.
   */
  readonly onSetup?: (location: SiteOptions, brokerUrl: string) => Promise<void>
}

export interface DrillResult extends Observations {
  readonly faults: readonly Fault[]
  readonly violations: Violations
  /** Other reasons to fail: a broken audit chain, a server crash, or no recovery after the last fault. */
  readonly problems: readonly string[]
}

/**
 * After the last fault, each kind of user must get a decision, and a lock must open for each way of entering.
 * Refusing everyone does not pass.
 */
async function waitForRecovery(
  { people }: DrillSite,
  users: SimulatedUsers,
  unlocks: Observations['unlocks'],
  random: Random,
  controllerId: string | null,
): Promise<boolean> {
  const pickPerson = (status: string): Scenario['person'] =>
    pickRandom(
      random,
      people.filter((person) => person.status === status && !person.face),
    )
  const checks: (() => Scenario)[] = [
    ...['suspended', 'expired', 'allowed'].flatMap((status) =>
      (['card-and-pin', 'card-only'] as const).map((kind) => () => ({
        doorKinds: [kind],
        person: pickPerson(status),
      })),
    ),
    ...people
      .filter(({ face }) => face === 'woman')
      .map((person) => (): Scenario => ({ doorKinds: ['face-only'], person, face: 'woman', tap: true })),
    // Last, because its failures can throttle a controller's only door of this kind.
    () => ({ doorKinds: ['card-and-pin'], replay: true }),
  ]
  const endsAt = Date.now() + RECOVERY_TIMEOUT_MS
  for (const createScenario of checks) {
    for (let done = false; !done;) {
      if (Date.now() > endsAt) return false
      const attempt = await users.runAttempt({ ...createScenario(), controllerId, pin: PIN })
      if (!attempt || attempt.response === 'interrupted' || attempt.response === 'abandoned') continue
      await sleep(100)
      done =
        attempt.userKind !== 'allowed' ||
        unlocks.some(({ doorId, receivedAt }) => doorId === attempt.doorId && receivedAt >= attempt.sentAt)
    }
  }
  return true
}

/** Like `Promise.all`, but rejects only once all have settled, so that nothing is restarted after cleanup. */
async function waitForAll<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises)
  return Promise.all(promises)
}

export async function runDrill({
  database,
  seconds,
  seed,
  faces = false,
  controllerCount = 2,
  onSetup,
}: DrillOptions): Promise<DrillResult> {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'facespace-drill-'))
  await using cleanup = new AsyncDisposableStack()
  const broker = await startMosquitto()
  cleanup.defer(broker.close)
  const targets: FaultTarget[] = [{ name: 'broker', kill: broker.stop, start: broker.start }]
  const postgres = database === 'postgres' ? await startPostgres() : undefined
  if (postgres) {
    cleanup.defer(() => postgres.stop())
    targets.push({ name: 'database', kill: () => postgres.kill(), start: () => postgres.restart() })
  }
  const location = { data: join(directory.path, 'site'), database: postgres?.url }
  // A door is rate-limited after five failures, so a longer run needs more doors.
  const site = await createDrillSite(location, broker.url, {
    personCount: 27 + Math.ceil(seconds / 3),
    controllerCount,
    withFaces: faces,
  })
  await onSetup?.(location, broker.url)

  const flags = ['--data', location.data, ...(postgres ? ['--database', postgres.url] : [])]
  const servers = Array.from({ length: postgres ? 2 : 1 }, () => new ServerProcess('serve', flags))
  for (const server of servers) {
    cleanup.defer(() => server.kill())
    const start = (): Promise<void> => (postgres ? server.startWithRetries() : server.start())
    targets.push({ name: 'server', kill: () => server.kill(), start })
  }
  await waitForAll(servers.map((server) => server.start()))
  const random = createSeededRandom(seed)
  const controllers = await waitForAll(
    site.controllers.map((record) => startController(record, directory.path, servers, random, cleanup)),
  )
  targets.push(...controllers.flatMap(({ faultTargets }) => faultTargets))
  const hardware = await connectHardware(broker.url, site.doors)
  cleanup.defer(hardware.close)
  const administrator = new SimulatedAdministrator(servers, random)
  await administrator.signIn(site)
  const users = new SimulatedUsers(site, { servers, controllers }, administrator, random)

  const endsAt = Date.now() + 1000 * seconds
  let isFinished = false
  const faultInjection = waitForAll(
    targets.map((target, i) => injectFaults(target, createSeededRandom(seed + 1 + i), endsAt)),
  ).finally(() => (isFinished = true))
  // Only one kiosk makes attempts by face, so that the others keep up a high rate.
  const runKiosk = async (_: unknown, index: number): Promise<void> => {
    for (;;) {
      if (isFinished) return
      await users.runAttempt(createRandomScenario(site, random, index === 0))
    }
  }
  await waitForAll<unknown>([
    faultInjection,
    ...Array.from(
      { length: Math.max(MIN_CONCURRENT_KIOSKS, site.doors.length / DOORS_PER_CONCURRENT_KIOSK) },
      runKiosk,
    ),
    ...controllers.map((controller) => administrator.watchSuspensions(controller, () => isFinished)),
  ])
  const faults = (await faultInjection).flat()
  const waitForControllers = (): Promise<boolean[]> =>
    waitForAll(
      controllers.map((controller) =>
        administrator.waitUntilCurrent(controller, Date.now() + RECOVERY_TIMEOUT_MS),
      ),
    )
  const recoveries = await waitForControllers()
  for (const { confirmedSuspensions } of controllers)
    for (const id of administrator.suspensions) confirmedSuspensions.add(id)
  for (const controllerId of [null, ...controllers.map(({ id }) => id)])
    recoveries.push(await waitForRecovery(site, users, hardware.unlocks, random, controllerId))
  // Wait long enough to observe a delayed unlock, which would arrive after its expiry.
  await sleep(UNLOCK_LIFETIME_MS)
  await hardware.close()
  // A controller's confirmation of these revocations carries its last events.
  await administrator.revokeKiosks(site.doors.filter(({ controllerId }) => controllerId))
  recoveries.push(...(await waitForControllers()))
  const processes = [...servers, ...controllers.map(({ process }) => process)]
  await Promise.all(processes.map((process) => process.kill()))

  const { chain, ...records } = await readSiteRecords(location)
  const observations = {
    ...records,
    attempts: users.attempts,
    turnedAway: users.turnedAway,
    suspensions: administrator.suspensions,
    unlocks: hardware.unlocks,
    openings: hardware.openings,
    faults,
    controllers,
  }
  const problems = [
    ...(chain.intact ? [] : [chain.message]),
    ...(recoveries.every(Boolean) ? [] : ['The doors did not work again after the last fault.']),
    ...processes.flatMap(({ crashes }) => crashes.map((stderr) => `A process ended by itself:\n${stderr}`)),
  ]
  return { ...observations, violations: findViolations(observations), problems }
}

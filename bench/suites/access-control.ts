/**
 * Access attempts over HTTP, on SQLite. The server runs in this process, so that its clock and challenges can
 * be controlled.
 */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Site } from '../../src/access-control/context.ts'
import type { LockConfig } from '../../src/access-control/devices/locks/index.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { updateDoor } from '../../src/access-control/policy/index.ts'
import type { HeadTurns } from '../../src/access-control/storage/schema.ts'
import { createSeededRandom, type Random } from '../../src/core/random.ts'
import { isLivenessInstalled } from '../../src/workflows/check-liveness.ts'
import * as bench from '../access-control/attempts.ts'
import { PIN_USER_COUNT, type SeededSite } from '../access-control/seed-site.ts'
import { facespace } from '../built.ts'
import { type Measurement, MissingDependencyError, type Suite } from '../harness.ts'
import { options } from '../options.ts'
import { computeMedian } from '../report.ts'
import { administrationSuite } from './administration.ts'

const {
  SITE_SIZES,
  DEFAULT_SITE_SIZE,
  runFaceAttempts,
  runPinAttempt,
  runRounds,
  formatSiteSize,
  measureMs,
} = bench
const CONCURRENT_DOORS = 8
const siteCache = new Map<string, SeededSite>()

interface RunningSite extends bench.ServedSite {
  readonly site: Site
  /** Freezes the site's clock, and advances it by one frame a call. */
  tick(): void
}

/**
 * Runs `work` against a server whose challenges prompt only left turns, by default after the shortest pause. With
 * `headTurns` the doors ask for a card and a face, and without it they are face-only.
 */
async function withServer(
  personCount: number,
  work: (server: RunningSite) => Promise<Measurement>,
  { headTurns, random = () => 0 }: { headTurns?: HeadTurns; random?: Random } = {},
): Promise<Measurement> {
  const byCard = headTurns !== undefined
  if (byCard && !isLivenessInstalled()) throw new MissingDependencyError('`facespace models install`')
  const key = `${personCount} ${byCard}`
  const seededSite =
    siteCache.get(key) ?? (await bench.createSeededSite(personCount, byCard ? CONCURRENT_DOORS : 1))
  siteCache.set(key, seededSite)
  let now: number | undefined
  const site = await openSite({ data: seededSite.data, clock: () => now ?? Date.now(), random })
  for (const { id } of byCard ? seededSite.doors.slice(0, CONCURRENT_DOORS) : [])
    await updateDoor(site, { kind: 'system' }, id, { mode: 'confirmed', headTurns })
  const { url, close } = await facespace.startServer({ site, port: 0 })
  const tick = (): void => void (now = site.clock() + bench.FRAME_INTERVAL_MS)
  return work({ ...seededSite, url, site, tick }).finally(() => close().then(site.close))
}

const formatP95 = (times: number[]): string =>
  times.toSorted((a, b) => a - b)[Math.ceil(0.95 * times.length) - 1].toFixed(1)

/** Uses a mock Shelly relay that records the arrival time of each unlock command. `runAttempts` returns the start of the timed interval. */
async function measureUnlockLatency(
  server: RunningSite,
  doorCount: number,
  count: number,
  runAttempts: () => Promise<number> = () => runFaceAttempts(server, doorCount, server.tick),
): Promise<Measurement> {
  let arrivals: number[] = []
  const relay = createServer(({ url }, response) => {
    const isSwitchRequest = url!.startsWith('/rpc/Switch.Set')
    if (isSwitchRequest) arrivals.push(performance.now())
    response.end(JSON.stringify(isSwitchRequest ? { was_on: false } : { initial_state: 'off' }))
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  const setLocks = (lock: LockConfig): Promise<unknown> =>
    Promise.all(
      server.doors
        .slice(0, doorCount)
        .map(({ id }) => updateDoor(server.site, { kind: 'system' }, id, { lock })),
    )
  await setLocks({
    kind: 'shelly',
    url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    channel: 0,
  })
  const times = await runRounds(count, async () => {
    arrivals = []
    const sentAt = await runAttempts()
    if (arrivals.length !== doorCount) throw new Error('An attempt did not unlock its door.')
    return arrivals.map((arrival) => arrival - sentAt)
  }).finally(() => relay.close())
  await setLocks({ kind: 'simulated' })
  return {
    times: times.flat(),
    note: `p95 ${formatP95(times.flat())} ms; one real face, the others synthetic`,
  }
}

/** In real time, with random pauses and a reaction time of 250 to 750 ms. */
function measureCardLatency(headTurns: HeadTurns): Promise<Measurement> {
  const random = createSeededRandom(1)
  let callCount = 0
  return withServer(
    DEFAULT_SITE_SIZE,
    (server) =>
      measureUnlockLatency(server, 1, 15, () => bench.runRealTimeCardAttempt(server, 250 + 500 * random())),
    // A challenge draws a side, then a pause.
    { headTurns, random: () => (callCount++ % 2 === 0 ? 0 : random()) },
  )
}

async function measureThroughput(count: number, round: () => Promise<unknown>): Promise<Measurement> {
  const times = await runRounds(count, async () => (await measureMs(round)) / CONCURRENT_DOORS)
  return {
    times,
    note: `${(1000 / computeMedian(times)).toFixed(1)} a second, at ${CONCURRENT_DOORS} doors at once`,
  }
}

/**
 * Starts far more simultaneous face attempts than the server's concurrency limit, and times PIN attempts
 * meanwhile.
 */
async function measureBurst(server: RunningSite): Promise<Measurement> {
  const length = options.quick ? 30 : server.doors.length - 1
  const start = performance.now()
  const attempts = Promise.all(Array.from({ length }, (_, door) => bench.runRealTimeAttempt(server, door)))
  const times = await bench.measurePinAttemptsDuring(server, attempts)
  const results = await attempts
  const [granted, deferred] = [
    results.filter((result) => result.granted).length,
    results.filter((result) => result.waits > 0).length,
  ]
  const seconds = ((performance.now() - start) / 1000).toFixed(0)
  const note = `p95 ${formatP95(times)} ms; ${granted} of ${length} faces admitted within ${seconds} s, ${deferred} after being told to wait`
  return { times, note }
}

export const accessControlSuite: Suite = {
  ...Object.fromEntries(
    SITE_SIZES.map((personCount) => [
      `doors: last frame to unlock command, one door, ${formatSiteSize(personCount)}`,
      async () => ({
        facespace: () => withServer(personCount, (server) => measureUnlockLatency(server, 1, 50)),
      }),
    ]),
  ),
  [`doors: last frame to unlock command, 10 attempts at once, ${formatSiteSize(DEFAULT_SITE_SIZE)}`]:
    async () => ({
      facespace: () => withServer(DEFAULT_SITE_SIZE, (server) => measureUnlockLatency(server, 10, 10)),
    }),
  ...Object.fromEntries(
    ([0, 1] as const).flatMap((headTurns) => [
      [
        `doors: card to unlock command, headTurns ${headTurns}, ${formatSiteSize(DEFAULT_SITE_SIZE)}`,
        async () => ({ facespace: () => measureCardLatency(headTurns) }),
      ],
      [
        `doors: whole attempts by card and face, headTurns ${headTurns}, ${formatSiteSize(DEFAULT_SITE_SIZE)}`,
        async () => ({
          facespace: () =>
            withServer(
              DEFAULT_SITE_SIZE,
              (server) =>
                measureThroughput(10, () => runFaceAttempts(server, CONCURRENT_DOORS, server.tick, 'card')),
              { headTurns },
            ),
        }),
      ],
    ]),
  ),
  [`doors: whole attempts by face, ${formatSiteSize(SITE_SIZES[1])}`]: async () => ({
    facespace: () =>
      withServer(SITE_SIZES[1], (server) =>
        measureThroughput(10, () => runFaceAttempts(server, CONCURRENT_DOORS, server.tick)),
      ),
  }),
  [`doors: whole attempts by card and PIN, ${formatSiteSize(SITE_SIZES[1])}`]: async () => ({
    facespace: () =>
      withServer(SITE_SIZES[1], (server) =>
        measureThroughput(50, () =>
          Promise.all(Array.from({ length: PIN_USER_COUNT }, (_, user) => runPinAttempt(server, user))),
        ),
      ),
  }),
  [`doors: card and PIN during a burst of faces, ${formatSiteSize(DEFAULT_SITE_SIZE)}`]: async () => ({
    facespace: () => withServer(DEFAULT_SITE_SIZE, measureBurst),
    'with no burst': () =>
      withServer(DEFAULT_SITE_SIZE, async (server) => ({
        times: await runRounds(50, () => measureMs(() => runPinAttempt(server))),
      })),
  }),
  ...administrationSuite,
}

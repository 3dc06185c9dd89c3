/** Alarms and scheduled unlocks, with real servers, PostgreSQL, Mosquitto and Chromium. Only the devices are simulated. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { addAlertDestination } from '../../src/access-control/alerts/destinations.ts'
import type { Alert } from '../../src/access-control/alerts/message.ts'
import { updateUnlockSettings } from '../../src/access-control/devices/door-settings.ts'
import { addDevice } from '../../src/access-control/devices/inputs/devices.ts'
import { lockConfigSchema } from '../../src/access-control/devices/locks/index.ts'
import { UNLOCK_LEASE_SECONDS } from '../../src/access-control/devices/unlock-schedule.ts'
import { createDoor, setLockdown } from '../../src/access-control/policy/index.ts'
import { launchChromium, noChromium } from '../../test/support/browser.ts'
import { type Cluster, startCluster } from '../access-control/cluster.ts'
import { ACCOUNT } from '../access-control/server-process.ts'
import { type Measurement, MissingDependencyError, type Suite } from '../harness.ts'
import { computeMedian } from '../report.ts'

const actor = { kind: 'system' } as const
const SERVER_COUNT = 3
/** Below the burst limit of alerts, past which they are batched. */
const DOOR_COUNT = 15
const TIMEOUT_MS = 30_000

/** Resolves to the time at which `condition` first held. */
async function waitUntil(condition: () => boolean): Promise<number> {
  const deadline = performance.now() + TIMEOUT_MS
  while (!condition()) {
    if (performance.now() > deadline) throw new Error(`${condition} was still false after ${TIMEOUT_MS} ms.`)
    await sleep(10)
  }
  return performance.now()
}

const formatTimes = (times: number[]): string =>
  `${computeMedian(times).toFixed(0)} ms, at most ${Math.max(...times).toFixed(0)} ms`

/** Each door has an exit button, which is the slower case. The last door is forced just after the leader is killed. */
async function measureForcedDoors(): Promise<Measurement> {
  if (noChromium) throw new MissingDependencyError('Install Chromium, or set FACESPACE_CHROMIUM.')
  await using cluster = await startCluster()
  const { site, client, brokerUrl } = cluster
  const arrivals: { doorName?: string; at: number }[] = []
  await using receiver = createServer(async (request, response) => {
    for (const { door } of ((await json(request)) as Alert).data.alarms)
      arrivals.push({ doorName: door?.name, at: performance.now() })
    response.writeHead(204, { connection: 'close' }).end()
  })
  await once(receiver.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`
  await addAlertDestination(site, actor, { kind: 'webhook', url, alarmKinds: ['forced-open'] })
  const names = Array.from({ length: DOOR_COUNT + 1 }, (_, index) => `Door ${100 + index}`)
  for (const name of names) {
    const { id } = await createDoor(site, actor, { name })
    for (const kind of ['contact', 'exit-button'] as const)
      await addDevice(site, actor, id, {
        kind,
        name: kind,
        source: { kind: 'mqtt', url: brokerUrl, topic: `${name}/${kind}` },
      })
  }
  const servers = await Array.fromAsync({ length: SERVER_COUNT }, () => cluster.addServer())

  await using browser = await launchChromium()
  const page = await browser.newPage({ baseURL: servers.at(-1)!.url })
  await page.request.post('/api/session', { data: ACCOUNT })
  await page.goto('/admin/#/board')
  await page.getByText('No alarms.').waitFor()
  async function forceDoor(name: string): Promise<{ browserMs: number; webhookMs: number }> {
    const shown = page
      .waitForFunction((text) => document.body.textContent.includes(text), `Door forced open: ${name}`)
      .then(() => performance.now())
    const start = performance.now()
    await client.publishAsync(`${name}/contact`, 'open')
    const [shownAt] = await Promise.all([
      shown,
      waitUntil(() => arrivals.some(({ doorName }) => doorName === name)),
    ])
    await client.publishAsync(`${name}/contact`, 'closed')
    return {
      browserMs: shownAt - start,
      webhookMs: arrivals.find(({ doorName }) => doorName === name)!.at - start,
    }
  }
  const results = []
  for (const [index, name] of names.slice(0, -1).entries()) {
    // Varies the phase against the page's polling.
    await sleep((index * 137) % 500)
    results.push(await forceDoor(name))
  }
  await sleep(1000)
  await servers[0].kill()
  const failover = await forceDoor(names.at(-1)!)
  await sleep(2000)
  const alarms = await site.db
    .selectFrom('audit')
    .select('seq')
    .where('kind', '=', 'alarm.raised')
    .where('reason', '=', 'forced-open')
    .execute()
  if (alarms.length !== names.length || arrivals.length !== names.length)
    throw new Error(
      `${names.length} forced doors caused ${alarms.length} alarms and ${arrivals.length} alerts.`,
    )
  return {
    times: results.map(({ browserMs, webhookMs }) => Math.max(browserMs, webhookMs)),
    note: [
      `browser ${formatTimes(results.map(({ browserMs }) => browserMs))}`,
      `webhook ${formatTimes(results.map(({ webhookMs }) => webhookMs))}`,
      `${Math.max(failover.browserMs, failover.webhookMs).toFixed(0)} ms with the leader just killed`,
      'one alarm and one alert each',
    ].join('; '),
  }
}

/** Adds a door that is always scheduled, with a simulated MQTT lock that relocks on its own timer. */
async function addScheduledDoor({
  site,
  client,
  brokerUrl,
}: Cluster): Promise<{ isUnlocked: boolean; unlockCount: number; relockCount: number }> {
  const lock = { isUnlocked: false, unlockCount: 0, relockCount: 0 }
  const { id } = await createDoor(site, actor, {
    name: 'Front',
    lock: lockConfigSchema.parse({ kind: 'mqtt', url: brokerUrl }),
  })
  let timer: NodeJS.Timeout | undefined
  const relock = (): void =>
    void Object.assign(lock, { isUnlocked: false, relockCount: lock.relockCount + 1 })
  client.on('message', (topic, payload) => {
    clearTimeout(timer)
    if (topic.endsWith('/lock')) return relock()
    Object.assign(lock, { isUnlocked: true, unlockCount: lock.unlockCount + 1 })
    timer = setTimeout(relock, JSON.parse(String(payload)).seconds * 1000).unref()
  })
  await client.subscribeAsync([`facespace/${id}/unlock`, `facespace/${id}/lock`])
  const windows = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
  await updateUnlockSettings(site, actor, id, { schedule: { windows, firstPersonIn: false } })
  return lock
}

/** Kills the leader, which must not interrupt the unlock, and then the last server just after a renewal: the worst case. */
async function measureRelockAfterKill(): Promise<Measurement> {
  await using cluster = await startCluster()
  const lock = await addScheduledDoor(cluster)
  const servers = [await cluster.addServer(), await cluster.addServer()]
  const waitForRenewal = (count = lock.unlockCount): Promise<number> =>
    waitUntil(() => lock.unlockCount > count)
  await waitForRenewal()
  await sleep(4500)
  await servers[0].kill()
  await waitForRenewal()
  await waitForRenewal()
  if (lock.relockCount > 0) throw new Error('The door relocked although a server was running.')
  const killedAt = performance.now()
  await servers[1].kill()
  const times = [(await waitUntil(() => !lock.isUnlocked)) - killedAt]
  return {
    times,
    note: `the lease is ${UNLOCK_LEASE_SECONDS} s; killing the first of two servers did not relock it`,
  }
}

/** The lockdown is written directly to the database, as by another server. */
async function measureRelockAfterLockdown(): Promise<Measurement> {
  await using cluster = await startCluster()
  const lock = await addScheduledDoor(cluster)
  await cluster.addServer()
  const times: number[] = []
  while (times.length < 5) {
    await waitUntil(() => lock.isUnlocked)
    await sleep(times.length * 200)
    const start = performance.now()
    await setLockdown(cluster.site, actor, { lockdown: true })
    times.push((await waitUntil(() => !lock.isUnlocked)) - start)
    await setLockdown(cluster.site, actor, { lockdown: false })
  }
  return { times }
}

export const alarmsSuite: Suite = {
  [`forced door to the board and a webhook, ${SERVER_COUNT} servers`]: async () => ({
    facespace: measureForcedDoors,
  }),
  'scheduled unlock: killed server to relock': async () => ({ facespace: measureRelockAfterKill }),
  'scheduled unlock: lockdown to relock': async () => ({ facespace: measureRelockAfterLockdown }),
}

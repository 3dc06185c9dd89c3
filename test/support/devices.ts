/** Fixtures for doors with contacts, exit buttons and readers, and for alerts. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { connectAsync } from 'mqtt'
import { Webhook } from 'standardwebhooks'
import { expect, onTestFinished } from 'vitest'
import { listAlarms } from '../../src/access-control/alarms/open-alarms.ts'
import { addDevice } from '../../src/access-control/devices/inputs/devices.ts'
import { LockController } from '../../src/access-control/devices/locks/index.ts'
import { DeviceSupervisor } from '../../src/access-control/devices/supervisor.ts'
import * as people from '../../src/access-control/people/index.ts'
import * as policy from '../../src/access-control/policy/index.ts'
import { doorInputSchema } from '../../src/access-control/policy/schemas.ts'
import { administrator } from './site.ts'

export const ALL_WEEK = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
export const [CARD, PIN] = ['12:345', '830571']

export const expectSoon = (read) => expect.poll(read, { timeout: 30_000, interval: 20 })

/** Creates a card-only door that admits the group Staff, whose member Ann holds `CARD`. */
export async function createCardDoor(site, settings = {}) {
  const group = await people.createGroup(site, administrator, { name: 'Staff' })
  const person = await people.createPerson(site, administrator, { name: 'Ann', groupIds: [group.id] })
  await people.setCard(site, administrator, person.id, { card: CARD })
  const input = doorInputSchema.parse({ name: 'Lab', mode: 'card-only', ...settings })
  const door = await policy.createDoor(site, administrator, input)
  await policy.setRules(site, administrator, door.id, { rules: [{ groupId: group.id, windows: ALL_WEEK }] })
  return { group, person, door }
}

/** Returns the events whose kind matches `pattern`, each as its kind, outcome and reason. */
export async function listEvents(site, pattern: RegExp) {
  const rows = await site.db.selectFrom('audit').selectAll().orderBy('seq').execute()
  return rows
    .filter(({ kind }) => pattern.test(kind))
    .map(({ kind, outcome, reason }) => [kind, outcome, reason].filter(Boolean).join(' '))
}

export const listAlarmKinds = async (site) =>
  (await listAlarms(site, administrator)).items.map(({ kind }) => kind)

/** Starts what one server runs for its doors. It stops when the test ends, and any error fails the test. */
export function startSupervisor(site) {
  const errors = []
  const locks = new LockController(site.clock)
  const supervisor = new DeviceSupervisor(site, { locks, onError: (error) => errors.push(error) })
  supervisor.start()
  onTestFinished(async () => {
    await supervisor.stop()
    await locks.close()
    expect(errors).toEqual([])
  })
  return supervisor
}

/** Adds MQTT devices to `doorId`, each on a topic of its own, and publishes as them. */
export async function connectDevices(site, broker, doorId: string) {
  const client = await connectAsync(broker.url, { protocolVersion: 5 })
  // The client reconnects after a broker outage.
  client.on('error', () => {})
  onTestFinished(() => void client.end(true))
  const getTopic = (name) => `${doorId}/${name}`
  return {
    getTopic,
    add: (kind, { source, ...settings } = {}) =>
      addDevice(site, administrator, doorId, {
        kind,
        name: kind,
        source: { kind: 'mqtt', url: broker.url, topic: getTopic(kind), ...source },
        ...settings,
      }),
    publish: (name, payload, options = {}) =>
      client.publishAsync(getTopic(name), typeof payload === 'string' ? payload : JSON.stringify(payload), {
        qos: 1,
        ...options,
      }),
    waitForSubscriptions: (name, count = 1) =>
      expectSoon(() => broker.log().split(` 0 ${getTopic(name)}\n`).length - 1).toBeGreaterThanOrEqual(count),
  }
}

/** Serves `respond`, whose result is a status code or a JSON body. `requests` holds each URL, headers and body. */
export async function startHttpMock(respond = () => 204) {
  const requests = []
  const server = createServer(async (request, response) => {
    const { url, headers } = request
    requests.push({ url, headers, body: Buffer.concat(await request.toArray()).toString() })
    const result = respond(url)
    if (typeof result === 'number') response.writeHead(result, { location: '/elsewhere' }).end()
    else response.end(JSON.stringify(result))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}

/** Returns the payload of a webhook request, or throws if its signature is wrong. */
export const verifyWebhook = (secret: string, { body, headers }) => new Webhook(secret).verify(body, headers)

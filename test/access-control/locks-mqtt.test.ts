import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, describe, it } from 'vitest'
import { lockConfigSchema, LockController } from '../../src/access-control/devices/locks/index.ts'
import { noMosquitto, type ReceivedMessage, startMosquitto } from '../support/mosquitto.ts'

const OUTAGE_MS = Number(process.env.FACESPACE_OUTAGE_SECONDS ?? 1) * 1000
const POLL_OPTIONS = { timeout: 20_000 }

// The tests mostly wait for timers, so they run concurrently and are cleaned up together.
const resources = new AsyncDisposableStack()
afterAll(() => resources.disposeAsync())

async function createFixture(options?: Parameters<typeof startMosquitto>[0]) {
  const broker = await startMosquitto(options)
  const locks = new LockController()
  resources.defer(() => broker.close().then(() => locks.close()))
  const door = (settings = {}) => ({
    id: 'lab',
    name: 'Robotics lab',
    config: lockConfigSchema.parse({ kind: 'mqtt', url: broker.url, ...settings }),
  })
  const unlock = (id: string, settings = {}, lifetime = 10_000) =>
    locks.unlock({
      id,
      doorId: 'lab',
      config: door(settings).config,
      seconds: 5,
      expiresAt: Date.now() + lifetime,
    })
  return { broker, locks, door, unlock }
}

const getUnlockIds = (received: ReceivedMessage[]) => received.map(({ payload }) => JSON.parse(payload).id)

describe.concurrent.skipIf(noMosquitto)('an MQTT lock', { timeout: OUTAGE_MS + 60_000 }, () => {
  it('receives one expiring message, which is not retained for later subscribers', async ({ expect }) => {
    const { broker, unlock } = await createFixture()
    const received = await broker.listen()
    expect((await unlock('first')).outcome).toBe('sent')
    const receivedLater = await broker.listen()
    await unlock('second')
    await expect
      .poll(() => [getUnlockIds(received), getUnlockIds(receivedLater)], POLL_OPTIONS)
      .toEqual([['first', 'second'], ['second']])
    expect(received[0]).toMatchObject({ topic: 'facespace/lab/unlock', retain: false, qos: 0 })
    expect(received[0]!.expiry).toBeLessThan(10)
    expect(JSON.parse(received[0]!.payload)).toEqual({
      id: 'first',
      doorId: 'lab',
      seconds: 5,
      expiresAt: expect.any(Number),
    })
    await expect.poll(broker.log, POLL_OPTIONS).toMatch(/Received DISCONNECT from facespace/)
  })

  it('is tested without publishing a message', async ({ expect }) => {
    const login = { username: 'door', password: 'right: horse' }
    const { broker, locks, door } = await createFixture({ login })
    expect((await locks.test(door(login).config)).outcome).toBe('reached')
    expect((await locks.test(door({ ...login, password: 'hunter2' }).config)).outcome).toBe('failed')
    await expect.poll(broker.log, POLL_OPTIONS).toMatch(/Received DISCONNECT from facespace/)
    expect(broker.log()).not.toContain('Received PUBLISH')
  })

  it('receives each of ten concurrent unlocks', async ({ expect }) => {
    const { broker, unlock } = await createFixture()
    const received = await broker.listen()
    const sent = Array.from({ length: 10 }, () => randomUUID()).toSorted()
    await Promise.all(sent.map((id) => unlock(id)))
    await expect.poll(() => getUnlockIds(received).toSorted(), POLL_OPTIONS).toEqual(sent)
  })

  it.for([
    ['down', 'stop', 'start'],
    ['frozen', 'freeze', 'thaw'],
  ] as const)(
    'never receives an unlock granted while the broker was %s',
    async ([, fail, recover], { expect }) => {
      const { broker, locks, door, unlock } = await createFixture()
      await locks.syncDoors([door()])
      expect((await unlock('before')).outcome).toBe('sent')
      await broker[fail]()
      expect(await unlock('during', {}, 1000)).toEqual({
        outcome: 'failed',
        detail: expect.stringContaining('No unlock was sent'),
      })
      await sleep(OUTAGE_MS)
      await broker[recover]()
      const received = await broker.listen('facespace/+/unlock')
      // Long enough for a client that reconnects to publish the stale unlock.
      await sleep(1500)
      expect((await unlock('after')).outcome).toBe('sent')
      await expect.poll(() => getUnlockIds(received), POLL_OPTIONS).toEqual(['after'])
      // The broker's own log also covers the moments before the subscription.
      expect(broker.log().match(/Received PUBLISH .*\/unlock/g)).toHaveLength(2)
    },
  )

  it('authenticates, and reports a wrong password without quoting it', async ({ expect }) => {
    const login = { username: 'door', password: 'right: horse' }
    const { unlock } = await createFixture({ login })
    expect((await unlock('a', login)).outcome).toBe('sent')
    const { detail } = await unlock('b', { ...login, password: 'hunter2' })
    expect(detail).toMatch(/refused the connection.*No unlock was sent/)
    expect(detail).not.toContain('hunter2')
  })

  it('uses TLS only with a broker whose certificate it trusts', async ({ expect }) => {
    const directory = mkdtempSync(join(tmpdir(), 'facespace-tls-'))
    resources.defer(() => rmSync(directory, { recursive: true }))
    const [key, certificate] = [join(directory, 'key.pem'), join(directory, 'certificate.pem')]
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1'
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'ignore' })
    const { broker, unlock } = await createFixture({
      settings: [`certfile ${certificate}`, `keyfile ${key}`],
    })
    const trustedSettings = { url: `mqtts://127.0.0.1:${broker.port}`, ca: readFileSync(certificate, 'utf8') }
    expect((await unlock('a', { url: trustedSettings.url })).detail).toMatch(
      /SELF_SIGNED.*No unlock was sent/,
    )
    expect((await unlock('b', { ...trustedSettings, url: `mqtts://localhost:${broker.port}` })).outcome).toBe(
      'failed',
    )
    expect((await unlock('c', trustedSettings)).outcome).toBe('sent')
    broker.freeze()
    expect((await unlock('d', trustedSettings, 1000)).detail).toMatch(/no answer in time.*No unlock was sent/)
  })
})

describe.concurrent.skipIf(noMosquitto)('Home Assistant', { timeout: 60_000 }, () => {
  const topic = 'homeassistant/event/facespace/lab/config'

  it('discovers a door, receives its events, and removes the entity with the door', async ({ expect }) => {
    const { broker, locks, door } = await createFixture()
    await locks.syncDoors([door()])
    const [configs, events] = [await broker.listen('homeassistant/#'), await broker.listen('facespace/#')]
    await locks.publishEvent(door(), 'refused')
    await locks.syncDoors([])
    await expect.poll(() => configs.at(-1), POLL_OPTIONS).toMatchObject({ topic, payload: '', retain: true })
    expect(JSON.parse(configs[0]!.payload)).toMatchObject({
      state_topic: 'facespace/lab/event',
      event_types: ['granted', 'refused'],
      device: { name: 'Robotics lab' },
    })
    await expect
      .poll(() => events, POLL_OPTIONS)
      .toMatchObject([{ topic: 'facespace/lab/event', payload: '{"event_type":"refused"}', retain: false }])
  })

  it('receives discovery and events through a broker that forbids retained messages', async ({ expect }) => {
    const { broker, locks, door } = await createFixture({ settings: ['retain_available false'] })
    const received = await broker.listen()
    await locks.syncDoors([door()])
    await locks.publishEvent(door(), 'granted')
    await expect
      .poll(() => [...new Set(received.map((message) => message.topic))], POLL_OPTIONS)
      .toEqual(expect.arrayContaining([topic, 'facespace/lab/event']))
  })

  it('removes a door that was deleted during an outage, and receives no stale event', async ({ expect }) => {
    const { broker, locks, door } = await createFixture()
    await locks.syncDoors([door()])
    await broker.stop()
    await locks.publishEvent(door(), 'granted')
    await locks.syncDoors([])
    await broker.start()
    const received = await broker.listen()
    await locks.syncDoors([])
    await expect.poll(() => received, POLL_OPTIONS).toMatchObject([{ topic, payload: '' }])
  })

  it('receives nothing when discovery is off', async ({ expect }) => {
    const { broker, locks, door, unlock } = await createFixture()
    const received = await broker.listen()
    await locks.syncDoors([door({ discovery: false })])
    await locks.publishEvent(door({ discovery: false }), 'granted')
    await unlock('only')
    await expect.poll(() => getUnlockIds(received), POLL_OPTIONS).toEqual(['only'])
  })
})

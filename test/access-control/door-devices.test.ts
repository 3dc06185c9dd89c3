import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { getBoard } from '../../src/access-control/alarms/board.ts'
import { acknowledgeAlarm, listAlarms } from '../../src/access-control/alarms/open-alarms.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import {
  addDevice,
  listDevices,
  removeDevice,
  replaceDevice,
} from '../../src/access-control/devices/inputs/devices.ts'
import { lockConfigSchema, LockController } from '../../src/access-control/devices/locks/index.ts'
import { setPin, updatePerson } from '../../src/access-control/people/index.ts'
import { createDoor, testLock, updateDoor } from '../../src/access-control/policy/index.ts'
import {
  CARD,
  connectDevices,
  createCardDoor,
  expectSoon,
  listAlarmKinds,
  listEvents,
  PIN,
  startHttpMock,
  startSupervisor,
} from '../support/devices.ts'
import { noMosquitto, startMosquitto } from '../support/mosquitto.ts'
import { administrator, createTestSite, operator } from '../support/site.ts'

const getPosition = async (site) => (await getBoard(site, operator)).doors[0].position

describe.skipIf(noMosquitto)('devices on a real broker', () => {
  let broker
  beforeAll(async () => void (broker = await startMosquitto()))
  afterAll(() => broker.close())

  /** `prepare` runs before the servers subscribe. */
  async function createFixture(kinds, { serverCount = 1, settings = {}, prepare } = {}) {
    const site = await createTestSite()
    const { door, person } = await createCardDoor(site, {
      lock: { kind: 'mqtt', url: broker.url, discovery: false },
      ...settings,
    })
    const devices = await connectDevices(site, broker, door.id)
    const unlocks = await broker.listen(`facespace/${door.id}/unlock`)
    const replies = await broker.listen(devices.getTopic('reader/result'))
    for (const kind of kinds)
      await devices.add(kind, { source: { availabilityTopic: devices.getTopic('status') } })
    await prepare?.({ site, ...devices })
    const supervisors = Array.from({ length: serverCount }, () => startSupervisor(site))
    for (const kind of kinds) await devices.waitForSubscriptions(kind, serverCount)
    const advance = (milliseconds) => {
      site.advance(milliseconds)
      for (const supervisor of supervisors) supervisor.refresh()
    }
    /** Resolves to the server's reply. */
    async function present(fields, options) {
      const id = fields.id ?? crypto.randomUUID()
      await devices.publish('reader', { id, at: site.clock(), ...fields }, options)
      const findReply = () =>
        replies.map(({ payload }) => JSON.parse(payload)).find((reply) => reply.id === id)
      await expectSoon(findReply).toBeDefined()
      return findReply().result
    }
    async function moveDoor(position) {
      await devices.publish('contact', position)
      await expectSoon(() => getPosition(site)).toBe(position)
    }
    return { site, door, person, unlocks, advance, present, moveDoor, ...devices }
  }

  it('logs the grant, the lock and the opening as three facts, then alarms a held and a forced door', async () => {
    const { site, person, present, moveDoor, advance, unlocks } = await createFixture(['contact', 'reader'])
    expect(await present({ bits: 26, value: 1_573_554 })).toBe('granted')
    await moveDoor('open')
    const facts = await site.db
      .selectFrom('audit')
      .selectAll()
      .where('attemptId', '=', JSON.parse(unlocks[0].payload).id)
      .orderBy('seq')
      .execute()
    expect(facts.map(({ kind, personId }) => [kind, personId])).toEqual(
      ['entry.decided', 'lock.answered', 'door.opened'].map((kind) => [kind, person.id]),
    )
    expect(await listAlarmKinds(site)).toEqual([])

    advance(30_000)
    await expectSoon(() => listAlarmKinds(site)).toEqual(['held-open'])
    await moveDoor('closed')
    for (const position of ['open', 'closed', 'open']) {
      advance(2000)
      await moveDoor(position)
    }
    const [forced, held] = (await listAlarms(site, operator)).items
    expect([forced, held]).toMatchObject([
      { kind: 'forced-open', doorName: 'Lab', occurrenceCount: 2, clearedAt: null },
      { kind: 'held-open', clearedAt: expect.any(Number) },
    ])
    for (const { id } of [forced, held, held]) await acknowledgeAlarm(site, operator, id)
    // An acknowledged alarm stays listed while its door is open.
    expect(await listAlarmKinds(site)).toEqual(['forced-open'])
    await moveDoor('closed')
    expect(await listAlarmKinds(site)).toEqual([])
    expect(await listEvents(site, /acknowledged/)).toHaveLength(2)
    expect(await verifyAudit(site)).toMatchObject({ intact: true })
  })

  it('never unlocks for a retained, stale, future, repeated or corrupt message, with three servers', async () => {
    const { site, present, publish, advance, unlocks, person } = await createFixture(['reader'], {
      serverCount: 3,
      prepare: (fixture) =>
        fixture.publish('reader', { id: 'stored', at: fixture.site.clock(), card: CARD }, { retain: true }),
    })
    const future = { id: 'future', at: site.clock() + 60_000, card: CARD }
    expect(await present({ card: CARD }, { retain: true })).toBe('refused')
    expect(await present({ card: CARD, at: site.clock() - 5001 })).toBe('refused')
    expect(await present(future)).toBe('refused')
    expect(await present({ bits: 26, value: 1_573_555 })).toBe('refused')
    advance(60_000)
    const valid = { id: 'valid', at: site.clock(), card: CARD }
    for (const message of [future, valid, valid, valid, CARD]) await publish('reader', message)
    await expectSoon(() => unlocks.length).toBe(1)
    await updatePerson(site, administrator, person.id, { suspended: true })
    expect(await present({ card: CARD })).toBe('refused')
    expect(await listEvents(site, /^(reader|entry)/)).toEqual([
      ...['retained', 'retained', 'stale', 'stale', 'bad-wiegand'].map(
        (reason) => `reader.ignored ${reason}`,
      ),
      'entry.decided granted card',
      'entry.decided refused suspended',
    ])
    expect(unlocks).toHaveLength(1)
  })

  it('takes a card and then its PIN, on whichever server, and logs a PIN that never comes', async () => {
    const { site, present, advance, unlocks, person } = await createFixture(['reader'], {
      serverCount: 2,
      settings: { mode: 'card-and-pin' },
    })
    await setPin(site, administrator, person.id, { pin: PIN })
    const results = []
    for (const fields of [
      { card: CARD },
      { pin: '000111' },
      { pin: PIN },
      { card: CARD },
      { pin: PIN },
      { card: CARD },
    ])
      results.push(await present(fields))
    expect(results).toEqual(['pin', 'refused', 'refused', 'pin', 'granted', 'pin'])
    advance(16_000)
    await expectSoon(async () => (await listEvents(site, /entry/)).at(-1)).toBe(
      'entry.decided refused timed-out',
    )
    expect(await present({ pin: PIN })).toBe('refused')
    expect(unlocks).toHaveLength(1)
  })

  it('takes an exit request that just follows the opening as an exit, but not a retained or stale one', async () => {
    const { site, publish, moveDoor, advance, unlocks } = await createFixture(['contact', 'exit-button'], {
      prepare: (fixture) => fixture.publish('exit-button', 'ON', { retain: true }),
    })
    await publish('exit-button', { state: 'pressed', at: site.clock() - 60_000 })
    await moveDoor('open')
    await moveDoor('closed')
    advance(2000)
    await Promise.all([publish('contact', 'open'), publish('exit-button', 'PRESS')])
    await expectSoon(() => listEvents(site, /door.opened/)).toEqual([
      'door.opened forced',
      'door.opened exit',
    ])
    expect(unlocks).toEqual([])
  })

  it('alarms an exit button that sticks, which then no longer masks a forced door', async () => {
    const { site, publish, moveDoor, advance } = await createFixture(['contact', 'exit-button'])
    await publish('exit-button', 'ON')
    await expectSoon(() => listEvents(site, /exit-requested/)).toHaveLength(1)
    advance(301_000)
    await expectSoon(() => listAlarmKinds(site)).toEqual(['device-fault'])
    await moveDoor('open')
    expect(await listEvents(site, /door.opened/)).toEqual(['door.opened forced'])
  })

  it('alarms once with three servers, and a standby records a door that was forced while the leader was dead', async () => {
    const { site, publish, moveDoor, advance } = await createFixture(['contact'], { serverCount: 3 })
    await moveDoor('open')
    await moveDoor('closed')
    // A dead leader keeps its lease until it expires.
    await site.write((trx) => trx.updateTable('leases').set({ holder: 'dead' }).execute())
    advance(3000)
    await publish('contact', 'open')
    await publish('contact', 'closed')
    expect(await listEvents(site, /alarm.raised/)).toHaveLength(1)
    advance(3000)
    await expectSoon(() => listEvents(site, /^door.(opened|closed)/)).toEqual([
      'door.opened forced',
      'door.closed',
      'door.opened forced',
      'door.closed',
    ])
    expect(await listEvents(site, /alarm.raised/)).toHaveLength(2)
  })

  it("alarms a reader with a wrong clock, and fails a lock's test on its last will", async () => {
    const { site, door, present, publish, advance, getTopic } = await createFixture(['reader'])
    await present({ card: CARD, at: 12 })
    await expectSoon(async () => (advance(0), (await listDevices(site, door.id)).items[0].fault)).toMatch(
      /Check its clock/,
    )
    const lock = lockConfigSchema.parse({
      kind: 'mqtt',
      url: broker.url,
      availabilityTopic: getTopic('lock'),
    })
    await updateDoor(site, administrator, door.id, { lock })
    for (const [payload, detail] of [
      ['offline', /device is offline/],
      ['online', /lock is online/],
    ]) {
      await publish('lock', payload, { retain: true })
      expect((await testLock(site, new LockController(), administrator, door.id)).detail).toMatch(detail)
    }
  })

  it("alarms a device's last will and an unsupported payload, and finds a retained opening unobserved", async () => {
    const { site, door, publish, moveDoor, advance } = await createFixture(['contact'], {
      prepare: (fixture) => fixture.publish('contact', 'open', { retain: true }),
    })
    await expectSoon(() => listEvents(site, /^(door.opened|alarm)/)).toEqual(['door.opened unobserved'])
    await moveDoor('closed')
    const expectFault = () =>
      expectSoon(async () => (advance(5000), (await listDevices(site, door.id)).items[0].fault))
    await publish('status', 'offline')
    await expectFault().toMatch(/device is offline/)
    expect(await getPosition(site)).toBe('unknown')
    await publish('status', 'online')
    await expectFault().toBeNull()
    await publish('contact', 'ajar')
    await expectFault().toMatch(/supported format/)
    await removeDevice(site, administrator, door.id, (await listDevices(site, door.id)).items[0].id)
    expect(await listAlarmKinds(site)).toEqual([])
  })
})

it.skipIf(noMosquitto)('alarms a broker outage, and subscribes again after it', async () => {
  const [site, broker] = [await createTestSite(), await startMosquitto()]
  onTestFinished(broker.close)
  const { door } = await createCardDoor(site)
  const devices = await connectDevices(site, broker, door.id)
  await devices.add('contact')
  const supervisor = startSupervisor(site)
  const expectAlarms = () =>
    expectSoon(() => (site.advance(2000), supervisor.refresh(), listAlarmKinds(site)))
  await devices.waitForSubscriptions('contact')
  await broker.stop()
  await expectAlarms().toEqual(['device-fault'])
  await broker.start()
  await devices.waitForSubscriptions('contact', 2)
  await devices.publish('contact', 'open')
  await expectAlarms().toEqual(['forced-open'])
})

it('polls the inputs of Shelly, Tasmota and ESPHome relays', async () => {
  const site = await createTestSite()
  const { door } = await createCardDoor(site)
  let isOn = true
  const relay = await startHttpMock(
    (url) =>
      ({
        '/rpc/Input.GetStatus?id=1': { id: 1, state: isOn },
        '/cm?cmnd=Status%2010': { StatusSNS: { Time: '', Switch2: isOn ? 'ON' : 'OFF' } },
        '/binary_sensor/door_contact': { state: isOn ? 'ON' : 'OFF', value: isOn },
      })[url] ?? 404,
  )
  for (const source of [
    { kind: 'shelly', input: 1 },
    { kind: 'tasmota', input: 2 },
    { kind: 'esphome', name: 'Door Contact' },
  ])
    await addDevice(site, administrator, door.id, {
      kind: 'contact',
      name: source.kind,
      inverted: true,
      source: { ...source, url: relay.url },
    })
  startSupervisor(site)
  await expectSoon(() => getPosition(site)).toBe('closed')
  isOn = false
  await expectSoon(() => listAlarmKinds(site)).toEqual(['forced-open', 'forced-open', 'forced-open'])
})

it('keeps passwords secret, and refuses a shared input and a stale edit', async () => {
  const site = await createTestSite()
  const url = 'mqtt://127.0.0.1:1'
  const { door } = await createCardDoor(site, {
    lock: { kind: 'mqtt', url, username: 'u', password: 'secret' },
  })
  const input = { kind: 'reader', name: 'Reader', source: { kind: 'mqtt', url, username: 'u', topic: 'a' } }
  const device = await addDevice(site, administrator, door.id, input)
  expect(device.source).toEqual({ ...input.source, hasPassword: true })
  const other = await createDoor(site, administrator, { name: 'Other' })
  await expect(addDevice(site, administrator, other.id, input)).rejects.toThrow(
    '"Reader" at "Lab" already uses this input',
  )
  const replace = (change) => replaceDevice(site, administrator, door.id, device.id, { ...input, ...change })
  await expect(replace({ source: { ...input.source, url: 'mqtt://127.0.0.1:2' } })).rejects.toThrow(
    'Enter its password again',
  )
  await replace({ name: 'Renamed', version: device.version })
  await expect(replace({ version: device.version })).rejects.toThrow('Someone else')
  expect(JSON.stringify(await site.db.selectFrom('audit').selectAll().execute())).not.toContain('secret')
})

import { describe, expect, it, vi } from 'vitest'
import { decideCard, reportCamera } from '../../src/access-control/attempts/index.ts'
import { listKiosks, renameKiosk } from '../../src/access-control/devices/kiosks.ts'
import { createBulkInvitations } from '../../src/access-control/enrollment/index.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import * as people from '../../src/access-control/people/index.ts'
import * as policy from '../../src/access-control/policy/index.ts'
import { createFakeImage, createTestDoor, PIN } from '../support/door.ts'
import { administrator as admin, operator, START_TIME, system } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

const HOUR_MS = 3_600_000
const createWindows = (from: string, to: string) => [{ days: [1, 2, 3, 4, 5], from, to }]

/** The door has `settings`, and one enrolled person with the card C1. */
async function createDoorWith(settings = {}) {
  const fixture = await createTestDoor()
  const { site, door } = fixture
  const changeDoor = (change) => policy.updateDoor(site, admin, door.id, change)
  await changeDoor(settings)
  return {
    ...fixture,
    changeDoor,
    personId: await fixture.addPerson(1),
    enterByPin: async (card = 'C1', pin = PIN) => fixture.confirm(await fixture.start(card), { pin }),
    present: (input) => decideCard(site, system, { doorId: door.id, ...input }),
    getWaivers: async () =>
      (await fixture.events('entry.decided')).map(({ detail }) => JSON.parse(detail).waiver),
  }
}

describe('a card-only door', () => {
  it('decides in one request, under every restriction, and refuses a tap', async () => {
    const { site, start, personId, changeDoor, reasons, unlocks } = await createDoorWith({
      mode: 'card-only',
    })
    await people.updatePerson(site, admin, personId, { unlockSeconds: 20 })
    expect(await start('C1')).toMatchObject({ state: 'granted', name: 'Person 1', unlockSeconds: 20 })
    expect(await start()).toEqual({ state: 'refused', message: 'Show your card.' })
    await start('C2')
    for (const change of [
      { suspended: true },
      { suspended: false, validUntil: '2026-01-04' },
      { validUntil: null },
    ]) {
      await people.updatePerson(site, admin, personId, change)
      if (change.validUntil === null) site.advance(7 * HOUR_MS)
      await start('C1')
    }
    await changeDoor({ lockdown: true })
    await start('C1')
    expect((await reasons()).join()).toBe(
      'card,card-needed,unknown-card,suspended,expired,out-of-hours,lockdown',
    )
    expect(unlocks).toMatchObject([{ seconds: 20 }])
  })

  it('throttles guessed card numbers, and does not reset the delay between PIN guesses', async () => {
    const { site, start, addDoor, present } = await createDoorWith({ mode: 'card-only' })
    const doorId = (await addDoor('Back')).door.id
    await policy.updateDoor(site, admin, doorId, { mode: 'card-and-pin' })
    for (let i = 0; i < 5; i++) {
      expect((await present({ doorId, card: 'C1', pin: '000000' })).outcome).toBe('refused')
      expect((await start('C1')).state).toBe('granted')
    }
    const sideId = (await addDoor('Side')).door.id
    await policy.updateDoor(site, admin, sideId, { mode: 'card-and-pin' })
    expect(await present({ doorId: sideId, card: 'C1', pin: PIN })).toEqual({
      outcome: 'wait',
      retryAfter: 30,
    })
    for (let i = 0; i < 5; i++) await start(`9${i}`)
    expect((await start('C1')).state).toBe('wait')
  })

  it('is not throttled by one stray card in every twenty of a crowd', async () => {
    const { site, start } = await createDoorWith({ mode: 'card-only' })
    for (let i = 0; i < 10; i++) {
      await start(`9${i}`)
      expect((await start('C1')).state).toBe('granted')
      site.advance(20 * 1500)
    }
  })

  it('refuses, and unlocks nothing, if the decision cannot be made', async () => {
    const { site, start, present, unlocks, errors } = await createDoorWith({ mode: 'card-only' })
    await site.write((trx) => trx.updateTable('doors').set({ modeSchedule: 'damaged' }).execute())
    expect((await start('C1')).state).toBe('refused')
    await expect(present({ card: 'C1' })).rejects.toThrow(/JSON/)
    expect([unlocks.length, errors.length]).toEqual([0, 1])
  })
})

it('follows its schedule, and decides by the mode in force at the end of an attempt', async () => {
  const modeSchedule = [
    { mode: 'card-only', windows: createWindows('10:00', '11:00'), onHolidays: false },
    { mode: 'card-and-pin', windows: createWindows('11:00', '12:00'), onHolidays: false },
  ]
  const fixture = await createDoorWith({ modeSchedule })
  await fixture.start('C1')
  fixture.site.advance(HOUR_MS)
  await fixture.enterByPin()
  await fixture.enterByPin('C1', '000000')
  fixture.site.advance(HOUR_MS - 1000)
  const pinStep = await fixture.start('C1')
  fixture.site.advance(1000)
  await fixture.confirm(pinStep, { pin: PIN })
  await fixture.attempt(1, 'C1')
  const faceStep = await fixture.start('C1')
  await fixture.changeDoor({ mode: 'card-and-pin' })
  await fixture.perform(faceStep, 1)
  expect((await fixture.reasons()).join()).toBe(
    'card,card-and-pin,wrong-pin,face-needed,card-and-face,mode-changed',
  )
  await expect(
    fixture.changeDoor({ modeSchedule: [{ ...modeSchedule[0], mode: 'face-only' }] }),
  ).rejects.toThrow(/acknowledge/)
})

describe('an exemption', () => {
  const input = { validUntil: '2026-01-05', reason: 'accessibility', note: 'Neck brace' } as const

  it('from the face check admits by card and PIN until it ends, and logs its reason but not its note', async () => {
    const fixture = await createDoorWith()
    const { site, personId } = fixture
    await expect(
      people.setExemption(site, admin, personId, 'face-check', { ...input, validUntil: '2026-01-04' }),
    ).rejects.toThrow(/before today/)
    await people.setExemption(site, admin, personId, 'face-check', input)
    await fixture.enterByPin()
    const step = await fixture.start('C1')
    await people.removeExemption(site, operator, personId, 'face-check')
    await fixture.confirm(step, { pin: PIN })
    await people.setExemption(site, admin, personId, 'face-check', input)
    site.advance(24 * HOUR_MS)
    expect((await fixture.start('C1')).state).toBe('challenge')
    expect(await fixture.reasons()).toEqual(['card-and-pin', 'face-needed'])
    expect(await fixture.getWaivers()).toEqual(['face-check', undefined])
    const [event] = await fixture.events('exemption.set')
    expect(event).toMatchObject({ reason: 'accessibility', detail: expect.not.stringContaining('Neck') })
    site.advance(30 * 24 * HOUR_MS)
    await runMaintenance(site)
    expect(await site.db.selectFrom('exemptions').selectAll().execute()).toEqual([])
  })

  it('from head turns admits a motionless head, but no other face and not once it is removed', async () => {
    const fixture = await createDoorWith()
    const { site, personId } = fixture
    await people.setExemption(site, admin, personId, 'head-turns', input)
    async function holdStill(step, who) {
      const next = await fixture.perform(step, () => createFakeImage({ who }))
      return next.token ? fixture.confirm(next, { pin: PIN }) : next
    }
    expect((await holdStill(await fixture.start('C1'), 1)).state).toBe('granted')
    expect((await holdStill(await fixture.start('C1'), 2)).state).toBe('refused')
    const step = await fixture.start('C1')
    await people.removeExemption(site, operator, personId, 'head-turns')
    expect((await holdStill(step, 1)).state).toBe('refused')
    expect(await fixture.getWaivers()).toEqual(['head-turns', undefined, undefined])
  })
})

it('falls back to card and PIN only while that is allowed and the camera is broken', async () => {
  const fixture = await createDoorWith()
  const setCamera = (working) => reportCamera(fixture.site, fixture.services, fixture.kiosk, { working })
  await setCamera(false)
  expect((await fixture.start('C1')).state).toBe('challenge')
  await fixture.changeDoor({ cameraFallback: true })
  await fixture.enterByPin()
  await fixture.present({ card: 'C1', pin: PIN })
  const step = await fixture.start('C1')
  await setCamera(true)
  await fixture.confirm(step, { pin: PIN })
  await fixture.present({ card: 'C1', pin: PIN })
  expect((await fixture.reasons()).join()).toBe('card-and-pin,card-and-pin,face-needed,face-needed')
  expect(await fixture.getWaivers()).toEqual(['camera-fallback', 'camera-fallback', undefined, undefined])
})

it('asks a reader for a PIN without logging, whether or not the card is known', async () => {
  const { present, reasons, changeDoor } = await createDoorWith({ mode: 'card-and-pin' })
  for (const card of ['C1', 'C2']) expect(await present({ card })).toEqual({ outcome: 'pin-needed' })
  for (const card of ['C1', 'C2']) await present({ card, pin: PIN })
  await present({ card: 'C1', failure: 'timed-out' })
  await changeDoor({ lockdown: true })
  await present({ card: 'C1' })
  expect((await reasons()).join()).toBe('card-and-pin,unknown-card,timed-out,lockdown')
})

it('accepts each card of a person until it is withdrawn', async () => {
  const fixture = await createDoorWith()
  const { site, personId, start } = fixture
  const otherId = await fixture.addPerson(2, { consent: false })
  for (const card of ['7001', '7002', '07002']) await people.addCard(site, operator, personId, { card })
  await expect(people.addCard(site, operator, otherId, { card: '7001' })).rejects.toThrow(
    /belongs to "Person 1"/,
  )
  await fixture.confirm(await fixture.attempt(1), { card: '7001' })
  await fixture.changeDoor({ mode: 'card-only' })
  const { cards } = await people.setCard(site, operator, personId, { card: '7003' })
  expect(cards.map(({ ending }) => ending)).toEqual(['03', '01', '02'])
  await expect(people.removeCard(site, operator, otherId, cards[1].id)).rejects.toThrow(/no such card/)
  await people.removeCard(site, operator, personId, cards[1].id)
  for (const card of ['C1', '7001', '7002', '7003']) await start(card)
  expect(await people.removeCard(site, operator, personId)).toMatchObject({ cards: [], cardEnding: null })
  await start('7002')
  expect((await fixture.reasons()).join()).toBe(
    'face-and-card,withdrawn-card,withdrawn-card,card,card,withdrawn-card',
  )
  await expect(people.addCard(site, operator, personId, { card: '7002' })).rejects.toThrow(/administrator/)
})

it('admits a visitor during their pass, and then lends the card again', async () => {
  const { site, group, enterByPin, reasons } = await createDoorWith()
  const addVisitor = (name, pass) =>
    people.createVisitor(site, admin, {
      name,
      groupIds: [group.id],
      pass,
      card: '8001',
      pin: PIN,
      idempotencyKey: name,
    })
  const first = await addVisitor('First', { startsAt: '2026-01-05T11:00', hours: 2 })
  expect(first.pass).toEqual({ startsAt: START_TIME + HOUR_MS, endsAt: START_TIME + 3 * HOUR_MS })
  expect((await addVisitor('First', { startsAt: '2026-01-05T11:00', hours: 2 })).id).toBe(first.id)
  await expect(addVisitor('Second', { hours: 1 })).rejects.toThrow(/belongs to "First"/)
  await expect(addVisitor('Second', { endsAt: '2026-01-05T09:00' })).rejects.toThrow(/end after/)
  expect((await people.listPeople(site, { only: 'visitors' })).total).toBe(1)
  expect((await createBulkInvitations(site, admin, '/enrol/', {})).invited).toBe(0)
  for (const change of [{ pass: null }, { pass: { hours: 3 } }, { unlockSeconds: 30 }])
    await expect(people.updatePerson(site, operator, first.id, change)).rejects.toThrow(/administrator/)
  for (const offsetMs of [HOUR_MS - 1, HOUR_MS, 3 * HOUR_MS - 1, 3 * HOUR_MS]) {
    site.setTime(START_TIME + offsetMs)
    await enterByPin('8001')
  }
  expect((await reasons()).join()).toBe('pass-not-started,card-and-pin,card-and-pin,pass-expired')
  await addVisitor('Second', { hours: 1 })
  expect(await enterByPin('8001')).toMatchObject({ state: 'granted', name: 'Second' })
})

it("lets an operator issue a pass only within its groups' limits", async () => {
  const { site, group } = await createTestDoor()
  const addVisitor = (hours) =>
    people.createVisitor(site, operator, {
      name: 'Guest',
      groupIds: [group.id],
      pass: { hours },
      card: '8001',
    })
  await expect(addVisitor(1)).rejects.toThrow('Only an administrator may issue a pass for "Staff".')
  await people.updateGroup(site, admin, group.id, { visitorHours: 8 })
  await expect(addVisitor(8.5)).rejects.toThrow(/more than 8 h/)
  expect(await addVisitor(8)).toMatchObject({ groups: [{ name: 'Staff' }], cardEnding: '01' })
  await expect(people.createPerson(site, operator, { name: 'Other', groupIds: [group.id] })).rejects.toThrow(
    /administrator/,
  )
})

it("applies a door group's rules at its doors, to cards and to identification", async () => {
  const fixture = await createDoorWith()
  const { site, door, group } = fixture
  await policy.setRules(site, admin, door.id, { rules: [] })
  const rules = [{ groupId: group.id, windows: createWindows('09:00', '17:00') }]
  const wing = await policy.createDoorGroup(site, admin, { name: 'Wing', doorIds: [door.id], rules })
  await fixture.confirm(await fixture.attempt(1), { pin: PIN })
  expect((await policy.getDoor(site, door.id)).rules).toBe(1)
  expect((await policy.listDoorAccess(site, door.id)).items).toMatchObject([{ allowed: true }])
  await expect(people.deleteGroup(site, admin, group.id)).rejects.toThrow(/rules at "Wing"/)
  await expect(policy.createDoorGroup(site, admin, { name: 'wing' })).rejects.toThrow(/already/)
  const step = await fixture.start('C1')
  await policy.updateDoorGroup(site, admin, wing.id, { doorIds: [], version: wing.version })
  await fixture.perform(step, 1)
  await expect(
    policy.updateDoorGroup(site, admin, wing.id, { doorIds: [door.id], version: wing.version }),
  ).rejects.toThrow(/Someone else/)
  expect(await fixture.reasons()).toEqual(['face-and-pin', 'no-rule'])
})

it('refuses to rename a kiosk from a stale version', async () => {
  const { site, door, kiosk } = await createTestDoor()
  const [{ version }] = (await listKiosks(site, door.id)).items
  await renameKiosk(site, admin, door.id, kiosk.id, { name: 'Left', version })
  await expect(renameKiosk(site, admin, door.id, kiosk.id, { name: 'Right', version })).rejects.toThrow(
    /Someone else/,
  )
})

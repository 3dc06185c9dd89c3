import { expect, it, onTestFinished } from 'vitest'
import { getBoard } from '../../src/access-control/alarms/board.ts'
import { decideCard } from '../../src/access-control/attempts/card-reader.ts'
import { updateUnlockSettings } from '../../src/access-control/devices/door-settings.ts'
import { LockController } from '../../src/access-control/devices/locks/index.ts'
import { setDoorLockdown, unlockRemotely } from '../../src/access-control/devices/remote-unlock.ts'
import { updateScheduledUnlock } from '../../src/access-control/devices/unlock-schedule.ts'
import { createGroup, updatePerson } from '../../src/access-control/people/index.ts'
import { addHoliday, getDoor, setLockdown, updateDoor } from '../../src/access-control/policy/index.ts'
import { CARD, createCardDoor, listEvents, startHttpMock } from '../support/devices.ts'
import { administrator, createTestSite, operator, system } from '../support/site.ts'

const windows = [{ days: [1, 2, 3, 4, 5], from: '08:00', to: '18:00' }]

/** The site's clock starts on a Monday at 10:00. */
async function createFixture(schedule) {
  const site = await createTestSite()
  const shelly = { isBroken: false }
  const relay = await startHttpMock(() => (shelly.isBroken ? 500 : { initial_state: 'off', was_on: false }))
  const { door, group, person } = await createCardDoor(site, { lock: { kind: 'shelly', url: relay.url } })
  const locks = new LockController(site.clock)
  onTestFinished(() => locks.close())
  const setSchedule = (fields) =>
    updateUnlockSettings(site, administrator, door.id, { schedule: fields && { windows, ...fields } })
  await setSchedule(schedule)
  /** Advances the clock, runs the update as two servers would, and returns the relay's new commands. */
  async function step(milliseconds = 0) {
    site.advance(milliseconds)
    await Promise.all([1, 2].map(() => updateScheduledUnlock(site, locks, door.id)))
    return relay.requests.splice(0).flatMap(({ url }) => /Set\?id=0&(.*)/.exec(url)?.[1] ?? [])
  }
  const enter = () => decideCard(site, system, { doorId: door.id, card: CARD })
  return { site, door, group, person, locks, shelly, step, enter, setSchedule }
}
const [LEASE, RELOCK] = [['on=true&toggle_after=15'], ['on=false']]

it('renews a 15-second unlock every 5 seconds, and relocks at closing time and on a holiday', async () => {
  const { site, step, enter } = await createFixture({ firstPersonIn: false })
  expect([await step(), await step(4999), await step(1)]).toEqual([LEASE, [], LEASE])
  // A grant must not replace the relay's timer with a shorter one.
  expect((await enter()).decision.unlockSeconds).toBe(15)
  site.setTime('2026-01-05T17:59:59Z')
  expect([await step(), await step(1000), await step(60_000)]).toEqual([LEASE, RELOCK, []])
  await addHoliday(site, administrator, { date: '2026-01-06', name: 'Closed' })
  site.setTime('2026-01-06T09:00Z')
  expect(await step()).toEqual([])
  expect(await listEvents(site, /^(schedule|lock)\./)).toEqual([
    'schedule.started',
    'lock.answered confirmed',
    'schedule.ended',
  ])
})

it('waits for a first person in each window, and again after a lockdown', async () => {
  const { site, door, locks, step, enter } = await createFixture({})
  await unlockRemotely(site, { locks }, administrator, door.id)
  expect(await step()).toEqual(['on=true&toggle_after=5'])
  expect((await getBoard(site, operator)).doors[0]).toMatchObject({
    awaitsFirstPerson: true,
    lock: 'unlocked',
  })
  await enter()
  expect(await step()).toEqual(LEASE)
  await setLockdown(site, operator, { lockdown: true })
  expect([await step(), await step(5000)]).toEqual([RELOCK, []])
  await setLockdown(site, administrator, { lockdown: false })
  expect(await step()).toEqual([])
  await enter()
  // No server ran overnight to end the window.
  site.setTime('2026-01-06T07:59Z')
  expect(await step(120_000)).toEqual([])
  site.setTime('2026-01-07T07:59Z')
  await enter()
  expect(await step(120_000)).toEqual([])
})

it('is started only by a member of its group, and relocks when it is removed', async () => {
  const { site, group, step, enter, setSchedule } = await createFixture({})
  await enter()
  await setSchedule({
    firstPersonGroupId: (await createGroup(site, administrator, { name: 'Keyholders' })).id,
  })
  await enter()
  expect(await step()).toEqual([])
  await setSchedule({ firstPersonGroupId: group.id })
  await enter()
  expect(await step()).toEqual(LEASE)
  await setSchedule(null)
  expect(await step()).toEqual(RELOCK)
})

it('logs a failing renewal once, and never holds open a lock without a timer', async () => {
  const { site, door, shelly, step, setSchedule } = await createFixture({ firstPersonIn: false })
  for (const isBroken of [false, true, true, false, false]) {
    shelly.isBroken = isBroken
    await step(5000)
  }
  expect(await listEvents(site, /^lock\./)).toEqual(
    ['confirmed', 'failed', 'confirmed'].map((outcome) => `lock.answered ${outcome}`),
  )
  const { url } = (await getDoor(site, door.id)).lock
  await updateDoor(site, administrator, door.id, {
    lock: { kind: 'esphome', url, name: 'Door', allowBasic: false },
  })
  await step(5000)
  expect(await listEvents(site, /^schedule/)).toEqual(['schedule.started', 'schedule.ended'])
  await expect(setSchedule({})).rejects.toThrow('takes no duration')
})

it('lets an operator unlock only a door that allows it, and start but not end a lockdown', async () => {
  const { site, door, locks } = await createFixture(null)
  const unlock = (actor) => unlockRemotely(site, { locks }, actor, door.id)
  await expect(unlock(operator)).rejects.toMatchObject({ code: 'forbidden' })
  await updateUnlockSettings(site, administrator, door.id, { operatorUnlock: true })
  expect(await unlock(operator)).toMatchObject({ outcome: 'confirmed', unlockSeconds: 5 })
  await setDoorLockdown(site, operator, door.id, { lockdown: true })
  await expect(unlock(administrator)).rejects.toThrow('in lockdown')
  await expect(setDoorLockdown(site, operator, door.id, { lockdown: false })).rejects.toThrow(
    'Only an administrator may end a lockdown',
  )
  expect(await listEvents(site, /unlocked|^lock/)).toEqual([
    'door.unlocked-remotely granted',
    'lock.answered confirmed',
    'lockdown.started',
  ])
})

it("does not shorten someone's longer unlock for the next grant, or for a schedule's renewal or end", async () => {
  const { site, door, person, locks, step, enter, setSchedule } = await createFixture(null)
  await updatePerson(site, administrator, person.id, { unlockSeconds: 40 })
  const unlock = async () => (await unlockRemotely(site, { locks }, administrator, door.id)).unlockSeconds
  await enter()
  site.advance(3000)
  expect(await unlock()).toBe(37)
  site.advance(36_000)
  expect(await unlock()).toBe(5)

  site.setTime('2026-01-05T17:59:50Z')
  await step()
  await setSchedule({})
  await enter()
  expect([await step(), await step(5000), await step(5000)]).toEqual([
    ['on=true&toggle_after=40'],
    ['on=true&toggle_after=35'],
    [],
  ])
})

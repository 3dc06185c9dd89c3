import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { ControllerClock } from '../../src/access-control/controllers/replica/clock.ts'
import { createTestDoor } from '../support/door.ts'
import { createSystemClocks, createTestReplica } from '../support/replica.ts'

const HOUR_MS = 3_600_000

it('never falls behind the true time within one boot, however the date is set and the process restarted', async () => {
  const step = fc.tuple(fc.nat(HOUR_MS), fc.integer({ min: -48, max: 0 }), fc.boolean())
  await fc.assert(
    fc.property(fc.array(step), (steps) => {
      let now = 1e12
      const clocks = createSystemClocks(() => now)
      let clock = new ControllerClock(clocks)
      for (const [elapsedMs, hours, isRestart] of steps) {
        const checkpoint = clock.createCheckpoint()
        now += elapsedMs
        clocks.dateErrorMs += hours * HOUR_MS
        if (isRestart) clock = new ControllerClock(clocks, checkpoint)
        expect([clock.getTime(), clock.isContinuous]).toEqual([now, true])
      }
    }),
    { seed: 1 },
  )
})

it("takes the server's time over a wrong date, and follows a date that jumps forward", () => {
  const clocks = Object.assign(
    createSystemClocks(() => 1e12),
    { dateErrorMs: -1e11 },
  )
  const clock = new ControllerClock(clocks)
  clock.synchronize(clock.getTime(), { receivedAt: 1e12, sentAt: 1e12 })
  expect(clock.getTime()).toBe(1e12)
  clocks.dateErrorMs += HOUR_MS
  expect(clock.getTime()).toBe(1e12 + HOUR_MS)
  clocks.dateErrorMs -= HOUR_MS
  expect(clock.getTime()).toBe(1e12 + HOUR_MS)
  clock.synchronize(clock.getTime(), { receivedAt: 1e12, sentAt: 1e12 })
  expect(clock.getTime()).toBe(1e12)
})

it.each([
  ['a restart with the right date', { offHours: 2, setBackHours: 0, reboot: false }, 'granted'],
  ['a reboot with the right date', { offHours: 2, setBackHours: 0, reboot: true }, 'granted'],
  ['a restart in time, with the date set back', { offHours: 2, setBackHours: 50, reboot: false }, 'granted'],
  ['a late restart, with the date set back', { offHours: 25, setBackHours: 24, reboot: false }, 'refused'],
  [
    'a reboot with the date set back before the shutdown',
    { offHours: 2, setBackHours: 3, reboot: true },
    'refused',
  ],
  ['a late reboot', { offHours: 25, setBackHours: 0, reboot: true }, 'refused'],
])(
  'after %s, entry is decided by the true age of the snapshot or refused',
  async (_, { offHours, setBackHours, reboot }, expected) => {
    const fixture = await createTestDoor()
    await fixture.addPerson(2, { consent: false })
    const controller = await createTestReplica(fixture)
    fixture.site.advance(offHours * HOUR_MS)
    controller.clocks.dateErrorMs = -setBackHours * HOUR_MS
    if (reboot) controller.clocks.reboot()
    await controller.restart()
    expect((await controller.enter({ card: 'C2' })).state).toBe(expected)
    await controller.sync()
    expect((await controller.enter({ card: 'C2' })).state).toBe('granted')
  },
)

import { describe, expect, it, vi } from 'vitest'
import { setExemption } from '../../src/access-control/people/exemptions.ts'
import { createDoor, updateDoor } from '../../src/access-control/policy/doors.ts'
import { isLivenessInstalled } from '../../src/workflows/check-liveness.ts'
import { createFakeImage, createTestDoor, PIN, YAW } from '../support/door.ts'
import { administrator } from '../support/site.ts'

// Synthetic faces have no pixels, so the networks and parallax are mocked. webcam.test.ts uses real images.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))
vi.mock('../../src/workflows/check-liveness.ts', () => ({ isLivenessInstalled: vi.fn(() => true) }))

const FACE_ONLY = { mode: 'face-only', acknowledgeFaceOnly: true } as const

async function createDoorWithTurns(headTurns: 0 | 1 | 3) {
  const t = await createTestDoor()
  const personId = await t.addPerson(1)
  const update = (change) => updateDoor(t.site, administrator, t.door.id, change)
  await update({ headTurns })
  /** Follows the prompts. `getFace` overrides the fields of the face in each frame. */
  async function follow(step, getFace: (frameIndex: number) => object) {
    let [frameCount, turnCount] = [0, 0]
    const last = await t.perform(step, ({ prompt }) => {
      turnCount += Number(prompt !== 'centre')
      return createFakeImage({ who: 1, yaw: YAW[prompt!], take: frameCount, ...getFace(frameCount++) })
    })
    return { ...last, frameCount, turnCount }
  }
  return { ...t, personId, update, follow }
}

describe('the number of head turns', { timeout: 30_000 }, () => {
  it.each([0, 1, 3] as const)('rises from %i as the passive result weakens', async (headTurns) => {
    const t = await createDoorWithTurns(headTurns)
    const cases = [
      [{ score: 0.9 }, 0],
      [{ score: 0.9, take: 0 }, 1],
      [{ score: 0.3 }, 3],
      [{ score: undefined }, 3],
      [{ score: 'error' }, 3],
      [{ score: 0.01 }, 5],
    ] as const
    for (const [face, minTurnCount] of cases) {
      const result = await t.follow(await t.start('C1'), () => face)
      expect(result).toMatchObject({ state: 'granted', turnCount: Math.max(headTurns, minTurnCount) })
    }
    const logged = (await t.events('entry.decided')).map(({ detail }) => JSON.parse(detail).passiveLiveness)
    expect(logged).toEqual(['live', 'still', 'doubtful', undefined, undefined, 'spoof'])
    expect(t.errors).toEqual([new Error('The passive liveness check failed: The network is damaged.')])
  })

  it('stays 0 after a doubtful first frame, and takes three live frames', async () => {
    const t = await createDoorWithTurns(0)
    expect(await t.follow(await t.start('C1'), (i) => ({ score: i === 0 ? 0.2 : 0.9 }))).toMatchObject({
      state: 'granted',
      frameCount: 4,
      turnCount: 0,
    })
  })

  it("does not let one person's live frames vouch for a print of another", async () => {
    const t = await createDoorWithTurns(0)
    for (const liveCount of [1, 2, 3])
      await t.follow(await t.start('C1'), (i) =>
        i < liveCount ? { who: 9, score: 1 } : { score: 0.4, yaw: 0 },
      )
    expect(await t.reasons()).toEqual(['too-slow', 'face-changed', 'wrong-face'])
  })

  it('is checked again by the deciding transaction', async () => {
    const t = await createDoorWithTurns(0)
    const begun = await t.start('C1')
    const awaitingPin = await t.follow(await t.start(), () => ({ score: 1 }))
    await t.update({ headTurns: 1 })
    await t.confirm(awaitingPin, { pin: PIN })
    await t.follow(begun, () => ({ score: 1 }))
    expect(await t.reasons()).toEqual(['weak-liveness', 'weak-liveness'])
    expect(t.unlocks).toEqual([])
  })

  it('is 3 while a schedule makes the door face-only', async () => {
    const t = await createDoorWithTurns(0)
    const windows = [{ days: [1], from: '00:00', to: '24:00' }]
    await t.update({
      modeSchedule: [{ mode: 'face-only', windows, onHolidays: true }],
      acknowledgeFaceOnly: true,
    })
    expect(await t.follow(await t.start(), () => ({ score: 1 }))).toMatchObject({
      state: 'granted',
      turnCount: 3,
    })
  })

  it('is 0 for an exempt person, who gives their PIN unless the passive check passes', async () => {
    const t = await createDoorWithTurns(3)
    await setExemption(t.site, administrator, t.personId, 'head-turns', {
      validFrom: '2026-01-01',
      validUntil: '2026-02-01',
      reason: 'Neck brace',
    })
    expect(await t.follow(await t.start('C1'), () => ({ score: 1 }))).toMatchObject({
      state: 'granted',
      turnCount: 0,
    })
    for (const [score, input] of [
      [0.3, { pin: PIN }],
      [undefined, { pin: '000000' }],
      [0, { card: 'C1' }],
    ]) {
      const step = await t.follow(await t.start('C1'), () => ({ score }))
      expect(step).toMatchObject({ state: 'pin', turnCount: 0 })
      await t.confirm(step, input)
    }
    expect(await t.reasons()).toEqual(['card-and-face', 'card-and-face', 'wrong-pin', 'wrong-pin'])
  })
})

it('defaults to one turn only with a second factor and the network, and validates the choice', async () => {
  const { site, door } = await createTestDoor()
  const create = (input) => createDoor(site, administrator, { name: crypto.randomUUID(), ...input })
  expect([door.headTurns, (await create(FACE_ONLY)).headTurns]).toEqual([1, 3])
  expect((await updateDoor(site, administrator, door.id, FACE_ONLY)).headTurns).toBe(3)
  await expect(create({ ...FACE_ONLY, headTurns: 1 })).rejects.toThrow('needs 3')
  vi.mocked(isLivenessInstalled).mockReturnValue(false)
  expect((await create({})).headTurns).toBe(3)
  await expect(create({ headTurns: 0 })).rejects.toThrow('models install minifasnet')
})

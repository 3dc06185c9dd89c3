import { describe, expect, it, vi } from 'vitest'
import { submitFrame } from '../../src/access-control/attempts/index.ts'
import { enrollPerson } from '../../src/access-control/enrollment/index.ts'
import { GalleryCache } from '../../src/access-control/faces/index.ts'
import { removeCard } from '../../src/access-control/people/cards.ts'
import { withdrawConsent } from '../../src/access-control/people/erasure.ts'
import { updatePerson } from '../../src/access-control/people/people.ts'
import { updateDoor } from '../../src/access-control/policy/doors.ts'
import { createFakeImage, createFakePhotos, createTestDoor, PIN, YAW } from '../support/door.ts'
import { administrator } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked. faces.test.ts runs attempts with real images.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

async function createDoorWithTwoPeople() {
  const fixture = await createTestDoor()
  return { ...fixture, first: await fixture.addPerson(1), second: await fixture.addPerson(2) }
}
const faceOnly = { mode: 'face-only', acknowledgeFaceOnly: true } as const

describe('an attempt', { timeout: 30_000 }, () => {
  it('admits a face with its card or PIN, in either order, and gives no name before that', async () => {
    const fixture = await createDoorWithTwoPeople()
    const pendingStep = await fixture.attempt(1)
    expect(pendingStep).toEqual({ state: 'confirm', token: expect.any(String), message: expect.any(String) })
    expect(fixture.unlocks).toHaveLength(0)
    expect(await fixture.confirm(pendingStep, { card: 'C1' })).toMatchObject({
      state: 'granted',
      name: 'Person 1',
      lock: 'sent',
    })
    await fixture.confirm(await fixture.attempt(1), { pin: PIN })
    await fixture.attempt(2, 'C2')
    expect(await fixture.reasons()).toEqual(['face-and-card', 'face-and-pin', 'card-and-face'])
    expect(fixture.unlocks).toHaveLength(3)
    expect(await fixture.events('lock.answered')).toHaveLength(3)
    expect(fixture.errors).toEqual([])
  })

  it('logs who presented a withdrawn card, and responds as for any wrong card', async () => {
    const fixture = await createDoorWithTwoPeople()
    const wrongCardResponse = await fixture.confirm(await fixture.attempt(1), { card: 'C2' })
    await removeCard(fixture.site, administrator, fixture.second)
    expect(await fixture.confirm(await fixture.attempt(1), { card: 'C2' })).toEqual(wrongCardResponse)
    expect((await fixture.events('entry.decided'))[1]).toMatchObject({
      reason: 'withdrawn-card',
      personId: fixture.first,
      detail: JSON.stringify({ cardOf: fixture.second }),
    })
  })

  it('refuses an impostor, a borrowed card, another card and a wrong PIN', async () => {
    const fixture = await createDoorWithTwoPeople()
    await fixture.confirm(await fixture.attempt(9), { pin: PIN })
    await fixture.confirm(await fixture.attempt(9), { card: 'C1' })
    await fixture.attempt(2, 'C1')
    await fixture.confirm(await fixture.attempt(1), { card: 'C2' })
    await fixture.confirm(await fixture.attempt(1), { pin: '000000' })
    expect(await fixture.reasons()).toEqual([
      'unknown-face',
      'wrong-face',
      'wrong-face',
      'wrong-card',
      'wrong-pin',
    ])
    expect(fixture.unlocks).toEqual([])
  })

  it('admits a face alone only at a face-only door, and only among its people', async () => {
    const fixture = await createDoorWithTwoPeople()
    await fixture.addPerson(3, { member: false })
    await updateDoor(fixture.site, administrator, fixture.door.id, faceOnly)
    await fixture.attempt(1)
    await fixture.attempt(3)
    expect(await fixture.reasons()).toEqual(['face', 'unknown-face'])
  })

  it('treats a twin without a rule at the door as an ambiguous match', async () => {
    const fixture = await createDoorWithTwoPeople()
    const twin = await fixture.addPerson(3, { face: false, member: false })
    await enrollPerson(fixture.site, fixture.services, administrator, twin, {
      photos: createFakePhotos(1),
      allowDuplicate: true,
    })
    const pendingStep = await fixture.attempt(1)
    expect(pendingStep.state).toBe('card')
    await fixture.confirm(pendingStep, { pin: PIN })
    await fixture.confirm(await fixture.attempt(1), { card: 'C1' })
    await fixture.attempt(1, 'C1')
    expect(await fixture.reasons()).toEqual(['ambiguous-face', 'card-and-face', 'card-and-face'])
  })

  it('accepts card and PIN only from a person with no enrolled face', async () => {
    const fixture = await createDoorWithTwoPeople()
    await fixture.addPerson(3, { consent: false })
    const pendingStep = await fixture.start('C3')
    expect(pendingStep.state).toBe('pin')
    await fixture.confirm(pendingStep, { pin: PIN })
    await fixture.confirm(await fixture.start('C3'), { card: 'C3' })
    await fixture.confirm(await fixture.start('C1'), { pin: PIN })
    expect(await fixture.reasons()).toEqual(['card-and-pin', 'wrong-pin', 'bad-token'])
  })

  it('responds to an unknown card as to a known card with the wrong face', async () => {
    const fixture = await createDoorWithTwoPeople()
    const pendingStep = await fixture.start('C77')
    const response = await (pendingStep.state === 'pin'
      ? fixture.confirm(pendingStep, { pin: PIN })
      : fixture.perform(pendingStep, 9))
    expect(response).toEqual(await fixture.attempt(9, 'C1'))
    expect(await fixture.reasons()).toEqual(['unknown-card', 'wrong-face'])
  })

  it('applies changes that are made while it is in progress', async () => {
    const fixture = await createDoorWithTwoPeople()
    let pendingStep = await fixture.attempt(1)
    await withdrawConsent(fixture.site, administrator, fixture.first)
    await fixture.confirm(pendingStep, { card: 'C1' })
    await fixture.confirm(await fixture.attempt(1), { pin: PIN })
    pendingStep = await fixture.attempt(2)
    await updatePerson(fixture.site, administrator, fixture.second, { suspended: true })
    await fixture.confirm(pendingStep, { card: 'C2' })
    await updatePerson(fixture.site, administrator, fixture.second, { suspended: false })
    fixture.site.setTime('2026-01-05T20:00:00Z')
    await fixture.attempt(2, 'C2')
    await updateDoor(fixture.site, administrator, fixture.door.id, { lockdown: true })
    await fixture.start()
    expect(await fixture.reasons()).toEqual([
      'not-enrolled',
      'unknown-face',
      'suspended',
      'out-of-hours',
      'lockdown',
    ])
    expect(fixture.unlocks).toEqual([])
  })

  it('refuses two faces, a corrupt frame, a face swap and a motionless head', async () => {
    const fixture = await createDoorWithTwoPeople()
    await fixture.send(await fixture.start(), createFakeImage({ who: 1 }, { who: 2 }))
    await fixture.send(await fixture.start(), Buffer.from('broken'))
    await fixture.perform(await fixture.start('C1'), ({ prompt }) =>
      createFakeImage({ who: prompt === 'centre' ? 1 : 9, yaw: YAW[prompt!] }),
    )
    await fixture.perform(await fixture.start('C1'), () => createFakeImage({ who: 1 }))
    expect(await fixture.reasons()).toEqual(['several-faces', 'bad-frame', 'face-changed', 'too-slow'])
  })

  it('unlocks once for a token that is replayed, concurrently or later', async () => {
    const fixture = await createDoorWithTwoPeople()
    const pendingStep = await fixture.attempt(1)
    await fixture.confirm(pendingStep, { card: 'C1' })
    expect((await fixture.confirm(pendingStep, { card: 'C1' })).state).toBe('refused')
    const secondStep = await fixture.attempt(1)
    await Promise.all([
      fixture.confirm(secondStep, { pin: '000000' }),
      fixture.confirm(secondStep, { pin: PIN }),
    ])
    expect(await fixture.reasons()).toEqual(['face-and-card', 'replayed', 'replayed'])
    expect(fixture.unlocks).toHaveLength(1)
  })

  it("refuses an expired token, an altered one and another door's", async () => {
    const fixture = await createDoorWithTwoPeople()
    const pendingStep = await fixture.attempt(1)
    fixture.site.advance(31_000)
    await fixture.confirm(pendingStep, { card: 'C1' })
    const step = await fixture.start()
    await fixture.send({ ...step, token: step.token!.slice(4) }, createFakeImage({ who: 1 }))
    const { kiosk } = await fixture.addDoor('Back')
    await submitFrame(fixture.site, fixture.services, kiosk, {
      token: step.token!,
      frame: createFakeImage({ who: 1 }),
    })
    expect(await fixture.reasons()).toEqual(['timed-out', 'bad-token', 'other-kiosk'])
  })

  it('throttles for 30 s after five failed or abandoned attempts, but not after successes', async () => {
    const fixture = await createDoorWithTwoPeople()
    for (let i = 0; i < 7; i++) expect((await fixture.attempt(1, 'C1')).state).toBe('granted')
    for (let i = 0; i < 4; i++) await fixture.start()
    await fixture.attempt(9, 'C2')
    expect(await fixture.start('C1')).toMatchObject({ state: 'wait', retryAfter: 30 })
    fixture.site.advance(60_000)
    expect((await fixture.attempt(1, 'C1')).state).toBe('granted')
    expect((await fixture.reasons()).filter((reason) => reason === 'abandoned')).toHaveLength(4)
  })

  it('commits the grant before it drives the lock, and refuses on an error', async () => {
    const fixture = await createDoorWithTwoPeople()
    let logged: unknown
    fixture.services.locks.unlock = async () => {
      logged = await fixture.reasons()
      throw new Error('No relay.')
    }
    expect(await fixture.attempt(1, 'C1')).toMatchObject({ state: 'granted', lock: 'failed' })
    expect(logged).toEqual(['card-and-face'])
    fixture.services.frames.evaluateFrame = () => Promise.reject(new Error('No network.'))
    expect((await fixture.attempt(1, 'C1')).state).toBe('refused')
    expect(await fixture.reasons()).toEqual(['card-and-face', 'error'])
  })

  it('keeps its token within the 8 kB that proxies allow a header', async () => {
    const fixture = await createDoorWithTwoPeople()
    const lengths: number[] = []
    const renderFrame = ({ prompt, token }) => (
      lengths.push(token.length),
      createFakeImage({ who: 1, yaw: YAW[prompt] })
    )
    expect((await fixture.perform(await fixture.start('C1'), renderFrame)).state).toBe('granted')
    expect(Math.max(...lengths)).toBeLessThan(8000)
  })

  it('refuses only the person whose template is damaged', async () => {
    const fixture = await createTestDoor()
    const [first] = [await fixture.addPerson(1), await fixture.addPerson(2)]
    await fixture.site.write((trx) =>
      trx
        .updateTable('templates')
        .set({ sealed: new Uint8Array(64) })
        .where('personId', '=', first)
        .execute(),
    )
    fixture.services.galleries = new GalleryCache(fixture.site)
    expect([(await fixture.attempt(1, 'C1')).state, (await fixture.attempt(2, 'C2')).state]).toEqual([
      'refused',
      'granted',
    ])
  })
})

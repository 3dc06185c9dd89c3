import { expect, onTestFinished, test, vi } from 'vitest'
import { confirmAttempt, startAttempt } from '../../../src/access-control/attempts/index.ts'
import { recordEvent } from '../../../src/access-control/audit/record.ts'
import { verifyAudit } from '../../../src/access-control/audit/verify.ts'
import { GalleryCache } from '../../../src/access-control/faces/index.ts'
import { openSite } from '../../../src/access-control/lifecycle/open.ts'
import { withdrawConsent } from '../../../src/access-control/people/erasure.ts'
import { updatePerson } from '../../../src/access-control/people/people.ts'
import { createTestDoor, PIN } from '../../support/door.ts'
import { administrator, system } from '../../support/site.ts'

// Synthetic faces have no pixels to measure parallax on.
vi.mock('../../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

async function createTwoServers() {
  const fixture = await createTestDoor()
  const other = await openSite(fixture.site)
  onTestFinished(other.close)
  const services = { ...fixture.services, galleries: new GalleryCache(other) }
  const confirmThere = ({ token }, input) =>
    confirmAttempt(other, services, fixture.kiosk, { token, ...input })
  return {
    ...fixture,
    other,
    confirmThere,
    startThere: (card) => startAttempt(other, services, fixture.kiosk, { card }),
  }
}

test('accepts a token once across servers, whether it is replayed later or concurrently', async () => {
  const fixture = await createTwoServers()
  await fixture.addPerson(1)
  const card = { card: 'C1' }
  const step = await fixture.attempt(1)
  expect((await fixture.confirmThere(step, card)).state).toBe('granted')
  expect((await fixture.confirm(step, card)).state).toBe('refused')
  expect(await fixture.reasons()).toEqual(['face-and-card', 'replayed'])
  const racedStep = await fixture.attempt(1)
  await Promise.all([fixture.confirm(racedStep, card), fixture.confirmThere(racedStep, card)])
  // A replay ends the attempt, so it may also abort the first use.
  expect(fixture.unlocks.length).toBeLessThanOrEqual(2)
  expect((await fixture.reasons()).at(-1)).toBe('replayed')
  expect(fixture.errors).toEqual([])
})

test('logs a replay even if the first use ends the attempt before the replay is decided', async () => {
  const fixture = await createTwoServers()
  await fixture.addPerson(1)
  const step = await fixture.attempt(1)
  /** Delays the result of the next write on `site`, which consumes the token, until `resume` is called. */
  const pauseAfterNextWrite = (site) => {
    const [write, committed, resumed] = [site.write, Promise.withResolvers(), Promise.withResolvers()]
    vi.spyOn(site, 'write').mockImplementationOnce(async (callback) => {
      const result = await write(callback)
      committed.resolve()
      await resumed.promise
      return result
    })
    return { committed: committed.promise, resume: resumed.resolve }
  }
  const [firstPause, replayPause] = [fixture.site, fixture.other].map(pauseAfterNextWrite)
  const firstUse = fixture.confirm(step, { card: 'C1' })
  await firstPause.committed
  const replay = fixture.confirmThere(step, { card: 'C1' })
  await replayPause.committed
  firstPause.resume()
  expect((await firstUse).state).toBe('granted')
  replayPause.resume()
  expect((await replay).state).toBe('refused')
  expect(await fixture.reasons()).toEqual(['face-and-card', 'replayed'])
})

test('failures on one server throttle the other', async () => {
  const fixture = await createTwoServers()
  await fixture.addPerson(1, { consent: false })
  for (let i = 0; i < 5; i++) await fixture.confirm(await fixture.start('C1'), { pin: '000000' })
  expect((await fixture.startThere('C1')).state).toBe('wait')
})

test('a suspension or consent withdrawal on one server stops an attempt in progress on the other', async () => {
  const fixture = await createTwoServers()
  const [first, second] = [await fixture.addPerson(1), await fixture.addPerson(2)]
  let step = await fixture.attempt(1)
  await updatePerson(fixture.other, administrator, first, { suspended: true })
  await fixture.confirm(step, { pin: PIN })
  step = await fixture.attempt(2)
  await withdrawConsent(fixture.other, administrator, second)
  await fixture.confirm(step, { card: 'C2' })
  expect(await fixture.reasons()).toEqual(['suspended', 'not-enrolled'])
  expect(fixture.unlocks).toEqual([])
})

test('concurrent servers append to one audit chain', async () => {
  const { site, other, events } = await createTwoServers()
  const appendEvent = (server) =>
    server.write((trx) => recordEvent(server, trx, { kind: 'x.y', actor: system }))
  await Promise.all(Array.from({ length: 40 }, (_, i) => appendEvent(i % 2 ? site : other)))
  expect(await events('x.y')).toHaveLength(40)
  expect((await verifyAudit(other)).intact).toBe(true)
})

test('a server that stalls while holding the write lock loses the lock and is rolled back', async () => {
  const { site, other } = await createTwoServers()
  const stalledWrite = site.write(async (trx) => {
    await trx.updateTable('site').set({ name: 'frozen' }).execute()
    await other.write((next) => next.updateTable('site').set({ retentionDays: 77 }).execute())
  })
  await expect(stalledWrite).rejects.toMatchObject({ code: 'unavailable' })
  const readSettings = (trx) => trx.selectFrom('site').select(['name', 'retentionDays']).execute()
  expect(await site.write(readSettings)).toEqual([{ name: 'facespace', retentionDays: 77 }])
})

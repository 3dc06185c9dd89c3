import { once } from 'node:events'
import { createServer } from 'node:http'
import sharp from 'sharp'
import { expect, it, onTestFinished, vi } from 'vitest'
import { LockController } from '../../src/access-control/devices/locks/index.ts'
import { createDoor, deleteDoor } from '../../src/access-control/policy/index.ts'
import { AdmissionController } from '../../src/server/admission-controller.ts'
import { BackgroundTasks } from '../../src/server/background-tasks.ts'
import { isDirectLoopbackRequest } from '../../src/server/browser-security.ts'
import { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { createBlankImage } from '../support/portraits.ts'
import { PASSWORD, startTestServer } from '../support/server.ts'
import { createTestSite, system } from '../support/site.ts'

// These tests do not depend on the latency of the first frame, so the networks load on demand.
vi.mock('../../src/server/warm-up.ts')

const [NAME, CARD, PIN] = ['Cardholder', 'CARD40012345', '49381726']
const ATTEMPT_ROUTE = 'POST /api/kiosk/attempts'

async function createCardDoorFixture() {
  const server = await startTestServer()
  const groupId = (await server.admin('POST /api/groups', { name: 'Staff' })).body.id
  const person = (await server.admin('POST /api/people', { name: NAME, groupIds: [groupId] })).body
  await server.admin(`PUT /api/people/${person.id}/card`, { card: CARD })
  await server.admin(`PUT /api/people/${person.id}/pin`, { pin: PIN })
  const door = await server.addDoor('Front', groupId)
  const begin = async () => (await door.kiosk(ATTEMPT_ROUTE, { card: CARD })).body.token
  const confirm = async (token) => (await door.kiosk(`${ATTEMPT_ROUTE}/confirm`, { token, pin: PIN })).body
  return { ...server, person, door, begin, confirm }
}

it('admits face attempts up to its capacity, and frees a slot when one ends', async () => {
  const admission = new AdmissionController(1)
  const runStep = (kiosk, state) => admission.run(kiosk, 'face', async () => ({ state, message: '' }))
  await Promise.all(Array.from({ length: admission.capacity }, (_, i) => runStep(`${i}`, 'challenge')))
  expect([admission.hasCapacityFor('new'), admission.hasCapacityFor('0')]).toEqual([false, true])
  await runStep('0', 'granted')
  expect(admission.hasCapacityFor('new')).toBe(true)
  await expect.poll(() => admission.faceAttemptCount, { timeout: 30_000 }).toBe(0)
})

it('responds to every door in a burst of three times its capacity, and still grants access by card and PIN', async () => {
  const { addDoor, admin, anyone, begin, confirm, log } = await createCardDoorFixture()
  const capacity = Number(
    /^facespace_face_attempts_limit (\d+)/m.exec((await anyone('GET /metrics')).text)[1],
  )
  const doors = []
  for (let i = 0; i < 3 * capacity; i++) doors.push(await addDoor(`Door ${i}`))
  const frame = await sharp(await createBlankImage(64))
    .jpeg()
    .toBuffer()
  const attempts = doors.map(async ({ kiosk }) => {
    let step = (await kiosk(ATTEMPT_ROUTE)).body
    for (let i = 0; i < 5 && step.token; i++)
      step = (
        await kiosk(`${ATTEMPT_ROUTE}/frame`, frame, {
          'content-type': 'image/jpeg',
          'x-attempt-token': step.token,
        })
      ).body
    return step.state
  })
  const [pinResult, page, ...states] = await Promise.all([
    begin().then(confirm),
    admin('GET /api/people'),
    ...attempts,
  ])
  expect([pinResult.state, page.status, log]).toEqual(['granted', 200, []])
  expect(new Set(states)).toEqual(new Set(['challenge', 'wait']))
})

it('at capacity, rejects new face attempts without throttling them, and serves other requests', async () => {
  const { site, door, admin, anyone, begin, confirm } = await createCardDoorFixture()
  const cards = Array.from({ length: 4 }, (_, i) => ({ card: `unknown${i}` }))
  const { token } = (await door.kiosk(ATTEMPT_ROUTE)).body
  const hasCapacity = vi.spyOn(AdmissionController.prototype, 'hasCapacityFor').mockReturnValue(false)
  onTestFinished(() => hasCapacity.mockRestore())
  const readThrottles = () => site.db.selectFrom('throttles').selectAll().execute()
  const before = await readThrottles()
  for (let i = 0; i < 10; i++) {
    const { body, headers } = await door.kiosk(ATTEMPT_ROUTE)
    expect(body).toMatchObject({ state: 'wait', retryAfter: Number(headers['retry-after']) })
  }
  expect(await readThrottles()).toEqual(before)
  expect((await admin('GET /api/audit?reason=busy')).body.items).toHaveLength(10)
  const headers = { 'content-type': 'image/jpeg', 'x-attempt-token': token }
  const frame = await sharp(await createBlankImage(64))
    .jpeg()
    .toBuffer()
  expect((await door.kiosk(`${ATTEMPT_ROUTE}/frame`, frame, headers)).body.state).toBe('challenge')
  expect((await confirm(await begin())).state).toBe('granted')
  expect((await admin('GET /api/people')).status).toBe(200)
  expect((await anyone('GET /metrics')).text).toContain('facespace_attempts_total{result="busy"} 10')

  for (const card of cards) {
    await site.write((trx) => trx.deleteFrom('throttles').execute())
    const busyState = (await door.kiosk(ATTEMPT_ROUTE, card)).body.state
    hasCapacity.mockReturnValueOnce(true)
    expect(busyState).toBe(
      { pin: 'pin', challenge: 'wait' }[(await door.kiosk(ATTEMPT_ROUTE, card)).body.state],
    )
    hasCapacity.mockReset().mockReturnValue(false)
  }
})

it('keeps secrets, personal data and images out of logs and metrics, even on errors', async () => {
  const { site, door, person, admin, anyone, adminCookie, log, begin, confirm } =
    await createCardDoorFixture()
  expect((await confirm(await begin())).state).toBe('granted')
  await anyone(`GET /${CARD}`)
  const [token, faceToken] = [await begin(), (await door.kiosk(ATTEMPT_ROUTE)).body.token]
  const frame = await sharp(await createBlankImage(64))
    .jpeg()
    .toBuffer()
  const read = vi.spyOn(PhotoPool.prototype, 'read')
  onTestFinished(() => read.mockRestore())
  read.mockRejectedValue(Object.assign(new Error('Broken'), { photo: frame.toString('base64') }))
  await door.kiosk(`${ATTEMPT_ROUTE}/frame`, frame, {
    'content-type': 'image/jpeg',
    'x-attempt-token': faceToken,
  })
  await site.write((trx) => trx.schema.alterTable('people').renameTo('gone').execute())
  expect((await confirm(token)).state).toBe('refused')
  expect((await admin(`GET /api/people?search=${NAME}`)).status).toBeGreaterThan(499)
  await admin(`PUT /api/people/${person.id}/pin`, { pin: PIN })
  await admin(`PUT /api/people/${person.id}/card`, { card: CARD })

  expect(log.map((line) => JSON.parse(line).level).filter((level) => level >= 50).length).toBeGreaterThan(4)
  const metrics = (await anyone('GET /metrics')).text
  expect(metrics).toContain('facespace_attempts_total{result="granted"} 1')
  const secrets = [NAME, CARD, PIN, PASSWORD, person.id, door.credential, token, faceToken]
  for (const secret of [...secrets, adminCookie.cookie.split('=')[1], frame.toString('base64')])
    expect(log.join('') + metrics).not.toContain(secret)
  expect((await anyone('GET /metrics', undefined, { 'x-forwarded-for': '192.0.2.1' })).status).toBe(403)
})

it('treats only an unproxied loopback request as local', () => {
  const isDirect = (remoteAddress, host) =>
    isDirectLoopbackRequest({ socket: { remoteAddress }, headers: { host } })
  expect([
    isDirect('127.0.0.1', 'localhost:1'),
    isDirect('::1', '[::1]:1'),
    isDirect('::ffff:127.0.0.1', '127.0.0.1'),
  ]).not.toContain(false)
  expect([isDirect('192.0.2.1', 'localhost'), isDirect('127.0.0.1', 'doors.example.org')]).not.toContain(true)
})

it('on shutdown, reports not ready and completes a decision in progress', async () => {
  const { site, door, admin, anyone, begin, confirm, close, addDoor } = await createCardDoorFixture()
  const relay = createServer((request, response) => {
    if (request.url.includes('Switch.Set')) relay.emit('switch', response)
    else response.end('{"initial_state":"off"}')
  }).listen(0, '127.0.0.1')
  await once(relay, 'listening')
  onTestFinished(() => void relay.close().closeAllConnections())
  await admin(`PATCH /api/doors/${door.id}`, {
    lock: { kind: 'shelly', url: `http://127.0.0.1:${relay.address().port}` },
  })
  const other = await addDoor('Back')
  expect((await anyone('GET /ready')).status).toBe(200)
  const pendingStep = confirm(await begin())
  const [response] = await once(relay, 'switch')
  await other.kiosk(ATTEMPT_ROUTE)
  let kinds
  const closeSite = site.close
  site.close = async () => {
    kinds = (await site.db.selectFrom('audit').select('kind').execute()).map(({ kind }) => kind)
    site.close = closeSite
    await closeSite()
  }
  const closing = close()
  const [ready, rejected] = await Promise.all([
    anyone('GET /ready'),
    door.kiosk(ATTEMPT_ROUTE, { card: CARD }),
  ])
  response.end('{"was_on":false}')
  expect([ready.status, rejected.body.state]).toEqual([503, 'wait'])
  expect(await pendingStep).toMatchObject({ state: 'granted', lock: 'confirmed' })
  await closing
  expect(kinds).toContain('lock.answered')
})

it('synchronizes locks with doors that another server adds and removes', async () => {
  const [site, locks] = [await createTestSite(), new LockController()]
  const syncDoors = vi.spyOn(locks, 'syncDoors')
  const backgroundTasks = new BackgroundTasks(site, locks, (error) => expect.unreachable(String(error)))
  onTestFinished(() => backgroundTasks.stop())
  backgroundTasks.start()
  const expectDoorNames = () =>
    expect.poll(() => syncDoors.mock.lastCall?.[0].map(({ name }) => name), { timeout: 30_000 })
  await expectDoorNames().toEqual([])
  const { id } = await createDoor(site, system, { name: 'Front' })
  await expectDoorNames().toEqual(['Front'])
  await deleteDoor(site, system, id)
  await expectDoorNames().toEqual([])
})

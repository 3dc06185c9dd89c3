import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import cookie from '@fastify/cookie'
import Fastify from 'fastify'
import sharp from 'sharp'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { startAttempt } from '../../src/access-control/attempts/index.ts'
import { pruneAudit } from '../../src/access-control/audit/prune.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import {
  createInvitation,
  enrollByInvitation,
  getCaptureAdvice,
} from '../../src/access-control/enrollment/index.ts'
import { createFrameReader, GalleryCache } from '../../src/access-control/faces/index.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import * as people from '../../src/access-control/people/index.ts'
import { updateDoor } from '../../src/access-control/policy/doors.ts'
import { importRoster } from '../../src/access-control/roster/import.ts'
import { openSqlite } from '../../src/database/sqlite.ts'
import { registerAuthorization } from '../../src/server/access.ts'
import { resolveAddress } from '../../src/server/address.ts'
import { sendError } from '../../src/server/errors.ts'
import type { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { createFakePhotos, createTestDoor } from '../support/door.ts'
import { administrator, createTestSite, START_TIME, system } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))
vi.setConfig({ testTimeout: 90_000 })

const DAY = 86_400_000
const createBlankJpeg = () =>
  sharp({ create: { width: 64, height: 64, channels: 3, background: '#888' } })
    .jpeg()
    .toBuffer()
const selectColumn = async (db, table, name) =>
  (await db.selectFrom(table).select(name).execute()).map((row) => row[name])

test('an easily guessed PIN is refused', async () => {
  const site = await createTestSite()
  const { id } = await people.createPerson(site, administrator, { name: 'One' })
  for (const pin of ['000000', '123456', '654321', '567890', '121212', '123123', '111222', '147258'])
    await expect(people.setPin(site, administrator, id, { pin })).rejects.toThrow(/easy to guess/)
  expect((await people.setPin(site, administrator, id, { pin: '048157' })).hasPin).toBe(true)
})

test("a door in lockdown does not clear a card's throttle at another door", async () => {
  const fixture = await createTestDoor()
  await fixture.addPerson(1, { consent: false })
  const [lockedDown, other] = [await fixture.addDoor('Shut'), await fixture.addDoor('Other')]
  await updateDoor(fixture.site, administrator, lockedDown.kiosk.doorId, { lockdown: true })
  const presentCard = async ({ kiosk }) =>
    (await startAttempt(fixture.site, fixture.services, kiosk, { card: 'C1' })).state
  for (let i = 0; i < 6; i++) expect(await presentCard(lockedDown)).toBe('refused')
  for (let i = 0; i < 5; i++) await fixture.confirm(await fixture.start('C1'), { pin: '000000' })
  await presentCard(lockedDown)
  expect(await presentCard(other)).toBe('wait')
})

test('a throttle set under a wrong clock ends when the clock is corrected', async () => {
  const fixture = await createTestDoor()
  fixture.site.advance(1000 * DAY)
  for (let i = 0; i < 5; i++) await fixture.start()
  expect((await fixture.start()).state).toBe('wait')
  fixture.site.setTime(START_TIME)
  expect([(await fixture.start()).state, (await fixture.start()).state]).toEqual(['challenge', 'wait'])
})

test('a forward clock jump prunes no events for a week', async () => {
  const site = await createTestSite()
  await people.createPerson(site, administrator, { name: 'One' })
  for (const days of [1000, 6]) {
    site.advance(days * DAY)
    await runMaintenance(site)
    expect((await selectColumn(site.db, 'audit', 'kind')).toSorted()).toEqual([
      'audit.overdue',
      'person.created',
    ])
  }
  site.advance(DAY)
  await runMaintenance(site)
  expect(await selectColumn(site.db, 'audit', 'kind')).not.toContain('person.created')
})

test('the log says when a refusal is due to a damaged template', async () => {
  const fixture = await createTestDoor()
  await fixture.addPerson(1)
  await fixture.site.db
    .updateTable('templates')
    .set({ sealed: new Uint8Array(64) })
    .execute()
  fixture.services.galleries = new GalleryCache(fixture.site)
  await fixture.attempt(1, 'C1')
  expect(await fixture.reasons()).toEqual(['unusable-template'])
})

test("a flood of previews does not starve a door's frame", async () => {
  const frame = await createBlankJpeg()
  let [activeReads, maxActiveReads] = [0, 0]
  const read = async () => {
    maxActiveReads = Math.max(maxActiveReads, ++activeReads)
    await new Promise(setImmediate)
    activeReads--
    return { faces: [] }
  }
  const frames = createFrameReader({ size: 1, waiting: 0, read, evaluateFrame: read } as unknown as PhotoPool)
  const flood = Promise.allSettled(Array.from({ length: 200 }, () => getCaptureAdvice({ frames }, frame)))
  expect(await frames.evaluateFrame(frame, {} as never)).toEqual({ faces: [] })
  expect((await flood).filter(({ status }) => status === 'fulfilled')).toHaveLength(16)
  expect(maxActiveReads).toBeLessThanOrEqual(2)
})

test("an invitee's submissions are processed one at a time", async () => {
  const fixture = await createTestDoor()
  const id = await fixture.addPerson(1, { face: false })
  await createInvitation(fixture.site, administrator, id)
  const { embedPhoto } = fixture.services.frames
  let release
  const gate = new Promise((resolve) => (release = resolve))
  fixture.services.frames.embedPhoto = (...input) => gate.then(() => embedPhoto(...input))
  const send = () =>
    enrollByInvitation(
      fixture.site,
      fixture.services,
      { kind: 'invitee', id },
      { consent: true, photos: createFakePhotos(1) },
    )
  const first = send()
  await expect(send()).rejects.toMatchObject({ code: 'throttled' })
  release()
  expect((await first).status).toBe('pending')
})

test("an invitee's concurrent uploads are limited", async () => {
  const site = await createTestSite()
  const { id } = await people.createPerson(site, administrator, { name: 'One' })
  const authorization = `Bearer ${(await createInvitation(site, administrator, id)).secret}`
  const app = Fastify({ forceCloseConnections: true }).setErrorHandler(sendError)
  onTestFinished(() => app.close())
  await app.register(cookie)
  registerAuthorization(app, site, resolveAddress({}))
  app.post('/', { config: { permission: 'invitation:respond' } }, async () => 'done')
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  const headers = { authorization, 'content-type': 'application/json' }
  const uploads = Array.from({ length: 5 }, () =>
    request(url, { method: 'POST', headers }).on('error', () => {}),
  )
  const statusCodes = uploads.map(
    (upload) => new Promise((resolve) => upload.on('response', (r) => resolve(r.statusCode))),
  )
  for (const upload of uploads) upload.write('{')
  expect(await Promise.race(statusCodes)).toBe(429)
  for (const upload of uploads) upload.destroy()
  await expect
    .poll(async () => (await fetch(url, { method: 'POST', headers, body: '{}' })).status, { timeout: 20_000 })
    .toBe(200)
})

/**
 * Calls `populate`, takes a backup, calls `change`, advances the clock by `days`, and restores the backup.
 */
async function backUpAndRestore(populate, change, days = 1) {
  const data = mkdtempSync(join(tmpdir(), 'facespace-restore-'))
  let now = START_TIME
  const [options, file] = [{ data, clock: () => now }, join(data, 'backup.db')]
  let site = await openSite(options)
  onTestFinished(() => site.close().finally(() => rmSync(data, { recursive: true })))
  await populate(site)
  now += 1000
  await createAccount(site, system, {
    username: 'admin',
    password: 'plum kettle harbour',
    role: 'administrator',
  })
  await backupSite(options, file)
  now += DAY
  await change(site)
  now += days * DAY
  await pruneAudit(site)
  await site.close()
  await restoreSite(options, file)
  site = await openSite(options)
  return { site, data }
}

const createRosterImporter = (count, suspended) => (site) => {
  const rows = Array.from({ length: count }, (_, i) => `${i + 1},Person ${i},${suspended}`)
  return importRoster(site, administrator, Buffer.from(['reference,name,suspended', ...rows].join('\n')))
}

test('a restore keeps the suspensions made by a large roster', async () => {
  const { site } = await backUpAndRestore(createRosterImporter(1002, 'no'), createRosterImporter(1002, 'yes'))
  expect(new Set(await selectColumn(site.db, 'people', 'suspended'))).toEqual(new Set([1]))
})

test('a restore keeps an erasure whose audit event has been pruned', async () => {
  const eraseOne = async (site) =>
    people.deletePerson(site, administrator, (await selectColumn(site.db, 'people', 'id'))[0])
  const { site } = await backUpAndRestore(createRosterImporter(2, 'no'), eraseOne, 400)
  expect(await selectColumn(site.db, 'people', 'id')).toHaveLength(1)
})

test('withdrawal and erasure reach the database that a restore replaced', async () => {
  let ids
  const populate = async (site) => {
    await createRosterImporter(3, 'no')(site)
    ids = await selectColumn(site.db, 'people', 'id')
    const template = {
      status: 'active',
      descriptor: 'd',
      count: 1,
      sealed: new Uint8Array(64),
      createdAt: START_TIME,
    }
    await site.db
      .insertInto('templates')
      .values(ids.map((id) => ({ ...template, id, personId: id })))
      .execute()
  }
  const { site, data } = await backUpAndRestore(populate, () => {})
  await people.withdrawConsent(site, administrator, ids[0])
  await people.deletePerson(site, administrator, ids[1])
  const replaced = openSqlite(
    join(
      data,
      readdirSync(data).find((name) => /^replaced.*db$/.test(name))!,
    ),
  )
  expect(await selectColumn(replaced.db, 'templates', 'personId')).toEqual([ids[2]])
  expect(await selectColumn(replaced.db, 'people', 'id')).toHaveLength(2)
  await replaced.close()
})

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { expect, it, vi } from 'vitest'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import { listControllers, updateController } from '../../src/access-control/controllers/controllers.ts'
import { listMissedChanges } from '../../src/access-control/controllers/missed-changes.ts'
import { MAX_PEOPLE_PER_SYNC } from '../../src/access-control/controllers/protocol.ts'
import { enrollPerson } from '../../src/access-control/enrollment/index.ts'
import * as people from '../../src/access-control/people/index.ts'
import { loadRules } from '../../src/access-control/policy/entitlement.ts'
import * as policy from '../../src/access-control/policy/index.ts'
import { importRoster } from '../../src/access-control/roster/import.ts'
import { createFakePhotos, createTestDoor } from '../support/door.ts'
import { createTestReplica } from '../support/replica.ts'
import { ALWAYS_OPEN_WINDOWS } from '../support/server.ts'
import { administrator, operator } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked. The browser test of controllers uses real images.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

const HOUR_MS = 3_600_000

it('admits by face and by card and PIN without the server, refuses the suspended, and denies all once expired', async () => {
  const fixture = await createTestDoor()
  const { site, addPerson, unlocks, events } = fixture
  const [byFace, byPin] = [await addPerson(1), await addPerson(2, { consent: false })]
  const suspended = await addPerson(3)
  const controller = await createTestReplica(fixture)
  await people.updatePerson(site, administrator, suspended, { suspended: true })
  await controller.sync()
  await controller.restart()

  const times = []
  const enter = async (input) => {
    site.advance(60_000)
    const { state } = await controller.enter(input)
    times.push(site.clock())
    return state
  }
  expect(await enter({ who: 1 })).toBe('granted')
  expect(await enter({ who: 1, card: 'C1' })).toBe('granted')
  expect(await enter({ card: 'C2' })).toBe('granted')
  expect(await enter({ card: 'C2', pin: '905173' })).toBe('refused')
  expect(await enter({ who: 3, card: 'C3' })).toBe('refused')
  site.advance(23.5 * HOUR_MS)
  expect(await enter({ card: 'C2' })).toBe('granted')
  site.advance(HOUR_MS / 2)
  expect([await enter({ card: 'C2' }), await enter({ who: 1 })]).toEqual(['refused', 'refused'])
  expect(unlocks).toHaveLength(4)

  site.advance(HOUR_MS)
  await controller.sync()
  const decisions = await events('entry.decided')
  expect(decisions.map(({ personId, reason }) => [personId, reason])).toEqual([
    [byFace, 'face-and-pin'],
    [byFace, 'card-and-face'],
    [byPin, 'card-and-pin'],
    [byPin, 'wrong-pin'],
    [suspended, 'suspended'],
    [byPin, 'card-and-pin'],
    [byPin, 'snapshot-expired'],
    [null, 'snapshot-expired'],
  ])
  expect(decisions.map(({ at }) => at)).toEqual(times)
  expect(await verifyAudit(site)).toMatchObject({ intact: true })
  expect(await enter({ card: 'C2' })).toBe('granted')
  expect(fixture.errors).toEqual([])
})

it('stores the decision before it drives the lock, and uploads it once although responses are lost', async () => {
  const fixture = await createTestDoor()
  await fixture.addPerson(2, { consent: false })
  const controller = await createTestReplica(fixture)
  // The process dies as the unlock is sent.
  controller.services.locks = {
    ...controller.services.locks,
    unlock: () => controller.replica.close().then(() => ({ outcome: 'sent' })),
  }
  await controller.enter({ card: 'C2' })
  const { send } = controller
  controller.send = (request) => send(request).then(() => Promise.reject(new Error('Lost.')))
  for (let i = 0; i < 2; i++) {
    await controller.restart()
    await expect(controller.sync()).rejects.toThrow('Lost.')
  }
  controller.send = send
  await controller.enter({ card: 'C2', pin: '905173' })
  await controller.sync()
  expect(await fixture.reasons()).toEqual(['card-and-pin', 'wrong-pin'])
  expect(await controller.replica.db.selectFrom('audit').selectAll().execute()).toEqual([])
  expect(await verifyAudit(fixture.site)).toMatchObject({ intact: true })
})

it("holds only its doors' people, nothing readable on disk, and nothing of someone erased", async () => {
  const fixture = await createTestDoor()
  const { site, addPerson } = fixture
  const id = await addPerson(1)
  await people.updatePerson(site, administrator, id, { reference: 'S-1234' })
  await addPerson(2, { member: false })
  await fixture.addDoor('Back')
  const controller = await createTestReplica(fixture)
  await controller.enter({ who: 1 })
  const { db, keys } = controller.replica
  expect(await db.selectFrom('people').select(['id', 'reference']).execute()).toEqual([
    { id, reference: null },
  ])
  expect(await db.selectFrom('doors').select('name').execute()).toEqual([{ name: 'Front' }])
  expect(keys.computeMac('audit event', '')).not.toBe(site.keys.computeMac('audit event', ''))

  const readFiles = () =>
    Buffer.concat(readdirSync(controller.data).map((name) => readFileSync(join(controller.data, name))))
  const { cardHash, pinHash } = await site.db
    .selectFrom('people')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirst()
  const siteKey = readFileSync(join(site.data, 'site.key'), 'utf8').trim()
  for (const text of [id, 'Person 1', cardHash, pinHash, siteKey])
    expect(readFiles().includes(text), text).toBe(false)

  using file = new DatabaseSync(join(controller.data, 'controller.db'))
  const ciphertexts = file.prepare(`select data from rows where name in ('people', 'templates')`).all()
  expect(ciphertexts.map(({ data }) => readFiles().includes(data.subarray(0, 32)))).toEqual([true, true])
  await people.deletePerson(site, administrator, id)
  await controller.sync()
  expect(ciphertexts.map(({ data }) => readFiles().includes(data.subarray(0, 32)))).toEqual([false, false])
  expect((await controller.services.galleries.getCurrent()).gallery.count()).toBe(0)
})

it('rejects a snapshot that is altered, replayed, or signed by another site', async () => {
  const [controller, other] = [
    await createTestReplica(await createTestDoor()),
    await createTestReplica(await createTestDoor()),
  ]
  const { send } = controller
  let earlier
  controller.send = async (request) => (earlier = await send(request))
  await controller.sync()
  controller.send = async () => earlier
  await expect(controller.sync()).rejects.toThrow('Decryption failed')
  controller.send = async (request) => ({ ...(await send(request)), signature: earlier.signature })
  await expect(controller.sync()).rejects.toThrow('not signed by the site')
  // A controller that can apply no change must not look connected.
  controller.site.advance(60_000)
  controller.synchronizer.requestStatus()
  await expect(controller.sync()).rejects.toThrow('not signed by the site')
  expect((await listControllers(controller.site, operator)).items).toMatchObject([{ status: 'offline' }])
  // In the `postgres` project all sites share a key, and only the pairing's own key differs.
  controller.send = other.send
  await expect(controller.sync()).rejects.toThrow(/not signed by the site|Decryption failed/)
})

it('logs an uploaded event that is no door activity as a report, and ignores rows of other doors', async () => {
  const fixture = await createTestDoor()
  const back = await fixture.addDoor('Back')
  const controller = await createTestReplica(fixture)
  const event = {
    mac: 'a',
    at: 1,
    kind: 'person.deleted',
    actor: 'system',
    doorId: null,
    personId: 'p',
    attemptId: null,
    outcome: null,
    reason: null,
    detail: '{}',
  }
  const kiosks = [fixture.kiosk, back.kiosk].map(({ id }) => ({ id, lastSeenAt: 7, hash: 'chosen' }))
  await controller.send({ nonce: 'n', personIds: [], events: [event], rows: { kiosks }, results: [] })
  expect(await fixture.events('person.deleted', 'controller.reported')).toMatchObject([
    { kind: 'controller.reported', personId: null },
  ])
  const rows = await fixture.site.db.selectFrom('kiosks').selectAll().where('lastSeenAt', '=', 7).execute()
  expect(rows).toMatchObject([{ id: fixture.kiosk.id, hash: expect.not.stringMatching('chosen') }])
})

it('lists the changes that concern a controller until it has them', async () => {
  const fixture = await createTestDoor()
  const { site, addPerson } = fixture
  const [member, erased, other] = [
    await addPerson(1),
    await addPerson(2),
    await addPerson(3, { member: false }),
  ]
  const back = await fixture.addDoor('Back')
  const controller = await createTestReplica(fixture)
  for (const id of [member, other]) await people.updatePerson(site, administrator, id, { suspended: true })
  await people.deletePerson(site, administrator, erased)
  await policy.updateDoor(site, administrator, back.door.id, { lockdown: true })
  await policy.setLockdown(site, administrator, { lockdown: true })
  expect(await listMissedChanges(site, operator, controller.id)).toMatchObject({
    total: 3,
    items: [
      { kind: 'lockdown.started', doorId: null },
      { kind: 'person.deleted', personName: null },
      { kind: 'person.changed', personName: 'Person 1', detail: { suspended: true } },
    ],
  })
  await controller.sync()
  expect(await listMissedChanges(site, operator, controller.id)).toEqual({ items: [], total: 0 })
  expect(await controller.enter({ card: 'C1' })).toMatchObject({ message: 'This door is closed.' })
})

it('applies a suspension ahead of a bulk transfer, and renews the snapshot only when that is complete', async () => {
  const fixture = await createTestDoor()
  const { site } = fixture
  const id = await fixture.addPerson(2, { consent: false })
  const controller = await createTestReplica(fixture)
  const expiry = await controller.synchronizer.getExpiry()
  const rows = Array.from({ length: 3 * MAX_PEOPLE_PER_SYNC }, (_, i) => `r${i},Student ${i},Staff`)
  await importRoster(site, administrator, Buffer.from(['reference,name,groups', ...rows].join('\n')), {})
  site.advance(HOUR_MS)
  await controller.synchronizer.exchange()
  await people.updatePerson(site, administrator, id, { suspended: true })
  await controller.synchronizer.exchange()
  expect(await controller.enter({ card: 'C2' })).toMatchObject({ state: 'refused' })
  expect(await controller.synchronizer.getExpiry()).toBe(expiry)
  await controller.restart()
  await controller.sync()
  expect(await controller.listPersonIds()).toHaveLength(rows.length + 1)
  expect(await controller.synchronizer.getExpiry()).toBe(expiry + HOUR_MS)
})

it('matches the server after any sequence of changes, restarts and exchanges', async () => {
  const fixture = await createTestDoor()
  const { site, door } = fixture
  const back = (await fixture.addDoor('Back')).door
  const groupIds = [fixture.group.id, (await people.createGroup(site, administrator, { name: 'Guests' })).id]
  const doorGroup = await policy.createDoorGroup(site, administrator, { name: 'Wing' })
  const ids = await Array.fromAsync([0, 1, 2], (who) => fixture.addPerson(who + 1, { consent: false }))
  const controller = await createTestReplica(fixture)
  const pick = (items, mask) => items.filter((_, i) => (mask >> i) & 1)
  const toRules = (mask) => pick(groupIds, mask).map((groupId) => ({ groupId, windows: ALWAYS_OPEN_WINDOWS }))
  const operations = [
    (i, mask) => people.updatePerson(site, administrator, ids[i], { groupIds: pick(groupIds, mask) }),
    (i, mask) => people.updatePerson(site, administrator, ids[i], { suspended: mask > 1 }),
    (i, mask) => people.setCard(site, administrator, ids[i], { card: `C${mask + 1}` }),
    (i, mask) => people.addCard(site, administrator, ids[i], { card: `C${mask + 3}` }),
    (i) => people.removeCard(site, administrator, ids[i]),
    (i, mask) => policy.setRules(site, administrator, (i ? door : back).id, { rules: toRules(mask) }),
    (i, mask) =>
      policy.updateDoorGroup(site, administrator, doorGroup.id, {
        doorIds: pick([door.id, back.id], i),
        rules: toRules(mask),
      }),
    (_, mask) =>
      updateController(site, administrator, controller.id, { doorIds: pick([door.id, back.id], mask) }),
    () => controller.synchronizer.exchange(),
    () => controller.restart(),
  ]
  const readPeople = (db, personIds) =>
    Array.fromAsync(personIds, async (id) => [
      await db
        .selectFrom('people')
        .select(['suspended', 'cardHash', 'pinHash'])
        .where('id', '=', id)
        .execute(),
      await db
        .selectFrom('additionalCards')
        .select('hash')
        .where('personId', '=', id)
        .execute()
        .then((cards) => cards.map(({ hash }) => hash).sort()),
    ])
  const steps = fc.array(fc.tuple(fc.nat(operations.length - 1), fc.nat(2), fc.nat(3)), { maxLength: 6 })
  await fc.assert(
    fc.asyncProperty(steps, async (list) => {
      for (const [operation, i, mask] of list)
        await operations[operation](i, mask).catch((error) => expect(error.code).toBe('conflict'))
      await controller.sync()
      const expected = new Set()
      for (const { id } of await site.db
        .selectFrom('doors')
        .select('id')
        .where('controllerId', '=', controller.id)
        .execute()) {
        const rules = await loadRules(site.db, id)
        expect(await loadRules(controller.replica.db, id)).toEqual(rules)
        for (const row of await site.db.selectFrom('memberships').selectAll().execute())
          if (rules.some(({ groupId }) => groupId === row.groupId)) expected.add(row.personId)
      }
      expect(await controller.listPersonIds()).toEqual([...expected].sort())
      expect(await readPeople(controller.replica.db, expected)).toEqual(await readPeople(site.db, expected))
    }),
    { seed: 1, numRuns: 40 },
  )
})

it('does not let a twin without a rule in as the other, who still enters by card and face', async () => {
  const fixture = await createTestDoor()
  const { site, services, door, addPerson } = fixture
  await policy.updateDoor(site, administrator, door.id, { mode: 'face-only', acknowledgeFaceOnly: true })
  await addPerson(1)
  const controller = await createTestReplica(fixture)
  expect(await controller.enter({ who: 1 })).toMatchObject({ state: 'granted' })
  const twin = await addPerson(2, { face: false, member: false })
  await enrollPerson(site, services, administrator, twin, {
    photos: createFakePhotos(1),
    allowDuplicate: true,
  })
  await controller.sync()
  expect(await controller.enter({ who: 1 })).toMatchObject({ state: 'refused' })
  expect(await controller.enter({ who: 1, card: 'C1' })).toMatchObject({ state: 'granted' })
  expect(await controller.listPersonIds()).not.toContain(twin)
})

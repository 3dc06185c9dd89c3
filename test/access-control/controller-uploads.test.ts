import { expect, it } from 'vitest'
import { pruneAudit } from '../../src/access-control/audit/prune.ts'
import { updateController } from '../../src/access-control/controllers/controllers.ts'
import { listMissedChanges } from '../../src/access-control/controllers/missed-changes.ts'
import { deleteDoor, listDoors, updateDoor } from '../../src/access-control/policy/index.ts'
import { createPersonalLink } from '../../src/access-control/self-service/index.ts'
import { createTestDoor } from '../support/door.ts'
import { createTestReplica } from '../support/replica.ts'
import { administrator, operator } from '../support/site.ts'

const DAY_MS = 86_400_000
const EMPTY_REQUEST = { nonce: 'n', personIds: [], events: [], rows: {}, results: [] }

it("prunes the log although a controller's date was years ahead while it was offline", async () => {
  const fixture = await createTestDoor()
  const { site } = fixture
  const controller = await createTestReplica(fixture)
  controller.clocks.dateErrorMs = 3650 * DAY_MS
  await controller.enter({ card: 'C1' })
  await controller.sync()
  const [event] = await site.db.selectFrom('audit').selectAll().where('kind', '=', 'entry.decided').execute()
  expect(event.at).toBe(site.clock())
  expect(JSON.parse(event.detail).reportedAt).toBe(site.clock() + 3650 * DAY_MS)
  site.advance(366 * DAY_MS)
  await pruneAudit(site)
  expect(await site.db.selectFrom('audit').select('kind').execute()).toEqual([{ kind: 'audit.pruned' }])
})

it('logs door activity only for doors that the controller serves or has served', async () => {
  const fixture = await createTestDoor()
  const { site, door: former } = fixture
  const [current, deleted, foreign] = await Array.fromAsync(
    ['Current', 'Deleted', 'Foreign'],
    async (name) => (await fixture.addDoor(name)).door,
  )
  const controller = await createTestReplica(fixture)
  await updateController(site, administrator, controller.id, { doorIds: [current.id, deleted.id] })
  await deleteDoor(site, administrator, deleted.id)
  const events = [former.id, current.id, deleted.id, foreign.id, null].map((doorId, index) => ({
    mac: `mac-${index}`,
    at: site.clock(),
    kind: 'entry.decided',
    actor: 'system',
    doorId,
    personId: 'p',
    attemptId: null,
    outcome: 'granted',
    reason: 'card',
    detail: '{}',
  }))
  await controller.send({ ...EMPTY_REQUEST, events })
  expect(await fixture.events('entry.decided', 'controller.reported')).toMatchObject([
    ...[former, current, deleted].map(({ id }) => ({ kind: 'entry.decided', doorId: id })),
    { kind: 'controller.reported', doorId: null, personId: null },
    { kind: 'controller.reported', doorId: null, personId: null },
  ])
})

it('refuses reported values that the server could not read back', async () => {
  const fixture = await createTestDoor()
  const { site, door, kiosk } = fixture
  const controller = await createTestReplica(fixture)
  for (const rows of [
    { doors: [{ id: door.id, lockFailure: 'not JSON' }] },
    { doors: [{ id: door.id, lockFailure: '{}' }] },
    { kiosks: [{ id: kiosk.id, lastSeenAt: 'yesterday' }] },
    { doorStates: [{ doorId: door.id, firstPersonAt: 9e15 }] },
  ])
    await expect(controller.send({ ...EMPTY_REQUEST, rows })).rejects.toThrow(
      /^(lockFailure|lastSeenAt|firstPersonAt): /,
    )
  const lockFailure = { of: 'unlock', at: 1, detail: 'No response.' }
  const rows = { doors: [{ id: door.id, lockFailure: JSON.stringify(lockFailure) }] }
  await controller.send({ ...EMPTY_REQUEST, rows })
  expect((await listDoors(site)).items).toMatchObject([{ lockFailure }])
})

it("lists missed changes for an operator without a door's configuration or a person's own activity", async () => {
  const fixture = await createTestDoor()
  const { site, door } = fixture
  const personId = await fixture.addPerson(1, { consent: false })
  const controller = await createTestReplica(fixture)
  await createPersonalLink(site, administrator, personId)
  await updateDoor(site, administrator, door.id, { mode: 'card-only' })
  const listChanges = async (actor) =>
    (await listMissedChanges(site, actor, controller.id)).items.map(({ kind, detail }) => [kind, detail])
  expect(await listChanges(operator)).toEqual([['door.changed', {}]])
  expect(await listChanges(administrator)).toMatchObject([['door.changed', { mode: 'card-only' }]])
})

import { expect, it } from 'vitest'
import { getBoard } from '../../src/access-control/alarms/board.ts'
import { updateControllerAlarms } from '../../src/access-control/controllers/alarms.ts'
import { executeCommand, runDoorOperation } from '../../src/access-control/controllers/commands.ts'
import { updateController } from '../../src/access-control/controllers/controllers.ts'
import { recordObservation } from '../../src/access-control/devices/inputs/contacts.ts'
import {
  addDevice,
  computeDeviceVersion,
  decryptDevice,
  replaceDevice,
} from '../../src/access-control/devices/inputs/devices.ts'
import { listSupervisedDoorIds } from '../../src/access-control/devices/supervised-doors.ts'
import { setLockdown } from '../../src/access-control/policy/index.ts'
import { createTestDoor } from '../support/door.ts'
import { createTestReplica } from '../support/replica.ts'
import { administrator, operator } from '../support/site.ts'

/** Nothing connects to it: no supervisor runs in these tests. */
const CONTACT = {
  kind: 'contact',
  name: 'Contact',
  source: { kind: 'mqtt', url: 'mqtt://broker.invalid', topic: 'front/contact' },
}

it("brings a door's state and alarms to the board under their true times, and alarms while it is offline", async () => {
  const fixture = await createTestDoor()
  const { site, door } = fixture
  const { id } = await addDevice(site, administrator, door.id, CONTACT)
  const controller = await createTestReplica(fixture)
  const { replica } = controller
  expect([await listSupervisedDoorIds(site.db), await listSupervisedDoorIds(replica.db)]).toEqual([
    [],
    [door.id],
  ])
  const readDevice = () => replica.db.selectFrom('devices').selectAll().executeTakeFirstOrThrow()
  const device = decryptDevice(replica, await readDevice())
  const observe = (level) =>
    replica.write((trx) =>
      recordObservation(replica, trx, { device, level, at: replica.clock(), isRetained: false }),
    )
  const readBoard = async () => (await updateControllerAlarms(site, 0), getBoard(site, administrator))

  const forcedAt = site.clock()
  await observe('on')
  site.advance(120_000)
  expect((await readBoard()).alarms).toMatchObject([{ kind: 'controller-offline', doorId: door.id }])
  await controller.sync()
  expect(await readBoard()).toMatchObject({
    doors: [{ position: 'open' }],
    alarms: [{ kind: 'forced-open', raisedAt: forcedAt, clearedAt: null }],
  })

  const version = computeDeviceVersion(await readDevice())
  await setLockdown(site, administrator, { lockdown: true })
  await controller.sync()
  expect(computeDeviceVersion(await readDevice())).toBe(version)
  await replaceDevice(site, administrator, door.id, id, { ...CONTACT, heldOpenSeconds: 5 })
  await controller.sync()
  expect((await readBoard()).alarms).toMatchObject([{ clearedAt: null }])
  await observe('off')
  await controller.sync()
  expect(await readBoard()).toMatchObject({
    doors: [{ position: 'closed' }],
    alarms: [{ clearedAt: site.clock(), occurrenceCount: 1 }],
  })

  site.advance(5000)
  await observe('on')
  await controller.sync()
  await updateController(site, administrator, controller.id, { doorIds: [] })
  expect(await readBoard()).toMatchObject({
    doors: [{ position: 'unknown' }],
    alarms: [{ clearedAt: site.clock(), occurrenceCount: 2 }],
  })
})

it('forwards a remote unlock once, with its actor, and drops one that arrives late', async () => {
  const fixture = await createTestDoor()
  const { site, services, door, unlocks } = fixture
  const controller = await createTestReplica(fixture)
  async function unlock(actor, delayMs = 0) {
    const response = runDoorOperation(site, { locks: undefined }, actor, door.id, 'unlock').catch(
      (error) => error.message,
    )
    let commands = []
    await expect
      .poll(async () => (commands = (await controller.synchronizer.exchange()).commands))
      .toHaveLength(1)
    site.advance(delayMs)
    const result = await executeCommand(controller.replica, services, commands[0])
    expect((await controller.synchronizer.exchange([{ id: commands[0].id, result }])).commands).toEqual([])
    return response
  }
  expect(await unlock(administrator)).toMatchObject({ outcome: 'sent' })
  expect(await unlock(operator)).toContain('Only an administrator may unlock')
  expect(await unlock(administrator, 2000)).toContain('too late')
  expect(unlocks).toHaveLength(1)
  expect(await fixture.events('door.unlocked-remotely')).toMatchObject([
    { actor: 'account:test-administrator' },
  ])
})

import { join } from 'node:path'
import { expect, it } from 'vitest'
import { reportCondition } from '../../src/access-control/alarms/alarms.ts'
import { listAlarms } from '../../src/access-control/alarms/open-alarms.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import {
  createController,
  listControllers,
  revokeController,
} from '../../src/access-control/controllers/controllers.ts'
import { createControllerPairing, pairController } from '../../src/access-control/controllers/pairing.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { deletePerson, listPeople, updatePerson } from '../../src/access-control/people/index.ts'
import { createTestDoor } from '../support/door.ts'
import { createTemporaryDirectory, createTestReplica } from '../support/replica.ts'
import { administrator } from '../support/site.ts'

it('a restore revives no revoked controller, and a paired one keeps its alarms and reloads its snapshot', async () => {
  const fixture = await createTestDoor()
  const { site, addPerson } = fixture
  const keptId = await addPerson(1, { consent: false })
  const { id } = await createController(site, administrator, { name: 'Stolen' })
  await pairController(site, await createControllerPairing(site, administrator, id))
  const [location, file] = [
    { data: site.data, clock: site.clock },
    join(createTemporaryDirectory(), 'backup.db'),
  ]
  await backupSite(location, file)
  await revokeController(site, administrator, id)
  await addPerson(2, { consent: false })
  const controller = await createTestReplica(fixture)
  const alarm = { kind: 'lock-fault', subject: fixture.door.id, doorId: fixture.door.id } as const
  await reportCondition(controller.replica, alarm, true)
  await controller.sync()
  await site.stop()
  await restoreSite(location, file)

  await using restored = (controller.site = await openSite(location))
  await controller.sync()
  expect(await controller.listPersonIds()).toEqual([keptId])
  expect((await listControllers(restored, administrator)).items).toMatchObject([
    { name: 'Lobby', status: 'connected', doors: [{ name: 'Front' }] },
    { name: 'Stolen', status: 'revoked' },
  ])
  expect((await listAlarms(restored, administrator)).items).toMatchObject([{ kind: 'lock-fault' }])
  await reportCondition(controller.replica, alarm, false)
  await controller.sync()
  expect((await listAlarms(restored, administrator)).items).toEqual([])
})

it("a restore keeps erasures and suspensions that are dated before the backup's last event", async () => {
  const { site, addPerson } = await createTestDoor()
  const [suspendedId, erasedId] = [
    await addPerson(1, { consent: false }),
    await addPerson(2, { consent: false }),
  ]
  // The last event comes from a server or a controller whose clock is ahead.
  await updatePerson(
    { ...site, clock: () => site.clock() + 3000 },
    administrator,
    await addPerson(3, { consent: false }),
    { name: 'Renamed' },
  )
  const [location, file] = [
    { data: site.data, clock: site.clock },
    join(createTemporaryDirectory(), 'backup.db'),
  ]
  await backupSite(location, file)
  await updatePerson(site, administrator, suspendedId, { suspended: true })
  await deletePerson(site, administrator, erasedId)
  await site.stop()
  await restoreSite(location, file)

  await using restored = await openSite(location)
  expect((await listPeople(restored, {})).items).toMatchObject([
    { id: suspendedId, suspended: true },
    { name: 'Renamed' },
  ])
})

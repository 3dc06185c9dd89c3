import { expect, it } from 'vitest'
import { reportCamera } from '../../src/access-control/attempts/camera-report.ts'
import {
  authenticateKiosk,
  createPairing,
  pairKiosk,
  revokeKiosk,
} from '../../src/access-control/devices/kiosks.ts'
import { LockController } from '../../src/access-control/devices/locks/index.ts'
import { updateDoorHealth } from '../../src/access-control/health/door-health.ts'
import { probeLocks } from '../../src/access-control/health/lock-probe.ts'
import {
  checkServerHealth,
  clearOtherServersAlarms,
  reportFreeSpace,
} from '../../src/access-control/health/server-health.ts'
import { createCardDoor, listAlarmKinds, listEvents, startHttpMock } from '../support/devices.ts'
import { administrator, createTestSite, START_TIME } from '../support/site.ts'

const DAY_MS = 86_400_000

it('alarms a silent kiosk, except just after the server starts, and a failed camera', async () => {
  const site = await createTestSite()
  const { door } = await createCardDoor(site)
  const { credential, kioskId } = await pairKiosk(site, await createPairing(site, administrator, door.id))
  const check = (startedAt = START_TIME) =>
    updateDoorHealth(site, new Set([door.id]), startedAt).then(() => listAlarmKinds(site))
  site.advance(180_000)
  expect(await check()).toEqual([])
  site.advance(1)
  expect([await check(site.clock()), await check(), await check(site.clock())]).toEqual([
    [],
    ['kiosk-offline'],
    ['kiosk-offline'],
  ])
  await reportCamera(site, {}, await authenticateKiosk(site, credential), { working: false })
  expect(await check()).toEqual(['camera-fault'])
  await revokeKiosk(site, administrator, door.id, kioskId)
  expect(await check()).toEqual([])
})

it('probes a lock between uses without switching it, and logs only a change', async () => {
  const site = await createTestSite()
  let failureCount = 0
  const relay = await startHttpMock(() => (failureCount-- > 0 ? 500 : { initial_state: 'off' }))
  const { door } = await createCardDoor(site, { lock: { kind: 'shelly', url: relay.url } })
  const [doorIds, locks, kinds] = [new Set([door.id]), new LockController(), []]
  for (failureCount of [0, 1, 2, 1, 0, 0]) {
    await probeLocks(site, locks, doorIds)
    await updateDoorHealth(site, doorIds, START_TIME)
    kinds.push(String(await listAlarmKinds(site)))
  }
  expect(kinds).toEqual(['', '', 'lock-fault', 'lock-fault', '', ''])
  expect(await listEvents(site, /^lock/)).toEqual(['lock.tested failed', 'lock.tested reached'])
  expect(relay.requests.filter(({ url }) => !url.includes('GetConfig'))).toEqual([])
})

it('alarms a full disk with hysteresis, and a certificate near its end', async () => {
  const site = await createTestSite()
  const kinds = []
  for (const mebibytes of [550, 499, 550, 600]) {
    await reportFreeSpace(site, mebibytes * 2 ** 20)
    kinds.push(String(await listAlarmKinds(site)))
  }
  expect(kinds).toEqual(['', 'disk-low', 'disk-low', ''])
  await reportFreeSpace(site, 0, 'a replaced container')
  await clearOtherServersAlarms(site)
  expect(await listAlarmKinds(site)).toEqual([])
  for (const [lifetime, remaining, isExpiring] of [
    [90, 15, false],
    [90, 13, true],
    [90, -1, true],
    [6, 2, false],
    [6, 1, true],
  ]) {
    const validToDate = new Date(START_TIME + remaining * DAY_MS)
    await checkServerHealth(site, {
      directory: site.data,
      certificate: { validFromDate: new Date(validToDate - lifetime * DAY_MS), validToDate },
    })
    expect(
      (await listAlarmKinds(site)).includes('certificate-expiring'),
      `${remaining} of ${lifetime} days`,
    ).toBe(isExpiring)
  }
})

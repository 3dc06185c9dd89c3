import { describe, expect, it } from 'vitest'
import {
  authenticateKiosk,
  createPairing,
  pairKiosk,
  revokeKiosk,
} from '../../src/access-control/devices/kiosks.ts'
import {
  createGroup,
  createPerson,
  deleteGroup,
  updatePerson,
} from '../../src/access-control/people/index.ts'
import * as doors from '../../src/access-control/policy/index.ts'
import { administrator as admin, createTestSite } from '../support/site.ts'

async function createOfficeSite() {
  const site = await createTestSite()
  const group = await createGroup(site, admin, { name: 'Staff' })
  const person = await createPerson(site, admin, { name: 'A', groupIds: [group.id] })
  const door = await doors.createDoor(site, admin, { name: 'Lab' })
  await doors.setRules(site, admin, door.id, {
    rules: [{ groupId: group.id, windows: [{ days: [1, 2, 3, 4, 5], from: '09:00', to: '17:00' }] }],
  })
  return { site, group, person, door }
}

describe('a door', () => {
  it('gives the reason for each refusal', async () => {
    const { site, person, door } = await createOfficeSite()
    const getReason = async () => (await doors.explainAccess(site, door.id, { personId: person.id })).reason
    expect(await getReason()).toBeUndefined()
    await doors.addHoliday(site, admin, { date: '2025-12-24', until: '2026-01-05', name: 'Winter' })
    expect(await getReason()).toBe('holiday')
    await doors.updateSettings(site, admin, { timeZone: 'Asia/Tokyo' })
    expect(await getReason()).toBe('out-of-hours')
    await updatePerson(site, admin, person.id, { groupIds: [] })
    expect(await getReason()).toBe('no-rule')
    await updatePerson(site, admin, person.id, { suspended: true })
    expect(await getReason()).toBe('suspended')
    await doors.setLockdown(site, admin, { lockdown: true })
    expect(await getReason()).toBe('lockdown')
    await doors.updateDoor(site, admin, door.id, { lockdown: true })
    await doors.setLockdown(site, admin, { lockdown: false })
    expect(await getReason()).toBe('lockdown')
  })

  it('lists who has access, and which credentials a person lacks', async () => {
    const { site, person, door } = await createOfficeSite()
    await createPerson(site, admin, { name: 'Outsider' })
    expect(doors.accessPageSchema.parse(await doors.listDoorAccess(site, door.id))).toMatchObject({
      total: 1,
      items: [{ name: 'A', allowed: true, canIdentify: false }],
    })
    const explanation = await doors.explainAccess(
      site,
      door.id,
      doors.explainQuerySchema.parse({ personId: person.id, at: '2026-01-10T12:00' }),
    )
    expect(explanation).toMatchObject({
      reason: 'out-of-hours',
      localTime: 'Saturday 2026-01-10 12:00 UTC',
      rules: [{ groupName: 'Staff' }],
    })
    expect(explanation.identification).toMatch(/need a card and a PIN/)
  })

  it('becomes face-only only when that is acknowledged', async () => {
    const { site, door } = await createOfficeSite()
    await expect(doors.updateDoor(site, admin, door.id, { mode: 'face-only' })).rejects.toThrow(/acknowledge/)
    await expect(doors.createDoor(site, admin, { name: 'B', mode: 'face-only' })).rejects.toThrow(
      /acknowledge/,
    )
    expect(
      (await doors.updateDoor(site, admin, door.id, { mode: 'face-only', acknowledgeFaceOnly: true })).mode,
    ).toBe('face-only')
  })

  it("keeps its lock through edits, and never shows or logs the lock's password", async () => {
    const { site, door } = await createOfficeSite()
    const editDoor = (change) => doors.updateDoor(site, admin, door.id, doors.doorChangeSchema.parse(change))
    const lock = { kind: 'shelly', url: 'http://127.0.0.1:1' }
    await editDoor({ lock: { ...lock, password: 'hush-hush' } })
    await editDoor({ lock })
    const response = await editDoor({ name: 'Workshop' })
    expect((await doors.listLocks(site))[0].config).toMatchObject({ ...lock, password: 'hush-hush' })
    expect(JSON.stringify([response, await site.db.selectFrom('audit').selectAll().execute()])).not.toContain(
      'hush-hush',
    )
  })

  it('blocks the deletion of groups that it has rules for', async () => {
    const { site, group, door } = await createOfficeSite()
    await expect(deleteGroup(site, admin, group.id)).rejects.toThrow(/rules at "Lab"/)
    await doors.deleteDoor(site, admin, door.id)
    await deleteGroup(site, admin, group.id)
  })
})

describe('a kiosk', () => {
  it('pairs once with a case-insensitive code, and fails authentication after revocation', async () => {
    const { site, door } = await createOfficeSite()
    const { code } = await createPairing(site, admin, door.id)
    const { credential, kioskId } = await pairKiosk(site, {
      code: code.toLowerCase().replaceAll('-', ' '),
    })
    await expect(pairKiosk(site, { code })).rejects.toThrow(/used or expired/)
    expect(await authenticateKiosk(site, credential)).toEqual({
      kind: 'kiosk',
      id: kioskId,
      doorId: door.id,
    })
    await expect(revokeKiosk(site, admin, 'another', kioskId)).rejects.toThrow(/no such kiosk/)
    await revokeKiosk(site, admin, door.id, kioskId)
    expect(await authenticateKiosk(site, credential)).toBeUndefined()
  })

  it('cannot pair with a code that was replaced or has expired', async () => {
    const { site, door } = await createOfficeSite()
    const first = await createPairing(site, admin, door.id)
    const second = await createPairing(site, admin, door.id)
    await expect(pairKiosk(site, first)).rejects.toThrow(/expired/)
    site.setTime(second.expiresAt)
    await expect(pairKiosk(site, second)).rejects.toThrow(/expired/)
  })
})

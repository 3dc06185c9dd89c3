import { copyFileSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { addAlertDestination, removeAlertDestination } from '../../src/access-control/alerts/destinations.ts'
import { searchAudit } from '../../src/access-control/audit/search.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { readDeviceConfiguration } from '../../src/access-control/backup/reconcile-devices.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import { updateUnlockSettings } from '../../src/access-control/devices/door-settings.ts'
import { addDevice, removeDevice } from '../../src/access-control/devices/inputs/devices.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import * as people from '../../src/access-control/people/index.ts'
import * as doors from '../../src/access-control/policy/index.ts'
import { openSqlite } from '../../src/database/sqlite.ts'
import { findCardholderId } from '../support/cards.ts'
import { administrator as admin, START_TIME, system } from '../support/site.ts'

const DAY_MS = 86_400_000
const createWindows = (to = '24:00') => [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to }]

/** Creates and backs up a site whose door Lab admits the groups Staff (Ann and Bob) and Students (Cy). */
async function createBackedUpSite() {
  const data = mkdtempSync(join(tmpdir(), 'facespace-restore-'))
  let now = START_TIME
  const [options, file] = [{ data, clock: () => now }, join(data, 'backup.db')]
  let site = await openSite(options)
  onTestFinished(() => site.close().finally(() => rmSync(data, { recursive: true })))
  const addGroup = async (name) => (await people.createGroup(site, admin, { name })).id
  const [staff, students] = [await addGroup('Staff'), await addGroup('Students')]
  const addPerson = async (name, groupId) =>
    (await people.createPerson(site, admin, { name, groupIds: [groupId] })).id
  const [ann] = [
    await addPerson('Ann', staff),
    await addPerson('Bob', staff),
    await addPerson('Cy', students),
  ]
  const lab = (
    await doors.createDoor(site, admin, { name: 'Lab', mode: 'face-only', acknowledgeFaceOnly: true })
  ).id
  const setRules = (...rules) =>
    doors.setRules(site, admin, lab, {
      rules: rules.map(([groupId, to]) => ({ groupId, windows: createWindows(to) })),
    })
  await setRules([staff], [students])
  now += 1000
  await createAccount(site, system, {
    username: 'admin',
    password: 'plum kettle harbour',
    role: 'administrator',
  })
  await backupSite(options, file)
  now += DAY_MS
  return {
    data,
    staff,
    students,
    ann,
    lab,
    setRules,
    get site() {
      return site
    },
    advanceDays: (days) => (now += days * DAY_MS),
    async createBackup(name) {
      await backupSite(options, join(data, name))
      now += DAY_MS
      return join(data, name)
    },
    async restore(overrides = {}, backupFile = file) {
      await site.close()
      now += 1000
      const { notes } = await restoreSite({ ...options, ...overrides }, backupFile)
      site = await openSite(options)
      expect((await verifyAudit(site)).intact).toBe(true)
      return notes.join('\n')
    },
    listRules: async () =>
      (await doors.listRules(site, lab)).items.map((rule) => `${rule.groupName} ${rule.windows[0].to}`),
    countMembers: async () => (await people.listGroups(site)).items.map(({ members }) => members),
    listEvents: async (kind) =>
      (await searchAudit(site, admin, { kind, after: 0 })).items.map(({ personName, doorName, detail }) =>
        [personName ?? doorName, detail.fields, detail.groupName].join(' ').trim(),
      ),
  }
}

test('a restore, even repeated, keeps lockdowns, holidays and the confirmed door mode', async () => {
  const fixture = await createBackedUpSite()
  await doors.updateDoor(fixture.site, admin, fixture.lab, { lockdown: true, mode: 'confirmed' })
  await doors.setLockdown(fixture.site, admin, { lockdown: true })
  await doors.addHoliday(fixture.site, admin, { date: '2026-12-25', name: 'Winter' })
  for (const restoreAccess of [false, true]) {
    expect(await fixture.restore({ restoreAccess })).toMatch(
      /site stays in lockdown.*"Winter".*"Lab" stays in lockdown/s,
    )
    expect(await doors.getDoor(fixture.site, fixture.lab)).toMatchObject({
      lockdown: true,
      mode: 'confirmed',
    })
    expect((await doors.getSettings(fixture.site)).lockdown).toBe(true)
    expect((await doors.listHolidays(fixture.site)).items).toHaveLength(1)
    expect(await fixture.listEvents('site.carried-over')).toEqual([
      'lockdown',
      'holidays',
      'Lab lockdown',
      'Lab mode',
    ])
  }
})

test('restores removed rules and memberships only with restoreAccess, and reports each in both cases', async () => {
  const fixture = await createBackedUpSite()
  await fixture.setRules([fixture.staff, '17:00'])
  await people.updatePerson(fixture.site, admin, fixture.ann, { groupIds: [] })
  await people.deleteGroup(fixture.site, admin, fixture.students)
  const differences = [
    'Lab rule Staff',
    'Lab rule Students',
    'Ann membership Staff',
    'Cy membership Students',
  ]
  for (let round = 0; round < 2; round++) {
    const notes = await fixture.restore()
    expect(notes).toMatch(/"Staff" at "Lab" keeps its later hours.*"Students" at "Lab" stays removed/s)
    expect(notes).toMatch(
      /Still out of "Staff": "Ann"\.\nStill out of "Students": "Cy"\.\n.*--restore-access/,
    )
    expect([await fixture.listRules(), await fixture.countMembers()]).toEqual([['Staff 17:00'], [1, 0]])
    expect(await fixture.listEvents('site.carried-over')).toEqual(differences)
  }
  expect(await fixture.restore({ restoreAccess: true })).toMatch(
    /"Students" at "Lab" is back.*Back in "Staff": "Ann"/s,
  )
  expect([await fixture.listRules(), await fixture.countMembers()]).toEqual([
    ['Staff 24:00', 'Students 24:00'],
    [2, 1],
  ])
  expect(await fixture.listEvents('site.access-restored')).toEqual(differences)
})

test('a restore removes a membership added since the backup', async () => {
  const fixture = await createBackedUpSite()
  await people.updatePerson(fixture.site, admin, fixture.ann, { groupIds: [fixture.staff, fixture.students] })
  expect(await fixture.restore()).not.toContain('--restore-access')
  expect(await fixture.countMembers()).toEqual([2, 1])
})

test('restores a deleted door with its rules but no kiosk', async () => {
  const fixture = await createBackedUpSite()
  await doors.deleteDoor(fixture.site, admin, fixture.lab)
  expect(await fixture.restore()).toContain('The deleted door "Lab" is back, and needs a kiosk.')
  expect(await doors.getDoor(fixture.site, fixture.lab)).toMatchObject({ rules: 2, kiosks: 0 })
  expect(await fixture.listEvents('site.access-restored')).toEqual([
    'Lab door',
    'Lab rule Staff',
    'Lab rule Students',
  ])
})

test('restoring an older and then a newer backup reverts no erasure or suspension', async () => {
  const fixture = await createBackedUpSite()
  const addPerson = async (name) => (await people.createPerson(fixture.site, admin, { name })).id
  const [erased, suspended] = [await addPerson('Di'), await addPerson('Ed')]
  fixture.advanceDays(1)
  await addPerson('Flo')
  const newer = await fixture.createBackup('newer.db')
  await people.deletePerson(fixture.site, admin, erased)
  await people.updatePerson(fixture.site, admin, suspended, { suspended: true })
  await fixture.restore()
  await people.updatePerson(fixture.site, admin, fixture.ann, { suspended: true })
  expect(await fixture.restore({}, newer)).toContain('stay as they were')
  const { items } = await people.listPeople(fixture.site)
  expect(items.filter((person) => !person.suspended).map(({ name }) => name)).toEqual(['Bob', 'Cy', 'Flo'])
  expect(items).toHaveLength(5)
})

test('a restore over an older database does not reconcile with it, and reports that', async () => {
  const fixture = await createBackedUpSite()
  const password = 'pear lantern meadow'
  await createAccount(fixture.site, system, { username: 'newer', password, role: 'operator' })
  const newer = await fixture.createBackup('newer.db')
  await fixture.site.close()
  for (const suffix of ['', '-wal', '-shm']) rmSync(join(fixture.data, `site.db${suffix}`), { force: true })
  copyFileSync(join(fixture.data, 'backup.db'), join(fixture.data, 'site.db'))
  await expect(fixture.restore({}, newer)).rejects.toThrow(/older than the backup.*--old-database-lost/)
  expect(await fixture.restore({ oldDatabaseLost: true }, newer)).toContain('No later record')
  expect(await fixture.site.db.selectFrom('accounts').select('username').execute()).toHaveLength(2)
})

test('a change of template alone survives a second restore', async () => {
  const fixture = await createBackedUpSite()
  const createTemplateRow = (id) => ({
    id,
    personId: fixture.ann,
    status: 'active',
    descriptor: 'x',
    count: 3,
    sealed: Buffer.of(1),
    createdAt: 0,
  })
  await fixture.site.write((trx) => trx.insertInto('templates').values(createTemplateRow('wrong')).execute())
  fixture.advanceDays(1)
  await doors.updateDoor(fixture.site, admin, fixture.lab, { unlockSeconds: 6 })
  const file = await fixture.createBackup('newer.db')
  await fixture.site.write((trx) => trx.updateTable('templates').set({ id: 'right' }).execute())
  await people.updatePerson(fixture.site, admin, fixture.ann, { name: 'Anne' })
  for (let round = 0; round < 2; round++) await fixture.restore({}, file)
  expect(await fixture.site.db.selectFrom('templates').select('id').execute()).toEqual([{ id: 'right' }])
})

test('a temporarily unreadable database aborts a restore unless oldDatabaseLost is set', async () => {
  const fixture = await createBackedUpSite()
  await fixture.site.close()
  const store = openSqlite(join(fixture.data, 'site.db'))
  await store
    .write((trx) => trx.insertInto('migrations').values({ version: 99 }).execute())
    .finally(store.close)
  await expect(fixture.restore()).rejects.toThrow(/nothing was restored.*newer version.*--old-database-lost/)
  expect(await fixture.restore({ oldDatabaseLost: true })).toContain('No later record')
})

test('deletes a replaced database after 30 days, even if it is corrupt', async () => {
  const fixture = await createBackedUpSite()
  const listReplacedFiles = () => readdirSync(fixture.data).filter((name) => name.startsWith('replaced'))
  expect(await fixture.restore()).toContain('deletes it after 30 days')
  writeFileSync(join(fixture.data, listReplacedFiles()[0]), 'damaged')
  fixture.advanceDays(29)
  await runMaintenance(fixture.site)
  expect(listReplacedFiles()).not.toEqual([])
  fixture.advanceDays(2)
  await runMaintenance(fixture.site)
  expect(listReplacedFiles()).toEqual([])
  expect(await fixture.listEvents('site.replaced-deleted')).toHaveLength(1)
})

test.each([
  ['overwritten', 'damaged'.repeat(1000)],
  ['truncated', ''],
  ['missing', undefined],
])('a restore over a database that is %s locks down until an administrator confirms', async (_, content) => {
  const fixture = await createBackedUpSite()
  await people.deletePerson(fixture.site, admin, fixture.ann)
  await fixture.site.close()
  for (const suffix of ['', '-wal', '-shm']) rmSync(join(fixture.data, `site.db${suffix}`), { force: true })
  const oldDatabaseLost = content !== undefined
  if (oldDatabaseLost) {
    writeFileSync(join(fixture.data, 'site.db'), content)
    await expect(fixture.restore()).rejects.toThrow(/nothing was restored.*is damaged.*--old-database-lost/)
  }
  expect(await fixture.restore({ oldDatabaseLost })).toContain('Every door is therefore in lockdown')
  // The second restore can read the database, and must not lift the lockdown.
  await fixture.restore()
  expect(await doors.getSettings(fixture.site)).toMatchObject({
    lockdown: true,
    changesLostSince: START_TIME + 1000,
  })
  const explainAccess = () => doors.explainAccess(fixture.site, fixture.lab, { personId: fixture.ann })
  expect(await explainAccess()).toMatchObject({ allowed: false, reason: 'lockdown' })
  await doors.setLockdown(fixture.site, admin, { lockdown: false })
  expect(await doors.getSettings(fixture.site)).not.toHaveProperty('changesLostSince')
  expect(await explainAccess()).toMatchObject({ allowed: true })
})

test('a restore keeps a refusal recorded since the backup', async () => {
  const fixture = await createBackedUpSite()
  await people.withdrawConsent(fixture.site, admin, fixture.ann)
  await fixture.restore()
  expect((await people.getPerson(fixture.site, fixture.ann)).refusal).toMatchObject({ kind: 'withdrawn' })
})

test('a restore, even repeated, revives no card, exemption, pass, weaker mode or door group rule', async () => {
  const fixture = await createBackedUpSite()
  const { ann, lab, staff, students } = fixture
  const bob = (await people.listPeople(fixture.site, { search: 'Bob' })).items[0].id
  for (const card of ['1001', '1002', '1003']) await people.addCard(fixture.site, admin, ann, { card })
  await people.setExemption(fixture.site, admin, ann, 'face-check', {
    validUntil: '2027-01-01',
    reason: 'other',
  })
  await people.updatePerson(fixture.site, admin, bob, { pass: { hours: 1000 } })
  const modeSchedule = [{ mode: 'card-only' as const, windows: createWindows(), onHolidays: true }]
  await doors.updateDoor(fixture.site, admin, lab, { mode: 'confirmed', modeSchedule, cameraFallback: true })
  const store = (await doors.createDoor(fixture.site, admin, { name: 'Store' })).id
  const rules = [staff, students].map((groupId) => ({ groupId, windows: createWindows() }))
  const createGroup = (name) =>
    doors.createDoorGroup(fixture.site, admin, { name, doorIds: [lab, store], rules })
  const [wing, annex] = [await createGroup('Wing'), await createGroup('Annex')]
  await people.updateGroup(fixture.site, admin, staff, { visitorHours: 8 })
  const file = await fixture.createBackup('second.db')

  await people.updateGroup(fixture.site, admin, staff, { visitorHours: null })
  const { cards } = await people.removeExemption(fixture.site, admin, ann, 'face-check')
  await people.removeCard(fixture.site, admin, ann, cards[1].id)
  await people.removeCard(fixture.site, admin, ann, cards[2].id)
  await people.addCard(fixture.site, admin, bob, { card: '1003' })
  const { pass } = await people.updatePerson(fixture.site, admin, bob, { pass: { hours: 1 } })
  await doors.updateDoor(fixture.site, admin, lab, { modeSchedule: [], cameraFallback: false })
  await doors.updateDoorGroup(fixture.site, admin, wing.id, { doorIds: [store], rules: rules.slice(0, 1) })
  await doors.deleteDoorGroup(fixture.site, admin, annex.id)
  for (let count = 0; count < 2; count++) {
    expect(await fixture.restore({}, file)).toMatch(/"Lab" keeps its later mode.*"Wing" stays without/s)
    const { site } = fixture
    expect(
      await Array.fromAsync(['1001', '1002', '1003'], (card) => findCardholderId(site, site.db, card)),
    ).toEqual([ann, undefined, bob])
    expect((await people.readGroup(site.db, staff)).visitorHours).toBeNull()
    expect((await people.getPerson(site, ann)).exemptions).toEqual([])
    expect((await people.getPerson(site, bob)).pass).toEqual(pass)
    expect(await doors.getDoor(site, lab)).toMatchObject({ modeSchedule: [], cameraFallback: false })
    expect((await doors.listRules(site, lab)).inherited).toEqual([])
    expect((await doors.listRules(site, store)).inherited).toMatchObject([
      { groupName: 'Staff', doorGroup: { name: 'Wing' } },
    ])
  }
  await fixture.restore({ restoreAccess: true }, file)
  expect((await doors.listRules(fixture.site, lab)).inherited).toHaveLength(4)
})

test('a restore revives no removed reader, unlock schedule or alert destination', async () => {
  const data = mkdtempSync(join(tmpdir(), 'facespace-restore-'))
  onTestFinished(() => rmSync(data, { recursive: true }))
  const [options, file] = [{ data }, join(data, 'backup.db')]
  {
    await using site = await openSite(options)
    const { id } = await doors.createDoor(site, admin, { name: 'Lab' })
    const add = (kind) =>
      addDevice(site, admin, id, {
        kind,
        name: kind,
        source: { kind: 'mqtt', url: 'mqtt://127.0.0.1:1', topic: kind },
      })
    const [reader] = [await add('reader'), await add('contact')]
    await updateUnlockSettings(site, admin, id, {
      operatorUnlock: true,
      schedule: { windows: createWindows() },
    })
    const destination = await addAlertDestination(site, admin, { kind: 'email', to: 'desk@example.org' })
    await backupSite(options, file)
    await removeDevice(site, admin, id, reader.id)
    await updateUnlockSettings(site, admin, id, { operatorUnlock: false, schedule: null })
    await removeAlertDestination(site, admin, destination.id)
  }
  expect((await restoreSite(options, file)).notes.join()).toContain(
    'readers, unlock schedules and alert destinations stay',
  )
  await using site = await openSite(options)
  expect(await readDeviceConfiguration(site.db)).toMatchObject({
    devices: [{ kind: 'contact' }],
    doorSettings: [{ operatorUnlock: 0, schedule: null }],
    alertDestinations: [],
  })
})

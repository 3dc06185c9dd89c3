import { join } from 'node:path'
import { describe, expect, inject, it, onTestFinished } from 'vitest'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import * as people from '../../src/access-control/people/index.ts'
import { importRoster, previewRoster } from '../../src/access-control/roster/import.ts'
import { findCardholderId } from '../support/cards.ts'
import { createDatabase } from '../support/postgres.ts'
import { administrator as admin, createTestSite, operator, system } from '../support/site.ts'

const createFile = (...lines) => Buffer.from(lines.join('\n'))
const HEADER = 'id,name,groups,from,until,active,card'
const TERM_ROSTER = createFile(
  HEADER,
  '1,Ann,Staff;Lab,2025-09-01,2027-06-30,yes,4500003',
  '2,Bo,Students,,,yes,4500004',
)

async function createImportedSite() {
  const site = await createTestSite()
  const importFile = (roster = TERM_ROSTER, options = {}) => importRoster(site, admin, roster, options)
  const listAllPeople = async () => (await people.listPeople(site)).items
  await importFile()
  const [ann, bo] = await listAllPeople()
  const findHolder = (card) => findCardholderId(site, site.db, card)
  return { site, load: importFile, everyone: listAllPeople, ann, bo, holder: findHolder }
}

it("leaves additional cards alone, promotes the person's own, and skips another person's", async () => {
  const { site, load: importFile, ann, bo, holder: findHolder } = await createImportedSite()
  for (const card of ['7700001', '7700002']) await people.addCard(site, operator, ann.id, { card })
  expect((await importFile()).changed).toEqual([])
  const report = await importFile(createFile('id,name,card', '1,Ann,7700001', '2,Bo,7700002'))
  expect(report).toMatchObject({ changed: [{ name: 'Ann' }], skipped: [{ name: 'Bo' }] })
  expect((await people.getPerson(site, ann.id)).cards).toMatchObject([
    { ending: '0001', isPrimary: true },
    { ending: '0002', isPrimary: false },
  ])
  expect([await findHolder('4500003'), await findHolder('4500004')]).toEqual([undefined, bo.id])
})

describe('a withdrawn card', () => {
  it('is skipped by every roster, for anyone, until an administrator issues it again', async () => {
    const { site, load: importFile, ann, bo, holder: findHolder } = await createImportedSite()
    await people.setCard(site, operator, ann.id, { card: '9900003' })
    await people.removeCard(site, operator, bo.id)
    const report = await importFile(TERM_ROSTER, { allow: 'all' })
    expect(report).toMatchObject({ changed: [], skipped: [{ name: 'Ann' }, { name: 'Bo' }] })
    await importFile(createFile('id,name,card', '3,Cy,04500003'))
    expect(await Promise.all(['4500003', '4500004', '9900003'].map(findHolder))).toEqual([
      undefined,
      undefined,
      ann.id,
    ])
    expect(JSON.stringify(await people.readRevocationRecords(site.db))).not.toMatch(/450000/)

    await expect(people.setCard(site, operator, bo.id, { card: '4500004' })).rejects.toThrow(/administrator/)
    await people.setCard(site, admin, bo.id, { card: '4500004' })
    await people.setCard(site, operator, bo.id, { card: '4500004' })
    expect((await importFile()).skipped).toMatchObject([{ name: 'Ann' }])
  })

  it('that a roster replaced is restored by an older roster only if allowed', async () => {
    const { load: importFile, ann, holder: findHolder } = await createImportedSite()
    const { changed } = await importFile(createFile('id,card', '1,9900003'))
    expect(changed[0].changes).toEqual([{ field: 'card', from: '…0003', to: 'another card, also …0003' }])
    expect((await importFile()).held).toMatchObject([{ name: 'Ann' }])
    expect(await findHolder('4500003')).toBeUndefined()
    await importFile(TERM_ROSTER, { allow: '2' })
    expect(await findHolder('4500003')).toBe(ann.id)
  })

  it('that a roster replaced is issued again only by an administrator', async () => {
    const { site, load: importFile, bo, holder: findHolder } = await createImportedSite()
    await importFile(createFile('id,card', '1,9900003'))
    await expect(people.setCard(site, operator, bo.id, { card: '4500003' })).rejects.toThrow(/administrator/)
    expect((await people.readRevocationRecords(site.db)).withdrawnCards).toHaveLength(1)
    await people.setCard(site, admin, bo.id, { card: '4500003' })
    expect(await findHolder('4500003')).toBe(bo.id)
  })

  it('stays withdrawn after its holder is erased, unlinked from them', async () => {
    const { site, load: importFile, ann, holder: findHolder } = await createImportedSite()
    await people.removeCard(site, operator, ann.id)
    await people.updatePerson(site, operator, ann.id, { suspended: true })
    await people.deletePerson(site, operator, ann.id)
    expect(JSON.stringify(await people.readRevocationRecords(site.db))).not.toContain(ann.id)
    expect((await importFile(TERM_ROSTER, { allow: 'all' })).added).toMatchObject([
      { name: 'Ann', cardEnding: null },
    ])
    expect(await findHolder('4500003')).toBeUndefined()
  })
})

describe('a stale roster', () => {
  it('clears no date by an empty cell, but does by "never"', async () => {
    const { load: importFile, everyone: listAllPeople, ann } = await createImportedSite()
    await importFile(createFile('id,from,until,active', '1,,,'))
    expect((await listAllPeople())[0]).toEqual(ann)
    await importFile(createFile('id,until', '1,Never'))
    expect((await listAllPeople())[0].validUntil).toBeNull()
  })

  it.each([
    ['a last day', () => ({ validUntil: '2026-01-31' })],
    ['a first day', () => ({ validFrom: '2026-09-01' })],
    ['a suspension', () => ({ suspended: true })],
    ['leaving a group', (ann) => ({ groupIds: [ann.groups[1].id] })],
  ])('undoes %s set manually only on allowed lines', async (_, change) => {
    const { site, load: importFile, everyone: listAllPeople, ann } = await createImportedSite()
    const restricted = await people.updatePerson(site, admin, ann.id, change(ann))
    const { digest, held } = await importFile(TERM_ROSTER, { allow: '3' })
    expect(held).toMatchObject([{ line: 2, allowed: false, reasons: [expect.stringMatching(/by hand/)] }])
    expect((await listAllPeople())[0]).toEqual(restricted)
    await expect(importFile(TERM_ROSTER, { digest, allow: '2' })).rejects.toThrow(/since the preview/)
    await importFile(TERM_ROSTER, { allow: '2' })
    expect((await listAllPeople())[0]).toEqual(ann)
    expect((await people.readRevocationRecords(site.db)).restrictions).toEqual([])
  })

  it('reinstates those whom a newer one suspended, or added as suspended, only if allowed', async () => {
    const { site, load: importFile, everyone: listAllPeople } = await createImportedSite()
    const listSuspensions = async () => (await listAllPeople()).map(({ suspended }) => suspended)
    const createRoster = (status) => createFile('id,name,status', `1,Ann,${status}`, `3,Cy,${status}`)
    await importFile(createRoster('terminated'))
    expect((await importFile(createRoster('active'))).held).toMatchObject([{ name: 'Ann' }, { name: 'Cy' }])
    await importFile(createRoster(''), { allow: 'all' })
    expect(await listSuspensions()).toEqual([true, false, true])
    await importFile(createRoster('active'), { allow: 'all' })
    expect(await listSuspensions()).toEqual([false, false, false])
    expect((await people.readRevocationRecords(site.db)).restrictions).toEqual([])
  })

  it('still narrows access, extends what a roster set, and changes the rest of a held line', async () => {
    const { site, load: importFile, everyone: listAllPeople, ann, bo } = await createImportedSite()
    await people.updatePerson(site, admin, ann.id, { groupIds: [] })
    await people.updatePerson(site, admin, bo.id, { validUntil: '2026-06-30' })
    await importFile(
      createFile('id,name,groups,until', '1,Ann Lee,Lab;Library,2028-06-30', '2,Bo,,2026-03-01'),
    )
    expect(await listAllPeople()).toMatchObject([
      { name: 'Ann Lee', groups: [{ name: 'Library' }], validUntil: '2028-06-30' },
      { groups: [], validUntil: '2026-03-01' },
    ])
  })

  it('is not refused when a new term starts after a last day that is kept', async () => {
    const { site, load: importFile, everyone: listAllPeople, ann } = await createImportedSite()
    const restricted = await people.updatePerson(site, admin, ann.id, { validUntil: '2026-01-31' })
    expect((await importFile(createFile('id,from,until', '1,2026-09-01,2027-06-30'))).counts.held).toBe(1)
    expect((await listAllPeople())[0]).toEqual(restricted)
  })

  it('adds a deleted person again only if allowed', async () => {
    const { site, load: importFile, everyone: listAllPeople, ann } = await createImportedSite()
    await people.deletePerson(site, operator, ann.id)
    expect(await importFile()).toMatchObject({ added: [], held: [{ name: 'Ann' }] })
    expect(await listAllPeople()).toHaveLength(1)
    await importFile(TERM_ROSTER, { allow: '2' })
    expect(await listAllPeople()).toHaveLength(2)
    expect((await people.readRevocationRecords(site.db)).erasedReferences).toEqual([])
  })

  it.each(['before', 'after'])('undoes no revocation made %s the backup that was restored', async (when) => {
    const { site, ann, bo } = await createImportedSite()
    await createAccount(site, system, {
      username: 'admin',
      password: 'plum kettle harbour',
      role: 'administrator',
    })
    const backup = join(site.data, 'backup.db')
    if (when === 'after') await backupSite(site, backup)
    await people.removeCard(site, operator, ann.id)
    await people.updatePerson(site, operator, ann.id, { validUntil: '2026-01-31' })
    await people.deletePerson(site, operator, bo.id)
    if (when === 'before') await backupSite(site, backup)
    const { data, database } = site
    if (!database) await site.stop()
    const siteOptions = {
      data,
      database: database && (await createDatabase(inject('postgres'))),
      clock: site.clock,
    }
    await restoreSite({ ...siteOptions, replaces: database }, backup)
    const restored = await openSite(siteOptions)
    onTestFinished(restored.close)
    expect((await previewRoster(restored, TERM_ROSTER)).counts).toMatchObject({
      added: 0,
      changed: 0,
      held: 2,
      skipped: 1,
    })
  })
})

describe('an operator', () => {
  it("may not use a deleted person's reference, so the roster still holds it", async () => {
    const { site, load: importFile, ann } = await createImportedSite()
    await people.updatePerson(site, operator, ann.id, { suspended: true })
    await people.deletePerson(site, operator, ann.id)
    const reusedIdentity = { name: 'Ann', reference: '01' }
    await expect(people.createPerson(site, operator, reusedIdentity)).rejects.toThrow(/administrator/)
    const { id } = await people.createPerson(site, operator, { name: 'Ann', reference: '7' })
    await expect(people.updatePerson(site, operator, id, reusedIdentity)).rejects.toThrow(/administrator/)
    expect((await importFile()).held).toMatchObject([{ name: 'Ann' }])
    await people.updatePerson(site, operator, id, { reference: '8' })
    await people.updatePerson(site, admin, id, reusedIdentity)
    expect((await importFile()).held).toEqual([])
  })

  it('may not change the reference of someone who is suspended, has a group or was taken out of one', async () => {
    const { site, ann, bo } = await createImportedSite()
    await people.updatePerson(site, admin, bo.id, { groupIds: [] })
    const cy = await people.createPerson(site, operator, { name: 'Cy', reference: '3', suspended: true })
    for (const { id, reference } of [ann, cy, bo]) {
      for (const change of [{ reference: null }, { reference: '9' }])
        await expect(people.updatePerson(site, operator, id, change)).rejects.toThrow(/administrator/)
      await people.updatePerson(site, operator, id, { name: 'Renamed', reference })
      await people.updatePerson(site, admin, id, { reference: null })
    }
  })
})

describe('people missing from a roster', () => {
  const STUDENTS = createFile('id,name,groups', '3,Cy,Students')

  it('are named, and keep access by default', async () => {
    const { site, load: importFile, everyone: listAllPeople } = await createImportedSite()
    await people.createPerson(site, admin, { name: 'Visitor' })
    await people.createPerson(site, admin, { name: 'Gone', reference: '9', validUntil: '2025-01-01' })
    expect(await importFile(STUDENTS)).toMatchObject({
      counts: { missing: 2, suspended: 0 },
      missing: [{ name: 'Ann', groups: ['Lab', 'Staff'] }, { name: 'Bo' }],
    })
    expect((await listAllPeople()).some(({ suspended }) => suspended)).toBe(false)
  })

  it.each([
    ['all', [true, true, false]],
    ['same-groups', [false, true, false]],
  ])('are suspended on request (%s), and reinstated only if allowed', async (suspendMissing, expected) => {
    const { site, load: importFile, everyone: listAllPeople } = await createImportedSite()
    const listSuspensions = async () => (await listAllPeople()).map(({ suspended }) => suspended)
    const { digest } = await previewRoster(site, STUDENTS)
    await expect(importFile(STUDENTS, { digest, suspendMissing })).rejects.toThrow(/since the preview/)
    await importFile(STUDENTS, { suspendMissing })
    await importFile()
    expect(await listSuspensions()).toEqual(expected)
    await importFile(createFile('id,name', '1,Ann', '2,Bo'), { allow: 'all' })
    expect(await listSuspensions()).toEqual([false, false, false])
  })
})

describe("a roster's columns", () => {
  const previewFile = async (roster, options?) => previewRoster(await createTestSite(), roster, options)

  it('are recognized by their usual headings', async () => {
    const header = 'University ID,Name,Category,Card No.,Expected End,Status'
    expect(
      await previewFile(
        createFile(header, 'U1,Ann,Student,4500031,30/09/2027,Withdrawn', 'U2,Bo,,,,Current'),
      ),
    ).toMatchObject({
      warnings: [],
      added: [
        { groups: ['Student'], validUntil: '2027-09-30', cardEnding: '0031', suspended: true },
        { suspended: false },
      ],
    })
  })

  it('do not give groups by category beside a column of groups, or guess at a status', async () => {
    const report = await previewFile(
      createFile('id,name,Category,Groups,Status', '1,Ann,Staff,Lab,', '2,Bo,,,Part time'),
    )
    expect(report).toMatchObject({ added: [{ groups: ['Lab'] }], refused: [{ line: 3 }] })
  })

  it('produce warnings without groups or a last day, and can be mapped to any field', async () => {
    const roster = createFile('Liste', 'Matrikel,Person,Kurs,Ende', '1,Ann,Physik,2027-09-30')
    expect(await previewFile(roster)).toMatchObject({
      refused: [{ line: 2, message: expect.stringMatching(/No column holds the reference/) }],
      warnings: [/groups/, /last day/, /Not used: "Matrikel"/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    })
    expect(await previewFile(roster, { columns: '1:reference,2:name,3:groups,4:validUntil' })).toMatchObject({
      warnings: [],
      added: [{ reference: '1', name: 'Ann', groups: ['Physik'], validUntil: '2027-09-30' }],
    })
  })

  it('that map to one field are disambiguated by the columns option', async () => {
    const roster = createFile('id,name,End date,Expected end', '1,Ann,2027-01-01,2028-01-01')
    expect((await previewFile(roster)).refused[0].message).toMatch(/mean the same/)
    expect((await previewFile(roster, { columns: '4:validUntil' })).added[0].validUntil).toBe('2028-01-01')
  })
})

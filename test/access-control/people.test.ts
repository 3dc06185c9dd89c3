import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { findLink, issueLink } from '../../src/access-control/links.ts'
import * as people from '../../src/access-control/people/index.ts'
import { findCardholderId } from '../support/cards.ts'
import { administrator as admin, createTestSite } from '../support/site.ts'

const addPerson = (site, name, fields = {}) => people.createPerson(site, admin, { name, ...fields })
const isOnDisk = (site, bytes) =>
  readdirSync(site.data, { withFileTypes: true }).some(
    (file) => file.isFile() && readFileSync(join(site.data, file.name)).includes(bytes),
  )

describe('people', () => {
  it('are found by any words of their name or reference, without case or accents', async () => {
    const site = await createTestSite()
    await addPerson(site, 'Zoë Ñúñez', { reference: 'S100' })
    await addPerson(site, '100% <b>')
    const searchNames = async (search) =>
      (await people.listPeople(site, { search })).items.map(({ name }) => name)
    for (const search of ['NUNEZ, zoe', 's100', 'ZOË'])
      expect(await searchNames(search)).toEqual(['Zoë Ñúñez'])
    expect(await searchNames('%')).toEqual(['100% <b>'])
    expect(await searchNames('_')).toEqual([])
  })

  it('are paged without loss or repeats, even when names are equal', async () => {
    const site = await createTestSite()
    for (const name of 'b a B a c a d'.split(' ')) await addPerson(site, name)
    const seen = []
    let after
    do {
      const page = await people.listPeople(site, { limit: 2, after })
      expect(page.total).toBe(7)
      seen.push(...page.items)
      after = page.next
    } while (after)
    expect(seen.map(({ name }) => name.toLowerCase()).join('')).toBe('aaabbcd')
    expect(new Set(seen.map(({ id }) => id)).size).toBe(7)
    await expect(people.listPeople(site, { after: 'x' })).rejects.toThrow(/first page/)
  })

  it('keep fields that an update omits, and reject a duplicate reference or reversed dates', async () => {
    const site = await createTestSite()
    const { id } = await addPerson(site, 'A', { reference: '007', validUntil: '2026-06-30' })
    expect(await people.updatePerson(site, admin, id, { suspended: true })).toMatchObject({
      reference: '007',
      validUntil: '2026-06-30',
      suspended: true,
    })
    await expect(addPerson(site, 'B', { reference: '7' })).rejects.toThrow(/belongs to "A"/)
    await expect(people.updatePerson(site, admin, id, { validFrom: '2026-07-01' })).rejects.toThrow(
      /before the first/,
    )
    expect((await people.listPeople(site)).total).toBe(1)
  })

  it('take the new revision when their groups change', async () => {
    const site = await createTestSite()
    const group = await people.createGroup(site, admin, { name: 'Staff' })
    const { id } = await addPerson(site, 'A', { groupIds: [group.id] })
    expect((await people.requirePerson(site.db, id)).revision).toBe(1)
    await people.deleteGroup(site, admin, group.id)
    expect((await people.requirePerson(site.db, id)).revision).toBe(2)
  })
})

describe('cards and PINs', () => {
  it.each([
    ['04A1B2C3', ['04:a1:b2:c3', '4a1b2c3', '04 A1 B2 C3\r\n', '0x04a1b2c3', '04-A1-B2-C3']],
    [
      '0001234567',
      ['1234567', "'0001234567", '="0001234567"', '1,234,567', '1234567.0', ';0001234567?', '１２３４５６７'],
    ],
  ])('match %s in any input format', async (card, spellings) => {
    const site = await createTestSite()
    const { id } = await addPerson(site, 'A')
    await people.setCard(site, admin, id, { card })
    for (const input of spellings) expect(await findCardholderId(site, site.db, input)).toBe(id)
    for (const input of [`${card}0`, '', '<>'])
      expect(await findCardholderId(site, site.db, input)).toBeUndefined()
    const other = await addPerson(site, 'B')
    await expect(people.setCard(site, admin, other.id, { card: spellings[0] })).rejects.toThrow(
      /belongs to "A"/,
    )
    await expect(people.setCard(site, admin, other.id, { card: '1,23457E+11' })).rejects.toThrow(/rounded/)
    expect(isOnDisk(site, spellings[0])).toBe(false)
  })

  it("accept only a person's own PIN, until it is removed", async () => {
    const site = await createTestSite()
    const { id } = await addPerson(site, 'A')
    await people.setPin(site, admin, id, { pin: '048157' })
    const verifyPin = (personId, pin) => people.verifyPin(site, site.db, personId, pin)
    expect([
      await verifyPin(id, '048157'),
      await verifyPin(id, '48157'),
      await verifyPin(undefined, '048157'),
    ]).toEqual([true, false, false])
    await people.removePin(site, admin, id)
    expect(await verifyPin(id, '048157')).toBe(false)
  })
})

describe('consent', () => {
  it('is recorded for the current wording only', async () => {
    const site = await createTestSite()
    const { id } = await addPerson(site, 'A')
    await expect(people.recordConsent(site, admin, id, { version: '0' })).rejects.toThrow(
      /current consent wording/,
    )
    const { version } = await people.getConsentWording(site)
    expect((await people.recordConsent(site, admin, id, { version })).consent).toEqual({
      at: site.clock(),
      version,
    })
  })

  it.each(['withdrawConsent', 'deletePerson'])(
    'leaves no template in any file, and no invitation, after %s',
    async (erase) => {
      const site = await createTestSite()
      const { id } = await addPerson(site, 'Unusual Name', { reference: 'unusual-1' })
      const sealed = randomBytes(400)
      const { secret } = await site.write(async (trx) => {
        await trx
          .insertInto('templates')
          .values({
            id: 't',
            personId: id,
            status: 'active',
            descriptor: 'd',
            count: 1,
            sealed,
            createdAt: 0,
          })
          .execute()
        return issueLink(site, trx, { purpose: 'invitation', subject: id, lifetimeMs: 1000 })
      })
      // Only SQLite's files are guaranteed to be scrubbed.
      if (!site.database) expect(isOnDisk(site, sealed)).toBe(true)
      await { withdrawConsent: people.withdrawConsent, deletePerson: people.deletePerson }[erase](
        site,
        admin,
        id,
      )
      expect(await site.db.selectFrom('templates').select('id').execute()).toEqual([])
      if (!site.database) {
        expect(isOnDisk(site, sealed)).toBe(false)
        expect(isOnDisk(site, 'Unusual Name')).toBe(erase === 'withdrawConsent')
      }
      expect(await findLink(site, site.db, 'invitation', secret)).toBeUndefined()
      expect(JSON.stringify(await site.db.selectFrom('audit').selectAll().execute())).not.toMatch(/unusual/i)
    },
  )
})

import { describe, expect, it } from 'vitest'
import { deletePerson, listPeople } from '../../src/access-control/people/index.ts'
import { importRoster, previewRoster } from '../../src/access-control/roster/import.ts'
import { findCardholderId } from '../support/cards.ts'
import { administrator as admin, createTestSite } from '../support/site.ts'

const createFile = (...lines) => Buffer.from(lines.join('\n'))
const listAllPeople = async (site) => (await listPeople(site)).items
const INITIAL_ROSTER = createFile(
  'reference,name,groups,valid until,card',
  '007,Ann,Staff;Lab,2026-06-30,000111',
  '8,Bo,staff,,222',
)

describe('a roster', () => {
  it('is previewed without a change, and importing it twice changes nothing more', async () => {
    const site = await createTestSite()
    const { digest, ...preview } = await previewRoster(site, INITIAL_ROSTER)
    expect(preview).toMatchObject({
      applied: false,
      newGroups: ['Staff', 'Lab'],
      added: [{ line: 2 }, { line: 3 }],
    })
    expect(await listAllPeople(site)).toEqual([])
    await importRoster(site, admin, INITIAL_ROSTER, { digest })
    expect(await listAllPeople(site)).toMatchObject([
      { name: 'Ann', validUntil: '2026-06-30', groups: [{ name: 'Lab' }, { name: 'Staff' }] },
      { name: 'Bo' },
    ])
    expect((await importRoster(site, admin, INITIAL_ROSTER)).counts).toMatchObject({
      added: 0,
      changed: 0,
      unchanged: 2,
      refused: 0,
    })
    await expect(importRoster(site, admin, INITIAL_ROSTER, { digest })).rejects.toThrow(/since the preview/)
  })

  it('is equivalent after a round trip through a spreadsheet', async () => {
    const site = await createTestSite()
    await importRoster(site, admin, INITIAL_ROSTER)
    const text =
      '\ufeffAutumn intake\r\n\r\nSTUDENT NO.;First Name;Group;Expiry Date;Badge ID;Phone\r\n7;Ann;"lab, STAFF";30/06/2026 00:00;111;x\r\n;;;;;\r\n8;Bo;Staff;;;y'
    const preview = await previewRoster(site, Buffer.from(text, 'utf16le'))
    expect(preview.counts).toMatchObject({ added: 0, changed: 0, unchanged: 2, refused: 0 })
    expect(preview.columns.at(-1)).toEqual({ heading: 'Phone', field: null })
  })

  it('changes only the columns that it has, and lets people swap cards', async () => {
    const site = await createTestSite()
    await importRoster(site, admin, INITIAL_ROSTER)
    const { changed } = await importRoster(
      site,
      admin,
      createFile('id,card,groups', '7,222,Lab', '8,111,Staff'),
    )
    expect(changed[0].changes).toContainEqual({ field: 'groups', from: 'Lab; Staff', to: 'Lab' })
    const [ann] = await listAllPeople(site)
    expect(ann).toMatchObject({
      reference: '007',
      name: 'Ann',
      validUntil: '2026-06-30',
      groups: [{ name: 'Lab' }],
    })
    expect(await findCardholderId(site, site.db, '222')).toBe(ann.id)
    expect(await site.db.selectFrom('people').select('id').where('revision', '>', 0).execute()).toEqual([
      { id: ann.id },
    ])
  })

  it('lists each refusal with its line, and then imports nothing', async () => {
    const site = await createTestSite()
    const rows = [
      '1,A,,5551',
      '01,B',
      ',C',
      '4,',
      '5,E,2026-02-30',
      '6,F,,05551',
      '7,G,,1.2E+11',
      '8,H,,5,6',
      '9,I,01/02/2027',
      '10,J,46203',
      'Total,10',
    ]
    const roster = createFile('reference,name,until,card', ...rows)
    const { refused } = await previewRoster(site, roster)
    const expected = [
      /line 2 too/,
      /no reference/,
      /Give a name/,
      /as a date/,
      /on line 2/,
      /rounded/,
      /5 cells/,
      /day or its month/,
      /as a date/,
      /totals/,
    ]
    expect(refused).toEqual(
      expected.map((pattern, i) => ({ line: i + 3, message: expect.stringMatching(pattern) })),
    )
    await expect(importRoster(site, admin, roster)).rejects.toThrow(/Nothing was imported. Line 3/)
    expect(await listAllPeople(site)).toEqual([])
  })

  it.each([
    [['01/02/2027', '30/06/2027'], undefined, '2027-02-01'],
    [['01/02/2027', '6/30/2027'], undefined, '2027-01-02'],
    [['01/02/2027'], 'month-first', '2027-01-02'],
    [['1st Sept 2027'], undefined, '2027-09-01'],
    [['2027-FEB-01'], undefined, '2027-02-01'],
    [['20270201'], undefined, '2027-02-01'],
    [['February 1, 2027'], undefined, '2027-02-01'],
  ])('reads the first of %j, given the order %s, as %s', async (dates, dateOrder, expected) => {
    const site = await createTestSite()
    await importRoster(
      site,
      admin,
      createFile('id\tname\tfrom', ...dates.map((date, i) => `${i}\t${i}\t${date}`)),
      { dateOrder },
    )
    expect((await listAllPeople(site))[0].validFrom).toBe(expected)
  })

  it('refuses a row shifted by an unquoted comma, and a word in place of a card', async () => {
    const roster = createFile('id,name,groups,card', '1,Lee, Bo,Year2,', '2,Ann,Staff,none', '3,Cy,Staff,')
    const { refused } = await previewRoster(await createTestSite(), roster)
    expect(refused.map(({ message }) => message)).toEqual([
      expect.stringMatching(/5 cells/),
      expect.stringMatching(/not a card/),
    ])
  })

  it('is refused when its header is missing or maps two columns to one field', async () => {
    const site = await createTestSite()
    await expect(previewRoster(site, createFile('1,Ann'))).rejects.toThrow(/needs a row of headings/)
    await expect(importRoster(site, admin, createFile('id,staff number,name'))).rejects.toThrow(
      /mean the same/,
    )
  })

  it('lets other writes and requests run while it plans and between its transactions', async () => {
    const site = await createTestSite()
    const order: string[] = []
    const instrumentedSite = {
      ...site,
      write: (work) =>
        site.write((trx) => {
          order.push('writing')
          setImmediate(() => order.push('other request'))
          return work(trx)
        }),
    }
    const roster = createFile('id,name', ...Array.from({ length: 3000 }, (_, i) => `${i},P${i}`))
    setImmediate(() => void site.write(async () => order.push('other change')))
    await importRoster(instrumentedSite, admin, roster)
    expect(order.slice(0, 3)).toEqual(['other change', 'writing', 'other request'])
    expect(order.filter((item) => item === 'writing').length).toBeGreaterThan(3000 / 250)
  })

  it('is planned again if someone is erased just before it is written', async () => {
    const site = await createTestSite()
    await importRoster(site, admin, INITIAL_ROSTER)
    const [ann] = await listAllPeople(site)
    let erasing
    const racingSite = {
      ...site,
      write: (work) => (erasing ??= deletePerson(site, admin, ann.id)).then(() => site.write(work)),
    }
    await expect(importRoster(racingSite, admin, createFile('id,until', '7,2030-01-01'))).rejects.toThrow(
      /No one has the reference/,
    )
    expect(await listAllPeople(site)).toMatchObject([{ name: 'Bo' }])
  })

  it('logs every person of a large import', async () => {
    const site = await createTestSite()
    await importRoster(
      site,
      admin,
      createFile('id,name,groups', ...Array.from({ length: 1200 }, (_, i) => `${i},P${i},G${i % 2}`)),
    )
    const events = await site.db
      .selectFrom('audit')
      .selectAll()
      .where('kind', '=', 'person.created')
      .execute()
    expect(new Set(events.flatMap(({ detail }) => JSON.parse(detail).personIds)).size).toBe(1200)
    expect((await listPeople(site)).total).toBe(1200)
  })
})

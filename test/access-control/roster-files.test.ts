import { strToU8, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { normalizeCard } from '../../src/access-control/people/card-number.ts'
import * as people from '../../src/access-control/people/index.ts'
import { importRoster, previewRoster } from '../../src/access-control/roster/import.ts'
import { findCardholderId } from '../support/cards.ts'
import { administrator as admin, createTestSite } from '../support/site.ts'

const createFile = (...lines) => Buffer.from(lines.join('\n'))

/** Text is an inline string, a number is a number, and `{ date }` is a serial number in a date format. */
function createWorkbook(rows) {
  const formatCell = (value, reference) =>
    typeof value === 'string'
      ? `<c r="${reference}" t="inlineStr"><is><t>${value}</t></is></c>`
      : `<c r="${reference}"${value.date ? ' s="1"' : ''}><v>${value.date ?? value}</v></c>`
  const sheet = rows.map(
    (row, i) =>
      `<row r="${i + 1}">${row.map((value, j) => formatCell(value, 'ABCDEF'[j] + (i + 1))).join('')}</row>`,
  )
  const relationships = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
  const files = {
    'xl/workbook.xml': `<workbook xmlns:r="${relationships}"><sheets><sheet name="People" sheetId="1" r:id="a"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="a" Type="${relationships}/worksheet" Target="worksheets/sheet1.xml"/><Relationship Id="b" Type="${relationships}/styles" Target="styles.xml"/></Relationships>`,
    'xl/styles.xml': '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    'xl/worksheets/sheet1.xml': `<worksheet><sheetData>${sheet.join('')}</sheetData></worksheet>`,
  }
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])))
}

async function createSite(...lines) {
  const site = await createTestSite()
  const importFile = (roster, options?) => importRoster(site, admin, roster, options)
  if (lines.length > 0) await importFile(createFile(...lines))
  const search = async (text = '') => (await people.listPeople(site, { search: text })).items
  return { site, importFile, search, findHolder: (card) => findCardholderId(site, site.db, card) }
}

describe('a card number', () => {
  it.each([
    [['123:4567', '123:04567', '123-4567', '123/4567', '123,4567']],
    [[';12345678=2512?', '%B12345678^NAME^2512?;12345678=2512101?', '1234-5678', '0012345678']],
    [['04:A1:B2:C3', '04a1b2c3']],
  ])('is the same in %j', (forms) => {
    expect(normalizeCard(forms[0])).toBeDefined()
    expect(new Set(forms.map(normalizeCard)).size).toBe(1)
  })

  it('keeps its facility code apart from its number', async () => {
    const cards = ['12:345', '1:2345', '123:45', '12345']
    const { search, findHolder } = await createSite(
      'id,name,card',
      ...cards.map((card, i) => `${i + 1},P${i},${card}`),
    )
    expect(await Promise.all(cards.map(findHolder))).toEqual((await search()).map(({ id }) => id))
  })

  it('that an earlier format stored keeps working, also after a roster repeats it', async () => {
    const { site, search, findHolder, importFile } = await createSite('id,name', '1,Ann')
    const cardHash = site.keys.computeMac('card', '12304567')
    await site.write((trx) => trx.updateTable('people').set({ cardHash, cardEnding: '4567' }).execute())
    const [ann] = await search()
    expect((await importFile(createFile('id,card', '1,123:04567'))).counts).toMatchObject({ unchanged: 1 })
    expect(await findHolder('123:04567')).toBe(ann.id)
    await people.setCard(site, admin, ann.id, { card: '123:04567' })
    expect([await findHolder('123:4567'), await findHolder('12304567')]).toEqual([ann.id, undefined])
  })
})

describe('a roster file', () => {
  const EXPECTED = [{ reference: '1001', name: 'José', validUntil: '2028-06-30', cardEnding: '4567' }]

  it.each([
    [
      'a workbook',
      createWorkbook([
        ['Students'],
        [],
        ['ID', 'Name', 'Valid until', 'Card'],
        [1001, 'José', { date: 46934 }, 12345678901234567n],
      ]),
      {},
    ],
    [
      "Excel's plain CSV",
      Buffer.from('ID,Name,Valid until,Card\r\n1001,José,30-Jun-28,4567000004567\r\n', 'latin1'),
      { encoding: 'windows-1252' },
    ],
  ])('is read from %s', async (_, file, options) => {
    expect((await previewRoster(await createTestSite(), file, options)).added).toMatchObject(EXPECTED)
  })

  it('gets an error that names the cause', async () => {
    const site = await createTestSite()
    await expect(previewRoster(site, Buffer.from('id,name\n1,José', 'latin1'))).rejects.toThrow(
      /Choose its encoding/,
    )
    await expect(previewRoster(site, createFile('id,name'), { encoding: 'ebcdic' })).rejects.toThrow(
      /"ebcdic"/,
    )
    await expect(previewRoster(site, zipSync({ 'a.txt': strToU8('a') }))).rejects.toThrow(/Excel workbook/)
    const { refused } = await previewRoster(
      site,
      createFile('id,name,groups,note', '1,#N/A,A,', '2,Bo,#REF!,', '3,Cy,A,#N/A'),
    )
    expect(refused).toMatchObject([{ line: 2, message: expect.stringContaining('#N/A') }, { line: 3 }])
  })

  it.each([
    ['1001', '"1,001"'],
    ['"1,001"', '1001'],
    ['1001', '1.001'],
  ])('takes the stored reference %s for %s', async (stored, listed) => {
    const { importFile, search } = await createSite('id,name,suspended', `${stored},Ann,yes`)
    await importFile(createFile('id,name', `${listed},Ann`))
    expect(await search()).toMatchObject([{ suspended: true }])
  })
})

describe('an import', () => {
  it("offers to move a leaver's card, and imports the rest either way", async () => {
    const { importFile, search, findHolder } = await createSite('id,name,card,suspended', '1,Ann,4500001,yes')
    const roster = createFile('id,name,card', '1,Anne,4500001', '2,Bo,4500001')
    const { held } = await importFile(roster)
    expect(held).toMatchObject([
      { line: 3, allowed: false, reasons: [expect.stringContaining('Ann, whose access has ended')] },
    ])
    const [ann, bo] = await search()
    expect(await findHolder('4500001')).toBe(ann.id)
    await importFile(createFile('id,name,card', '1,Ann,4500001', '2,Bo,4500001'), { allow: '3' })
    expect(await findHolder('4500001')).toBe(bo.id)
    expect(await search()).toMatchObject([{ name: 'Ann', cardEnding: null }, { cardEnding: '0001' }])
  })

  it('swaps cards between people in different batches', async () => {
    const createRoster = (getCard) => [
      'id,name,card',
      ...Array.from({ length: 600 }, (_, i) => `${i + 1},P${i},${getCard(i)}`),
    ]
    const { importFile, search, findHolder } = await createSite(...createRoster((i) => 7000 + i))
    expect((await importFile(createFile(...createRoster((i) => 7599 - i)))).counts).toMatchObject({
      changed: 600,
      skipped: 0,
    })
    expect([await findHolder('7000'), await findHolder('7599')]).toEqual([
      (await search('P599'))[0].id,
      (await search('P0'))[0].id,
    ])
  })

  it("keeps a group's new name, and holds the removal of a membership added by hand", async () => {
    const lines = ['id,name,groups', '1,Ann,Staff']
    const { site, importFile, search } = await createSite(...lines)
    const [ann] = await search()
    await people.updateGroup(site, admin, ann.groups[0].id, { name: 'Faculty' })
    const lab = await people.createGroup(site, admin, { name: 'Lab' })
    await people.updatePerson(site, admin, ann.id, { groupIds: [ann.groups[0].id, lab.id] })
    expect(await importFile(createFile(...lines))).toMatchObject({
      newGroups: [],
      changed: [],
      held: [{ reasons: [expect.stringContaining('Lab by hand')] }],
    })
    await importFile(createFile(...lines), { allow: 'all' })
    expect((await search())[0].groups).toMatchObject([{ name: 'Faculty' }])
  })

  const createLargeRoster = (year) => [
    'id,name,until',
    ...Array.from({ length: 600 }, (_, i) => `${i + 1},P${i},${year}-06-30`),
  ]
  const countEndingIn = async (site, year) =>
    (await site.db.selectFrom('people').select('id').where('validUntil', '=', `${year}-06-30`).execute())
      .length
  /** A site that calls `intervene` before its write transaction number `writeNumber`. */
  function interruptWrite(site, writeNumber, intervene) {
    let writeCount = 0
    return {
      ...site,
      write: async (work) => (++writeCount === writeNumber && (await intervene()), site.write(work)),
    }
  }

  it('keeps an edit that is made while it is written', async () => {
    const { site, search } = await createSite(...createLargeRoster(2097))
    const [last] = await search('P599')
    const interrupted = interruptWrite(site, 7, () =>
      people.updatePerson(site, admin, last.id, { suspended: true }),
    )
    const { skipped } = await importRoster(interrupted, admin, createFile(...createLargeRoster(2098)))
    expect(skipped).toMatchObject([{ line: 601 }])
    expect(await search('P599')).toMatchObject([{ suspended: true, validUntil: '2097-06-30' }])
    expect(await countEndingIn(site, 2098)).toBe(599)
  })

  // Write 1 resumes earlier imports, 2 to 4 store the batches, 5 commits, and 6 to 8 apply them.
  it.each([
    [3, 0],
    [5, 0],
    [6, 600],
    [8, 600],
  ])('that fails at write %i ends with %i people', async (writeNumber, count) => {
    const { site } = await createSite()
    const interrupted = interruptWrite(site, writeNumber, () => Promise.reject(new Error('Stopped.')))
    await expect(importRoster(interrupted, admin, createFile(...createLargeRoster(2098)))).rejects.toThrow(
      'Stopped.',
    )
    await runMaintenance(site)
    expect(await countEndingIn(site, 2098)).toBe(count)
    expect(await site.db.selectFrom('rosterBatches').selectAll().execute()).toEqual([])
  })
})

it.each([
  ["O'Brien", 'O’Brien'],
  ['obrien', 'O’Brien'],
  ['soren', 'Søren Łęcki'],
  ['lecki', 'Søren Łęcki'],
  ['smith jones', 'Smith–Jones'],
  ['Smith-Jones', 'Smith–Jones'],
])('a search for %s finds %s', async (text, name) => {
  const { search } = await createSite('id,name', '1,O’Brien', '2,Søren Łęcki', '3,Smith–Jones')
  expect(await search(text)).toMatchObject([{ name }])
})

import { text } from 'node:stream/consumers'
import * as fc from 'fast-check'
import Papa from 'papaparse'
import { expect, test } from 'vitest'
import { exportAudit } from '../../src/access-control/audit/export.ts'
import { pruneAudit } from '../../src/access-control/audit/prune.ts'
import { recordEvent } from '../../src/access-control/audit/record.ts'
import { searchAudit } from '../../src/access-control/audit/search.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import { auditor, createTestSite, operator, START_TIME, system } from '../support/site.ts'

const DAY_MS = 86_400_000
const appendEvents = (site, count, createEvent = () => ({})) =>
  site.write((trx) =>
    Promise.all(
      Array.from({ length: count }, (_, i) =>
        recordEvent(site, trx, { kind: 'attempt.decided', actor: system, ...createEvent(i) }),
      ),
    ),
  )
const addPerson = (site, id, name) =>
  site.db.insertInto('people').values({ id, name, suspended: 0, revision: 0, createdAt: 0 }).execute()

test('detects any modification or deletion of an event at its sequence number', async () => {
  const site = await createTestSite()
  await appendEvents(site, 30)
  const rows = await site.db.selectFrom('audit').selectAll().execute()
  const changeArbitrary = fc.constantFrom(...Object.keys(rows[0]).filter((name) => name !== 'seq'), 'remove')
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 30 }), changeArbitrary, async (seq, column) => {
      const deleteQuery = site.db.deleteFrom('audit').where('seq', '=', seq)
      if (column === 'remove') await deleteQuery.execute()
      else
        await site.db
          .updateTable('audit')
          .set({ [column]: column === 'at' ? 5 : 'x' })
          .where('seq', '=', seq)
          .execute()
      expect((await verifyAudit(site)).problems[0].seq).toBe(seq)
      await deleteQuery.execute()
      await site.db
        .insertInto('audit')
        .values(rows[seq - 1])
        .execute()
      expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 30 })
    }),
    { seed: 6, numRuns: 100 },
  )
})

test.each([
  ['truncating the end', (db) => db.deleteFrom('audit').where('seq', '>', 3), /Events 4 to 5 are missing/],
  ['truncating the start', (db) => db.deleteFrom('audit').where('seq', '<', 3), /Events 1 to 2 are missing/],
  ['emptying the log', (db) => db.deleteFrom('audit'), /Events 1 to 5 are missing/],
  ['editing the chain ends', (db) => db.updateTable('auditEnds').set({ lastSeq: 3 }), /missing or altered/],
  ['deleting the chain ends', (db) => db.deleteFrom('auditEnds'), /missing or altered/],
  [
    'adding an event',
    (db) => db.insertInto('audit').values({ seq: 6, at: 0, kind: 'x', actor: 'x', detail: '{', mac: '' }),
    /added after event 5/,
  ],
])('detects %s, also after further appends', async (_, tamper, message) => {
  const site = await createTestSite()
  await appendEvents(site, 5)
  await tamper(site.db).execute()
  expect((await verifyAudit(site)).message).toMatch(message)
  await appendEvents(site, 2)
  expect((await verifyAudit(site)).intact).toBe(false)
  expect((await searchAudit(site, auditor)).items.length).toBeGreaterThan(1)
})

test('a rolled-back transaction leaves no event, and malformed Unicode verifies', async () => {
  const site = await createTestSite()
  const failing = site.write(async (trx) => {
    await recordEvent(site, trx, { kind: 'x.y', actor: system })
    throw new Error('failed')
  })
  await expect(failing).rejects.toThrow('failed')
  await appendEvents(site, 1, () => ({ reason: 'a\0\ud800😀', detail: { note: '\0\udc00' } }))
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 1 })
})

test('pruning removes only expired events, and the log verifies during and after it', async () => {
  const site = await createTestSite()
  await appendEvents(site, 1600)
  site.advance(2 * DAY_MS)
  await appendEvents(site, 3)
  site.advance(364 * DAY_MS)
  expect(await Promise.all([pruneAudit(site), verifyAudit(site)])).toMatchObject([1600, { intact: true }])
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 4 })
  site.advance(400 * DAY_MS)
  expect(await pruneAudit(site)).toBe(4)
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 1 })
})

test('detects back-dated events when pruning them', async () => {
  const site = await createTestSite()
  await appendEvents(site, 5)
  await site.db.updateTable('audit').set({ at: 0 }).where('seq', '<', 3).execute()
  await pruneAudit(site)
  expect((await verifyAudit(site)).message).toMatch(/found the log altered/)
})

test('pagination returns each match once, in either direction, with non-monotonic timestamps', async () => {
  const site = await createTestSite()
  const kinds = ['door.created', 'door.updated', 'doorbell.rang']
  for (let i = 0; i < 40; i++) {
    site.setTime(START_TIME + ((i * 7) % 10))
    await appendEvents(site, 1, () => ({
      kind: kinds[i % 3],
      doorId: `d${i % 2}`,
      outcome: i % 5 ? 'granted' : 'refused',
    }))
  }
  const rows = await site.db.selectFrom('audit').selectAll().orderBy('seq').execute()
  const timeArbitrary = fc.integer({ min: START_TIME, max: START_TIME + 11 })
  const filterArbitrary = fc.record(
    {
      kind: fc.constantFrom(...kinds, 'door', 'none'),
      doorId: fc.constant('d1'),
      outcome: fc.constant('granted'),
      from: timeArbitrary,
      to: timeArbitrary,
    },
    { requiredKeys: [] },
  )
  await fc.assert(
    fc.property(
      filterArbitrary,
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      async (filter, limit, ascending) => {
        const { kind, doorId, outcome, from = 0, to = Infinity } = filter
        const expected = rows
          .filter((row) => row.at >= from && row.at < to && (!kind || `${row.kind}.`.startsWith(`${kind}.`)))
          .filter((row) => (!doorId || row.doorId === doorId) && (!outcome || row.outcome === outcome))
        const actual = []
        let next = ascending ? 0 : undefined
        do {
          const page = await searchAudit(site, auditor, {
            ...filter,
            limit,
            [ascending ? 'after' : 'before']: next,
          })
          actual.push(...page.items.map(({ seq }) => seq))
          next = page.next
        } while (next)
        expect(ascending ? actual : actual.toReversed()).toEqual(expected.map(({ seq }) => seq))
      },
    ),
    { seed: 6, numRuns: 60 },
  )
})

test('joins names at read time, so erasing a person leaves the log intact', async () => {
  const site = await createTestSite()
  await addPerson(site, 'p', 'Person One')
  await appendEvents(site, 1, () => ({ personId: 'p' }))
  expect((await searchAudit(site, auditor)).items[0].personName).toBe('Person One')
  await site.db.deleteFrom('people').execute()
  expect((await searchAudit(site, auditor)).items[0]).toMatchObject({ personId: 'p', personName: null })
  expect((await verifyAudit(site)).intact).toBe(true)
  await expect(searchAudit(site, operator)).rejects.toMatchObject({ code: 'forbidden' })
})

test('an export contains every event in order, escapes formulas, and is audited', async () => {
  const site = await createTestSite()
  const names = ['=1+1', ' @SUM(1)', '-1\n2', 'a;=1+1', 'Zoë "Z", Jr']
  for (const [i, name] of names.entries()) await addPerson(site, `p${i}`, name)
  await appendEvents(site, 1100, (i) => ({ personId: `p${i}` }))
  const { data } = Papa.parse(await text(await exportAudit(site, auditor)), {
    header: true,
    skipEmptyLines: true,
  })
  expect(data.map((row) => Number(row.number))).toEqual(Array.from({ length: 1100 }, (_, i) => i + 1))
  expect(data.slice(0, 5).map((row) => row.person)).toEqual([
    "'=1+1",
    "' @SUM(1)",
    "'-1\n2",
    "a;'=1+1",
    names[4],
  ])
  expect((await searchAudit(site, auditor)).items[0].kind).toBe('audit.exported')
})

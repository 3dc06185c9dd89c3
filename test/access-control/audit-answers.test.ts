/** The log's answers to an auditor's questions. */
import { text } from 'node:stream/consumers'
import Papa from 'papaparse'
import { expect, it } from 'vitest'
import { expireAttempts } from '../../src/access-control/attempts/abandon.ts'
import { exportAudit } from '../../src/access-control/audit/export.ts'
import { listAuditDoors } from '../../src/access-control/audit/names.ts'
import { recordEvent } from '../../src/access-control/audit/record.ts'
import { searchAudit } from '../../src/access-control/audit/search.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import { renameKiosk, revokeKiosk } from '../../src/access-control/devices/kiosks.ts'
import { listPeople, removeCard, updatePerson } from '../../src/access-control/people/index.ts'
import { deleteDoor, updateSettings } from '../../src/access-control/policy/index.ts'
import { importRoster } from '../../src/access-control/roster/import.ts'
import { createTestDoor, PIN } from '../support/door.ts'
import { administrator, auditor, START_TIME } from '../support/site.ts'

const HOUR_MS = 3_600_000

async function createFixture() {
  const fixture = await createTestDoor()
  const { site } = fixture
  return {
    ...fixture,
    personId: await fixture.addPerson(1, { consent: false }),
    enter: async () => fixture.confirm(await fixture.start('C1'), { pin: PIN }),
    search: async (query) =>
      (await searchAudit(site, auditor, { kind: 'entry.decided', after: 0, ...query })).items,
    exportRows: async (filter) =>
      Papa.parse(await text(await exportAudit(site, auditor, filter)), { header: true, skipEmptyLines: true })
        .data,
  }
}

it("shows each attempt once, with the lock's result, and filters on it", async () => {
  const { site, services, kiosk, door, enter, search, exportRows } = await createFixture()
  await enter()
  services.locks.unlock = async () => ({ outcome: 'failed', detail: 'The broker is offline.' })
  await enter()
  // A server that is killed after the decision logs no answer.
  const grant = {
    kind: 'entry.decided',
    actor: kiosk,
    doorId: door.id,
    attemptId: 'killed',
    outcome: 'granted',
  }
  await site.write((trx) => recordEvent(site, trx, grant))
  const filter = { kind: '', actor: `kiosk:${kiosk.id}`, perAttempt: 'true' }
  expect(await search(filter)).toMatchObject([
    { kind: 'kiosk.paired', lock: null },
    { outcome: 'granted', lock: 'sent' },
    { outcome: 'granted', lock: 'failed', lockAnswer: 'The broker is offline.' },
    { outcome: 'granted', lock: 'unknown' },
  ])
  for (const [lock, expected] of Object.entries({ unlocked: 'sent', failed: 'failed', unknown: 'unknown' })) {
    expect(await search({ kind: '', doorId: door.id, outcome: 'granted', lock })).toMatchObject([
      { lock: expected },
    ])
    expect(await exportRows({ lock })).toMatchObject([{ lock: expected }])
  }
  expect(await search({ kind: 'lock.answered' })).toHaveLength(2)
})

it("exports the site's local time, across a change of offset, and each person's reference", async () => {
  const { site, personId, enter, exportRows } = await createFixture()
  await updateSettings(site, administrator, { timeZone: 'Australia/Sydney' })
  await updatePerson(site, administrator, personId, { reference: 's-17' })
  for (const time of ['2026-01-05T22:30:00Z', '2026-04-04T15:59:59Z', '2026-04-04T16:00:00Z']) {
    site.setTime(time)
    await enter()
  }
  expect(await exportRows({ kind: 'entry' })).toMatchObject([
    {
      time: '2026-01-05T22:30:00.000Z',
      localTime: '2026-01-06 09:30:00',
      timeZone: 'Australia/Sydney',
      reference: 's-17',
    },
    { localTime: '2026-04-05 02:59:59' },
    { localTime: '2026-04-05 02:00:00' },
  ])
})

it('logs an abandoned attempt once, under the time that it began', async () => {
  const { site, personId, start, confirm, search } = await createFixture()
  const step = await start('C1')
  site.advance(HOUR_MS)
  await expireAttempts(site)
  await confirm(step, { pin: PIN })
  expect(await search({})).toMatchObject([{ at: START_TIME, reason: 'abandoned', personId }])
  expect(await search({ to: START_TIME + 1 })).toHaveLength(1)
  expect((await verifyAudit(site)).intact).toBe(true)
})

it('shows and finds an abandoned attempt of an earlier release under its own time', async () => {
  const { site, kiosk, search } = await createFixture()
  const expiresAt = START_TIME + HOUR_MS
  site.advance(2 * HOUR_MS)
  const event = {
    kind: 'entry.decided',
    actor: kiosk,
    reason: 'unknown-card',
    detail: { also: 'abandoned', expiresAt },
  }
  await site.write((trx) => recordEvent(site, trx, event))
  expect(await search({ from: expiresAt, to: expiresAt + 1 })).toMatchObject([{ at: expiresAt }])
  expect(await search({ from: expiresAt + 1 })).toEqual([])
  expect(await search({ to: expiresAt })).toEqual([])
})

it.each(['revoked', 'deleted with its door'])(
  'keeps the open attempt and the names of a kiosk that is %s',
  async (how) => {
    const { site, kiosk, door, personId, start, search, exportRows } = await createFixture()
    await renameKiosk(site, administrator, door.id, kiosk.id, { name: 'Left tablet' })
    await removeCard(site, administrator, personId)
    await start('C1')
    site.advance(5000)
    await (how === 'revoked'
      ? revokeKiosk(site, administrator, door.id, kiosk.id)
      : deleteDoor(site, administrator, door.id))
    expect(await search({ doorId: door.id })).toMatchObject([
      { at: START_TIME, reason: 'withdrawn-card', personId, doorName: 'Front', kioskName: 'Left tablet' },
    ])
    expect(await exportRows({ kind: 'entry' })).toMatchObject([{ door: 'Front', kiosk: 'Left tablet' }])
    expect(await listAuditDoors(site.db)).toEqual([
      { id: door.id, name: 'Front', deleted: how !== 'revoked' },
    ])
  },
)

it('logs a person who is turned away while the door waits', async () => {
  const { personId, start, search } = await createFixture()
  for (let i = 0; i < 5; i++) await start()
  expect((await start('C1')).state).toBe('wait')
  expect(await search({ personId })).toMatchObject([{ outcome: 'refused', reason: 'throttled' }])
})

it('finds each person of a large roster, and keeps its pages small', async () => {
  const { site, search, exportRows } = await createFixture()
  for (const lastDay of ['2030-01-01', '2029-01-01']) {
    const rows = Array.from({ length: 1100 }, (_, i) => `r${i},Imported ${i},${lastDay}`)
    await importRoster(site, administrator, Buffer.from(['id,name,last day', ...rows].join('\n')))
  }
  const [{ id: personId }] = (await listPeople(site, { search: 'r777' })).items
  const person = { personId, personName: 'Imported 777' }
  expect(await search({ kind: '', personId })).toMatchObject([
    { kind: 'person.created', ...person },
    { kind: 'person.changed', ...person, detail: { validUntil: '2029-01-01' } },
  ])
  expect(await search({ kind: 'person.changed', personId })).toHaveLength(1)
  expect(await search({ kind: '', personId: '%' })).toEqual([])
  expect(await exportRows({ personId })).toMatchObject([{ reference: 'r777' }, { reference: 'r777' }])
  const page = await search({ kind: 'person.changed' })
  expect(page.reduce((sum, { detail }) => sum + (detail.personCount ?? 1), 0)).toBe(1100)
  expect(JSON.stringify(page).length / page.length).toBeLessThan(1000)
})

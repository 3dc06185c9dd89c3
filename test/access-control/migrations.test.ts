import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, inject, it, onTestFinished } from 'vitest'
import { moveSite } from '../../src/access-control/backup/move.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { listPeople, removeCard } from '../../src/access-control/people/index.ts'
import { importRoster } from '../../src/access-control/roster/import.ts'
import { createTables } from '../../src/access-control/storage/migration-1.ts'
import { siteMigrator } from '../../src/access-control/storage/migrations.ts'
import { openPostgres } from '../../src/database/postgres.ts'
import { openSqlite } from '../../src/database/sqlite.ts'
import { createDatabase } from '../support/postgres.ts'
import { administrator } from '../support/site.ts'

async function createLocation() {
  const data = mkdtempSync(join(tmpdir(), 'facespace-upgrade-'))
  onTestFinished(() => rmSync(data, { recursive: true }))
  const postgres = inject('postgres')
  return { data, database: postgres && (await createDatabase(postgres)) }
}

it('migrates the dates and suspensions of format 1 to manual restrictions', async () => {
  const { data, database } = await createLocation()
  const store = database ? openPostgres(database) : openSqlite(join(data, 'old.db'))
  onTestFinished(store.close)
  await store.write(async (trx) => {
    await trx.schema.createTable('migrations').addColumn('version', 'integer').execute()
    await createTables(trx)
    const person = { id: 'p', name: 'P', suspended: 1, validUntil: '2026-01-01', revision: 0, createdAt: 0 }
    await trx.insertInto('people').values(person).execute()
  })
  await store.write((trx) => siteMigrator.migrate(trx, 1))
  expect(await siteMigrator.getVersion(store.db)).toBeGreaterThan(1)
  expect(await store.db.selectFrom('restrictions').select('what').orderBy('what').execute()).toEqual([
    { what: 'suspended' },
    { what: 'validUntil' },
  ])
})

it('derives refusals from the audit log, and erases a submission that was later declined', async () => {
  const { data, database } = await createLocation()
  const store = database ? openPostgres(database) : openSqlite(join(data, 'old.db'))
  onTestFinished(store.close)
  const histories = {
    agreed: ['consent.withdrawn', 'consent.given'],
    declined: ['enrolment.submitted', 'invitation.declined'],
    resubmitted: ['invitation.declined', 'enrolment.submitted'],
    withdrew: ['consent.given', 'consent.withdrawn'],
  }
  await store.write(async (trx) => {
    await trx.schema.createTable('migrations').addColumn('version', 'integer').execute()
    await createTables(trx)
    let seq = 0
    for (const [id, kinds] of Object.entries(histories)) {
      const consentedAt = id === 'withdrew' ? null : 1
      await trx
        .insertInto('people')
        .values({ id, name: id, suspended: 0, consentedAt, revision: 0, createdAt: 0 })
        .execute()
      const events = kinds.map((kind) => ({
        seq: ++seq,
        at: seq,
        kind,
        actor: 'system',
        personId: id,
        detail: '{}',
        mac: '',
      }))
      await trx.insertInto('audit').values(events).execute()
      const template = {
        id,
        personId: id,
        status: 'pending',
        descriptor: 'x',
        count: 3,
        sealed: Buffer.of(1),
        createdAt: 0,
      }
      if (kinds.includes('enrolment.submitted')) await trx.insertInto('templates').values(template).execute()
    }
  })
  await store.write((trx) => siteMigrator.migrate(trx, 1))
  expect(await store.db.selectFrom('people').selectAll().orderBy('id').execute()).toMatchObject([
    { refusal: null, consentedAt: 1 },
    { refusal: 'declined', refusedAt: 4, consentedAt: null },
    { refusal: null, consentedAt: 1 },
    { refusal: 'withdrawn', refusedAt: 8 },
  ])
  expect(await store.db.selectFrom('templates').select('id').execute()).toEqual([{ id: 'resubmitted' }])
})

it("copies each lock's failure from the log of an earlier format", async () => {
  const { data, database } = await createLocation()
  const store = database ? openPostgres(database) : openSqlite(join(data, 'old.db'))
  onTestFinished(store.close)
  const results = {
    a: ['answered failed', 'tested reached'],
    b: ['answered sent', 'tested failed'],
    c: ['tested failed', 'answered sent'],
  }
  await store.write(async (trx) => {
    await trx.schema.createTable('migrations').addColumn('version', 'integer').execute()
    await createTables(trx)
    let seq = 0
    for (const [id, events] of Object.entries(results)) {
      const door = {
        id,
        name: id,
        mode: 'confirmed',
        lockdown: 0,
        unlockSeconds: 5,
        lock: Buffer.of(1),
        createdAt: 0,
      }
      await trx.insertInto('doors').values(door).execute()
      for (const [kind, outcome] of events.map((event) => event.split(' '))) {
        const event = {
          seq: ++seq,
          at: seq,
          kind: `lock.${kind}`,
          actor: 'system',
          doorId: id,
          outcome,
          mac: '',
        }
        await trx
          .insertInto('audit')
          .values({ ...event, detail: '{"answer":"Why."}' })
          .execute()
      }
    }
  })
  await store.write((trx) => siteMigrator.migrate(trx, 1))
  const doors = await store.db.selectFrom('doors').select('lockFailure').orderBy('id').execute()
  expect(doors.map(({ lockFailure }) => JSON.parse(lockFailure))).toEqual([
    { of: 'unlock', at: 1, detail: 'Why.' },
    { of: 'test', at: 4, detail: 'Why.' },
    null,
  ])
})

it('keeps a card withdrawn in a migrated format 1 site, also after a move', async () => {
  const { data, database } = await createLocation()
  cpSync(new URL('../fixtures/format-1/site', import.meta.url), data, { recursive: true })
  const sqliteSite = await openSite({ data })
  const { id } = (await listPeople(sqliteSite)).items.find(({ cardEnding }) => cardEnding === '0007')!
  await removeCard(sqliteSite, administrator, id).finally(sqliteSite.close)
  if (database) await moveSite({ data, database })
  const site = await openSite({ data, database })
  onTestFinished(site.close)
  const report = await importRoster(site, administrator, Buffer.from('id,name,card\nnew,New,CARD0007'))
  expect(report).toMatchObject({ skipped: [{ line: 2 }], added: [{ cardEnding: null }] })
})

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inspect } from 'node:util'
import { sql } from 'kysely'
import { expect, inject, onTestFinished, test } from 'vitest'
import { createAccount } from '../../../src/access-control/accounts/accounts.ts'
import { recordEvent } from '../../../src/access-control/audit/record.ts'
import { verifyAudit } from '../../../src/access-control/audit/verify.ts'
import { backupSite } from '../../../src/access-control/backup/backup.ts'
import { moveSite } from '../../../src/access-control/backup/move.ts'
import { restoreSite } from '../../../src/access-control/backup/restore.ts'
import { openSite } from '../../../src/access-control/lifecycle/open.ts'
import { deletePerson } from '../../../src/access-control/people/index.ts'
import { setLockdown } from '../../../src/access-control/policy/index.ts'
import { importRoster } from '../../../src/access-control/roster/import.ts'
import { getDefaultTlsOptions } from '../../../src/database/postgres.ts'
import { createTestDoor, PIN } from '../../support/door.ts'
import { createTempDirectory } from '../../support/files.ts'
import { createDatabase, runSql, startPostgres } from '../../support/postgres.ts'
import { administrator, createTestSite, system } from '../../support/site.ts'

const createTestDatabase = () => createDatabase(inject('postgres'))
const appendEvent = (site, detail = {}) =>
  site.write((trx) => recordEvent(site, trx, { kind: 'x.y', actor: system, detail }))
const readRows = (site, table) =>
  site.db
    .selectFrom(table)
    .selectAll()
    .orderBy(sql`1, 2`)
    .execute()

async function openTestSite(options) {
  const site = await openSite(options)
  onTestFinished(site.close)
  return site
}

test('servers that start concurrently create one site', async () => {
  const location = { data: createTempDirectory({}), database: await createTestDatabase() }
  const sites = await Promise.all([0, 1, 2, 3].map(() => openTestSite(location)))
  await Promise.all(sites.map((site) => appendEvent(site)))
  expect(await verifyAudit(sites[0])).toMatchObject({ intact: true, events: 4 })
  await expect(openSite({ data: location.data })).rejects.toThrow(/--database/)
})

test('rejects a missing key, a wrong key and a newer schema without modifying the database', async () => {
  const site = await createTestSite()
  await appendEvent(site)
  const otherLocation = { data: createTempDirectory({}), database: site.database }
  await expect(openSite(otherLocation)).rejects.toThrow(/is missing.*same one/)
  writeFileSync(join(otherLocation.data, 'site.key'), 'ab'.repeat(32))
  await expect(openSite(otherLocation)).rejects.toThrow(/wrong key/)
  await site.db.insertInto('migrations').values({ version: 99 }).execute()
  await expect(openSite(site)).rejects.toThrow(/newer version/)
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 1 })
})

test('reports an invalid database URL without leaking its password', async () => {
  const { host, password } = new URL(inject('postgres'))
  for (const [database, message] of [
    [`postgres://facespace:mistyped@${host}/postgres`, /refused the user/],
    [`postgres://facespace:${password}@${host}/absent`, /no database of that name/],
    [`facespace:${password}@${host}`, /must look like/],
  ]) {
    const error = await openSite({ data: createTempDirectory({}), database }).catch((thrown) => thrown)
    expect(error.message).toMatch(message)
    expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`${password}|mistyped`))
  }
})

test('a database crash fails requests, loses no commit, and needs no server restart', async () => {
  const postgres = await startPostgres({ fsync: false })
  onTestFinished(postgres.stop)
  const site = await openTestSite({ data: createTempDirectory({}), database: postgres.url })
  await appendEvent(site)
  await expect(site.write(postgres.kill)).rejects.toMatchObject({ code: 'unavailable' })
  await expect(verifyAudit(site)).rejects.toThrow(/cannot be reached/)
  await postgres.restart()
  await appendEvent(site)
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 2 })
})

test('a disk-full error keeps the door locked and the audit log intact', async () => {
  const fixture = await createTestDoor()
  await fixture.addPerson(1, { consent: false })
  const step = await fixture.start('C1')
  await runSql(
    fixture.site.database,
    `create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
     create trigger no_room before insert on audit execute function no_room()`,
  )
  await expect(appendEvent(fixture.site)).rejects.toThrow(/disk is full/)
  await Promise.allSettled([fixture.confirm(step, { pin: PIN })])
  expect(fixture.unlocks).toEqual([])
  await runSql(fixture.site.database, 'drop trigger no_room on audit')
  expect((await fixture.confirm(await fixture.start('C1'), { pin: PIN })).state).toBe('granted')
  expect((await verifyAudit(fixture.site)).intact).toBe(true)
})

test('moves a complete site, only when stopped and only into an empty database, and disables its SQLite copy', async () => {
  const [data, database] = [createTempDirectory({}), await createTestDatabase()]
  const source = await openTestSite({ data })
  const roster = Array.from({ length: 1100 }, (_, i) => `${i},Zoë ${i}`)
  await importRoster(source, administrator, Buffer.from(['reference,name', ...roster].join('\n')))
  const [people, audit] = [await readRows(source, 'people'), await readRows(source, 'audit')]
  await expect(moveSite({ data, database })).rejects.toThrow(/is running/)
  await source.close()
  const originalBytes = readFileSync(join(data, 'site.db'))
  await expect(openSite({ data, database })).rejects.toThrow(/facespace move/)
  await expect(moveSite({ data, database: (await createTestSite()).database })).rejects.toThrow(
    /already holds/,
  )
  expect(await moveSite({ data, database })).toMatchObject({ people: 1100 })
  expect(readFileSync(join(data, 'site.db')).equals(originalBytes)).toBe(true)
  await expect(openSite({ data })).rejects.toThrow(/kept in PostgreSQL/)
  const moved = await openTestSite({ data, database })
  expect(await readRows(moved, 'people')).toEqual(people)
  expect((await readRows(moved, 'audit')).slice(0, -1)).toEqual(audit)
  expect((await verifyAudit(moved)).intact).toBe(true)
  expect(originalBytes.includes('Zoë 1099')).toBe(true)
  await deletePerson(moved, administrator, people.find(({ name }) => name === 'Zoë 1099').id)
  expect(readFileSync(join(data, 'site.db')).includes('Zoë 1099')).toBe(false)
})

test('a backup taken under load restores into either database, and reconciles later erasures', async () => {
  const { site, addPerson } = await createTestDoor()
  await createAccount(site, system, {
    username: 'admin',
    password: 'plum kettle harbour',
    role: 'administrator',
  })
  const [erasedId] = [await addPerson(1), await addPerson(2)]
  const file = join(createTempDirectory({}), 'backup.db')
  const load = { running: true }
  const writing = (async () => {
    while (load.running) await appendEvent(site)
  })()
  const report = await backupSite(site, file).finally(() => (load.running = false))
  await writing
  expect(report).toMatchObject({ people: 2, audit: { intact: true } })
  const keyFile = join(site.data, 'site.key')
  for (const database of [undefined, await createTestDatabase()]) {
    const location = { data: createTempDirectory({}), keyFile, database }
    await restoreSite({ ...location, oldDatabaseLost: true }, file)
    const restored = await openTestSite(location)
    for (const table of ['people', 'templates', 'memberships', 'doors', 'rules', 'kiosks', 'accounts'])
      expect(await readRows(restored, table)).toEqual(await readRows(site, table))
    expect(await verifyAudit(restored)).toMatchObject({ intact: true, events: report.audit.events + 2 })
  }
  await expect(restoreSite({ ...site, oldDatabaseLost: true }, file)).rejects.toThrow(/already holds/)
  await deletePerson(site, administrator, erasedId)
  const location = { data: site.data, database: await createTestDatabase() }
  await setLockdown(site, administrator, { lockdown: true })
  await expect(restoreSite(location, file)).rejects.toThrow(/--replaces.*--old-database-lost/)
  const other = { data: site.data, database: await createTestDatabase() }
  await openTestSite(other)
  await expect(restoreSite({ ...location, replaces: other.database }, file)).rejects.toThrow(/another site/)
  const { notes } = await restoreSite({ ...location, replaces: site.database }, file)
  expect(notes).toContain('The whole site stays in lockdown.')
  expect(await readRows(await openTestSite(location), 'templates')).toEqual(await readRows(site, 'templates'))
})

test('forces synchronous commits even if the URL disables them', async () => {
  const { data, database } = await createTestSite()
  const site = await openSite({ data, database: `${database}?options=-c%20synchronous_commit%3Doff` })
  onTestFinished(site.close)
  const readSetting = async (db) =>
    (await sql`show synchronous_commit`.execute(db)).rows[0].synchronous_commit
  expect([await readSetting(site.db), await site.write(readSetting)]).toEqual(['off', 'on'])
})

test('defaults to verified TLS for remote hosts, and reports a server without TLS', async () => {
  for (const localAddress of ['localhost/x', '127.0.0.1:1/x', '[::1]/x', '/x?host=/run/postgresql'])
    expect(getDefaultTlsOptions(`postgres://${localAddress}`)).toBeUndefined()
  expect(getDefaultTlsOptions('postgres://db.example.org/x')).toEqual({ host: 'db.example.org' })
  const { data, database } = await createTestSite()
  await expect(openSite({ data, database: `${database}?sslmode=verify-full` })).rejects.toThrow(
    /offers no TLS/,
  )
})

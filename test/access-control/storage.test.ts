import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { recordEvent } from '../../src/access-control/audit/record.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { createTestSite, system } from '../support/site.ts'

const TEMPLATE_MARKER = 'a recognisable template'
const appendEvent = (site, event = {}) =>
  site.write((trx) => recordEvent(site, trx, { kind: 'x.y', actor: system, ...event }))
const readIds = async (site, table) =>
  (await site.db.selectFrom(table).select('id').orderBy('id').execute()).map(({ id }) => id)

async function insertEnrolledPerson(site, id) {
  await site.db
    .insertInto('people')
    .values({ id, name: id, cardHash: id, suspended: 0, consentedAt: 1, revision: 0, createdAt: 0 })
    .execute()
  const sealed = new TextEncoder().encode(TEMPLATE_MARKER.repeat(300))
  await site.db
    .insertInto('templates')
    .values({ id, personId: id, status: 'active', descriptor: 'd', count: 1, sealed, createdAt: 0 })
    .execute()
}

async function openTestSite(options) {
  const site = await openSite(options)
  onTestFinished(site.close)
  return site
}

async function createSiteFixture() {
  const root = mkdtempSync(join(tmpdir(), 'facespace-storage-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const data = join(root, 'site')
  return {
    root,
    data,
    key: join(data, 'site.key'),
    file: join(root, 'backup.db'),
    site: await openTestSite({ data }),
  }
}

test('decrypts only an unmodified ciphertext, with the same key and associated data', async () => {
  const [{ keys }, other] = [await createTestSite(), await createTestSite()]
  const plaintext = new Uint8Array([1, 2, 3, 4])
  const ciphertext = keys.encrypt(plaintext, 'a')
  expect(keys.decrypt(ciphertext, 'a')).toEqual(plaintext)
  expect(keys.encrypt(plaintext, 'a')).not.toEqual(ciphertext)
  expect(() => keys.decrypt(ciphertext, 'b')).toThrow(/altered/)
  expect(() => other.keys.decrypt(ciphertext, 'a')).toThrow(/altered/)
  for (const i of ciphertext.keys()) {
    expect(() => keys.decrypt(ciphertext.with(i, ciphertext[i] ^ 1), 'a')).toThrow(/altered/)
    expect(() => keys.decrypt(ciphertext.subarray(0, i), 'a')).toThrow(/altered/)
  }
})

test('files are private to their owner, and an erased template is overwritten on disk', async () => {
  const { site, data } = await createSiteFixture()
  const listFiles = () => readdirSync(data).map((name) => join(data, name))
  // Read the files in a child process, because closing them here would release this process's POSIX locks.
  const isMarkerOnDisk = () =>
    promisify(execFile)('grep', ['-l', TEMPLATE_MARKER, ...listFiles()]).then(
      () => true,
      ({ code }) => code !== 1,
    )
  await insertEnrolledPerson(site, 'p')
  expect(await isMarkerOnDisk()).toBe(true)
  await site.db.deleteFrom('people').execute()
  await site.scrub()
  expect(await isMarkerOnDisk()).toBe(false)
  for (const path of [data, ...listFiles()]) expect(statSync(path).mode & 0o077).toBe(0)
})

test('rejects a wrong key, a missing key and a newer schema without modifying the site', async () => {
  const { site, data, key } = await createSiteFixture()
  await appendEvent(site)
  const validKey = readFileSync(key)
  writeFileSync(key, 'ab'.repeat(32))
  await expect(openSite({ data })).rejects.toThrow(/wrong key/)
  writeFileSync(key, '')
  await expect(openSite({ data })).rejects.toThrow(/not a site key/)
  rmSync(key)
  await expect(openSite({ data })).rejects.toThrow(/is missing/)
  expect(existsSync(key)).toBe(false)
  writeFileSync(key, validKey)
  expect(await verifyAudit(await openTestSite({ data }))).toMatchObject({ intact: true, events: 1 })
  await site.db.insertInto('migrations').values({ version: 99 }).execute()
  await expect(openSite({ data })).rejects.toThrow(/newer version/)
})

test('a full disk rolls back with a clear error, and writes succeed once space is available', async () => {
  const site = await createTestSite()
  const setMaxPageCount = (pages) => sql`pragma max_page_count = ${sql.lit(pages)}`.execute(site.db)
  const detail = { text: 'x'.repeat(100_000) }
  await setMaxPageCount(1)
  await expect(appendEvent(site, { detail })).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(/disk is full/),
  })
  await setMaxPageCount(1e6)
  await appendEvent(site, { detail })
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: 1 })
})

test('backups beside a writing process are consistent, and lose none of its commits', async () => {
  const { site, root, data } = await createSiteFixture()
  // The child commits and checkpoints until its standard input ends, and prints each committed sequence number.
  const script = `
    import { setTimeout } from 'node:timers/promises'
    import { recordEvent } from './src/access-control/audit/record.ts'
    import { openSite } from './src/access-control/lifecycle/open.ts'
    await using site = await openSite({ data: process.argv[1] })
    process.stdin.resume()
    while (!process.stdin.readableEnded) {
      const seq = await site.write((trx) => recordEvent(site, trx, { kind: 'x.y', actor: { kind: 'system' } }))
      console.log(String(seq))
      if (seq % 5 === 0) await site.scrub()
      await setTimeout(2)
    }`
  const writer = spawn(process.execPath, ['--input-type=module', '-e', script, data], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  onTestFinished(() => void writer.kill())
  const exited = once(writer, 'close')
  const committed = []
  const lines = createInterface(writer.stdout).on('line', (line) => committed.push(Number(line)))
  for (let i = 0; i < 8; i++) {
    await once(lines, 'line')
    const lastCommitted = committed.at(-1)
    const { audit } = await backupSite({ data }, join(root, `backup-${i}.db`))
    expect(audit.intact).toBe(true)
    expect(audit.head.seq).toBeGreaterThanOrEqual(lastCommitted)
    await site.scrub()
  }
  writer.stdin.end()
  expect(await exited).toEqual([0, null])
  const stored = await site.db
    .selectFrom('audit')
    .select('seq')
    .where('kind', '=', 'x.y')
    .orderBy('seq')
    .execute()
  expect(stored.map(({ seq }) => seq)).toEqual(committed)
  expect(await verifyAudit(site)).toMatchObject({ intact: true, events: committed.length + 8 })
})

test('another process can back up a site under load, but cannot restore over it', async () => {
  const { site, root, data, key, file } = await createSiteFixture()
  await insertEnrolledPerson(site, 'p')
  const script = `
    import { backupSite } from './src/access-control/backup/backup.ts'
    import { restoreSite } from './src/access-control/backup/restore.ts'
    const [data, file] = process.argv.slice(1)
    await backupSite({ data }, file)
    await restoreSite({ data }, file).catch(({ message }) => console.log(message))`
  const child = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, data, file])
  while (child.child.exitCode === null && child.child.signalCode === null) {
    await appendEvent(site)
    await new Promise((resolve) => setTimeout(resolve, 5))
  }
  expect((await child).stdout).toMatch(/is running/)
  expect((await verifyAudit(site)).intact).toBe(true)
  expect(readdirSync(root)).toEqual(['backup.db', 'site'])
  expect(statSync(file).mode & 0o077).toBe(0)

  const otherLocation = { data: join(root, 'new') }
  await expect(restoreSite(otherLocation, file)).rejects.toThrow(/is missing/)
  copyFileSync(key, join(otherLocation.data, 'site.key'))
  const report = await restoreSite(otherLocation, file)
  expect(report).toMatchObject({ people: 1, audit: { intact: true } })
  expect(report.audit.events).toBeGreaterThan(0)
  expect(report.notes[0]).toMatch(/after the backup is back/)
  expect(await readIds(await openTestSite(otherLocation), 'templates')).toEqual(['p'])
}, 60_000)

test('a restore, even repeated, reverts no erasure, consent withdrawal, card removal or kiosk revocation', async () => {
  const { site, data, file } = await createSiteFixture()
  await createAccount(site, system, {
    username: 'admin',
    password: 'plum kettle harbour',
    role: 'administrator',
  })
  for (const id of ['erased', 'kept', 'withdrew']) await insertEnrolledPerson(site, id)
  await site.db
    .insertInto('doors')
    .values({
      id: 'd',
      name: 'd',
      mode: 'confirmed',
      lockdown: 0,
      unlockSeconds: 5,
      lock: new Uint8Array(1),
      createdAt: 0,
    })
    .execute()
  await site.db.insertInto('kiosks').values({ id: 'k', doorId: 'd', hash: 'h', pairedAt: 0 }).execute()
  await backupSite({ data }, file)
  await site.db.deleteFrom('people').where('id', '=', 'erased').execute()
  await site.db.deleteFrom('templates').where('id', '=', 'withdrew').execute()
  await site.db
    .updateTable('people')
    .set({ consentedAt: null, cardHash: null })
    .where('id', '=', 'withdrew')
    .execute()
  await site.db.deleteFrom('doors').execute()
  for (const event of [{ personId: 'erased' }, { personId: 'withdrew' }, { doorId: 'd' }])
    await appendEvent(site, event)
  await site.close()
  for (let round = 0; round < 2; round++) {
    await restoreSite({ data }, file)
    const restored = await openTestSite({ data })
    expect(
      await restored.db
        .selectFrom('people')
        .select(['id', 'consentedAt', 'cardHash'])
        .orderBy('id')
        .execute(),
    ).toEqual([
      { id: 'kept', consentedAt: 1, cardHash: 'kept' },
      { id: 'withdrew', consentedAt: null, cardHash: null },
    ])
    expect(
      await Promise.all(['templates', 'doors', 'kiosks'].map((table) => readIds(restored, table))),
    ).toEqual([['kept'], ['d'], []])
    expect((await verifyAudit(restored)).intact).toBe(true)
    await restored.close()
  }
})

test('an invalid backup changes nothing, and a valid one replaces a corrupt site', async () => {
  const { site, root, data, file } = await createSiteFixture()
  await insertEnrolledPerson(site, 'p')
  await backupSite({ data }, file)
  await expect(backupSite({ data }, file)).rejects.toThrow(/already exists/)
  await expect(backupSite({ data: join(root, 'typo') }, `${file}2`)).rejects.toThrow(/no site/)
  await backupSite({ data: (await createTestSite()).data }, join(root, 'foreign.db'))
  await site.close()
  const database = join(data, 'site.db')
  const originalBytes = readFileSync(database)
  writeFileSync(join(root, 'cut.db'), readFileSync(file).subarray(0, 50_000))
  writeFileSync(join(root, 'text.db'), 'hello')
  for (const [name, message] of Object.entries({
    cut: /damaged/,
    text: /not a backup/,
    foreign: /wrong key/,
  })) {
    await expect(restoreSite({ data }, join(root, `${name}.db`))).rejects.toThrow(message)
  }
  expect(readFileSync(database).equals(originalBytes)).toBe(true)
  expect(readdirSync(data).filter((name) => !name.startsWith('site.'))).toEqual([])
  rmSync(database)
  writeFileSync(database, 'damaged'.repeat(1000))
  await restoreSite({ data, oldDatabaseLost: true }, file)
  expect(await readIds(await openTestSite({ data }), 'people')).toEqual(['p'])
})

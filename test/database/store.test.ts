import { join } from 'node:path'
import { sql } from 'kysely'
import { expect, inject, onTestFinished, test } from 'vitest'
import { Migrator, NewerFormatError } from '../../src/database/migrator.ts'
import { openPostgres } from '../../src/database/postgres.ts'
import { openSqlite } from '../../src/database/sqlite.ts'
import { createTempDirectory } from '../support/files.ts'
import { createDatabase } from '../support/postgres.ts'

/** Neither database may block in these tests, so a short timeout turns a deadlock into a failure. */
const DEADLOCK_TIMEOUT = { timeout: 20_000 }

const createItemsTable = (trx) => sql`create table items (id integer primary key, data bytea)`.execute(trx)
const insertItem = (trx, id) => trx.insertInto('items').values({ id }).execute()
const readIds = async (db) =>
  (await db.selectFrom('items').select('id').orderBy('id').execute()).map(({ id }) => id)

/** Returns a function that opens one new, empty database, of the kind that the test project uses. */
async function createStoreFactory() {
  const postgres = inject('postgres')
  const location = postgres ? await createDatabase(postgres) : join(createTempDirectory({}), 'test.db')
  return () => {
    const store = postgres ? openPostgres(location) : openSqlite(location)
    onTestFinished(store.close)
    return store
  }
}

async function createStore() {
  const openStore = await createStoreFactory()
  const store = openStore()
  await store.write(createItemsTable)
  await store.write((trx) => insertItem(trx, 1))
  return { store, openStore }
}

/** Starts a transaction that inserts `id`, and keeps it open until `commit` is called. */
async function beginLongWrite(store, id) {
  const [started, finished] = [Promise.withResolvers(), Promise.withResolvers()]
  const write = store.write(async (trx) => {
    await insertItem(trx, id)
    started.resolve()
    await finished.promise
  })
  const commit = () => (finished.resolve(), write)
  onTestFinished(commit)
  await started.promise
  return commit
}

test('a read does not wait for a long write, or for writes queued behind it', DEADLOCK_TIMEOUT, async () => {
  const { store } = await createStore()
  const commit = await beginLongWrite(store, 2)
  const queuedWrites = Array.from({ length: 20 }, (_, i) => store.write((trx) => insertItem(trx, 3 + i)))
  expect(await readIds(store.db)).toEqual([1])
  await Promise.all([commit(), ...queuedWrites])
  expect(await readIds(store.db)).toHaveLength(22)
})

test('a read of committed data inside a write does not deadlock', DEADLOCK_TIMEOUT, async () => {
  const { store } = await createStore()
  await store.write(async (trx) => {
    await insertItem(trx, 2)
    expect([await readIds(trx), await readIds(store.db)]).toEqual([[1, 2], [1]])
    const withCommonTable = store.db.with('copy', (db) => db.selectFrom('items').select('id'))
    expect(await withCommonTable.selectFrom('copy').selectAll().execute()).toEqual([{ id: 1 }])
  })
})

test('concurrent writes through two handles are serialized', async () => {
  const { store, openStore } = await createStore()
  const stores = [store, openStore()]
  const insertNext = async (trx) => insertItem(trx, (await readIds(trx)).length + 1)
  await Promise.all(Array.from({ length: 40 }, (_, i) => stores[i % 2].write(insertNext)))
  expect(await readIds(store.db)).toHaveLength(41)
})

test('a failed write is rolled back, and its transaction accepts no later query', async () => {
  const { store } = await createStore()
  let leakedTransaction
  const failingWrite = store.write(async (trx) => {
    leakedTransaction = trx
    await insertItem(trx, 2)
    throw new Error('failed')
  })
  await expect(failingWrite).rejects.toThrow('failed')
  await expect(insertItem(leakedTransaction, 3)).rejects.toThrow(/transaction/i)
  expect(await readIds(store.db)).toEqual([1])
})

test('close waits for pending writes and rejects later ones', async () => {
  const { store, openStore } = await createStore()
  const commit = await beginLongWrite(store, 2)
  const closing = store.close()
  await Promise.all([commit(), closing])
  await expect(store.write((trx) => insertItem(trx, 3))).rejects.toMatchObject({ code: 'unavailable' })
  expect(await readIds(openStore().db)).toEqual([1, 2])
})

test('round-trips byte views and large integers, and rejects NUL characters', async () => {
  const { store } = await createStore()
  const data = new Uint8Array([9, 0, 1, 2]).subarray(1)
  await store.db.updateTable('items').set({ data }).execute()
  expect(await store.db.selectFrom('items').select('data').execute()).toEqual([
    { data: new Uint8Array([0, 1, 2]) },
  ])
  const { rows } = await sql`select cast(${Number.MAX_SAFE_INTEGER} as bigint) as value`.execute(store.db)
  expect(rows).toEqual([{ value: Number.MAX_SAFE_INTEGER }])
  await expect(sql`select ${'a\0b'}`.execute(store.db)).rejects.toMatchObject({ code: 'invalid' })
})

test('migrations apply once and atomically, and a newer or unrelated schema is rejected', async () => {
  const store = (await createStoreFactory())()
  const migrations = [createItemsTable, (trx) => insertItem(trx, 1)]
  const runMigrations = (list) => {
    const migrator = new Migrator('items', list)
    return store.write(async (trx) => migrator.migrate(trx, await migrator.getVersion(trx)))
  }
  await runMigrations(migrations.slice(0, 1))
  await expect(runMigrations([...migrations, () => Promise.reject(new Error('failed'))])).rejects.toThrow(
    'failed',
  )
  expect(await readIds(store.db)).toEqual([])
  await runMigrations(migrations)
  await runMigrations(migrations)
  expect(await readIds(store.db)).toEqual([1])
  await expect(runMigrations(migrations.slice(0, 1))).rejects.toThrow(NewerFormatError)
  await expect(new Migrator('other', migrations).getVersion(store.db)).rejects.toThrow(/another program/)
})

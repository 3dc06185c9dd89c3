import { readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'kysely'
import { expect, test } from 'vitest'
import { getErrorCode } from '../../src/database/errors.ts'
import { tryLockFile } from '../../src/database/file-lock.ts'
import { SqliteConnection } from '../../src/database/sqlite-connection.ts'
import { openSqlite } from '../../src/database/sqlite.ts'
import { createTempDirectory } from '../support/files.ts'

const createPath = () => join(createTempDirectory({}), 'test.db')

test('SQLite is at least 3.51.3, which fixes the loss of commits on a concurrent WAL reset', () => {
  using connection = new SqliteConnection(':memory:')
  const [{ version }] = connection.query('select sqlite_version() as version').rows
  expect(version.localeCompare('3.51.3', 'en', { numeric: true })).toBeGreaterThanOrEqual(0)
})

test('binds whole numbers as integers, and rejects types that no column has', () => {
  using connection = new SqliteConnection(':memory:')
  expect(connection.query('select typeof(?) as a, typeof(?) as b', [1, 1.5]).rows).toEqual([
    { a: 'integer', b: 'real' },
  ])
  for (const value of [true, undefined, {}])
    expect(() => connection.query('select ?', [value])).toThrow(`type ${typeof value}`)
})

test('maps extended result codes to their primary code', () => {
  const SQLITE_IOERR_WRITE = 778
  expect(getErrorCode({ code: 'ERR_SQLITE_ERROR', errcode: SQLITE_IOERR_WRITE })).toBe('SQLITE_IOERR')
  const path = createPath()
  writeFileSync(path, 'not a database'.repeat(100))
  expect(() => openSqlite(path)).toThrow(expect.toSatisfy((error) => getErrorCode(error) === 'SQLITE_NOTADB'))
})

test('scrub truncates the write-ahead log once a reader ends, and close removes it', async () => {
  const directory = createTempDirectory({})
  const path = join(directory, 'test.db')
  {
    await using store = openSqlite(path)
    await sql`create table items (id integer)`.execute(store.db)
    using reader = new SqliteConnection(path)
    reader.exec('begin; select * from items')
    await store.scrub(['items'])
    expect(statSync(`${path}-wal`).size).toBeGreaterThan(0)
    reader.exec('commit')
    await expect.poll(() => statSync(`${path}-wal`).size, { timeout: 30_000 }).toBe(0)
  }
  expect(readdirSync(directory)).toEqual(['test.db'])
})

test.each([
  ['shared', 'shared', true],
  ['shared', 'exclusive', false],
  ['exclusive', 'shared', false],
  ['exclusive', 'exclusive', false],
])('a held %s file lock allows a %s lock: %s', (heldMode, requestedMode, expected) => {
  const path = createPath()
  const canLock = () => {
    using lock = tryLockFile(path, requestedMode)
    return lock !== undefined
  }
  {
    using _lock = tryLockFile(path, heldMode)
    expect(canLock()).toBe(expected)
  }
  expect(canLock()).toBe(true)
})

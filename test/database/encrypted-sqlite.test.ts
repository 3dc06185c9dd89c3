import { randomBytes } from 'node:crypto'
import { mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { sql } from 'kysely'
import { expect, it, onTestFinished } from 'vitest'
import { deriveSiteKeys } from '../../src/access-control/storage/keys.ts'
import { openEncryptedSqlite } from '../../src/database/index.ts'

async function createDatabase() {
  const directory = mkdtempDisposableSync(join(tmpdir(), 'facespace-encrypted-'))
  onTestFinished(() => directory.remove())
  const [path, keys] = [join(directory.path, 'test.db'), { ...deriveSiteKeys(randomBytes(32)) }]
  const open = (cipher = keys) => openEncryptedSqlite(path, cipher)
  await using store = open()
  await run(
    store,
    'create table notes (id integer primary key, title text unique, bytes blob)',
    `insert into notes values (1, 'first secret', x'0001'), (2, 'second secret', null)`,
  )
  return { directory: directory.path, path, keys, open }
}

const run = (store, ...statements) =>
  store.write(async (trx) => {
    for (const statement of statements) await sql.raw(statement).execute(trx)
  })
const readNotes = (store) => store.db.selectFrom('notes').selectAll().orderBy('id').execute()

it('reopens with exactly the committed rows, after any sequence of writes', async () => {
  const { open } = await createDatabase()
  const statement = fc
    .tuple(fc.nat(4), fc.nat(5), fc.nat(5))
    .map(
      ([kind, a, b]) =>
        [
          `insert into notes values (${a}, 't${b}', x'0${b}')`,
          `insert or replace into notes values (${a}, 't${b}', null)`,
          `update notes set id = ${b} where id = ${a}`,
          `delete from notes where id = ${a}`,
          'delete from notes',
        ][kind],
    )
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(statement, { maxLength: 3 }), { maxLength: 6 }),
      async (transactions) => {
        const store = open()
        // A constraint violation rolls its transaction back.
        for (const statements of transactions) await run(store, ...statements).catch(() => {})
        const expected = await readNotes(store)
        await store.close()
        await using reopened = open()
        expect(await readNotes(reopened)).toEqual(expected)
      },
    ),
    { seed: 1, numRuns: 25 },
  )
})

it('keeps its rows through a change of schema, and shows no value in its files', async () => {
  const { open, directory } = await createDatabase()
  const store = open()
  await run(
    store,
    'alter table notes drop column bytes',
    'alter table notes add column rank integer default 7',
  )
  await run(store, `insert into notes values (3, 'third secret', 1)`)
  for (const name of readdirSync(directory))
    expect(readFileSync(join(directory, name)).includes('secret')).toBe(false)
  await store.close()
  await using reopened = open()
  expect((await readNotes(reopened)).map(({ rank }) => rank)).toEqual([7, 7, 1])
})

it('rolls a transaction back if it cannot be stored', async () => {
  const { open, keys } = await createDatabase()
  await using store = open()
  const { encrypt } = keys
  keys.encrypt = () => {
    throw new Error('No space.')
  }
  await expect(run(store, 'delete from notes where id = 1')).rejects.toThrow('No space.')
  expect(await readNotes(store)).toHaveLength(2)
  keys.encrypt = encrypt
  await run(store, 'delete from notes where id = 2')
  await using reopened = open()
  expect(await readNotes(reopened)).toMatchObject([{ id: 1 }])
})

it('refuses another key, a missing row and an outdated row', async () => {
  const { open, path } = await createDatabase()
  expect(() => open(deriveSiteKeys(randomBytes(32)))).toThrow('is damaged, or was written with another key')
  using file = new DatabaseSync(path)
  const { data } = file.prepare(`select data from rows where name = 'notes' and id = 1`).get()
  const store = open()
  await run(store, `update notes set title = 'changed' where id = 1`)
  await store.close()
  file.prepare(`update rows set data = ? where name = 'notes' and id = 1`).run(data)
  expect(() => open()).toThrow('is damaged')
  file.exec(`delete from rows where name = 'notes' and id = 1`)
  expect(() => open()).toThrow('is damaged')
})

/**
 * A SQLite database that lives in memory, and is mirrored row by row in an encrypted file. A transaction commits only
 * after its rows are durable in that file, which shows nothing but table names and row counts and sizes.
 */
import { deserialize, serialize } from 'node:v8'
import { InputError, quote } from '../core/index.ts'
import { SqliteConnection } from './sqlite-connection.ts'
import { createSqliteStore, DURABILITY_PRAGMAS, type SqliteBackend } from './sqlite.ts'
import type { Store } from './store.ts'

export interface RowCipher {
  /** Authenticated encryption, whose output ends in its authentication tag. */
  encrypt(plaintext: Uint8Array, associatedData: string): Uint8Array
  decrypt(ciphertext: Uint8Array, associatedData: string): Uint8Array
  /** Returns a MAC in base64url. */
  computeMac(purpose: string, text: string): string
}

/** `name` is a table, and `id` a rowid in it. */
interface RowAddress {
  readonly name: string
  readonly id: number
}
type StoredRow = RowAddress & { readonly data: Uint8Array }

/** No table has an empty name. The schema sorts before every row. */
const SCHEMA_ADDRESS: RowAddress = { name: '', id: 0 }
const DIGEST_ADDRESS: RowAddress = { name: '', id: 1 }
const TAG_BYTES = 16

const getAssociatedData = ({ name, id }: RowAddress): string => `row:${name}:${id}`

class EncryptedBackend implements SqliteBackend {
  readonly reader: SqliteConnection
  readonly writer: SqliteConnection
  readonly file: SqliteConnection
  readonly #cipher: RowCipher
  readonly #connections: DisposableStack
  /** The XOR of the MACs of all stored rows, which detects a row that was removed or replaced by an older one. */
  #digest: bigint = 0n
  #schemaVersion: number

  constructor(path: string, cipher: RowCipher) {
    using stack = new DisposableStack()
    this.#cipher = cipher
    this.file = stack.use(new SqliteConnection(path))
    this.file.exec(`pragma journal_mode = wal; ${DURABILITY_PRAGMAS};
      create table if not exists rows (name text not null, id integer not null, data blob not null, primary key (name, id))`)
    this.reader = this.writer = stack.use(new SqliteConnection(':memory:'))
    // Without recursive triggers, a row that "insert or replace" deletes would fire none.
    this.writer.exec(`pragma temp_store = memory; pragma recursive_triggers = on; pragma foreign_keys = off;
      create temp table "changedRows" (name text, id integer)`)
    if (!this.#loadRows()) throw new InputError(`${quote(path)} is damaged, or was written with another key.`)
    this.#createTriggers()
    this.#schemaVersion = this.#getSchemaVersion()
    this.#connections = stack.move()
  }

  commit(): void {
    const schemaVersion = this.#getSchemaVersion()
    const changed = this.writer.query<RowAddress>('select distinct name, id from "changedRows"').rows
    let digest = this.#digest
    if (changed.length > 0 || schemaVersion !== this.#schemaVersion) {
      this.writer.query('delete from "changedRows"')
      this.file.query('begin immediate')
      try {
        digest =
          schemaVersion === this.#schemaVersion ? digest ^ this.#saveRows(changed) : this.#saveAllRows()
        this.#saveValue(DIGEST_ADDRESS, digest)
        this.file.query('commit')
      } finally {
        if (this.file.isTransaction) this.file.query('rollback')
      }
    }
    this.writer.query('commit')
    this.#digest = digest
    this.#schemaVersion = schemaVersion
  }

  [Symbol.dispose](): void {
    this.#connections.dispose()
  }

  #getSchemaVersion(): number {
    return this.writer.query<{ schema_version: number }>('pragma main.schema_version').rows[0].schema_version
  }

  #listTables(): string[] {
    const { rows } = this.writer.query<{ name: string }>(
      `select name from sqlite_schema where type = 'table'`,
    )
    return rows.map(({ name }) => name)
  }

  #computeRowMac(data: Uint8Array): bigint {
    const mac = this.#cipher.computeMac('stored row', data.subarray(-TAG_BYTES).toBase64())
    return BigInt(`0x${Buffer.from(mac, 'base64url').toString('hex')}`)
  }

  #createTriggers(): void {
    for (const name of this.#listTables()) {
      for (const [event, versions] of Object.entries({
        insert: ['new'],
        update: ['old', 'new'],
        delete: ['old'],
      })) {
        const values = versions.map((version) => `('${name}', ${version}.rowid)`).join()
        this.writer.exec(`drop trigger if exists temp."${name}_${event}";
          create temp trigger "${name}_${event}" after ${event} on main."${name}"
          begin insert into "changedRows" values ${values}; end`)
      }
    }
  }

  /** Returns whether the file is intact. */
  #loadRows(): boolean {
    const insertStatements = new Map<string, string>()
    const createInsertStatement = (name: string): string => {
      const { rows } = this.writer.query<{ name: string }>('select name from pragma_table_info(?)', [name])
      return `insert into "${name}" (rowid, ${rows.map((column) => `"${column.name}"`).join()}) values (?${', ?'.repeat(rows.length)})`
    }
    let expectedDigest = 0n
    this.writer.query('begin')
    for (const row of this.file.prepare('select * from rows order by name, id').iterate()) {
      const { name, id, data } = row as unknown as StoredRow
      try {
        const value = deserialize(this.#cipher.decrypt(data, getAssociatedData({ name, id })))
        if (name === DIGEST_ADDRESS.name && id === DIGEST_ADDRESS.id) {
          expectedDigest = value
          continue
        }
        if (name === SCHEMA_ADDRESS.name) this.writer.exec(value)
        else
          this.writer.query(insertStatements.getOrInsertComputed(name, createInsertStatement), [id, ...value])
      } catch {
        return false
      }
      this.#digest ^= this.#computeRowMac(data)
    }
    this.writer.query('commit')
    return this.#digest === expectedDigest
  }

  /** Stores `value`, or deletes the row if it is undefined. Returns the XOR of the old and new rows' MACs. */
  #saveValue(address: RowAddress, value: unknown): bigint {
    const key = [address.name, address.id]
    const [old] = this.file.query<StoredRow>(
      'delete from rows where name = ? and id = ? returning data',
      key,
    ).rows
    const oldMac = old ? this.#computeRowMac(old.data) : 0n
    if (value === undefined) return oldMac
    const data = this.#cipher.encrypt(serialize(value), getAssociatedData(address))
    this.file.query('insert into rows values (?, ?, ?)', [...key, data])
    return oldMac ^ this.#computeRowMac(data)
  }

  /** Returns the change of the digest. */
  #saveRows(addresses: readonly RowAddress[]): bigint {
    return addresses.reduce((digest, address) => {
      const [row] = this.writer.query<object>(`select * from "${address.name}" where rowid = ?`, [
        address.id,
      ]).rows
      return digest ^ this.#saveValue(address, row && Object.values(row))
    }, 0n)
  }

  /** Replaces the file's contents after a change of schema. Returns the new digest. */
  #saveAllRows(): bigint {
    this.#createTriggers()
    this.file.query('delete from rows')
    const { rows } = this.writer.query<{ sql: string }>(
      `select sql from sqlite_schema where sql is not null order by type <> 'table'`,
    )
    const addresses = this.#listTables().flatMap(
      (name) => this.writer.query<RowAddress>(`select ? as name, rowid as id from "${name}"`, [name]).rows,
    )
    return this.#saveValue(SCHEMA_ADDRESS, rows.map(({ sql }) => sql).join(';')) ^ this.#saveRows(addresses)
  }
}

/**
 * Opens the database in the file `path`, which only one process may use at a time. Unlike `openSqlite`, it enforces no
 * foreign keys, and a read during a transaction sees that transaction's uncommitted rows.
 */
export function openEncryptedSqlite<Tables>(path: string, cipher: RowCipher): Store<Tables> {
  return createSqliteStore(new EncryptedBackend(path, cipher))
}

import type { Kysely, Transaction } from 'kysely'
import { InputError } from '../core/index.ts'

type MigrationTables = { migrations: { version: number } }

export class NewerFormatError extends InputError {}

/** Applies numbered migrations in the caller's transaction. Kysely's migrator uses no transaction and no lock on SQLite. */
export class Migrator<Tables extends MigrationTables> {
  readonly #requiredTable: string
  readonly #migrations: readonly ((trx: Transaction<Tables>) => Promise<void>)[]

  /** `requiredTable` exists in every version, and distinguishes this schema from another program's. */
  constructor(
    requiredTable: keyof Tables & string,
    migrations: readonly ((trx: Transaction<Tables>) => Promise<void>)[],
  ) {
    this.#requiredTable = requiredTable
    this.#migrations = migrations
  }

  get latestVersion(): number {
    return this.#migrations.length
  }

  /** Returns the number of applied migrations, or 0 if `db` is empty. Throws for a newer or unrelated schema. */
  async getVersion(db: Kysely<Tables>): Promise<number> {
    const tables = (await db.introspection.getTables())
      .filter(({ isView }) => !isView)
      .map(({ name }) => name)
    if (tables.length === 0) return 0
    if (!tables.includes('migrations') || !tables.includes(this.#requiredTable))
      throw new InputError('This database belongs to another program. Give facespace one of its own.')
    const rows = await (db as unknown as Kysely<MigrationTables>)
      .selectFrom('migrations')
      .select('version')
      .execute()
    const version = Math.max(0, ...rows.map((row) => row.version))
    if (version <= this.latestVersion) return version
    throw new NewerFormatError(
      `This database is from a newer version of facespace (format ${version}; this one reads up to ${this.latestVersion}). Upgrade facespace. Nothing was changed.`,
    )
  }

  /** Applies every migration after `currentVersion`. */
  async migrate(trx: Transaction<Tables>, currentVersion: number): Promise<void> {
    if (currentVersion === 0) {
      await trx.schema
        .createTable('migrations')
        .addColumn('version', 'integer', (column) => column.primaryKey())
        .execute()
    }
    for (let version = currentVersion + 1; version <= this.latestVersion; version++) {
      await this.#migrations[version - 1](trx)
      await (trx as unknown as Kysely<MigrationTables>).insertInto('migrations').values({ version }).execute()
    }
  }
}

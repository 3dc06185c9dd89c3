import { Migrator } from '../../database/index.ts'
import { createTables } from './migration-1.ts'
import { addRestrictionTables } from './migration-2.ts'
import { migrateToFormat3 } from './migration-3/index.ts'
import type { Tables } from './schema.ts'

/** The list is append-only: a migration's position is the format version that it produces. */
export const siteMigrator: Migrator<Tables> = new Migrator<Tables>('site', [
  createTables,
  addRestrictionTables,
  migrateToFormat3,
])

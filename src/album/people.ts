/** Finds and creates people by name. */
import { normalizeLabel } from '../core/index.ts'
import type { AlbumDatabase, AlbumTransaction, PersonRow } from './schema.ts'

export const MAX_NAME_LENGTH = 200

/** Replaces the characters that XML cannot hold, and normalizes as a model's labels are. */
export const normalizeName = (name: string): string =>
  normalizeLabel(name.toWellFormed().replaceAll(/[\p{Cc}\ufffe\uffff]/gu, ' '))

/** Names that differ only in letter case are one person. */
export const getNameKey = (name: string): string => normalizeName(name).toLowerCase()

export const findPersonByName = (db: AlbumDatabase, name: string): Promise<PersonRow | undefined> =>
  db
    .selectFrom('people')
    .selectAll()
    .where('name_key', '=', getNameKey(name))
    .orderBy('id')
    .executeTakeFirst()

export const insertConfirmedPerson = (trx: AlbumTransaction, name: string | null): Promise<PersonRow> =>
  trx
    .insertInto('people')
    .values({ name, name_key: name && getNameKey(name), is_confirmed: 1 })
    .returningAll()
    .executeTakeFirstOrThrow()

export const findOrInsertPerson = async (trx: AlbumTransaction, name: string): Promise<PersonRow> =>
  (await findPersonByName(trx, name)) ?? insertConfirmedPerson(trx, name)

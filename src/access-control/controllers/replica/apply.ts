/** Writes the server's rows to the replica. */
import { splitIntoBatches } from '../../../database/index.ts'
import { clearAlarms } from '../../alarms/alarms.ts'
import { abandonAttempts } from '../../attempts/abandon.ts'
import type { Site, Transaction } from '../../context.ts'
import { decryptDevice, isRewired } from '../../devices/inputs/devices.ts'
import type { Tables } from '../../storage/schema.ts'
import type { SnapshotUpdate } from '../protocol.ts'
import { toUntyped } from '../scope.ts'
import { getRowKey, REPLICATED_TABLES, type ReplicatedTable, type Row, type RowSets } from '../tables.ts'

const PERSON_TABLES = REPLICATED_TABLES.filter(({ scope }) => scope === 'person')

/** An unchanged value keeps its ciphertext from `oldRow`, because a new one would make its device reconnect. */
function encryptColumns({ keys }: Site, { encrypted = {} }: ReplicatedTable, row: Row, oldRow?: Row): Row {
  const result = { ...row }
  for (const [field, getAssociatedData] of Object.entries(encrypted)) {
    if (typeof row[field] !== 'string') continue
    const [associatedData, old] = [getAssociatedData!(row), oldRow?.[field] as Uint8Array | undefined]
    const isUnchanged = old && keys.decrypt(old, associatedData).toBase64() === row[field]
    result[field] = isUnchanged ? old : keys.encrypt(Uint8Array.fromBase64(row[field]), associatedData)
  }
  return result
}

/** Replaces the rows of `table`. A row that stays keeps its local and reported columns. */
async function replaceRows(
  replica: Site,
  trx: Transaction,
  table: ReplicatedTable,
  rows: readonly Row[],
): Promise<void> {
  const db = toUntyped(trx)
  const oldRows = await db.deleteFrom(table.name).returningAll().execute()
  const oldRowsByKey = new Map(oldRows.map((row) => [getRowKey(table, row), row]))
  const newRows = rows.map((row) => {
    const oldRow = oldRowsByKey.get(getRowKey(table, row))
    const newRow = { ...oldRow, ...encryptColumns(replica, table, row, oldRow) }
    if (oldRow) for (const column of table.reported ?? []) newRow[column] = oldRow[column]
    return newRow
  })
  for (const batch of splitIntoBatches(newRows)) await db.insertInto(table.name).values(batch).execute()
}

async function deletePeople(trx: Transaction, personIds: readonly string[]): Promise<void> {
  for (const ids of splitIntoBatches(personIds))
    for (const { name, column } of PERSON_TABLES)
      await toUntyped(trx).deleteFrom(name).where(column!, 'in', ids).execute()
}

/** Drops the state of doors and kiosks that are gone, and of devices that are gone or rewired, as the server has. */
async function deleteObsoleteState(
  replica: Site,
  trx: Transaction,
  oldDevices: readonly Tables['devices'][],
): Promise<void> {
  const [doorIds, kioskIds] = [trx.selectFrom('doors').select('id'), trx.selectFrom('kiosks').select('id')]
  await abandonAttempts(replica, trx, (eb) => eb('kioskId', 'not in', kioskIds))
  await trx.deleteFrom('doorStates').where('doorId', 'not in', doorIds).execute()
  await trx.deleteFrom('alarms').where('doorId', 'is not', null).where('doorId', 'not in', doorIds).execute()
  const devices = new Map((await trx.selectFrom('devices').selectAll().execute()).map((row) => [row.id, row]))
  for (const device of oldDevices) {
    const current = devices.get(device.id)
    if (current && !isRewired(decryptDevice(replica, device), decryptDevice(replica, current))) continue
    await trx.deleteFrom('deviceStates').where('deviceId', '=', device.id).execute()
    await clearAlarms(replica, trx, device.id)
  }
}

/** Returns whether any people were deleted because their groups lost their rules. */
async function replaceTables(replica: Site, trx: Transaction, rowSets: RowSets): Promise<boolean> {
  const oldGroups = await trx.selectFrom('groups').select('id').execute()
  const oldDevices = await trx.selectFrom('devices').selectAll().execute()
  for (const table of REPLICATED_TABLES)
    if (rowSets[table.name]) await replaceRows(replica, trx, table, rowSets[table.name])
  await deleteObsoleteState(replica, trx, oldDevices)
  if (oldGroups.every((old) => rowSets.groups.some(({ id }) => id === old.id))) return false
  const members = trx.selectFrom('memberships').innerJoin('groups', 'groups.id', 'groupId').select('personId')
  const orphans = await trx.selectFrom('people').select('id').where('id', 'not in', members).execute()
  await deletePeople(
    trx,
    orphans.map(({ id }) => id),
  )
  return orphans.length > 0
}

/** Runs last, because the gallery cache can read during the transaction, and takes a new revision as complete. */
async function publishRevision(trx: Transaction): Promise<void> {
  await trx
    .updateTable('site')
    .set((eb) => ({ revision: eb('revision', '+', 1) }))
    .execute()
}

export async function applyUpdate(replica: Site, trx: Transaction, update: SnapshotUpdate): Promise<void> {
  const { tables, people, stalePersonIds, isReset } = update
  const hasDeletedPeople = tables !== undefined && (await replaceTables(replica, trx, tables.rows))
  if (!hasDeletedPeople && !isReset && people.ids.length === 0) return
  if (isReset) {
    const heldIds = new Set((await trx.selectFrom('people').select('id').execute()).map(({ id }) => id))
    await deletePeople(trx, [...heldIds.difference(new Set(stalePersonIds))])
  }
  await deletePeople(trx, people.ids)
  const { revision } = await trx.selectFrom('site').select('revision').executeTakeFirstOrThrow()
  for (const table of PERSON_TABLES) {
    const overrides = table.name === 'people' && { revision: revision + 1 }
    const rows = (people.rows[table.name] ?? []).map((row) => ({
      ...encryptColumns(replica, table, row),
      ...overrides,
    }))
    // A card may still be stored under its previous holder, whose own update is yet to come.
    for (const batch of splitIntoBatches(rows))
      await toUntyped(trx).insertInto(table.name).orReplace().values(batch).execute()
  }
  await publishRevision(trx)
}

export async function deleteAllPeople(trx: Transaction): Promise<void> {
  for (const { name } of PERSON_TABLES) await toUntyped(trx).deleteFrom(name).execute()
  await publishRevision(trx)
}

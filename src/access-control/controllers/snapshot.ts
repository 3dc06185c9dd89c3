/** Reads the part of a controller's snapshot that has changed. */
import { hash } from 'node:crypto'
import type { Database, Site } from '../context.ts'
import { listChangeEvents } from './changes.ts'
import { type Cursor, MAX_PEOPLE_PER_SYNC, type SnapshotUpdate, type SyncRequest } from './protocol.ts'
import { filterMembers, isOneOf, listMembers, loadScope, type Scope, toUntyped } from './scope.ts'
import {
  REPLICATED_TABLES,
  type ReplicatedTable,
  type Row,
  type RowSets,
  SHARED_MAC_PURPOSES,
} from './tables.ts'

/** A damaged ciphertext is sent as an empty value, so that it fails only for its own person or door, as on the server. */
function decryptColumn(site: Site, ciphertext: unknown, associatedData: string): string {
  try {
    return site.keys.decrypt(ciphertext as Uint8Array, associatedData).toBase64()
  } catch {
    return ''
  }
}

async function readRows(site: Site, table: ReplicatedTable, ids: readonly string[]): Promise<Row[]> {
  const { name, column, filter = {}, masked, encrypted = {}, local = [] } = table
  const rows = await toUntyped(site.db)
    .selectFrom(name)
    .selectAll()
    .where((eb) => eb.and(filter))
    .$if(column !== undefined, (query) => query.where(isOneOf(column!, ids)))
    .execute()
  for (const row of rows) {
    for (const [field, getAssociatedData] of Object.entries(encrypted))
      if (row[field] !== null) row[field] = decryptColumn(site, row[field], getAssociatedData!(row))
    for (const field of local) delete row[field]
    Object.assign(row, masked)
  }
  return rows
}

async function readTables(site: Site, scope: Scope): Promise<NonNullable<SnapshotUpdate['tables']>> {
  const rows: RowSets = {}
  for (const table of REPLICATED_TABLES) {
    if (table.scope !== 'person' && !table.isUploadOnly)
      rows[table.name] = await readRows(site, table, table.scope === 'site' ? [] : scope[table.scope])
  }
  // Sorted, because PostgreSQL returns updated rows in another order.
  const texts = REPLICATED_TABLES.flatMap(({ name, reported }) =>
    (rows[name] ?? []).map(
      (row) => name + JSON.stringify(row, (key, value) => (reported?.includes(key) ? undefined : value)),
    ),
  )
  const macKeys = SHARED_MAC_PURPOSES.map((purpose) => [purpose, site.keys.exportMacKey(purpose).toBase64()])
  return {
    digest: hash('sha256', texts.sort().join(), 'base64url'),
    rows,
    macKeys: Object.fromEntries(macKeys),
  }
}

async function readPeople(site: Site, groupIds: readonly string[], ids: readonly string[]): Promise<RowSets> {
  const members = [...(await filterMembers(site.db, groupIds, ids))]
  const rows: RowSets = {}
  if (members.length === 0) return rows
  for (const table of REPLICATED_TABLES)
    if (table.scope === 'person') rows[table.name] = await readRows(site, table, members)
  return rows
}

/** A cursor is unknown once its event has been pruned, or replaced by a restore. */
async function isKnownCursor(db: Database, { seq, mac }: Cursor): Promise<boolean> {
  const event = await db.selectFrom('audit').select('mac').where('seq', '=', seq).executeTakeFirst()
  return event?.mac === mac
}

/** It uses no transaction, and reads the new cursor first: a change that is made meanwhile is sent again next time. */
export async function readSnapshotUpdate(
  site: Site,
  controllerId: string,
  request: SyncRequest,
): Promise<SnapshotUpdate> {
  const { db } = site
  const head = await db
    .selectFrom('audit')
    .select((eb) => [
      'seq',
      'mac',
      eb.selectFrom('site').select('revision').$asScalar().$notNull().as('revision'),
    ])
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirstOrThrow()
  let previous = request.cursor
  if (previous && previous.mac !== head.mac && !(await isKnownCursor(db, previous))) previous = undefined
  const events = previous && previous.seq < head.seq ? await listChangeEvents(db, previous.seq) : []
  if (events.some(({ kind }) => kind === 'site.restored')) previous = undefined

  // A request with a status also finds any change that was not logged.
  const isIdle =
    events.length === 0 &&
    previous?.revision === head.revision &&
    !request.status &&
    request.personIds.length === 0
  const scope = isIdle ? undefined : await loadScope(db, controllerId)
  const tables = scope && (await readTables(site, scope))
  const groupIds = scope?.group ?? previous!.groupIds

  const staleIds = new Set(previous ? events.flatMap(({ personIds }) => personIds) : [])
  if (previous && previous.revision !== head.revision) {
    for (const { id } of await db
      .selectFrom('people')
      .select('id')
      .where('revision', '>', previous.revision)
      .execute())
      staleIds.add(id)
  }
  const addedGroupIds = [...new Set(groupIds).difference(new Set(previous?.groupIds))]
  if (addedGroupIds.length > 0) for (const id of await listMembers(db, addedGroupIds)) staleIds.add(id)
  for (const id of request.personIds) staleIds.add(id)
  const stalePersonIds = [...staleIds]
  const ids = stalePersonIds.splice(0, MAX_PEOPLE_PER_SYNC)
  return {
    cursor: { ...head, groupIds: [...groupIds] },
    tables: tables?.digest === request.tablesDigest ? undefined : tables,
    people: { ids, rows: await readPeople(site, scope?.group ?? [], ids) },
    stalePersonIds,
    isReset: previous === undefined,
  }
}

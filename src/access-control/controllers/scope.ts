/** Which doors, groups and people belong in a controller's snapshot. */
import { type Expression, type Kysely, sql, type SqlBool } from 'kysely'
import { iterateBatches } from '../../database/index.ts'
import type { Database } from '../context.ts'
import type { Row } from './tables.ts'

/** The ids that select the rows of each scope. */
export type Scope = Readonly<Record<'door' | 'device' | 'doorGroup' | 'group', readonly string[]>>

/** For queries on a table whose name is a variable. */
export const toUntyped = (db: Database): Kysely<Record<string, Row>> =>
  db as unknown as Kysely<Record<string, Row>>

/** PostgreSQL rejects an empty list after `in`. */
export const isOneOf = (column: string, ids: readonly string[]): Expression<SqlBool> =>
  ids.length === 0 ? sql`1 = 0` : sql`${sql.ref(column)} in (${sql.join(ids)})`

export async function loadScope(db: Database, controllerId: string): Promise<Scope> {
  const doors = await db.selectFrom('doors').select('id').where('controllerId', '=', controllerId).execute()
  const doorIds = doors.map(({ id }) => id)
  const doorGroups = await db
    .selectFrom('doorGroupMembers')
    .select('doorGroupId')
    .distinct()
    .where(isOneOf('doorId', doorIds))
    .execute()
  const doorGroupIds = doorGroups.map(({ doorGroupId }) => doorGroupId)
  const rules = await db
    .selectFrom('rules')
    .select('groupId')
    .where(isOneOf('doorId', doorIds))
    .union(db.selectFrom('doorGroupRules').select('groupId').where(isOneOf('doorGroupId', doorGroupIds)))
    .execute()
  const devices = await db.selectFrom('devices').select('id').where(isOneOf('doorId', doorIds)).execute()
  return {
    door: doorIds,
    device: devices.map(({ id }) => id),
    doorGroup: doorGroupIds,
    group: rules.map(({ groupId }) => groupId),
  }
}

export async function listMembers(db: Database, groupIds: readonly string[]): Promise<string[]> {
  const rows = await db
    .selectFrom('memberships')
    .select('personId')
    .distinct()
    .where(isOneOf('groupId', groupIds))
    .execute()
  return rows.map(({ personId }) => personId)
}

/** Returns those of `personIds` who are in one of `groupIds`. */
export async function filterMembers(
  db: Database,
  groupIds: readonly string[],
  personIds: readonly string[],
): Promise<Set<string>> {
  const [groups, members] = [new Set(groupIds), new Set<string>()]
  for await (const ids of iterateBatches(personIds)) {
    const rows = await db.selectFrom('memberships').selectAll().where('personId', 'in', ids).execute()
    for (const { personId, groupId } of rows) if (groups.has(groupId)) members.add(personId)
  }
  return members
}

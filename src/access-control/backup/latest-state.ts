import type { Database } from '../context.ts'
import { readRevocationRecords, type RevocationRecords } from '../people/restrictions.ts'
import type { Tables } from '../storage/schema.ts'
import { CARRIED_OVER_KIND } from './difference.ts'
import { type ApiRows, readApiRows } from './reconcile-api-keys.ts'
import { type DeviceConfiguration, readDeviceConfiguration } from './reconcile-devices.ts'

/**
 * The state of the database that a restore replaces. `people` and `changedDoorIds` cover only what its audit
 * log references since the backup.
 */
export interface LatestState {
  /** By person id. The value is undefined for an erased person. */
  readonly people: Map<string, Tables['people'] | undefined>
  readonly templates: Tables['templates'][]
  readonly additionalCards: Tables['additionalCards'][]
  readonly exemptions: Tables['exemptions'][]
  readonly remembered: RevocationRecords
  readonly changedDoorIds: Set<string>
  readonly lookAlikes: Tables['lookAlikes'][]
  readonly controllers: Tables['controllers'][]
  readonly activeAlarms: Tables['alarms'][]
  readonly kioskIds: Set<string>
  readonly accounts: Tables['accounts'][]
  readonly integrations: Tables['integrations'][]
  readonly apiRows: ApiRows
  readonly deviceConfiguration: DeviceConfiguration
  readonly site: Tables['site']
  readonly holidays: Tables['holidays'][]
  /** All doors, changed or not. */
  readonly doorsById: Map<string, Tables['doors']>
  readonly rules: Tables['rules'][]
  readonly doorGroups: {
    readonly changedIds: Set<string>
    readonly members: Tables['doorGroupMembers'][]
    readonly rules: Tables['doorGroupRules'][]
  }
  readonly groups: Tables['groups'][]
  /** Person ids by group id. */
  readonly members: Map<string, Set<string>>
  readonly deletedGroupIds: Set<string>
}

/**
 * Reads the latest state from `db`. Changes are identified from its audit log: a missing row alone does not
 * imply an erasure, because `db` may be empty or older than `backup`.
 */
export async function readLatestState(
  db: Database,
  backup: Database,
  backupHead: Pick<Tables['audit'], 'seq' | 'at'> = { seq: 0, at: 0 },
): Promise<LatestState> {
  const oldestEvent = await db
    .selectFrom('audit')
    .select(['seq', 'at'])
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst()
  // If the log was pruned past `backupHead`, any person or door in the backup may have changed.
  const isLogPruned =
    oldestEvent !== undefined && (oldestEvent.seq > backupHead.seq + 1 || oldestEvent.at > backupHead.at)
  // Times alone miss events when the clocks of servers or controllers differ, and positions alone when the log has forked.
  const laterEvents = db
    .selectFrom('audit')
    .where((eb) => eb('seq', '>', backupHead.seq).or('at', '>=', backupHead.at))
  const listReferencedIds = async (column: 'personId' | 'doorId'): Promise<string[]> => {
    if (isLogPruned) {
      const table = column === 'personId' ? 'people' : 'doors'
      return (await backup.selectFrom(table).select('id').execute()).map(({ id }) => id)
    }
    const rows = await laterEvents.select(column).distinct().execute()
    return rows.flatMap((row) => row[column] ?? [])
  }
  // A large roster import lists its person ids in the details of batch events.
  const rosterEvents = await laterEvents
    .select('detail')
    .where('reason', '=', 'roster')
    .where('personId', 'is', null)
    .execute()
  const importedIds = rosterEvents.flatMap(
    ({ detail }) => (JSON.parse(detail) as { personIds?: string[] }).personIds ?? [],
  )
  const groupDeletions = await laterEvents.select('detail').where('kind', '=', 'group.deleted').execute()
  const doorGroupEvents = await laterEvents
    .select('detail')
    .where('kind', 'in', ['door-group.changed', 'door-group.deleted', CARRIED_OVER_KIND])
    .execute()
  const changedDoorGroupIds = isLogPruned
    ? (await backup.selectFrom('doorGroups').select('id').execute()).map(({ id }) => id)
    : doorGroupEvents.flatMap(
        ({ detail }) => (JSON.parse(detail) as { doorGroupId?: string }).doorGroupId ?? [],
      )
  const members = new Map<string, Set<string>>()
  for (const { groupId, personId } of await db.selectFrom('memberships').selectAll().execute())
    members.set(groupId, (members.get(groupId) ?? new Set<string>()).add(personId))
  const peopleById = new Map(
    (await db.selectFrom('people').selectAll().execute()).map((row) => [row.id, row]),
  )
  return {
    people: new Map(
      [...(await listReferencedIds('personId')), ...importedIds].map((id) => [id, peopleById.get(id)]),
    ),
    templates: await db.selectFrom('templates').selectAll().execute(),
    additionalCards: await db.selectFrom('additionalCards').selectAll().execute(),
    exemptions: await db.selectFrom('exemptions').selectAll().execute(),
    remembered: await readRevocationRecords(db),
    changedDoorIds: new Set(await listReferencedIds('doorId')),
    lookAlikes: await db.selectFrom('lookAlikes').selectAll().execute(),
    controllers: await db.selectFrom('controllers').selectAll().execute(),
    activeAlarms: await db.selectFrom('alarms').selectAll().where('clearedAt', 'is', null).execute(),
    kioskIds: new Set((await db.selectFrom('kiosks').select('id').execute()).map(({ id }) => id)),
    accounts: await db.selectFrom('accounts').selectAll().execute(),
    integrations: await db.selectFrom('integrations').selectAll().execute(),
    apiRows: await readApiRows(db),
    deviceConfiguration: await readDeviceConfiguration(db),
    site: await db.selectFrom('site').selectAll().executeTakeFirstOrThrow(),
    holidays: await db.selectFrom('holidays').selectAll().orderBy('date').execute(),
    doorsById: new Map((await db.selectFrom('doors').selectAll().execute()).map((row) => [row.id, row])),
    rules: await db.selectFrom('rules').selectAll().execute(),
    doorGroups: {
      changedIds: new Set(changedDoorGroupIds),
      members: await db.selectFrom('doorGroupMembers').selectAll().execute(),
      rules: await db.selectFrom('doorGroupRules').selectAll().execute(),
    },
    groups: await db.selectFrom('groups').selectAll().execute(),
    members,
    deletedGroupIds: new Set(
      groupDeletions.map(({ detail }) => (JSON.parse(detail) as { groupId: string }).groupId),
    ),
  }
}

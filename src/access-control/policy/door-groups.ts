/** Groups of doors. A group's rules apply at each of its doors, in addition to that door's own. */
import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvents } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { compareByName } from '../people/groups.ts'
import { incrementRevision } from '../people/revision.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { requireDoor } from './doors.ts'
import { parseRule } from './entitlement.ts'
import { requirePermission } from './permissions.ts'
import { serializeRules, toRuleRows } from './rules.ts'
import type { DoorGroup, DoorGroupChange, DoorGroupInput } from './schemas.ts'

async function readDoorGroups(db: Database): Promise<DoorGroup[]> {
  const groups = await db.selectFrom('doorGroups').selectAll().execute()
  const members = await db
    .selectFrom('doorGroupMembers')
    .innerJoin('doors', 'id', 'doorId')
    .select(['doorGroupId', 'id', 'name'])
    .execute()
  const ruleRows = await db
    .selectFrom('doorGroupRules')
    .innerJoin('groups', 'groups.id', 'groupId')
    .select(['doorGroupId', 'groupId', 'name as groupName', 'windows', 'onHolidays'])
    .orderBy('name')
    .orderBy('windows')
    .execute()
  const membersById = Map.groupBy(members.sort(compareByName), (row) => row.doorGroupId)
  const rulesById = Map.groupBy(ruleRows, (row) => row.doorGroupId)
  return groups.sort(compareByName).map((group) => {
    const doors = (membersById.get(group.id) ?? []).map(({ id, name }) => ({ id, name }))
    const rules = (rulesById.get(group.id) ?? []).map(parseRule)
    const version = computeVersion(group.name, doors.map(({ id }) => id).toSorted(), serializeRules(rules))
    return { ...group, doors, rules, version }
  })
}

async function readDoorGroup(db: Database, id: string): Promise<DoorGroup> {
  const group = (await readDoorGroups(db)).find((candidate) => candidate.id === id)
  if (!group) throw new ServiceError('not-found', 'There is no such door group. It may have been deleted.')
  return group
}

export const listDoorGroups = async (site: Site): Promise<{ items: DoorGroup[] }> => ({
  items: await readDoorGroups(site.db),
})

export const getDoorGroup = (site: Site, id: string): Promise<DoorGroup> => readDoorGroup(site.db, id)

/** Writes the fields that `change` has, and returns the resulting group. */
async function applyChange(
  trx: Transaction,
  doorGroupId: string,
  { name, doorIds, rules }: DoorGroupChange,
): Promise<DoorGroup> {
  if (name !== undefined) {
    const others = await trx.selectFrom('doorGroups').select('name').where('id', '!=', doorGroupId).execute()
    if (others.some((other) => other.name.toLowerCase() === name.toLowerCase()))
      throw new ServiceError('conflict', `There is already a door group ${quote(name)}. Choose another name.`)
    await trx.updateTable('doorGroups').set({ name }).where('id', '=', doorGroupId).execute()
  }
  if (doorIds) {
    await trx.deleteFrom('doorGroupMembers').where('doorGroupId', '=', doorGroupId).execute()
    for (const doorId of new Set(doorIds)) {
      await requireDoor(trx, doorId)
      await trx.insertInto('doorGroupMembers').values({ doorId, doorGroupId }).execute()
    }
  }
  if (rules) {
    const rows = (await toRuleRows(trx, rules)).map((row) => ({ ...row, doorGroupId }))
    await trx.deleteFrom('doorGroupRules').where('doorGroupId', '=', doorGroupId).execute()
    if (rows.length > 0) await trx.insertInto('doorGroupRules').values(rows).execute()
  }
  return readDoorGroup(trx, doorGroupId)
}

/** Logs the group's new state, and an event at each door whose rules it changed, so that a door's log is complete. */
async function recordChange(
  site: Site,
  trx: Transaction,
  actor: Actor,
  before: DoorGroup | undefined,
  after: DoorGroup | undefined,
): Promise<void> {
  const { id: doorGroupId, name } = (after ?? before)!
  const getRulesAt = (group: DoorGroup | undefined, doorId: string): DoorGroup['rules'] =>
    group?.doors.some(({ id }) => id === doorId) ? group.rules : []
  const doorIds = new Set([before, after].flatMap((group) => group?.doors.map(({ id }) => id) ?? []))
  const changedDoorIds = [...doorIds].filter(
    (id) => serializeRules(getRulesAt(before, id)) !== serializeRules(getRulesAt(after, id)),
  )
  await incrementRevision(trx)
  await recordEvents(site, trx, [
    {
      kind: !after ? 'door-group.deleted' : before ? 'door-group.changed' : 'door-group.created',
      actor,
      detail: { doorGroupId, name, doorIds: after?.doors.map(({ id }) => id), rules: after?.rules },
    },
    ...changedDoorIds.map((doorId) => ({
      kind: 'rules.changed',
      actor,
      doorId,
      detail: { doorGroupId, doorGroupName: name, rules: getRulesAt(after, doorId) },
    })),
  ])
}

export async function createDoorGroup(site: Site, actor: Actor, input: DoorGroupInput): Promise<DoorGroup> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const id = randomUUID()
    await trx.insertInto('doorGroups').values({ id, name: input.name }).execute()
    const group = await applyChange(trx, id, input)
    await recordChange(site, trx, actor, undefined, group)
    return group
  })
}

/** `doorIds` and `rules` each replace the whole list. An omitted field is unchanged. */
export async function updateDoorGroup(
  site: Site,
  actor: Actor,
  id: string,
  change: DoorGroupChange,
): Promise<DoorGroup> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const before = await readDoorGroup(trx, id)
    requireVersion(change.version, before.version, 'this door group')
    const after = await applyChange(trx, id, change)
    if (after.version !== before.version) await recordChange(site, trx, actor, before, after)
    return after
  })
}

/** Deletes the group with its rules. Its doors remain. */
export async function deleteDoorGroup(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const before = await readDoorGroup(trx, id)
    await trx.deleteFrom('doorGroups').where('id', '=', id).execute()
    await recordChange(site, trx, actor, before, undefined)
  })
}

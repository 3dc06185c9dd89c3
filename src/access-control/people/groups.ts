import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { splitIntoBatches } from '../../database/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { incrementRevision } from './revision.ts'
import type { Group, GroupChange, GroupInput } from './schemas.ts'

async function readGroups(db: Database, id?: string): Promise<Group[]> {
  const rows = await db
    .selectFrom('groups')
    .leftJoin('memberships', 'groupId', 'id')
    .select((eb) => ['id', 'name', 'visitorHours', eb.fn.count('personId').as('members')])
    .$if(id !== undefined, (query) => query.where('id', '=', id!))
    .groupBy(['id', 'name', 'visitorHours'])
    .execute()
  return rows.map((row) => ({
    ...row,
    members: Number(row.members),
    version: computeVersion(row.name, row.visitorHours),
  }))
}

export async function listGroups(site: Site): Promise<{ items: Group[] }> {
  return { items: (await readGroups(site.db)).sort(compareByName) }
}

export async function readGroup(db: Database, id: string): Promise<Group> {
  const [group] = await readGroups(db, id)
  if (!group) throw new ServiceError('not-found', 'There is no such group. It may have been deleted.')
  return group
}

const collator = new Intl.Collator('en', { numeric: true })
export const compareByName = (a: { name: string }, b: { name: string }): number =>
  collator.compare(a.name, b.name)

export async function requireGroups(db: Database, ids: readonly string[]): Promise<void> {
  for (const batch of splitIntoBatches([...new Set(ids)])) {
    const found = await db.selectFrom('groups').select('id').where('id', 'in', batch).execute()
    if (found.length < batch.length) {
      throw new ServiceError(
        'not-found',
        'A chosen group does not exist. Reload the list of groups and choose again.',
      )
    }
  }
}

/** Case-insensitive, because rosters match group names in any letter case. */
async function requireUniqueGroupName(db: Database, name: string, id: string): Promise<void> {
  const others = await db.selectFrom('groups').select('name').where('id', '!=', id).execute()
  const duplicate = others.find((other) => other.name.toLowerCase() === name.toLowerCase())
  if (duplicate)
    throw new ServiceError(
      'conflict',
      `There is already a group ${quote(duplicate.name)}. Choose another name.`,
    )
}

async function listMemberIds(db: Database, id: string): Promise<string[]> {
  const rows = await db.selectFrom('memberships').select('personId').where('groupId', '=', id).execute()
  return rows.map(({ personId }) => personId)
}

export async function createGroup(site: Site, actor: Actor, { name }: GroupInput): Promise<Group> {
  requirePermission(actor, 'groups:write')
  return site.write(async (trx) => {
    const id = randomUUID()
    await requireUniqueGroupName(trx, name, id)
    await trx.insertInto('groups').values({ id, name }).execute()
    await recordEvent(site, trx, { kind: 'group.created', actor, detail: { groupId: id, name } })
    return readGroup(trx, id)
  })
}

/** Keeps the group's current name as an alias, so that a roster with that name does not create a second group. */
async function recordGroupAlias(trx: Transaction, groupId: string): Promise<void> {
  const { name } = await trx
    .selectFrom('groups')
    .select('name')
    .where('id', '=', groupId)
    .executeTakeFirstOrThrow()
  await trx
    .insertInto('groupAliases')
    .values({ name: name.toLowerCase(), groupId })
    .onConflict((on) => on.column('name').doUpdateSet({ groupId }))
    .execute()
}

export async function updateGroup(
  site: Site,
  actor: Actor,
  id: string,
  { name, visitorHours, version }: GroupChange,
): Promise<Group> {
  requirePermission(actor, 'groups:write')
  return site.write(async (trx) => {
    requireVersion(version, (await readGroup(trx, id)).version, 'this group')
    const update = trx.updateTable('groups').where('id', '=', id)
    if (name !== undefined) {
      await requireUniqueGroupName(trx, name, id)
      await recordGroupAlias(trx, id)
      await update.set({ name }).execute()
      await recordEvent(site, trx, { kind: 'group.renamed', actor, detail: { groupId: id, name } })
    }
    if (visitorHours !== undefined) {
      await update.set({ visitorHours }).execute()
      await recordEvent(site, trx, { kind: 'group.changed', actor, detail: { groupId: id, visitorHours } })
    }
    return readGroup(trx, id)
  })
}

/**
 * Deletes the group but not its members. Throws while a door or a door group has a rule for it, since they would silently
 * lose access.
 */
export async function deleteGroup(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'groups:write')
  return site.write(async (trx) => {
    await requireGroups(trx, [id])
    const doors = await trx
      .selectFrom('rules')
      .innerJoin('doors', 'doors.id', 'doorId')
      .select('name')
      .where('groupId', '=', id)
      .union(
        trx
          .selectFrom('doorGroupRules')
          .innerJoin('doorGroups', 'doorGroups.id', 'doorGroupId')
          .select('name')
          .where('groupId', '=', id),
      )
      .execute()
    if (doors.length > 0) {
      const names = doors.map(({ name }) => quote(name)).join(', ')
      throw new ServiceError('conflict', `This group has rules at ${names}. Remove them first.`)
    }
    const members = await listMemberIds(trx, id)
    await trx.deleteFrom('memberships').where('groupId', '=', id).execute()
    await trx
      .deleteFrom('restrictions')
      .where('what', 'in', [`group:${id}`, `member:${id}`])
      .execute()
    await trx.deleteFrom('groups').where('id', '=', id).execute()
    await incrementRevision(trx, members)
    await recordEvent(site, trx, {
      kind: 'group.deleted',
      actor,
      detail: { groupId: id, members: members.length },
    })
  })
}

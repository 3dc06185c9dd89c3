/**
 * Reconciles lockdowns, rules and memberships after a restore, so that it grants no access that had been
 * revoked.
 */
import { quote } from '../../core/index.ts'
import { splitIntoBatches } from '../../database/index.ts'
import { recordEvents } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { isAtLeastAsStrict, listDoorModes, parseDoorModes } from '../policy/modes.ts'
import type { Tables } from '../storage/schema.ts'
import { ACCESS_RESTORED_KIND, CARRIED_OVER_KIND, type Difference } from './difference.ts'
import type { LatestState } from './latest-state.ts'
import { reconcileDoorGroups } from './reconcile-door-groups.ts'

const createCarriedOverDifference = (note: string, field: string, doorId?: string): Difference => ({
  note,
  events: [{ kind: CARRIED_OVER_KIND, doorId, detail: { fields: [field] } }],
})

/**
 * Keeps the site's lockdown if either the backup or the latest state has it, and keeps holidays added since
 * the backup.
 */
async function reconcileSite(trx: Transaction, latest: LatestState): Promise<Difference[]> {
  const differences: Difference[] = []
  const { lockdown } = await trx.selectFrom('site').select('lockdown').executeTakeFirstOrThrow()
  const { changesLostSince } = latest.site
  if (changesLostSince !== null) await trx.updateTable('site').set({ changesLostSince }).execute()
  if (latest.site.lockdown && !lockdown) {
    await trx.updateTable('site').set({ lockdown: 1 }).execute()
    differences.push(createCarriedOverDifference('The whole site stays in lockdown.', 'lockdown'))
  } else if (lockdown)
    differences.push({ note: 'The whole site is in lockdown, as in the backup.', events: [] })

  const backupDates = new Set(
    (await trx.selectFrom('holidays').select('date').execute()).map(({ date }) => date),
  )
  const addedHolidays = latest.holidays.filter(({ date }) => !backupDates.has(date))
  for (const batch of splitIntoBatches(addedHolidays))
    await trx.insertInto('holidays').values(batch).execute()
  const names = [...new Set(addedHolidays.map(({ name }) => quote(name)))]
  if (names.length > 0)
    differences.push(createCarriedOverDifference(`These holidays stay: ${names.join(', ')}.`, 'holidays'))
  return differences
}

/** Whether restoring `backup` over `latest` could drop, at some time, a factor that `latest` requires. */
function couldWeakenMode(backup: Tables['doors'], latest: Tables['doors']): boolean {
  if (backup.mode === latest.mode && backup.modeSchedule === latest.modeSchedule) return false
  const latestModes = listDoorModes(parseDoorModes(latest))
  return listDoorModes(parseDoorModes(backup)).some(
    (mode) => !latestModes.every((latestMode) => isAtLeastAsStrict(mode, latestMode)),
  )
}

async function reconcileDoor(
  trx: Transaction,
  latest: LatestState,
  door: Tables['doors'],
): Promise<Difference[]> {
  const { id } = door
  const [name, latestDoor] = [quote(door.name), latest.doorsById.get(id)]
  const update = trx.updateTable('doors').where('id', '=', id)
  const differences: Difference[] = []
  if (latestDoor?.lockdown && !door.lockdown) {
    await update.set({ lockdown: 1 }).execute()
    differences.push(createCarriedOverDifference(`${name} stays in lockdown.`, 'lockdown', id))
  } else if (door.lockdown)
    differences.push({ note: `${name} is in lockdown, as in the backup.`, events: [] })
  if (latestDoor && latest.changedDoorIds.has(id) && couldWeakenMode(door, latestDoor)) {
    await update.set({ mode: latestDoor.mode, modeSchedule: latestDoor.modeSchedule }).execute()
    differences.push(createCarriedOverDifference(`${name} keeps its later mode.`, 'mode', id))
  }
  if (latestDoor?.cameraFallback === 0 && door.cameraFallback) {
    await update.set({ cameraFallback: 0 }).execute()
    const note = `${name} still has no fallback for a broken camera.`
    differences.push(createCarriedOverDifference(note, 'cameraFallback', id))
  }
  if (latestDoor && latestDoor.headTurns > door.headTurns) {
    await update.set({ headTurns: latestDoor.headTurns }).execute()
    differences.push(createCarriedOverDifference(`${name} keeps its added head turns.`, 'headTurns', id))
  }
  return differences
}

/**
 * For each group whose rules at `door` were changed or removed since the backup, applies the latest rules
 * unless `restoreAccess` is set.
 */
async function reconcileRules(
  trx: Transaction,
  latest: LatestState,
  door: Tables['doors'],
  restoreAccess: boolean,
): Promise<Difference[]> {
  const doorId = door.id
  const latestRules = latest.rules.filter((rule) => rule.doorId === doorId)
  const backupRules = await trx
    .selectFrom('rules')
    .innerJoin('groups', 'groups.id', 'groupId')
    .select(['groupId', 'name', 'windows', 'onHolidays'])
    .where('doorId', '=', doorId)
    .orderBy('name')
    .execute()
  const changedRules = backupRules.filter(
    (backupRule) =>
      !latestRules.some((rule) =>
        (['groupId', 'windows', 'onHolidays'] as const).every((key) => rule[key] === backupRule[key]),
      ),
  )
  // A deleted door has no kiosks, so its rules grant no access until an administrator pairs one.
  const isDoorDeleted = !latest.doorsById.has(doorId)
  const useBackupRules = restoreAccess || isDoorDeleted
  const differences: Difference[] = []
  if (isDoorDeleted) {
    const note = `The deleted door ${quote(door.name)} is back, and needs a kiosk.`
    differences.push({ note, events: [{ kind: ACCESS_RESTORED_KIND, doorId, detail: { fields: ['door'] } }] })
  }
  for (const [groupId, groupName] of new Map(changedRules.map((rule) => [rule.groupId, rule.name]))) {
    const rules = latestRules.filter((rule) => rule.groupId === groupId)
    if (!useBackupRules) {
      await trx.deleteFrom('rules').where('doorId', '=', doorId).where('groupId', '=', groupId).execute()
      if (rules.length > 0) await trx.insertInto('rules').values(rules).execute()
    }
    const removed = rules.length === 0
    const outcome = useBackupRules
      ? 'is back as in the backup'
      : removed
        ? 'stays removed'
        : 'keeps its later hours'
    differences.push({
      note: `The rule for ${quote(groupName)} at ${quote(door.name)} ${outcome}.`,
      events: [
        {
          kind: useBackupRules ? ACCESS_RESTORED_KIND : CARRIED_OVER_KIND,
          doorId,
          detail: { fields: ['rule'], groupId, groupName, removed },
        },
      ],
    })
  }
  return differences
}

async function reconcileMemberships(
  trx: Transaction,
  latest: LatestState,
  restoreAccess: boolean,
): Promise<Difference[]> {
  const differences: Difference[] = []
  for (const group of await trx.selectFrom('groups').selectAll().orderBy('name').execute()) {
    const visitorHours = latest.groups.find(({ id }) => id === group.id)?.visitorHours
    const isLimited = visitorHours !== undefined || latest.deletedGroupIds.has(group.id)
    if (isLimited && (visitorHours ?? 0) < (group.visitorHours ?? 0)) {
      await trx
        .updateTable('groups')
        .set({ visitorHours: visitorHours ?? null })
        .where('id', '=', group.id)
        .execute()
      const note = `${quote(group.name)} keeps its later limit on visitor passes.`
      differences.push(createCarriedOverDifference(note, 'visitorHours'))
    }
    const members = await trx
      .selectFrom('memberships')
      .innerJoin('people', 'people.id', 'personId')
      .select(['id', 'name'])
      .where('groupId', '=', group.id)
      .orderBy('searchText')
      .execute()
    const removedMembers = members.filter(
      ({ id }) =>
        (latest.people.has(id) || latest.deletedGroupIds.has(group.id)) &&
        !latest.members.get(group.id)?.has(id),
    )
    if (removedMembers.length === 0) continue
    for (const batch of restoreAccess ? [] : splitIntoBatches(removedMembers.map(({ id }) => id)))
      await trx
        .deleteFrom('memberships')
        .where('groupId', '=', group.id)
        .where('personId', 'in', batch)
        .execute()
    const detail = { fields: ['membership'], groupId: group.id, groupName: group.name }
    differences.push({
      note: `${restoreAccess ? 'Back in' : 'Still out of'} ${quote(group.name)}: ${removedMembers.map(({ name }) => quote(name)).join(', ')}.`,
      events: removedMembers.map(({ id }) => ({
        kind: restoreAccess ? ACCESS_RESTORED_KIND : CARRIED_OVER_KIND,
        personId: id,
        detail,
      })),
    })
  }
  return differences
}

/**
 * Returns a note for each difference from the backup. With `restoreAccess`, rules and memberships keep the
 * backup's values.
 */
export async function reconcileAccess(
  site: Site,
  trx: Transaction,
  latest: LatestState,
  restoreAccess: boolean,
): Promise<string[]> {
  const differences = await reconcileSite(trx, latest)
  for (const door of await trx.selectFrom('doors').selectAll().orderBy('name').execute()) {
    differences.push(...(await reconcileDoor(trx, latest, door)))
    if (latest.changedDoorIds.has(door.id))
      differences.push(...(await reconcileRules(trx, latest, door, restoreAccess)))
  }
  differences.push(...(await reconcileDoorGroups(trx, latest, restoreAccess)))
  differences.push(...(await reconcileMemberships(trx, latest, restoreAccess)))
  const events = differences.flatMap((difference) => difference.events)
  await recordEvents(
    site,
    trx,
    events.map((event) => ({ ...event, actor: { kind: 'system' } })),
  )
  const notes = differences.map(({ note }) => note)
  if (
    events.some(({ kind, detail }) => kind === CARRIED_OVER_KIND && (detail?.groupId ?? detail?.doorGroupId))
  )
    notes.push('If those rules and groups were changed by mistake, restore again with --restore-access.')
  return notes
}

/** Reconciles door groups after a restore, so that it revives no rule that was removed from a door. */
import { quote } from '../../core/index.ts'
import type { Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import { ACCESS_RESTORED_KIND, CARRIED_OVER_KIND, type Difference } from './difference.ts'
import type { LatestState } from './latest-state.ts'

const serializeRule = ({ groupId, windows, onHolidays }: Tables['doorGroupRules']): string =>
  JSON.stringify([groupId, windows, onHolidays])

/** A group that lost a door or a rule since the backup stays without it, unless `restoreAccess` is set. */
export async function reconcileDoorGroups(
  trx: Transaction,
  { doorGroups: latest }: LatestState,
  restoreAccess: boolean,
): Promise<Difference[]> {
  const differences: Difference[] = []
  for (const { id, name } of await trx.selectFrom('doorGroups').selectAll().orderBy('name').execute()) {
    if (!latest.changedIds.has(id)) continue
    const members = await trx
      .selectFrom('doorGroupMembers')
      .selectAll()
      .where('doorGroupId', '=', id)
      .execute()
    const rules = await trx.selectFrom('doorGroupRules').selectAll().where('doorGroupId', '=', id).execute()
    const latestRules = latest.rules.filter(({ doorGroupId }) => doorGroupId === id)
    const keptRules = new Set(latestRules.map(serializeRule))
    const changedGroupIds = new Set(
      rules.flatMap((rule) => (keptRules.has(serializeRule(rule)) ? [] : rule.groupId)),
    )
    const removedMembers = members.filter(
      ({ doorId }) => !latest.members.some((member) => member.doorGroupId === id && member.doorId === doorId),
    )
    if (changedGroupIds.size + removedMembers.length === 0) continue
    if (!restoreAccess) {
      for (const member of removedMembers)
        await trx
          .deleteFrom('doorGroupMembers')
          .where((eb) => eb.and(member))
          .execute()
      for (const groupId of changedGroupIds) {
        await trx
          .deleteFrom('doorGroupRules')
          .where((eb) => eb.and({ doorGroupId: id, groupId }))
          .execute()
        const rows = latestRules.filter((rule) => rule.groupId === groupId)
        if (rows.length > 0) await trx.insertInto('doorGroupRules').values(rows).execute()
      }
    }
    const outcome = restoreAccess
      ? 'is back as in the backup'
      : 'stays without the doors and hours that it lost'
    differences.push({
      note: `The door group ${quote(name)} ${outcome}.`,
      events: [
        {
          kind: restoreAccess ? ACCESS_RESTORED_KIND : CARRIED_OVER_KIND,
          detail: { fields: ['doorGroup'], doorGroupId: id, doorGroupName: name },
        },
      ],
    })
  }
  return differences
}

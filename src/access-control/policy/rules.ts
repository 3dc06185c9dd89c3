import { randomUUID } from 'node:crypto'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { requireGroups } from '../people/groups.ts'
import { incrementRevision } from '../people/revision.ts'
import type { Tables } from '../storage/schema.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { requireDoor } from './doors.ts'
import { type DoorRule, loadRules } from './entitlement.ts'
import { requirePermission } from './permissions.ts'
import type { RuleList, RulesInput } from './schemas.ts'

/** A canonical form of `rules`, independent of their order. */
export const serializeRules = (rules: readonly DoorRule[]): string =>
  rules
    .map(({ groupId, windows, onHolidays }) => JSON.stringify([groupId, windows, onHolidays]))
    .toSorted()
    .join()

/** Throws if a rule names a group that does not exist. */
export async function toRuleRows(
  db: Database,
  rules: RulesInput['rules'],
): Promise<Omit<Tables['rules'], 'doorId'>[]> {
  await requireGroups(
    db,
    rules.map(({ groupId }) => groupId),
  )
  return rules.map(({ groupId, windows, onHolidays }) => ({
    id: randomUUID(),
    groupId,
    windows: JSON.stringify(windows),
    onHolidays: onHolidays ? 1 : 0,
  }))
}

async function readRuleList(db: Database, doorId: string): Promise<RuleList> {
  await requireDoor(db, doorId)
  const rules = await loadRules(db, doorId)
  const items = rules.filter(({ doorGroup }) => !doorGroup)
  const inherited = rules.filter(({ doorGroup }) => doorGroup)
  return { items, inherited, version: computeVersion(serializeRules(items)) }
}

export function listRules(site: Site, doorId: string): Promise<RuleList> {
  return readRuleList(site.db, doorId)
}

/** Replaces a door's own rules. There are no deny rules: a person needs at least one rule that is open. */
export async function setRules(
  site: Site,
  actor: Actor,
  doorId: string,
  { rules, version }: RulesInput,
): Promise<RuleList> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    requireVersion(version, (await readRuleList(trx, doorId)).version, "this door's rules")
    const rows = (await toRuleRows(trx, rules)).map((row) => ({ ...row, doorId }))
    await trx.deleteFrom('rules').where('doorId', '=', doorId).execute()
    if (rows.length > 0) await trx.insertInto('rules').values(rows).execute()
    await incrementRevision(trx)
    const ruleList = await readRuleList(trx, doorId)
    await recordEvent(site, trx, { kind: 'rules.changed', actor, doorId, detail: { rules: ruleList.items } })
    return ruleList
  })
}

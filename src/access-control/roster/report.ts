/** Summarizes a plan for the preview and the import's response. */
import { iterateBatches } from '../../database/index.ts'
import type { Site } from '../context.ts'
import { getColumnWarnings } from './columns.ts'
import { getGroupNames } from './groups.ts'
import type { Roster } from './parse.ts'
import { hasEffect, type PlanStep, type RosterPlan } from './plan-step.ts'
import type { RosterReport } from './schemas.ts'

export const MAX_LISTED_ITEMS = 1000

const getEffectiveSteps = ({ steps, missing }: RosterPlan): PlanStep[] =>
  [...steps, ...missing].filter(hasEffect)

const truncateList = <T>(items: readonly T[]): T[] => items.slice(0, MAX_LISTED_ITEMS)
const getIdentity = ({ after }: PlanStep): { reference: string; name: string } => ({
  reference: after.reference ?? '',
  name: after.name,
})

function getSharedEmailWarnings(steps: readonly PlanStep[]): string[] {
  const shared = [...Map.groupBy(steps, ({ after }) => after.email)].filter(
    ([email, owners]) => email !== null && owners.length > 1,
  )
  if (shared.length === 0) return []
  const [email, [first, second]] = shared[0]
  return [
    `People who share an e-mail address get no mail. Lines ${first.line} and ${second.line} have ${email}${shared.length > 1 ? `, one of ${shared.length} shared addresses` : ''}.`,
  ]
}

export async function createRosterReport(
  site: Site,
  { columns }: Roster,
  plan: RosterPlan,
): Promise<RosterReport> {
  const { steps, newGroups, held, skipped, missing, refused } = plan
  const added = steps.filter(({ before }) => !before)
  const changed = steps.filter((step) => step.before && hasEffect(step))
  let digest = site.keys.computeMac('roster', '')
  for await (const batch of iterateBatches(getEffectiveSteps(plan))) {
    const outcome = batch.map((step) => [
      step.line,
      getIdentity(step),
      step.before?.id,
      step.after.cardHash,
      step.changes,
    ])
    digest = site.keys.computeMac('roster', digest + JSON.stringify(outcome))
  }
  return {
    applied: false,
    digest,
    counts: {
      added: added.length,
      changed: changed.length,
      unchanged: steps.length - added.length - changed.length,
      refused: refused.length,
      held: held.length,
      skipped: skipped.length,
      missing: missing.length,
      suspended: missing.filter(hasEffect).length,
    },
    columns,
    warnings: [...getColumnWarnings(columns), ...getSharedEmailWarnings(steps)],
    newGroups: newGroups.map(({ name }) => name),
    held: truncateList(held),
    skipped: truncateList(skipped),
    missing: truncateList(missing).map((step) => ({
      ...getIdentity(step),
      groups: getGroupNames(step.groups),
      suspended: hasEffect(step),
    })),
    added: truncateList(added).map((step) => {
      const { validFrom, validUntil, cardEnding, email, suspended } = step.after
      const access = { groups: getGroupNames(step.groups), validFrom, validUntil, suspended: suspended === 1 }
      return { line: step.line, ...getIdentity(step), ...access, cardEnding, email }
    }),
    changed: truncateList(changed).map((step) => ({
      line: step.line,
      ...getIdentity(step),
      changes: step.changes,
    })),
    refused: truncateList(refused),
  }
}

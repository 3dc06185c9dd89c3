/** Imports a roster. People are matched by reference; by default, those absent from the file are unchanged. */
import { ServiceError } from '../../core/index.ts'
import type { Actor, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { commitRosterPlan, resumeRosterImports } from './journal.ts'
import { parseRoster } from './parse.ts'
import { planRoster } from './plan.ts'
import { createRosterReport, MAX_LISTED_ITEMS } from './report.ts'
import type { RosterOptions, RosterReport } from './schemas.ts'

/** What importing the file would add, change and refuse. Nothing is written. */
export async function previewRoster(
  site: Site,
  bytes: Uint8Array,
  options: RosterOptions = {},
): Promise<RosterReport> {
  const roster = await parseRoster(site, bytes, options)
  return createRosterReport(site, roster, await planRoster(site, roster, options))
}

/** Applies every row or none, except that a person who is edited during the import keeps that edit and is `skipped`. */
export async function importRoster(
  site: Site,
  actor: Actor,
  bytes: Uint8Array,
  options: RosterOptions = {},
): Promise<RosterReport> {
  requirePermission(actor, 'roster:import')
  const roster = await parseRoster(site, bytes, options)
  await resumeRosterImports(site)
  const plan = await planRoster(site, roster, options)
  const [firstRefusal] = plan.refused
  if (firstRefusal) {
    const more =
      plan.refused.length > 1
        ? ` ${plan.refused.length} rows are refused in all: the preview lists them.`
        : ''
    throw new ServiceError(
      'invalid',
      `Nothing was imported. Line ${firstRefusal.line}: ${firstRefusal.message}${more}`,
    )
  }
  const result = await createRosterReport(site, roster, plan)
  if (options.digest !== undefined && options.digest !== result.digest) {
    throw new ServiceError(
      'conflict',
      'Nothing was imported: the file or its people have changed since the preview. Preview it again.',
    )
  }
  const stale = await commitRosterPlan(site, actor, plan, result.counts)
  const message = 'They, their card or their groups were changed during the import. Import the file again.'
  const skipped = stale.map(({ line, after }) => ({
    line,
    reference: after.reference ?? '',
    name: after.name,
    message,
  }))
  return {
    ...result,
    applied: true,
    counts: { ...result.counts, skipped: result.counts.skipped + stale.length },
    skipped: [...skipped, ...result.skipped].slice(0, MAX_LISTED_ITEMS),
  }
}

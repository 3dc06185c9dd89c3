/**
 * Applies a plan in short transactions, so that door decisions run in between. The steps are first stored in batches,
 * and one transaction then commits the import. From then on any server can finish it, so a crash leaves no half.
 */
import { randomUUID } from 'node:crypto'
import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { ServiceError } from '../../core/index.ts'
import { iterateBatches, splitIntoBatches } from '../../database/index.ts'
import { recordEvents } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { hasEffect, type RosterPlan } from './plan-step.ts'
import { revalidateSteps, type StoredStep, toStoredStep } from './revalidate.ts'
import type { RosterReport } from './schemas.ts'
import { loadGroupsById } from './snapshot.ts'
import { applySteps, type ImportSettings } from './writes.ts'

const STEPS_PER_BATCH = 250
/** In an import of more people than this, people with identical changes share an audit event. */
const MAX_INDIVIDUAL_EVENTS = 1000
/** Batches that are still uncommitted after this time belong to a server that stopped. */
const STAGING_TIMEOUT_MS = 3_600_000

/** Applies and deletes the next batch. Returns its stale steps, or undefined if the import is complete. */
async function applyNextBatch(
  site: Site,
  trx: Transaction,
  importId: string,
  settings: ImportSettings,
): Promise<StoredStep[] | undefined> {
  const batch = await trx
    .selectFrom('rosterBatches')
    .selectAll()
    .where('importId', '=', importId)
    .orderBy('position')
    .limit(1)
    .executeTakeFirst()
  if (!batch) return void (await trx.deleteFrom('rosterImports').where('id', '=', importId).execute())
  await trx
    .deleteFrom('rosterBatches')
    .where('importId', '=', importId)
    .where('position', '=', batch.position)
    .execute()
  const { current, stale } = await revalidateSteps(site, trx, JSON.parse(batch.steps))
  await applySteps(site, trx, current, settings)
  return stale
}

async function applyBatches(site: Site, importId: string, settings: ImportSettings): Promise<StoredStep[]> {
  const staleSteps: StoredStep[] = []
  for (;;) {
    const stale = await site.write((trx) => applyNextBatch(site, trx, importId, settings))
    if (!stale) return staleSteps
    staleSteps.push(...stale)
    await yieldToEventLoop()
  }
}

async function createGroups(trx: Transaction, groups: RosterPlan['newGroups']): Promise<void> {
  const existingNames = new Set((await loadGroupsById(trx)).values().map(({ name }) => name.toLowerCase()))
  if (groups.some(({ name }) => existingNames.has(name.toLowerCase())))
    throw new ServiceError(
      'conflict',
      'Nothing was imported: one of its new groups was created meanwhile. Try again.',
    )
  for (const batch of splitIntoBatches(groups)) await trx.insertInto('groups').values(batch).execute()
}

/** Returns the steps that were left out, because their person changed after planning. */
export async function commitRosterPlan(
  site: Site,
  actor: Actor,
  plan: RosterPlan,
  counts: RosterReport['counts'],
): Promise<StoredStep[]> {
  const importId = randomUUID()
  const steps = [...plan.steps, ...plan.missing].filter((step) => hasEffect(step) || step.lifted?.length)
  const settings: ImportSettings = { actor, sharesEvents: steps.length > MAX_INDIVIDUAL_EVENTS }
  try {
    let position = 0
    for await (const batch of iterateBatches(steps, STEPS_PER_BATCH)) {
      const row = {
        importId,
        position: position++,
        createdAt: site.clock(),
        steps: JSON.stringify(batch.map(toStoredStep)),
      }
      await site.write((trx) => trx.insertInto('rosterBatches').values(row).execute())
    }
    await site.write(async (trx) => {
      await createGroups(trx, plan.newGroups)
      await trx
        .insertInto('rosterImports')
        .values({ id: importId, settings: JSON.stringify(settings) })
        .execute()
      await recordEvents(site, trx, [
        { kind: 'roster.imported', actor, detail: counts },
        ...plan.newGroups.map(({ id, name }) => ({
          kind: 'group.created',
          actor,
          reason: 'roster',
          detail: { groupId: id, name },
        })),
      ])
    })
  } catch (error) {
    // If this fails too, `resumeRosterImports` deletes the batches later.
    await deleteUncommittedBatches(site, { importId }).catch(() => undefined)
    throw error
  }
  return applyBatches(site, importId, settings)
}

/** Deletes the uncommitted batches of one import, or all that were stored before `createdBefore`. */
async function deleteUncommittedBatches(
  site: Site,
  filter: { importId: string } | { createdBefore: number },
): Promise<void> {
  await site.write((trx) => {
    const uncommitted = trx
      .deleteFrom('rosterBatches')
      .where('importId', 'not in', trx.selectFrom('rosterImports').select('id'))
    return (
      'importId' in filter
        ? uncommitted.where('importId', '=', filter.importId)
        : uncommitted.where('createdAt', '<', filter.createdBefore)
    ).execute()
  })
}

/** Finishes the committed imports that were interrupted, and deletes the batches of abandoned ones. */
export async function resumeRosterImports(site: Site): Promise<void> {
  for (const { id, settings } of await site.db.selectFrom('rosterImports').selectAll().execute())
    await applyBatches(site, id, JSON.parse(settings))
  await deleteUncommittedBatches(site, { createdBefore: site.clock() - STAGING_TIMEOUT_MS })
}

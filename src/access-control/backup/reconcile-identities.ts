/**
 * Reconciles people, kiosks and accounts after a restore, so that it reverts no erasure, consent withdrawal
 * or revoked credential.
 */
import { recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { recordLookAlikes } from '../faces/look-alikes.ts'
import { findHeldCard, releaseCard } from '../people/held-cards.ts'
import { mergeRevocationRecords } from '../people/restrictions.ts'
import type { Tables } from '../storage/schema.ts'
import type { LatestState } from './latest-state.ts'

const actor = { kind: 'system' } as const
const PRESERVED_COLUMNS = [
  'email',
  'suspended',
  'validFrom',
  'validUntil',
  'passStartsAt',
  'passEndsAt',
  'unlockSeconds',
  'cardHash',
  'cardEnding',
  'pinHash',
  'consentedAt',
  'consentVersion',
  'refusal',
  'refusedAt',
] as const

const serializeTemplateIds = (rows: readonly Tables['templates'][]): string =>
  rows
    .map(({ id, status }) => `${id} ${status}`)
    .toSorted()
    .join()

/** Replaces the person's rows in `table` with `rows`, and returns whether they differed. */
async function replacePersonRows<T extends 'additionalCards' | 'exemptions'>(
  trx: Transaction,
  table: T,
  personId: string,
  rows: Tables[T][] = [],
): Promise<boolean> {
  const name: 'additionalCards' | 'exemptions' = table
  const serializeRows = (list: readonly object[]): string =>
    list
      .map((row) => JSON.stringify(row))
      .toSorted()
      .join()
  const previous = await trx.deleteFrom(name).where('personId', '=', personId).returningAll().execute()
  if (rows.length > 0) await trx.insertInto(name).values(rows).execute()
  return serializeRows(previous) !== serializeRows(rows)
}

async function reconcilePeople(site: Site, trx: Transaction, latest: LatestState): Promise<void> {
  const templatesByPerson = new Map<string, Tables['templates'][]>()
  for (const row of latest.templates)
    templatesByPerson.set(row.personId, [...(templatesByPerson.get(row.personId) ?? []), row])
  const cardsByPerson = Map.groupBy(latest.additionalCards, ({ personId }) => personId)
  const exemptionsByPerson = Map.groupBy(latest.exemptions, ({ personId }) => personId)
  for (const [id, latestPerson] of latest.people) {
    // In the backup, these cards may belong to other people.
    for (const hash of [latestPerson?.cardHash, ...(cardsByPerson.get(id) ?? []).map((card) => card.hash)])
      if (hash && (await findHeldCard(trx, hash))?.personId !== id) await releaseCard(trx, hash)
    const backupPerson = await trx.selectFrom('people').selectAll().where('id', '=', id).executeTakeFirst()
    if (!backupPerson) continue
    const backupTemplates = await trx
      .deleteFrom('templates')
      .where('personId', '=', id)
      .returningAll()
      .execute()
    if (latestPerson) {
      await trx
        .updateTable('people')
        .set(Object.fromEntries(PRESERVED_COLUMNS.map((field) => [field, latestPerson[field]])))
        .where('id', '=', id)
        .execute()
      for (const row of templatesByPerson.get(id) ?? [])
        await trx.insertInto('templates').values(row).execute()
    } else await trx.deleteFrom('people').where('id', '=', id).execute()
    const fields: string[] = latestPerson
      ? PRESERVED_COLUMNS.filter((field) => latestPerson[field] !== backupPerson[field])
      : ['erased']
    if (latestPerson && (await replacePersonRows(trx, 'additionalCards', id, cardsByPerson.get(id))))
      fields.push('additionalCards')
    if (latestPerson && (await replacePersonRows(trx, 'exemptions', id, exemptionsByPerson.get(id))))
      fields.push('exemptions')
    // A repeated restore of this backup reconciles only the people that the audit log references.
    if (
      latestPerson &&
      serializeTemplateIds(backupTemplates) !== serializeTemplateIds(templatesByPerson.get(id) ?? [])
    )
      fields.push('face')
    const detail = {
      fields,
      ...(latestPerson &&
        latestPerson.suspended !== backupPerson.suspended && { suspended: latestPerson.suspended === 1 }),
    }
    if (fields.length > 0)
      await recordEvent(site, trx, { kind: 'site.carried-over', actor, personId: id, detail })
  }
}

/** A controller is a running machine, so its credential and its doors stay as they are now. */
async function reconcileControllers(
  trx: Transaction,
  { controllers, doorsById }: LatestState,
): Promise<void> {
  await trx.deleteFrom('controllers').execute()
  for (const row of controllers)
    await trx
      .insertInto('controllers')
      .values({ ...row, appliedSeq: null })
      .execute()
  for (const { id, controllerId } of doorsById.values())
    if (controllerId !== null)
      await trx.updateTable('doors').set({ controllerId }).where('id', '=', id).execute()
}

/** A server raises its alarms again after a restore. A controller has not restarted, and reports only their end. */
async function reconcileControllerAlarms(
  site: Site,
  trx: Transaction,
  { controllers, activeAlarms }: LatestState,
): Promise<void> {
  const doors = await trx.selectFrom('doors').select('id').where('controllerId', 'is not', null).execute()
  const ownerIds = new Set([...doors, ...controllers].map(({ id }) => id))
  // An earlier `LatestState` of the same restore may have added some.
  await trx.updateTable('alarms').set({ clearedAt: site.clock() }).where('clearedAt', 'is', null).execute()
  for (const alarm of activeAlarms.filter(({ doorId, subject }) => ownerIds.has(doorId ?? subject)))
    await trx
      .insertInto('alarms')
      .values(alarm)
      .onConflict((on) => on.column('id').doUpdateSet(alarm))
      .execute()
}

export async function reconcileIdentities(site: Site, trx: Transaction, latest: LatestState): Promise<void> {
  await reconcilePeople(site, trx, latest)
  for (const { personId, otherId } of latest.lookAlikes) {
    const pair = await trx.selectFrom('people').select('id').where('id', 'in', [personId, otherId]).execute()
    if (pair.length === 2) await recordLookAlikes(trx, personId, otherId)
  }
  await reconcileControllers(trx, latest)
  await reconcileControllerAlarms(site, trx, latest)
  await mergeRevocationRecords(trx, latest.remembered)
  for (const { id, doorId } of await trx.selectFrom('kiosks').select(['id', 'doorId']).execute()) {
    if (!latest.changedDoorIds.has(doorId) || latest.kioskIds.has(id)) continue
    await trx.deleteFrom('kiosks').where('id', '=', id).execute()
    await recordEvent(site, trx, { kind: 'site.carried-over', actor, doorId, detail: { revokedKiosk: id } })
  }
  await trx.deleteFrom('integrations').execute()
  for (const row of latest.integrations) await trx.insertInto('integrations').values(row).execute()
  if (latest.accounts.length === 0) return
  await trx.deleteFrom('accounts').execute()
  for (const account of latest.accounts) await trx.insertInto('accounts').values(account).execute()
}

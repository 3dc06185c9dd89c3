/** Applies one batch of an import's steps, with their audit events. */
import type { Compilable } from 'kysely'
import { splitIntoBatches } from '../../database/index.ts'
import { type NewAuditEvent, recordEvents } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { revokePersonLinks } from '../links.ts'
import { toPersonAuditDetail } from '../people/people.ts'
import { incrementRevision } from '../people/revision.ts'
import type { CurrentStep } from './revalidate.ts'

export interface ImportSettings {
  readonly actor: Actor
  /** Whether people with identical changes share an audit event. */
  readonly sharesEvents: boolean
}

const UPDATED_COLUMNS = [
  'name',
  'searchText',
  'email',
  'validFrom',
  'validUntil',
  'suspended',
  'cardHash',
  'cardEnding',
] as const

const getPersonIds = (steps: readonly CurrentStep[]): string[] => steps.map(({ after }) => after.id)

async function writeSteps(trx: Transaction, steps: readonly CurrentStep[]): Promise<void> {
  async function execute<T>(items: readonly T[], buildStatement: (batch: T[]) => Compilable): Promise<void> {
    for (const batch of splitIntoBatches(items)) await trx.executeQuery(buildStatement(batch).compile())
  }
  // Old cards are cleared first, since one may be reassigned to a person on an earlier line.
  const cardChanges = steps.filter(
    ({ before, after }) => before?.cardHash && before.cardHash !== after.cardHash,
  )
  await execute(cardChanges, (batch) =>
    trx.updateTable('people').set({ cardHash: null }).where('id', 'in', getPersonIds(batch)),
  )
  await execute(
    steps.flatMap(({ previousCardholderId }) => previousCardholderId ?? []),
    (ids) => trx.updateTable('people').set({ cardHash: null, cardEnding: null }).where('id', 'in', ids),
  )
  await execute(
    steps.filter(({ before, after }) => UPDATED_COLUMNS.some((column) => before?.[column] !== after[column])),
    (batch) =>
      trx
        .insertInto('people')
        .values(batch.map(({ after }) => after))
        .onConflict((on) =>
          on
            .column('id')
            .doUpdateSet((eb) =>
              Object.fromEntries(UPDATED_COLUMNS.map((column) => [column, eb.ref(`excluded.${column}`)])),
            ),
        ),
  )
  await execute(
    steps.filter(({ before, groupIds }) => before && groupIds),
    (batch) => trx.deleteFrom('memberships').where('personId', 'in', getPersonIds(batch)),
  )
  await execute(
    steps.flatMap(({ after, groupIds = [] }) => groupIds.map((groupId) => ({ personId: after.id, groupId }))),
    (memberships) => trx.insertInto('memberships').values(memberships),
  )

  await execute(
    steps.flatMap(({ after, lifted = [] }) => lifted.map((what) => [after.id, what] as const)),
    (pairs) =>
      trx.deleteFrom('restrictions').where((eb) =>
        eb(
          eb.refTuple('personId', 'what'),
          'in',
          pairs.map(([id, what]) => eb.tuple(id, what)),
        ),
      ),
  )
  await execute(
    steps.filter(({ before, after }) => after.suspended && !before?.suspended),
    (batch) =>
      trx
        .insertInto('restrictions')
        .values(
          batch.map(({ line, after }) => ({
            personId: after.id,
            what: line === 0 ? 'missing' : 'suspended',
          })),
        )
        .onConflict((on) => on.doNothing()),
  )
  await execute(
    steps.flatMap(({ erasedHash }) => erasedHash ?? []),
    (hashes) => trx.deleteFrom('erasedReferences').where('hash', 'in', hashes),
  )
  // Every replaced card is withdrawn, and then the reassigned ones are reinstated.
  await execute(cardChanges, (batch) =>
    trx
      .insertInto('withdrawnCards')
      .values(batch.map(({ before }) => ({ hash: before!.cardHash!, personId: before!.id, byHand: 0 }))),
  )
  const issuedHashes = steps.flatMap(({ before, after: { cardHash } }) =>
    cardHash && cardHash !== before?.cardHash ? cardHash : [],
  )
  for (const table of ['withdrawnCards', 'additionalCards'] as const)
    await execute(issuedHashes, (hashes) => trx.deleteFrom(table).where('hash', 'in', hashes))
}

function createAuditEvents(
  steps: readonly CurrentStep[],
  { actor, sharesEvents }: ImportSettings,
): NewAuditEvent[] {
  const changes = steps.flatMap(({ before, after, fields, groupIds, previousCardholderId }) => {
    const { validFrom, validUntil } = after
    const values: Record<string, unknown> = {
      validFrom,
      validUntil,
      suspended: after.suspended === 1,
      groupIds,
    }
    const detail = toPersonAuditDetail(Object.fromEntries(fields.map((field) => [field, values[field]])))
    return [
      ...(previousCardholderId ? [{ kind: 'card.removed', detail: {}, personId: previousCardholderId }] : []),
      ...(before && fields.length === 0
        ? []
        : [{ kind: before ? 'person.changed' : 'person.created', detail, personId: after.id }]),
    ]
  })
  const groups = Map.groupBy(changes, (change) =>
    sharesEvents ? change.kind + JSON.stringify(change.detail) : change,
  )
  return [...groups.values()].map((group) => {
    const [{ kind, detail }] = group
    const personIds = group.map(({ personId }) => personId)
    return {
      ...(group.length === 1 ? group[0] : { kind, detail: { ...detail, personIds } }),
      actor,
      reason: 'roster',
    }
  })
}

export async function applySteps(
  site: Site,
  trx: Transaction,
  steps: readonly CurrentStep[],
  settings: ImportSettings,
): Promise<void> {
  await writeSteps(trx, steps)
  const readdressedIds = getPersonIds(
    steps.filter(({ before, after }) => before?.email && before.email !== after.email),
  )
  if (readdressedIds.length > 0) await revokePersonLinks(trx, readdressedIds)
  // New people have no templates, so they invalidate no gallery.
  const regroupedIds = getPersonIds(steps.filter(({ before, groupIds }) => before && groupIds))
  if (regroupedIds.length > 0) await incrementRevision(trx, regroupedIds)
  await recordEvents(site, trx, createAuditEvents(steps, settings))
}

import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { revokePersonLinks } from '../links.ts'
import { requirePermission } from '../policy/permissions.ts'
import { requireVersion } from '../version.ts'
import { toSearchText } from './fields.ts'
import { requireGroups } from './groups.ts'
import { derivePersonId, findCreatedPerson } from './idempotency.ts'
import { resolvePass, toPassColumns } from './passes.ts'
import { type PersonRow, readPerson } from './queries.ts'
import { hashReference, updateRestrictions, wasRemovedFromGroup } from './restrictions.ts'
import { incrementRevision } from './revision.ts'
import type { NewPerson, Pass, Person, PersonChange } from './schemas.ts'

type PersonFields = Pick<Person, 'name' | 'reference' | 'validFrom' | 'validUntil' | 'suspended'>

/** The comparison key of a reference. It ignores letter case and leading zeros, which spreadsheets drop. */
export function toReferenceKey(reference: string): string {
  return reference.toLowerCase().replace(/^0+(?=\d+$)/, '')
}

/** Validates the date range, and adds the derived columns `referenceKey` and `searchText`. */
export function toPersonColumns({
  name,
  reference,
  validFrom,
  validUntil,
  suspended,
}: PersonFields): Pick<PersonRow, keyof PersonFields | 'referenceKey' | 'searchText'> {
  if (validFrom !== null && validUntil !== null && validUntil < validFrom) {
    throw new ServiceError(
      'invalid',
      `The last day, ${validUntil}, is before the first, ${validFrom}. Correct one of them.`,
    )
  }
  return {
    name,
    reference,
    referenceKey: reference === null ? null : toReferenceKey(reference),
    searchText: toSearchText(`${name} ${reference ?? ''}`),
    validFrom,
    validUntil,
    suspended: suspended ? 1 : 0,
  }
}

export function createPersonRow(name: string, createdAt: number): PersonRow {
  return {
    id: randomUUID(),
    name,
    reference: null,
    referenceKey: null,
    searchText: toSearchText(name),
    email: null,
    validFrom: null,
    validUntil: null,
    passStartsAt: null,
    passEndsAt: null,
    unlockSeconds: null,
    suspended: 0,
    cardHash: null,
    cardEnding: null,
    pinHash: null,
    consentedAt: null,
    consentVersion: null,
    refusal: null,
    refusedAt: null,
    revision: 0,
    createdAt,
  }
}

async function requireUniqueReference(trx: Transaction, reference: string, id: string): Promise<void> {
  const other = await trx
    .selectFrom('people')
    .select('name')
    .where('referenceKey', '=', toReferenceKey(reference))
    .where('id', '!=', id)
    .executeTakeFirst()
  if (other) {
    throw new ServiceError(
      'conflict',
      `The reference ${quote(reference)} belongs to ${quote(other.name)}. Give each person their own.`,
    )
  }
}

/**
 * Keeps the values that affect access and redacts the rest, because erasure cannot remove a name or reference
 * from the audit log.
 */
export function toPersonAuditDetail(changes: Record<string, unknown>): Record<string, unknown> {
  const loggedFields = ['validFrom', 'validUntil', 'pass', 'unlockSeconds', 'suspended', 'groupIds']
  return Object.fromEntries(
    Object.entries(changes).map(([field, value]) => [
      field,
      loggedFields.includes(field) ? value : 'changed',
    ]),
  )
}

/** `people:write` is enough to restrict access. Extending or restoring it needs `people:grant`. */
function authorizePersonChange(actor: Actor, before: Person, change: PersonChange, pass: Pass | null): void {
  const requireGrant = (action: string): void => requirePermission(actor, 'people:grant', action)
  const { groupIds, suspended, validFrom = before.validFrom, validUntil = before.validUntil } = change
  if (groupIds && groupIds.length + before.groups.length > 0) requireGrant("change someone's groups")
  if (before.suspended && suspended === false) requireGrant('lift a suspension')
  const startsEarlier = before.validFrom !== null && (validFrom === null || validFrom < before.validFrom)
  const endsLater = before.validUntil !== null && (validUntil === null || validUntil > before.validUntil)
  const extendsPass =
    before.pass && (!pass || pass.startsAt < before.pass.startsAt || pass.endsAt > before.pass.endsAt)
  if (extendsPass && before.groups.length > 0) requireGrant("extend someone's pass")
  if ((change.unlockSeconds ?? 0) > (before.unlockSeconds ?? 0)) requireGrant('give someone a longer unlock')
  // Whoever reads the new address can get a personal link, which shows the person's events.
  if (change.email && change.email !== before.email) requireGrant("change someone's e-mail address")
  // Dates grant no access to a person without a group.
  if ((startsEarlier || endsLater) && before.groups.length > 0) requireGrant("extend someone's dates")
}

/** Returns the fields that changed. */
async function applyPersonChange(
  site: Site,
  trx: Transaction,
  actor: Actor,
  id: string,
  change: PersonChange,
  areGroupsAuthorized: boolean = false,
): Promise<PersonChange> {
  const before = await readPerson(trx, id)
  requireVersion(change.version, before.version, 'this person')
  const pass =
    change.pass === undefined
      ? before.pass
      : change.pass && (await resolvePass(trx, change.pass, before.pass?.startsAt ?? site.clock()))
  authorizePersonChange(
    actor,
    before,
    areGroupsAuthorized ? { ...change, groupIds: undefined } : change,
    pass,
  )
  const changes: PersonChange = Object.fromEntries(
    (['name', 'reference', 'email', 'validFrom', 'validUntil', 'unlockSeconds', 'suspended'] as const)
      .filter((field) => change[field] !== undefined && change[field] !== before[field])
      .map((field) => [field, change[field]]),
  )
  if (!isDeepStrictEqual(pass, before.pass)) changes.pass = pass
  // Rosters match people by reference alone, so a new reference would evade both holds and roster
  // suspensions.
  if (
    changes.reference !== undefined &&
    (before.suspended || before.groups.length > 0 || (await wasRemovedFromGroup(trx, id)))
  )
    requirePermission(
      actor,
      'people:grant',
      'change the reference of someone who is suspended, has a group or was taken out of one',
    )
  if (changes.reference) {
    await requireUniqueReference(trx, changes.reference, id)
    const hash = hashReference(site, toReferenceKey(changes.reference))
    const erased = await trx
      .deleteFrom('erasedReferences')
      .where('hash', '=', hash)
      .returning('hash')
      .executeTakeFirst()
    if (erased) requirePermission(actor, 'people:grant', 'use the reference of someone who was deleted')
  }
  if (changes.email !== undefined && before.email !== null) await revokePersonLinks(trx, [id])
  await updateRestrictions(trx, before, changes)
  await trx
    .updateTable('people')
    .set({
      ...toPersonColumns({ ...before, ...changes }),
      ...toPassColumns(pass),
      email: changes.email,
      unlockSeconds: changes.unlockSeconds,
    })
    .where('id', '=', id)
    .execute()

  const requestedGroupIds = new Set(change.groupIds ?? before.groups.map((group) => group.id))
  if (
    requestedGroupIds.size === before.groups.length &&
    before.groups.every((group) => requestedGroupIds.has(group.id))
  )
    return changes
  const groupIds = [...requestedGroupIds]
  await requireGroups(trx, groupIds)
  await trx.deleteFrom('memberships').where('personId', '=', id).execute()
  if (groupIds.length > 0) {
    await trx
      .insertInto('memberships')
      .values(groupIds.map((groupId) => ({ personId: id, groupId })))
      .execute()
  }
  await updateRestrictions(trx, before, { groupIds })
  await incrementRevision(trx, [id])
  return { ...changes, groupIds }
}

/** `isNew` is false if an earlier request with the same `idempotencyKey` added the person. `areGroupsAuthorized` is whether the caller has checked that `actor` may give them their groups. */
export async function insertPerson(
  site: Site,
  trx: Transaction,
  actor: Actor,
  { idempotencyKey, ...input }: NewPerson,
  areGroupsAuthorized: boolean = false,
): Promise<{ person: Person; isNew: boolean }> {
  const row = { ...createPersonRow(input.name, site.clock()), email: input.email ?? null }
  if (idempotencyKey !== undefined) {
    row.id = derivePersonId(site, actor, idempotencyKey)
    const person = await findCreatedPerson(trx, row.id, input)
    if (person) return { person, isNew: false }
  }
  await trx.insertInto('people').values(row).execute()
  const changes = await applyPersonChange(site, trx, actor, row.id, input, areGroupsAuthorized)
  await recordEvent(site, trx, {
    kind: 'person.created',
    actor,
    personId: row.id,
    detail: toPersonAuditDetail(changes),
  })
  return { person: await readPerson(trx, row.id), isNew: true }
}

export async function createPerson(site: Site, actor: Actor, input: NewPerson): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => (await insertPerson(site, trx, actor, input)).person)
}

/** An omitted field is unchanged; null clears a field. */
export async function updatePerson(
  site: Site,
  actor: Actor,
  id: string,
  change: PersonChange,
): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    const changes = await applyPersonChange(site, trx, actor, id, change)
    if (Object.keys(changes).length > 0) {
      await recordEvent(site, trx, {
        kind: 'person.changed',
        actor,
        personId: id,
        detail: toPersonAuditDetail(changes),
      })
    }
    return readPerson(trx, id)
  })
}

/** Computes the changes that a roster would make, without writing. */
import { quote } from '../../core/index.ts'
import { iterateBatches } from '../../database/index.ts'
import type { Site } from '../context.ts'
import { selectCardHash } from '../people/cards.ts'
import { createPersonRow, toPersonColumns, toReferenceKey } from '../people/people.ts'
import type { PersonRow } from '../people/queries.ts'
import { getSiteDate } from '../people/today.ts'
import { hasLeft, resolveCardConflicts } from './card-conflicts.ts'
import { createGroupResolver, getGroupNames, type NamedGroup } from './groups.ts'
import { applyRestrictions } from './holds.ts'
import { collectRowErrors, type Roster, type RosterRow, throwRosterError } from './parse.ts'
import type { PlanStep, RosterPlan } from './plan-step.ts'
import type { RosterOptions } from './schemas.ts'
import { computeFingerprint, loadPeopleSnapshot, type StoredPerson } from './snapshot.ts'

function mergeRow(base: PersonRow, row: RosterRow): PersonRow {
  const {
    name = base.name,
    email = base.email,
    validFrom = base.validFrom,
    validUntil = base.validUntil,
    suspended = base.suspended === 1,
  } = row
  const reference = base.reference ?? row.reference
  const card = row.card &&
    row.card.cardHash !== base.cardHash && { cardHash: row.card.cardHash, cardEnding: row.card.cardEnding }
  return {
    ...base,
    ...toPersonColumns({ name, reference, validFrom, validUntil, suspended }),
    email,
    ...card,
  }
}

function diffPerson(before: PersonRow, after: PersonRow): PlanStep['changes'] {
  const changes: PlanStep['changes'] = []
  const compareColumn = (
    field: string,
    column: keyof PersonRow,
    formatValue = (person: PersonRow): string => String(person[column] ?? ''),
  ): void => {
    if (before[column] !== after[column])
      changes.push({ field, from: formatValue(before), to: formatValue(after) })
  }
  for (const field of ['name', 'email', 'validFrom', 'validUntil'] as const) compareColumn(field, field)
  compareColumn('suspended', 'suspended', ({ suspended }) => (suspended ? 'yes' : 'no'))
  compareColumn('card', 'cardHash', ({ cardEnding }) => (cardEnding === null ? '' : `…${cardEnding}`))
  const card = changes.find(({ field }) => field === 'card')
  if (card && card.from === card.to) card.to = `another card, also ${card.to}`
  return changes
}

/** A spreadsheet may format the reference 1001 as 1,001, 1.001, 1 001 or 1'001. */
const removeDigitGrouping = (key: string): string =>
  /^[1-9]\d{0,2}([,. '’])\d{3}(\1\d{3})*$/.test(key) ? key.replace(/\D/g, '') : key

/** `listedGroups` are the groups that the file names. */
async function planMissing(
  localDate: string,
  absent: readonly StoredPerson[],
  listedGroups: ReadonlySet<NamedGroup>,
  { suspendMissing }: RosterOptions,
): Promise<PlanStep[]> {
  const steps: PlanStep[] = []
  for await (const batch of iterateBatches(absent)) {
    for (const stored of batch) {
      const { person: before, groups } = stored
      if (hasLeft(before, localDate)) continue
      const inListedGroups = groups.length > 0 && groups.every((group) => listedGroups.has(group))
      const suspend = suspendMissing === 'all' || (suspendMissing === 'same-groups' && inListedGroups)
      const after: PersonRow = suspend ? { ...before, suspended: 1 } : before
      steps.push({
        line: 0,
        before,
        after,
        groups,
        changes: diffPerson(before, after),
        fingerprint: computeFingerprint(stored),
      })
    }
  }
  return steps.sort((a, b) => (a.after.searchText < b.after.searchText ? -1 : 1))
}

export async function planRoster(site: Site, roster: Roster, options: RosterOptions): Promise<RosterPlan> {
  const snapshot = await loadPeopleSnapshot(site)
  const localDate = await getSiteDate(site)
  const byReference = new Map<string, StoredPerson>()
  const byUngroupedReference = new Map<string, StoredPerson>()
  const holdersByCard = new Map<string, PersonRow>()
  for await (const batch of iterateBatches(snapshot.people)) {
    for (const stored of batch) {
      const { referenceKey, cardHash } = stored.person
      if (cardHash !== null) holdersByCard.set(cardHash, stored.person)
      if (referenceKey === null) continue
      byReference.set(referenceKey, stored)
      if (removeDigitGrouping(referenceKey) !== referenceKey)
        byUngroupedReference.set(removeDigitGrouping(referenceKey), stored)
    }
  }
  const isStoredCard = (hash: string): boolean =>
    holdersByCard.has(hash) || snapshot.additionalCardholderIds.has(hash) || snapshot.withdrawnCards.has(hash)
  const allowedLines = new Set(options.allow?.split(','))
  const isAllowed = (line: number): boolean => allowedLines.has('all') || allowedLines.has(String(line))
  const plan: Omit<RosterPlan, 'missing' | 'refused'> = { steps: [], held: [], skipped: [], newGroups: [] }
  const resolveGroups = createGroupResolver(snapshot.groups, snapshot.groupsByAlias, plan.newGroups)
  const listedGroups = new Set<NamedGroup>()
  const lineByReference = new Map<string, number>()

  function createNewPerson({ name, reference }: RosterRow): StoredPerson {
    if (!name) throwRosterError(`No one has the reference ${quote(reference)}. Give a name to add them.`)
    return { person: createPersonRow(name, site.clock()), groups: [], restrictions: [] }
  }

  function planRow({ card, ...fields }: RosterRow): void {
    const requestedRow: RosterRow = {
      ...fields,
      card: card && { ...card, cardHash: selectCardHash(card, isStoredCard) },
    }
    const { line, reference } = requestedRow
    const exactKey = toReferenceKey(reference)
    const ungroupedKey = removeDigitGrouping(exactKey)
    const existing =
      byReference.get(exactKey) ?? byReference.get(ungroupedKey) ?? byUngroupedReference.get(ungroupedKey)
    const key = existing?.person.referenceKey ?? ungroupedKey
    if (lineByReference.has(key))
      throwRosterError(
        `The reference ${quote(reference)} is on line ${lineByReference.get(key)} too. Give each person one row.`,
      )
    lineByReference.set(key, line)
    const before = existing?.person
    const stored = existing ?? createNewPerson(requestedRow)
    const currentGroups = stored.groups
    const requestedGroups = requestedRow.groups ? resolveGroups(requestedRow.groups) : currentGroups
    if (requestedRow.groups) for (const group of requestedGroups) listedGroups.add(group)

    const allowed = isAllowed(line)
    const { row, groups, held, skipped, lifted } = applyRestrictions(
      requestedRow,
      requestedGroups,
      stored,
      snapshot,
      allowed,
    )
    const after = mergeRow(stored.person, row)
    const identity = { line, reference, name: after.name }
    const erasedHash = before
      ? undefined
      : (snapshot.findErasedHash(exactKey) ?? snapshot.findErasedHash(key))
    if (erasedHash) held.push('Someone with this reference was deleted. The file adds them again.')
    if (held.length > 0) plan.held.push({ ...identity, allowed, reasons: held })
    if (erasedHash && !allowed) return
    plan.skipped.push(...skipped.map((message) => ({ ...identity, message })))

    const groupsChanged =
      groups.length !== currentGroups.length || groups.some((group) => !currentGroups.includes(group))
    const changes = diffPerson(stored.person, after)
    if (groupsChanged)
      changes.push({
        field: 'groups',
        from: getGroupNames(currentGroups).join('; '),
        to: getGroupNames(groups).join('; '),
      })
    const groupIds = groupsChanged ? groups.map(({ id }) => id) : undefined
    const fingerprint = existing && computeFingerprint(existing)
    const previousCardholderId =
      after.cardHash === before?.cardHash ? undefined : holdersByCard.get(after.cardHash ?? '')?.id
    plan.steps.push({
      line,
      before,
      after,
      groups,
      groupIds,
      changes,
      lifted,
      erasedHash,
      fingerprint,
      previousCardholderId,
    })
  }

  let refused = [...roster.refused]
  for await (const rows of iterateBatches(roster.rows)) refused.push(...collectRowErrors(rows, planRow))
  const cardConflicts = await resolveCardConflicts(plan, holdersByCard, localDate, isAllowed)
  const conflictLines = new Set(cardConflicts.map(({ line }) => line))
  refused = refused.concat(cardConflicts).sort((a, b) => a.line - b.line)
  const absent = snapshot.people.filter(
    ({ person: { referenceKey: key } }) => key !== null && !lineByReference.has(key),
  )
  return {
    ...plan,
    steps: plan.steps.filter(({ line }) => !conflictLines.has(line)),
    // A person who appears to be missing may be on a refused line.
    missing: refused.length > 0 ? [] : await planMissing(localDate, absent, listedGroups, options),
    refused,
  }
}

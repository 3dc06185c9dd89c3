/** Holds back the changes in a roster row that would undo a revocation or another manual change. */
import { quote } from '../../core/index.ts'
import { personEmailSchema } from '../people/schemas.ts'
import type { Restriction } from '../storage/schema.ts'
import type { NamedGroup } from './groups.ts'
import type { RosterRow } from './parse.ts'
import type { PeopleSnapshot, StoredPerson } from './snapshot.ts'

export interface RestrictedRow {
  /** The row and its groups, without the held changes. */
  readonly row: RosterRow
  readonly groups: NamedGroup[]
  /** One message for each change that the row would undo. */
  readonly held: string[]
  readonly skipped: string[]
  /** The restrictions that are removed because the row is allowed. */
  readonly lifted: Restriction[]
}

/** Accepts the forms that address books and spreadsheets' hyperlinks export: `Name <address>` and `mailto:address`. */
const parseEmailCell = (text: string): string | undefined =>
  personEmailSchema.safeParse(text.replace(/^(?:[^<>]*<([^<>]*)>|mailto:(.*))$/i, '$1$2')).data

export function applyRestrictions(
  requestedRow: RosterRow,
  requestedGroups: NamedGroup[],
  { person, groups: currentGroups, restrictions }: StoredPerson,
  { withdrawnCards, additionalCardholderIds }: PeopleSnapshot,
  allowed: boolean,
): RestrictedRow {
  const row = { ...requestedRow }
  const [held, skipped, lifted]: [string[], string[], Restriction[]] = [[], [], []]
  /** Records `reason` if `restriction` applies, and returns whether the change must be omitted. */
  function holdChange(restriction: Restriction, reason: string): boolean {
    if (!restrictions.includes(restriction)) return false
    held.push(reason)
    if (allowed) lifted.push(restriction)
    return !allowed
  }

  const { validFrom: from, validUntil: until } = person
  if (from && row.validFrom && row.validFrom < from) {
    const reason = `Their first day, ${from}, was set by hand. The file makes it ${row.validFrom}.`
    if (holdChange('validFrom', reason)) row.validFrom = undefined
  }
  if (until && (row.validUntil === null || (row.validUntil ?? '') > until)) {
    const reason = `Their last day, ${until}, was set by hand. The file makes it ${row.validUntil ?? 'never'}.`
    if (holdChange('validUntil', reason)) row.validUntil = undefined
  }
  if (row.validFrom && row.validUntil === undefined && until && until < row.validFrom) {
    skipped.push(`The first day, ${row.validFrom}, is after their last, ${until}, which stays as it is.`)
    row.validFrom = undefined
  }

  if (person.suspended && row.suspended === false) {
    if (holdChange('suspended', 'They were suspended by hand or by a roster. The file reinstates them.'))
      row.suspended = undefined
  }
  if (person.suspended && !row.suspended && restrictions.includes('missing'))
    row.suspended = holdChange(
      'missing',
      'They were suspended as missing from a roster. This one has them again.',
    )

  const groups = requestedGroups.filter(
    (group) =>
      currentGroups.includes(group) ||
      !holdChange(
        `group:${group.id}`,
        `They were taken out of ${group.name} by hand. The file puts them back.`,
      ),
  )

  for (const group of currentGroups) {
    const restriction: Restriction = `member:${group.id}`
    if (!requestedGroups.includes(group)) {
      if (holdChange(restriction, `They were put in ${group.name} by hand. The file takes them out.`))
        groups.push(group)
    } else if (row.groups && restrictions.includes(restriction)) {
      // The roster now lists this membership, so a later one may end it.
      lifted.push(restriction)
    }
  }

  if (requestedRow.email) {
    row.email = parseEmailCell(requestedRow.email)
    if (!row.email) skipped.push(`${quote(requestedRow.email)} is not one e-mail address.`)
    else if (row.email !== person.email) {
      if (holdChange('email', `Their e-mail address was set by hand. The file makes it ${row.email}.`))
        row.email = undefined
    } else if (restrictions.includes('email')) lifted.push('email')
  }

  const withdrawn = row.card && withdrawnCards.get(row.card.cardHash)
  const card = `card …${row.card?.cardEnding}`
  const additionalHolderId = row.card && additionalCardholderIds.get(row.card.cardHash)
  if (additionalHolderId && additionalHolderId !== person.id) {
    skipped.push(`The ${card} is someone else's additional card. Remove it on their page first.`)
    row.card = undefined
  } else if (withdrawn?.byHand) {
    skipped.push(
      `The ${card} was withdrawn by hand. If it is safe, an administrator can set it on their page.`,
    )
    row.card = undefined
  } else if (withdrawn?.personId === person.id) {
    held.push(`Their ${card} was replaced by a roster. This one gives it back.`)
    if (!allowed) row.card = undefined
  }
  return { row, groups, held, skipped, lifted }
}

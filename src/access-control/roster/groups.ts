import { randomUUID } from 'node:crypto'
import { normalizeText } from '../people/fields.ts'
import { groupInputSchema, MAX_GROUPS_PER_PERSON } from '../people/schemas.ts'
import { parseCell, throwRosterError } from './parse.ts'

/** Exceeding this suggests that the wrong column is mapped to groups. */
const MAX_NEW_GROUPS = 5000

export interface NamedGroup {
  readonly id: string
  readonly name: string
}

/**
 * Returns a function that resolves group names case-insensitively, also by an earlier name, and appends unknown groups to `created`.
 */
export function createGroupResolver(
  existing: readonly NamedGroup[],
  groupsByAlias: ReadonlyMap<string, NamedGroup>,
  created: NamedGroup[],
): (cells: readonly string[]) => NamedGroup[] {
  const groupsByName = new Map([
    ...groupsByAlias,
    ...existing.map((group) => [group.name.toLowerCase(), group] as const),
  ])
  const existingNames = new Set(groupsByName.keys())
  const splitCell = (cell: string): string[] =>
    existingNames.has(normalizeText(cell).toLowerCase())
      ? [cell]
      : cell.split(/[;|\n]/.test(cell) ? /[;|\n]/ : ',')
  function resolveGroup(name: string): NamedGroup {
    let group = groupsByName.get(name.toLowerCase())
    if (!group) {
      if (created.length >= MAX_NEW_GROUPS)
        throwRosterError(`The roster would create over ${MAX_NEW_GROUPS} groups. Check that column.`)
      group = { id: randomUUID(), name: parseCell(groupInputSchema.shape.name, 'group', name) }
      groupsByName.set(name.toLowerCase(), group)
      created.push(group)
    }
    return group
  }
  return (cells) => {
    const names = cells.flatMap(splitCell).map(normalizeText).filter(Boolean)
    if (names.length > MAX_GROUPS_PER_PERSON)
      throwRosterError(`This row has ${names.length} groups. Give at most ${MAX_GROUPS_PER_PERSON}.`)
    return [...new Set(names.map(resolveGroup))]
  }
}

export const getGroupNames = (groups: readonly NamedGroup[]): string[] =>
  groups.map(({ name }) => name).sort()

import { createSeededRandom, InputError, normalizeLabel, type Random } from '../core/index.ts'

export interface Split<T> {
  readonly training: readonly T[]
  readonly test: readonly T[]
}

/** Two spellings that look identical are one label, as in a model. */
const getLabel = ({ label }: { readonly label: string }): string => normalizeLabel(String(label))

/**
 * Each label's first `count` items are for training, and the rest for testing. Named items are taken in
 * natural sort order (2 before 10), so that the split does not depend on the input order.
 */
export function splitFirst<T extends { readonly label: string; readonly name?: string }>(
  items: readonly T[],
  count: number,
): Split<T> {
  if (!Number.isInteger(count) || count < 1) {
    throw new InputError(`The number of pictures to train on must be a whole number from 1 up, not ${count}.`)
  }
  const { compare } = new Intl.Collator('en', { numeric: true })
  const countsByLabel = new Map<string, number>()
  const training: T[] = []
  const test: T[] = []
  for (const item of items.toSorted((a, b) => compare(a.name ?? '', b.name ?? ''))) {
    const label = getLabel(item)
    const position = countsByLabel.get(label) ?? 0
    countsByLabel.set(label, position + 1)
    if (position < count) training.push(item)
    else test.push(item)
  }
  if (test.length === 0) {
    throw new InputError(
      `No label has more than ${count} pictures, so none is left to test on. Train on fewer, or add pictures.`,
    )
  }
  return { training, test }
}

export interface Groupable {
  readonly label: string
  /** Items of one group, such as the frames of a video, are always on the same side of a split. */
  readonly group?: string
}

export function toShuffled<T>(items: readonly T[], random: Random): T[] {
  const keyed = items.map((item) => ({ item, key: random() }))
  return keyed.toSorted((a, b) => a.key - b.key).map(({ item }) => item)
}

/** The groups and ungrouped items that can be tested: those with a label that also occurs in another unit. */
function findTestableUnits<T extends Groupable>(items: readonly T[]): T[][] {
  const units = Map.groupBy(items, (item, index) => item.group ?? index)
  const unitCountsByLabel = new Map<string, number>()
  for (const unit of units.values()) {
    for (const label of new Set(unit.map(getLabel)))
      unitCountsByLabel.set(label, (unitCountsByLabel.get(label) ?? 0) + 1)
  }
  const testable = [...units.values()].filter((unit) =>
    unit.some((item) => unitCountsByLabel.get(getLabel(item))! > 1),
  )
  if (testable.length > 0) return testable
  throw new InputError(
    units.size < items.length
      ? 'Each label lies within one group, so a label that is tested could never be learned. Group the pictures more finely.'
      : 'No label has a second picture, so none is left to test on. Add pictures, or give a separate test set.',
  )
}

/** `training` is computed on demand, since leave-one-out would otherwise hold n² items. */
function createHoldoutSplit<T>(items: readonly T[], test: readonly T[]): Split<T> {
  return {
    test,
    get training(): T[] {
      const testItems = new Set(test)
      return items.filter((item) => !testItems.has(item))
    },
  }
}

/** Tests each item, or each group, against all the others. */
export const splitLeaveOneOut = <T extends Groupable>(items: readonly T[]): Split<T>[] =>
  findTestableUnits(items).map((unit) => createHoldoutSplit(items, unit))

/**
 * Up to `count` stratified folds, with each group kept whole. A label that has only one item or group is
 * always in the training set.
 */
export function splitFolds<T extends Groupable>(
  items: readonly T[],
  count: number,
  seed: number = 1,
): Split<T>[] {
  if (!Number.isInteger(count) || count < 2) {
    throw new InputError(`The number of folds must be a whole number from 2 up, not ${count}.`)
  }
  const units = toShuffled(findTestableUnits(items), createSeededRandom(seed)).toSorted(
    (a, b) => b.length - a.length,
  )
  const folds = units.slice(0, count).map(() => ({ test: [] as T[], labelCounts: new Map<string, number>() }))
  // Each unit joins the fold with the fewest items of its labels, and the smaller fold on a tie.
  for (const unit of units) {
    const labels = unit.map(getLabel)
    const costs = folds.map(({ test, labelCounts }) =>
      labels.reduce((sum, label) => sum + (labelCounts.get(label) ?? 0), test.length / items.length),
    )
    const { test, labelCounts } = folds[costs.reduce((best, cost, i) => (cost < costs[best] ? i : best), 0)]
    for (const item of unit) test.push(item)
    for (const label of labels) labelCounts.set(label, (labelCounts.get(label) ?? 0) + 1)
  }
  return folds.map(({ test }) => createHoldoutSplit(items, test))
}

/** Protects the people of an existing model from being lost when `train` replaces it. */
import { InputError, quote } from '../core/index.ts'
import { UsageError } from './arguments.ts'

export interface ReplaceFlags {
  readonly out: string
  readonly replace?: boolean
}

const MAX_LISTED_LABELS = 10

export function formatLabels(labels: readonly string[]): string {
  const listed = labels.slice(0, MAX_LISTED_LABELS).map(quote).join(', ')
  return labels.length > MAX_LISTED_LABELS
    ? `${listed} and ${labels.length - MAX_LISTED_LABELS} more`
    : listed
}

/**
 * Returns the people of the model at `out` who are not in `labels`. Without `replace`, throws if one of them was
 * added by `enroll`, since the model may be the only record of that person.
 */
export async function checkDroppedPeople(
  { out, replace }: ReplaceFlags,
  labels: readonly string[],
): Promise<string[]> {
  const { loadModel } = await import('../platform/node/index.ts')
  const existing = await loadModel(out).catch((error: unknown) => {
    // A missing or corrupt model has no people to lose.
    if (!(error instanceof InputError)) throw error
  })
  if (!existing) return []
  const keptLabels = new Set(labels)
  const dropped = existing.gallery.people.filter((label) => !keptLabels.has(label))
  const enrolled = dropped.filter((label) => existing.added.has(label))
  if (replace || enrolled.length === 0) return dropped
  throw new UsageError(
    `Replacing ${quote(out)} would lose ${formatLabels(enrolled)}, enrolled after it was trained. Add their pictures to the data set, choose another path, or add --replace.`,
  )
}

/** Saves a form's edits without undoing anyone else's. */
import { formatFieldName } from './format.ts'

export type Fields = Readonly<Record<string, unknown>>

export interface Versioned {
  readonly version: string
}

/** Returns the fields of `after` that differ from `before`. */
export function getChangedFields(before: Fields, after: Fields): Fields {
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])),
  )
}

/**
 * Replaces `previous` with `items` in `latest`, or appends them if it is undefined. Throws if `latest` no longer has
 * `previous`. `subject` names an item in the message.
 */
export function replaceListItem<T>(
  latest: readonly T[],
  previous: T | undefined,
  items: T[],
  subject: string,
): T[] {
  const index = previous
    ? latest.findIndex((item) => JSON.stringify(item) === JSON.stringify(previous))
    : latest.length
  if (index < 0)
    throw new Error(
      `Someone else has changed this ${subject}, so nothing was saved. Cancel to see how it stands.`,
    )
  return latest.toSpliced(index, 1, ...items)
}

export interface RecordStore<R> {
  load(): Promise<R>
  save(change: Fields & Versioned): Promise<unknown>
  /** The record's values, under the names that a change uses. */
  getFields(record: R): Fields
}

/**
 * Saves `edits`, which were made on `base`, against the latest version of the record. Throws if someone else has
 * changed one of the same fields. The server refuses a change that arrives between the load and the save.
 */
export async function saveEdits<R extends Versioned>(
  store: RecordStore<R>,
  base: R,
  edits: Fields,
): Promise<void> {
  if (Object.keys(edits).length === 0) return
  const latest = await store.load()
  const concurrentEdits = getChangedFields(store.getFields(base), store.getFields(latest))
  const conflicts = Object.keys(edits).filter((name) => name in concurrentEdits)
  if (conflicts.length > 0) {
    const names = conflicts.map(formatFieldName).join(' and the ')
    throw new Error(`Someone else has changed the ${names} too, so nothing was saved.`)
  }
  await store.save({ ...edits, version: latest.version })
}

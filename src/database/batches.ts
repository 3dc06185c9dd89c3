import { setImmediate } from 'node:timers/promises'

/** Rows per statement. Keeps the parameter count within the limits of both SQLite and PostgreSQL. */
const BATCH_SIZE = 500

export function* splitIntoBatches<T>(items: readonly T[], size: number = BATCH_SIZE): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size)
}

/** Like `splitIntoBatches`, but yields to the event loop after each batch. */
export async function* iterateBatches<T>(items: readonly T[], size?: number): AsyncGenerator<T[]> {
  for (const batch of splitIntoBatches(items, size)) {
    yield batch
    await setImmediate()
  }
}

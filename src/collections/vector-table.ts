/** Byte vectors by key, with exact search by cosine distance on USearch's SIMD kernels. */
import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import type { Embedding } from '../face/index.ts'
import { findNearestRows } from '../platform/node/index.ts'

/** One chunk is searched in a few milliseconds, after which the thread serves other requests. */
const CHUNK_ROWS = 65_536
/** Starting a thread costs as much as searching about this many rows. */
const MIN_ROWS_PER_THREAD = 8192
/** Converts between an embedding's offset bytes and two's complement. */
const SIGN_BIT = 0x80

const toSignedBytes = (vector: Uint8Array): Int8Array => new Int8Array(vector.map((byte) => byte ^ SIGN_BIT))

export class VectorTable {
  readonly #dimensions: number
  readonly #chunks: Int8Array[] = []
  readonly #keys: string[] = []
  readonly #rowsByKey: Map<string, number> = new Map()

  constructor(dimensions: number) {
    this.#dimensions = dimensions
  }

  get size(): number {
    return this.#keys.length
  }

  get(key: string): Embedding['vector'] {
    return new Uint8Array(this.#getRow(this.#rowsByKey.get(key)!)).map((byte) => byte ^ SIGN_BIT)
  }

  set(key: string, vector: Embedding['vector']): void {
    const row = this.#rowsByKey.getOrInsertComputed(key, () => this.#keys.push(key) - 1)
    // The operating system commits a chunk's pages only when they are written.
    this.#chunks[Math.floor(row / CHUNK_ROWS)] ??= new Int8Array(CHUNK_ROWS * this.#dimensions)
    this.#getRow(row).set(toSignedBytes(vector))
  }

  /** Moves the last row into the gap, and zeroes its old position. */
  delete(key: string): void {
    const row = this.#rowsByKey.get(key)
    if (row === undefined) return
    const lastKey = this.#keys.at(-1)!
    const lastRow = this.#getRow(this.size - 1)
    this.#getRow(row).set(lastRow)
    lastRow.fill(0)
    this.#keys[row] = lastKey
    this.#rowsByKey.set(lastKey, row).delete(key)
    this.#keys.pop()
  }

  /** The keys of the `count` nearest vectors, nearest first. The table must not change until it resolves. */
  async search(probe: Embedding['vector'], count: number): Promise<string[]> {
    const query = toSignedBytes(probe)
    const matches: { row: number; distance: number }[] = []
    for (let start = 0; start < this.size; start += CHUNK_ROWS) {
      if (start > 0) await setImmediate()
      const rowCount = Math.min(CHUNK_ROWS, this.size - start)
      const nearest = findNearestRows(
        this.#chunks[start / CHUNK_ROWS].subarray(0, rowCount * this.#dimensions),
        query,
        Math.min(count, rowCount),
        Math.min(availableParallelism(), Math.ceil(rowCount / MIN_ROWS_PER_THREAD)),
      )
      for (const { row, distance } of nearest) matches.push({ row: start + row, distance })
    }
    return matches
      .toSorted((a, b) => a.distance - b.distance)
      .slice(0, count)
      .map(({ row }) => this.#keys[row])
  }

  #getRow(row: number): Int8Array {
    const offset = (row % CHUNK_ROWS) * this.#dimensions
    return this.#chunks[Math.floor(row / CHUNK_ROWS)].subarray(offset, offset + this.#dimensions)
  }
}

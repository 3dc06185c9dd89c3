import { createSeededRandom } from '../../src/core/random.ts'

const BOUNDARY_WORDS = [
  0,
  1,
  2,
  4,
  7,
  8,
  14,
  15,
  255,
  256,
  65535,
  65536,
  2 ** 28,
  2 ** 30,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
]
const BOUNDARY_NUMBERS = [...BOUNDARY_WORDS, -1, 0.5, 10000, 2 ** 32, 2 ** 53, 1e-320, 1e308]

/** Seeded random choices, and the mutations that apply to every format. */
export class Mutator {
  private readonly random: () => number

  constructor(seed: number) {
    this.random = createSeededRandom(seed)
  }

  nextInteger(limit: number): number {
    return Math.floor(this.random() * limit)
  }

  nextBoolean(probability: number): boolean {
    return this.random() < probability
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.nextInteger(choices.length)]
  }

  /** A value close to `value`, or a boundary value. */
  perturbNumber(value: number): number {
    return this.nextBoolean(0.4)
      ? this.pick([value - 1, value + 1, value + 8, value * 2, 0])
      : this.pick(BOUNDARY_NUMBERS)
  }

  /** A length or size field, occasionally replaced by a wrong value. */
  mutateField(value: number): number {
    return this.nextBoolean(0.06) ? this.perturbNumber(value) : value
  }

  /** A decimal field, occasionally too long for any numeric type. */
  mutateDecimal(value: number): string {
    return this.nextBoolean(0.02) ? '9'.repeat(this.pick([20, 400])) : String(this.mutateField(value))
  }

  nextBytes(length: number, limit: number = 256): Buffer {
    const bytes = Buffer.alloc(length)
    for (let i = 0; i < length; i++) bytes[i] = this.nextInteger(limit)
    return bytes
  }

  /**
   * With the given `probability`, a copy of `original` after one or more bit flips, overwrites, truncations
   * and splices.
   */
  corruptBytes(original: Buffer, probability: number): Buffer {
    if (!this.nextBoolean(probability)) return original
    let bytes = Buffer.from(original)
    do {
      const [offset, sourceOffset, span] = [
        this.nextInteger(bytes.length),
        this.nextInteger(bytes.length),
        1 + this.nextInteger(32),
      ]
      const [head, kind] = [bytes.subarray(0, offset), this.nextInteger(7)]
      if (kind === 0) bytes[offset] ^= 1 << this.nextInteger(8)
      else if (kind === 1) bytes[offset] = this.nextInteger(256)
      else if (kind === 2)
        bytes.set(
          this.encodeUint32(this.pick(BOUNDARY_WORDS), this.nextBoolean(0.5)).subarray(
            0,
            bytes.length - offset,
          ),
          offset & ~3,
        )
      else if (kind === 3) bytes.copy(bytes, offset, sourceOffset, sourceOffset + span)
      else if (kind === 4) bytes = head
      else if (kind === 5) bytes = Buffer.concat([head, bytes.subarray(offset + span)])
      else
        bytes = Buffer.concat([
          head,
          bytes.subarray(sourceOffset, sourceOffset + span),
          bytes.subarray(offset),
        ])
    } while (this.nextBoolean(0.4))
    return bytes
  }

  encodeUint32(value: number, littleEndian: boolean): Buffer {
    const bytes = Buffer.alloc(4)
    bytes.writeUInt32BE(value >>> 0)
    return littleEndian ? bytes.swap32() : bytes
  }
}

export interface FuzzTarget {
  /** Creates a small file with defects at any depth, usually inside valid checksums and compression. */
  createMutant(mutator: Mutator): Buffer
  /**
   * Parses `bytes` and uses the result. An InputError or `false` rejects the file; any other error is a
   * failure.
   */
  read(bytes: Buffer): boolean | Promise<boolean>
}

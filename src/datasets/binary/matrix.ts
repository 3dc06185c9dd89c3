/** Decodes the binary matrix data of NumPy and MATLAB files. */
import type { Dense, NumericArray } from '../../linalg/index.ts'

type ArrayFactory = (buffer: ArrayBufferLike, offset: number, length: number) => NumericArray

/**
 * Converts 64-bit integers in place from their two 32-bit words. This rounds once, as BigInt conversion does,
 * and is much faster.
 */
const createInt64Factory =
  (signed: boolean): ArrayFactory =>
  (buffer, offset, length) => {
    const words = new Uint32Array(buffer, offset, 2 * length)
    const data = new Float64Array(buffer, offset, length)
    for (let i = 0; i < length; i++) {
      data[i] = (signed ? words[2 * i + 1] | 0 : words[2 * i + 1]) * 2 ** 32 + words[2 * i]
    }
    return data
  }

/** Keyed by NumPy type code: the kind, then the size in bytes. */
const ARRAY_FACTORIES = {
  b1: (...args) => new Uint8Array(...args),
  u1: (...args) => new Uint8Array(...args),
  i1: (...args) => new Int8Array(...args),
  u2: (...args) => new Uint16Array(...args),
  i2: (...args) => new Int16Array(...args),
  u4: (...args) => new Uint32Array(...args),
  i4: (...args) => new Int32Array(...args),
  u8: createInt64Factory(false),
  i8: createInt64Factory(true),
  f2: (...args) => new Float32Array(new Float16Array(...args)),
  f4: (...args) => new Float32Array(...args),
  f8: (...args) => new Float64Array(...args),
} satisfies Record<string, ArrayFactory>

export type ElementType = keyof typeof ARRAY_FACTORIES

export interface BinaryLayout {
  readonly type: ElementType
  readonly littleEndian: boolean
  readonly columnMajor: boolean
  readonly rows: number
  readonly cols: number
}

export const isElementType = (code: string): code is ElementType => Object.hasOwn(ARRAY_FACTORIES, code)
export const getElementSize = (type: ElementType): number => Number(type[1])

/** The transpose processes this many rows at a time, so that its source and target stay in the cache. */
const BLOCK_ROWS = 64

function toRowMajor(values: NumericArray, rows: number, cols: number): NumericArray {
  const data = new (values.constructor as new (length: number) => NumericArray)(values.length)
  for (let first = 0; first < rows; first += BLOCK_ROWS) {
    const last = Math.min(rows, first + BLOCK_ROWS)
    for (let j = 0; j < cols; j++)
      for (let i = first; i < last; i++) data[i * cols + j] = values[j * rows + i]
  }
  return data
}

/**
 * Decodes a row-major matrix. `bytes` must hold exactly its values, and may be modified or shared with the
 * result.
 */
export function decodeBinaryMatrix(
  bytes: Uint8Array,
  { type, littleEndian, columnMajor, rows, cols }: BinaryLayout,
): Dense {
  const aligned = bytes.byteOffset % getElementSize(type) === 0 ? bytes : new Uint8Array(bytes)
  // Reversing all the bytes swaps each value's, and reversing the values restores their order.
  if (!littleEndian) aligned.reverse()
  const values = ARRAY_FACTORIES[type](aligned.buffer, aligned.byteOffset, rows * cols)
  if (!littleEndian) values.reverse()
  return { data: columnMajor && rows > 1 && cols > 1 ? toRowMajor(values, rows, cols) : values, rows, cols }
}

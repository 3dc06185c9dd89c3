/** Validates matrix arguments and converts them to `Dense`. */
import { InputError } from '../core/index.ts'
import type { Dense, MatrixInput, NumericArray } from './matrix.ts'

/** The maximum number of entries in an input or output matrix. */
export const MAX_ENTRIES: number = 2 ** 31

export function checkSize(rows: number, cols: number): void {
  if (rows * cols > MAX_ENTRIES) {
    throw new InputError(`A ${rows}×${cols} matrix is past the limit of 2³¹ entries. Work on it in batches.`)
  }
}

export function createEntryError(value: unknown, row: number, col: number): InputError {
  const formatted = typeof value === 'string' ? JSON.stringify(value) : String(value)
  return new InputError(
    `Row ${row}, column ${col} (counting from 0) is ${formatted}. Every entry must be a finite number.`,
  )
}

export interface DenseOptions {
  /** Accept NaN, as a missing value. */
  readonly allowNaN?: boolean
}

const isValidEntry = (value: number, allowNaN: boolean): boolean =>
  Number.isFinite(value) || (allowNaN && Number.isNaN(value))

/** Typed arrays are used without copying. Plain arrays are validated and copied. */
export function toDense(input: MatrixInput, { allowNaN = false }: DenseOptions = {}): Dense {
  if (Array.isArray(input)) return fromRows(input, allowNaN)
  if (Object.hasOwn(input ?? {}, 'indptr'))
    throw new InputError('This call needs a dense matrix. Only pca and svd take a sparse one.')
  const { data, rows, cols } = (input ?? {}) as Dense<NumericArray | number[]>
  if (typeof data?.length !== 'number' || !Number.isInteger(rows) || !Number.isInteger(cols)) {
    throw new InputError(
      'A matrix is an array of rows, or { data, rows, cols } with whole numbers for its shape.',
    )
  }
  checkShape(rows, cols)
  if (data.length !== rows * cols) {
    throw new InputError(`A ${rows}×${cols} matrix needs ${rows * cols} values, but data has ${data.length}.`)
  }
  if (ArrayBuffer.isView(data) && typeof data[0] === 'number') return { data, rows, cols }
  const copy = new Float64Array(data.length)
  for (let i = 0; i < copy.length; i++) {
    if (!isValidEntry(data[i], allowNaN)) throw createEntryError(data[i], Math.floor(i / cols), i % cols)
    copy[i] = data[i]
  }
  return { data: copy, rows, cols }
}

function checkShape(rows: number, cols: number): void {
  if (rows < 1) throw new InputError('The matrix has no rows.')
  if (cols < 1) throw new InputError('The matrix has no columns.')
  checkSize(rows, cols)
}

function fromRows(input: readonly ArrayLike<number>[], allowNaN: boolean): Dense {
  const rows = input.length
  const cols = input[0]?.length
  for (let i = 0; i < rows; i++) {
    const length = typeof input[i] === 'object' ? input[i]?.length : undefined
    if (length === undefined) {
      throw new InputError(`Row ${i} (counting from 0) is not an array. Pass a single sample as [[1, 2, 3]].`)
    }
    if (length !== cols) {
      throw new InputError(
        `Row ${i} has ${length} columns, but row 0 has ${cols}: they differ from column ${Math.min(length, cols)} on (counting from 0).`,
      )
    }
  }
  checkShape(rows, cols)
  if (input.every((row) => row instanceof Uint8Array)) {
    const data = new Uint8Array(rows * cols)
    input.forEach((row, i) => data.set(row, i * cols))
    return { data, rows, cols }
  }
  const data = new Float64Array(rows * cols)
  for (let i = 0; i < rows; i++) {
    const row = input[i]
    for (let j = 0; j < cols; j++) {
      const value = row[j]
      if (!isValidEntry(value, allowNaN)) throw createEntryError(value, i, j)
      data[i * cols + j] = value
    }
  }
  return { data, rows, cols }
}

/** Throws for the first NaN or Infinity. Fast paths call this only after a non-finite result. */
export function checkFinite({ data, cols }: Dense): void {
  for (let i = 0; i < data.length; i++) {
    if (!Number.isFinite(data[i])) throw createEntryError(data[i], Math.floor(i / cols), i % cols)
  }
}

export function isBytes(data: NumericArray): data is Uint8Array | Uint8ClampedArray {
  return data instanceof Uint8Array || data instanceof Uint8ClampedArray
}

/** Converts `x` to bytes, for the exact integer kernels, if every entry is an integer from 0 to 255. */
export function narrowToBytes(x: Dense): Dense {
  const { data } = x
  if (isBytes(data)) return x
  const step = Math.ceil(data.length / 251)
  for (let i = 0; i < data.length; i += step) if (data[i] !== (data[i] & 255)) return x
  const bytes = new Uint8Array(data.length)
  for (let i = 0; i < data.length; i++) {
    const value = data[i]
    if (value !== (value & 255)) return x
    bytes[i] = value
  }
  return { data: bytes, rows: x.rows, cols: x.cols }
}

/** Returns a power of two that scales `magnitude` exactly to about 1, which keeps squares in range. */
export function computeUnitScale(magnitude: number): number {
  return magnitude === 0 ? 1 : 2 ** -Math.max(-1000, Math.min(1000, Math.round(Math.log2(magnitude))))
}

/** False if `sumOfSquares` is NaN, or if its own square could overflow or underflow float64. */
export const isInSafeRange = (sumOfSquares: number): boolean => sumOfSquares > 1e-100 && sumOfSquares < 1e100

/** Compressed sparse row matrices: validation, construction and products. */
import { InputError } from '../core/index.ts'
import { checkSize, createEntryError } from './input.ts'
import { Matrix, type NumericArray } from './matrix.ts'

/** A matrix in SciPy's CSR layout. Row i has the entries `indptr[i]` to `indptr[i + 1] − 1`. */
export interface Sparse<Values = NumericArray> {
  readonly format: 'csr'
  readonly data: Values
  /** The column of each entry. */
  readonly indices: Values
  readonly indptr: Values
  readonly rows: number
  readonly cols: number
}

/** A sparse argument. Entries of a row may be in any order, and repeated ones are summed. */
export type SparseInput = Sparse<NumericArray | readonly number[]>

/** (matrix − shift)·scale by column, which is never formed. */
export interface SparseOperand {
  readonly matrix: Sparse
  readonly shift?: Float64Array
  readonly scale?: Float64Array
}

export const isSparse = <X>(input: X): input is Extract<X, { readonly indptr: unknown }> =>
  typeof input === 'object' && input !== null && 'indptr' in input

/** Validates `input`. Typed arrays with ascending columns in each row are used without copying. */
export function toSparse(input: SparseInput): Sparse {
  const { format, data, indices, indptr, rows, cols } = input
  if (format !== 'csr') throw new InputError(`A sparse matrix must have the format 'csr', not ${format}.`)
  if (![rows, cols].every((size) => Number.isInteger(size) && size >= 1 && size < 2 ** 31)) {
    throw new InputError(`rows and cols must be whole numbers from 1 to 2³¹ − 1, not ${rows} and ${cols}.`)
  }
  if (indptr?.length !== rows + 1 || indptr[0] !== 0) {
    throw new InputError(`indptr must start with 0 and have rows + 1 = ${rows + 1} values.`)
  }
  if (data?.length !== indptr[rows] || indices?.length !== indptr[rows]) {
    throw new InputError(
      `indptr ends with ${indptr[rows]}, but data has ${data?.length} values and indices has ${indices?.length}.`,
    )
  }
  let isSorted = true
  for (let i = 0; i < rows; i++) {
    if (!Number.isInteger(indptr[i + 1]) || indptr[i + 1] < indptr[i]) {
      throw new InputError(
        `indptr must be whole numbers that never decrease, but indptr[${i + 1}] is ${indptr[i + 1]}.`,
      )
    }
    for (let p = indptr[i], previous = -1; p < indptr[i + 1]; previous = indices[p++]) {
      const j = indices[p]
      if (!(Number.isInteger(j) && j >= 0 && j < cols)) {
        throw new InputError(`indices[${p}] is ${j}, but the columns are 0 to ${cols - 1}.`)
      }
      if (!Number.isFinite(data[p])) throw createEntryError(data[p], i, j)
      if (j <= previous) isSorted = false
    }
  }
  if (isSorted && [data, indices, indptr].every(ArrayBuffer.isView)) return input as Sparse
  return createSparse(rows, cols, expandRowIndices(input), indices, data)
}

/** The row of each entry. */
export function expandRowIndices({ indptr, rows }: SparseInput): Int32Array {
  const rowIndices = new Int32Array(indptr[rows])
  for (let i = 0; i < rows; i++) rowIndices.fill(i, indptr[i], indptr[i + 1])
  return rowIndices
}

/** Stable counting sort of the entry numbers in `order` by `keys`, which are below `keyCount`. */
function sortByKey(order: Int32Array, keys: ArrayLike<number>, keyCount: number): Int32Array {
  const starts = new Int32Array(keyCount + 1)
  for (let p = 0; p < order.length; p++) starts[keys[p] + 1]++
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key]
  const sorted = new Int32Array(order.length)
  for (let p = 0; p < order.length; p++) sorted[starts[keys[order[p]]]++] = order[p]
  return sorted
}

/** Builds a matrix from entries in any order, and sums repeated ones. The indices must be in range. */
export function createSparse(
  rows: number,
  cols: number,
  rowIndices: ArrayLike<number>,
  columnIndices: ArrayLike<number>,
  values: ArrayLike<number>,
): Sparse {
  const entryNumbers = new Int32Array(values.length).map((_, p) => p)
  const order = sortByKey(sortByKey(entryNumbers, columnIndices, cols), rowIndices, rows)
  const data = new Float64Array(order.length)
  const indices = new Int32Array(order.length)
  const indptr = new Int32Array(rows + 1)
  let count = 0
  for (let i = 0, p = 0; i < rows; indptr[++i] = count) {
    for (; p < order.length && rowIndices[order[p]] === i; p++) {
      const j = columnIndices[order[p]]
      if (count === indptr[i] || indices[count - 1] !== j) indices[count++] = j
      data[count - 1] += values[order[p]]
    }
  }
  return {
    format: 'csr',
    data: data.subarray(0, count),
    indices: indices.subarray(0, count),
    indptr,
    rows,
    cols,
  }
}

export const transposeSparse = (x: Sparse): Sparse =>
  createSparse(x.cols, x.rows, x.indices, expandRowIndices(x), x.data)

/** The distinct columns `columnIndices`, in that order. */
export function selectSparseColumns(x: Sparse, columnIndices: readonly number[]): Sparse {
  const targets = new Int32Array(x.cols).fill(-1)
  columnIndices.forEach((j, target) => (targets[j] = target))
  const isSelected = (_: number, p: number): boolean => targets[x.indices[p]] >= 0
  return createSparse(
    x.rows,
    columnIndices.length,
    expandRowIndices(x).filter(isSelected),
    Int32Array.from(x.indices.filter(isSelected), (j) => targets[j]),
    x.data.filter(isSelected),
  )
}

/** A dense copy of the rows `rowIndices`, by default of all. */
export function densifyRows(
  { data, indices, indptr, rows, cols }: Sparse,
  rowIndices?: readonly number[],
): Matrix {
  checkSize(rowIndices?.length ?? rows, cols)
  const result = new Matrix(rowIndices?.length ?? rows, cols)
  for (let row = 0; row < result.rows; row++) {
    const i = rowIndices?.[row] ?? row
    for (let p = indptr[i]; p < indptr[i + 1]; p++) result.data[row * cols + indices[p]] = data[p]
  }
  return result
}

/** operand·`vectors`ᵀ, or operandᵀ·`vectors`ᵀ if `transposed`. */
export function multiplySparse(operand: SparseOperand, vectors: Matrix, transposed: boolean = false): Matrix {
  const { matrix, shift, scale } = operand
  const count = vectors.rows
  const length = transposed ? matrix.cols : matrix.rows
  checkSize(length, count)
  const result = new Matrix(length, count)
  const [factors, products] = [vectors.transpose().data, result.data]
  const scaleRows = (data: Float64Array): void =>
    scale?.forEach((factor, j) => {
      for (let k = j * count; k < (j + 1) * count; k++) data[k] *= factor
    })
  if (!transposed) scaleRows(factors)
  addSparseProduct(matrix, transposed, factors, products, count)
  if (shift) {
    const totals = new Float64Array(count)
    for (let j = 0; j < vectors.cols; j++)
      for (let k = 0; k < count; k++) totals[k] += (transposed ? 1 : shift[j]) * factors[j * count + k]
    for (let i = 0; i < length; i++)
      for (let k = 0; k < count; k++) products[i * count + k] -= (transposed ? shift[i] : 1) * totals[k]
  }
  if (transposed) scaleRows(products)
  return result
}

/** Adds x·`factors`, or xᵀ·`factors`, to `products`. Both are row-major, with `count` columns. */
function addSparseProduct(
  { data, indices, indptr, rows }: Sparse,
  transposed: boolean,
  factors: Float64Array,
  products: Float64Array,
  count: number,
): void {
  for (let i = 0; i < rows; i++) {
    for (let p = indptr[i], end = indptr[i + 1]; p < end; p++) {
      const value = data[p]
      const from = (transposed ? i : indices[p]) * count
      const to = (transposed ? indices[p] : i) * count
      for (let k = 0; k < count; k++) products[to + k] += value * factors[from + k]
    }
  }
}

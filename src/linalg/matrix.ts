import { InputError } from '../core/index.ts'

export type NumericArray =
  | Float64Array
  | Float32Array
  | Uint8Array
  | Uint8ClampedArray
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array

/** A row-major matrix with one sample per row. */
export interface Dense<Data = NumericArray> {
  readonly data: Data
  readonly rows: number
  readonly cols: number
}

/** A matrix argument: an array of rows, or flat row-major data with its shape. */
export type MatrixInput = readonly ArrayLike<number>[] | Dense<NumericArray | readonly number[]>

/** A matrix result: row-major float64 values. */
export class Matrix implements Dense<Float64Array> {
  readonly data: Float64Array
  readonly rows: number
  readonly cols: number

  constructor(rows: number, cols: number, data: Float64Array = new Float64Array(rows * cols)) {
    if (data.length !== rows * cols) {
      throw new InputError(`A ${rows}×${cols} matrix needs ${rows * cols} values, not ${data.length}.`)
    }
    this.data = data
    this.rows = rows
    this.cols = cols
    Object.freeze(this)
  }

  get(row: number, col: number): number {
    return this.data[row * this.cols + col]
  }

  /** A view of one row, not a copy. */
  row(index: number): Float64Array {
    return this.data.subarray(index * this.cols, (index + 1) * this.cols)
  }

  /** A copy of the first `count` rows. */
  top(count: number): Matrix {
    return new Matrix(count, this.cols, this.data.slice(0, count * this.cols))
  }

  transpose(): Matrix {
    const { data, rows, cols } = this
    const result = new Float64Array(data.length)
    // Eight rows at a time, so that each cache line of the result is written whole.
    for (let first = 0; first < rows; first += 8) {
      const last = Math.min(rows, first + 8)
      for (let j = 0; j < cols; j++) {
        for (let i = first; i < last; i++) result[j * rows + i] = data[i * cols + j]
      }
    }
    return new Matrix(cols, rows, result)
  }

  toArray(): number[][] {
    return Array.from({ length: this.rows }, (_, index) => Array.from(this.row(index)))
  }
}

import { Matrix } from '../linalg/index.ts'
import { createCorruptModelError, type Fields, unpackContainer } from './container.ts'

/** Reads and validates a model's fields, from its bytes or from its structured clone. */
export class FieldReader {
  readonly fields: Fields

  /** Bytes are copied, so the caller may reuse them. */
  constructor(kind: string, source: Uint8Array | ArrayBuffer | object) {
    const isBytes = source instanceof Uint8Array || source instanceof ArrayBuffer
    this.fields = isBytes
      ? unpackContainer(kind, new Uint8Array(source instanceof ArrayBuffer ? source.slice(0) : source))
      : { ...source }
  }

  check(name: string, isValid: boolean): void {
    if (!isValid) throw createCorruptModelError(`its field ${name} is missing or does not fit the others`)
  }

  /** Reads a finite, non-negative number. */
  readNumber(name: string): number {
    const value = this.fields[name] as number
    this.check(name, Number.isFinite(value) && value >= 0)
    return value
  }

  readVector(name: string, length?: number): Float64Array {
    return this.checkDoubles(name, this.fields[name], length)
  }

  readMatrix(name: string, cols: number, rows?: number): Matrix {
    const value = (this.fields[name] ?? {}) as Matrix
    this.check(
      name,
      Number.isInteger(value.rows) && value.cols === cols && value.rows === (rows ?? value.rows),
    )
    return new Matrix(value.rows, cols, this.checkDoubles(name, value.data, value.rows * cols))
  }

  private checkDoubles(name: string, value: unknown, length?: number): Float64Array {
    this.check(name, value instanceof Float64Array && value.length === (length ?? value.length))
    const values = value as Float64Array
    let nanSum = 0
    for (let i = 0; i < values.length; i++) nanSum += values[i] - values[i]
    this.check(name, nanSum === 0)
    return values
  }
}

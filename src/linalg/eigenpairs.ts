import type { Matrix } from './matrix.ts'

/** Eigenvalues in descending order, with one unit eigenvector per row. */
export interface Eigenpairs {
  readonly values: Float64Array
  readonly vectors: Matrix
}

/** Given the largest eigenvalues so far, returns the eigenpair count required, which may be greater. */
export type CountSelector = (values: Float64Array) => number

/** Negates rows in place to make each one's largest-magnitude entry positive. Returns the signs applied. */
export function normalizeRowSigns({ data, rows, cols }: Matrix): number[] {
  const signs: number[] = []
  for (let i = 0; i < rows; i++) {
    const end = (i + 1) * cols
    let largest = 0
    let sign = 1
    for (let j = i * cols; j < end; j++) {
      // Magnitudes within a relative 1e-10 count as equal, and the first one determines the sign.
      if (Math.abs(data[j]) <= largest) continue
      largest = Math.abs(data[j]) * (1 + 1e-10)
      sign = Math.sign(data[j])
    }
    if (sign < 0) for (let j = i * cols; j < end; j++) data[j] = 0 - data[j]
    signs.push(sign)
  }
  return signs
}

/** Returns the indices that sort `values` in descending order. */
export function argsortDescending(values: ArrayLike<number>): number[] {
  const order: number[] = []
  for (let i = 0; i < values.length; i++) order.push(i)
  return order.toSorted((a, b) => values[b] - values[a])
}

/** Matrices in which NaN marks a missing value. */
import { InputError } from '../../core/index.ts'
import { createEntryError, type Dense, Matrix } from '../../linalg/index.ts'
import { throwOverflowError } from '../moments.ts'

export interface Observations {
  /** Centered and scaled, with 0 where a value is missing. */
  readonly values: Matrix
  /** 1 where a value is observed, and 0 where it is missing. */
  readonly mask: Dense<Uint8Array>
  /** The number of observed values in each row. */
  readonly rowCounts: Int32Array
}

/** The indices of the rows with a missing value. Throws for an infinite entry, or a row with no value. */
export function findIncompleteRows({ data, rows, cols }: Dense): number[] {
  const indices: number[] = []
  for (let i = 0; i < rows; i++) {
    let missingCount = 0
    for (let j = 0; j < cols; j++) {
      const value = data[i * cols + j]
      if (Number.isNaN(value)) missingCount++
      else if (!Number.isFinite(value)) throw createEntryError(value, i, j)
    }
    if (missingCount === cols)
      throw new InputError(`Row ${i} (counting from 0) has no value: every entry is NaN. Remove it.`)
    if (missingCount > 0) indices.push(i)
  }
  return indices
}

/** The mean and variance of the observed values in each column. Throws for a column with none. */
export function computeObservedMoments({ data, rows, cols }: Dense): {
  mean: Float64Array
  variances: Float64Array
} {
  const [counts, mean, squares] = [0, 0, 0].map(() => new Float64Array(cols))
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < cols; j++) {
      const value = data[i * cols + j]
      if (Number.isNaN(value)) continue
      const difference = value - mean[j]
      mean[j] += difference / ++counts[j]
      squares[j] += difference * (value - mean[j])
    }
  }
  if (counts.includes(0)) {
    throw new InputError(
      `Column ${counts.indexOf(0)} (counting from 0) has no value: every entry is NaN. Remove it.`,
    )
  }
  if (!squares.every(Number.isFinite)) throwOverflowError()
  return { mean, variances: squares.map((sum, j) => sum / Math.max(1, counts[j] - 1)) }
}

/** (x − mean) / divisors, with the positions of its missing values. */
export function createObservations(
  { data, rows, cols }: Dense,
  mean: Float64Array,
  divisors: Float64Array | null,
): Observations {
  const values = new Matrix(rows, cols)
  const mask = new Uint8Array(rows * cols)
  const rowCounts = new Int32Array(rows)
  for (let i = 0, p = 0; i < rows; i++) {
    for (let j = 0; j < cols; j++, p++) {
      if (Number.isNaN(data[p])) continue
      values.data[p] = (data[p] - mean[j]) / (divisors?.[j] ?? 1)
      mask[p] = 1
      rowCounts[i]++
    }
  }
  return { values, mask: { data: mask, rows, cols }, rowCounts }
}

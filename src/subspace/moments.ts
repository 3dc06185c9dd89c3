/** Column means and standard deviations, computed from differences to avoid cancellation. */
import { InputError } from '../core/index.ts'
import { checkFinite, type Dense, isBytes } from '../linalg/index.ts'

/** The mean of `count` evenly spaced rows. A constant column gives exactly its value. */
export function computeColumnMeans({ data, rows, cols }: Dense, count: number = rows): Float64Array {
  const mean = new Float64Array(cols)
  for (let i = 1; i < count; i++) {
    const row = Math.floor((i * rows) / count) * cols
    for (let j = 0; j < cols; j++) mean[j] += data[row + j] - data[j]
  }
  for (let j = 0; j < cols; j++) mean[j] = data[j] + mean[j] / count
  return mean
}

/** Estimates the mean from `count` rows, as a shift for products. It is rounded for byte data. */
export function estimateMean(x: Dense, count: number = Math.min(x.rows, 24)): Float64Array {
  const center = computeColumnMeans(x, count)
  if (isBytes(x.data)) for (let j = 0; j < center.length; j++) center[j] = Math.floor(center[j] + 0.5)
  return center
}

/** Returns `deviation`, or 1 if it is within the rounding error of `mean`. */
export function getSafeDivisor(deviation: number, mean: number): number {
  return deviation > Number.EPSILON * Math.abs(mean) ? deviation : 1
}

/** Returns the standard deviation of each column (divisor n − 1), or 1 for a constant column. */
export function computeColumnDivisors(x: Dense): Float64Array {
  const { data, rows, cols } = x
  const mean = estimateMean(x)
  const sums = new Float64Array(cols)
  const squares = new Float64Array(cols)
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < cols; j++) {
      const difference = data[i * cols + j] - mean[j]
      sums[j] += difference
      squares[j] += difference * difference
    }
  }
  if (!squares.every(Number.isFinite)) throwOverflowError(x)
  return squares.map((square, j) =>
    getSafeDivisor(Math.sqrt((square - sums[j] ** 2 / rows) / (rows - 1)), mean[j]),
  )
}

/** Throws for a non-finite sum of squares, naming a non-finite entry of `x` if there is one. */
export function throwOverflowError(x?: Dense): never {
  if (x) checkFinite(x)
  throw new InputError(
    'The values are so large that their variance overflows. Divide them by a constant first.',
  )
}

export const invertEach = (values: Float64Array | null): Float64Array | undefined =>
  values?.map((value) => 1 / value)

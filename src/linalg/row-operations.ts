/** Small operations on matrices that hold one vector per row. */
import { type Dense, Matrix, type NumericArray } from './matrix.ts'
import { multiply } from './product.ts'

/** Scales each row to unit length, in place. A row of zeros stays as it is. */
export function normalizeRows<Rows extends Dense<Float32Array | Float64Array>>(matrix: Rows): Rows {
  const { data, rows, cols } = matrix
  for (let i = 0; i < rows; i++) {
    let squares = 0
    for (let j = i * cols; j < (i + 1) * cols; j++) squares += data[j] * data[j]
    const gain = squares > 0 ? 1 / Math.sqrt(squares) : 0
    for (let j = i * cols; j < (i + 1) * cols; j++) data[j] *= gain
  }
  return matrix
}

export function selectRows<Data extends NumericArray>(
  { data, cols }: Dense<Data>,
  indices: readonly number[],
): Dense<Data> {
  const selected = new (data.constructor as new (length: number) => Data)(indices.length * cols)
  indices.forEach((index, row) => selected.set(data.subarray(index * cols, (index + 1) * cols), row * cols))
  return { data: selected, rows: indices.length, cols }
}

/** The columns from `firstColumn` on, one for each of `factors` and multiplied by it. */
export function scaleColumns(matrix: Matrix, firstColumn: number, factors: ArrayLike<number>): Matrix {
  const { data, rows, cols } = matrix
  const scaled = new Matrix(rows, factors.length)
  for (let i = 0, offset = 0; i < rows; i++) {
    for (let k = 0; k < factors.length; k++)
      scaled.data[offset++] = factors[k] * data[i * cols + firstColumn + k]
  }
  return scaled
}

export function computeSquaredRowNorms({ data, rows, cols }: Dense): Float64Array {
  const squares = new Float64Array(rows)
  for (let i = 0; i < rows; i++) {
    let sum = 0
    for (let j = i * cols; j < (i + 1) * cols; j++) sum += data[j] * data[j]
    squares[i] = sum
  }
  return squares
}

/** The squared Euclidean distance from `probe` to one row of a matrix. */
export function computeSquaredDistanceToRow(
  probe: Float32Array,
  { data, cols }: Dense<Float32Array>,
  row: number,
): number {
  let sum = 0
  for (let j = 0, offset = row * cols; j < cols; j++, offset++)
    sum += (probe[j] - data[offset]) * (probe[j] - data[offset])
  return sum
}

const squaredNormCache: WeakMap<Dense, Float64Array> = new WeakMap()
/** A value of |a|² + |b|² − 2a·b below this fraction of |a|² is rounding error. */
const CANCELLATION_TOLERANCE = 1e-13

/**
 * For each probe, its squared distance to each row of `points`. The norms of `points` are cached, so it must
 * not change.
 */
export function computePairwiseSquaredDistances(probes: Dense, points: Dense): Float32Array[] {
  const { data } = multiply({ matrix: probes }, { matrix: points })
  if (!squaredNormCache.has(points)) squaredNormCache.set(points, computeSquaredRowNorms(points))
  const pointNorms = squaredNormCache.get(points)!
  const { length } = pointNorms
  const result = new Float32Array(data.length)
  return Array.from(computeSquaredRowNorms(probes), (probeNorm, i) => {
    for (let j = 0, offset = i * length; j < length; j++, offset++) {
      const square = probeNorm + pointNorms[j] - 2 * data[offset]
      result[offset] = square > CANCELLATION_TOLERANCE * probeNorm ? square : 0
    }
    return result.subarray(i * length, (i + 1) * length)
  })
}

/** The indices of each label, with the labels in order of first appearance. */
export const groupIndicesByLabel = (labels: readonly string[]): Map<string, number[]> =>
  Map.groupBy(labels.keys(), (index) => labels[index])

/** At most `maxCount` items, evenly spaced. */
export const sampleEvenly = <T>(items: readonly T[], maxCount: number): T[] =>
  Array.from(
    { length: Math.min(maxCount, items.length) },
    (_, i) => items[Math.floor(i * Math.max(1, items.length / maxCount))],
  )

/** Returns the transpose of `matrix`, which must not be used afterwards: a square one is transposed in place. */
export function transposeOwned(matrix: Matrix): Matrix {
  const { data, rows, cols } = matrix
  if (rows !== cols) return matrix.transpose()
  // Eight rows at a time, so that each cache line of a column is used whole.
  for (let first = 0; first < rows; first += 8) {
    for (let j = first + 1; j < cols; j++) {
      for (let i = first, end = Math.min(j, first + 8); i < end; i++) {
        const entry = data[i * cols + j]
        data[i * cols + j] = data[j * cols + i]
        data[j * cols + i] = entry
      }
    }
  }
  return matrix
}

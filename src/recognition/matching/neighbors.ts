import { computePairwiseSquaredDistances, type Dense } from '../../linalg/index.ts'
import { findSmallestIndices } from './gallery.ts'

/** For each row of `queries`, the indices of up to `count` nearest rows of `points`. All rows are unit vectors. */
export type NeighborSearch = (
  points: Dense<Float32Array>,
  queries: Dense<Float32Array>,
  count: number,
) => number[][]

/** Upper bound on the number of distances that are held at once. */
const MAX_BATCH_DISTANCES = 2 ** 22

/** One insertion or search in a large approximate index costs about as much as this many exhaustive comparisons. */
const MAX_COMPARISONS_PER_ROW = 6000

/** Whether an exhaustive search stays within the time per row that an approximate one takes in a large album. */
export const isExhaustiveSearchAffordable = (pointCount: number, queryCount: number): boolean =>
  pointCount * queryCount <= MAX_COMPARISONS_PER_ROW * (pointCount + queryCount)

function findMaxMagnitude({ data }: Dense<Float32Array>): number {
  let maxMagnitude = 0
  for (let i = 0; i < data.length; i++) maxMagnitude = Math.max(maxMagnitude, Math.abs(data[i]))
  return maxMagnitude
}

function quantizeRows({ data, rows, cols }: Dense<Float32Array>, scale: number): Dense<Uint8Array> {
  const bytes = new Uint8Array(data.length)
  for (let i = 0; i < data.length; i++) bytes[i] = 128.5 + scale * data[i]
  return { data: bytes, rows, cols }
}

/** Compares every query with every point. Both are quantized to bytes, whose products are the fastest. */
export const findNeighborsExhaustively: NeighborSearch = (points, queries, count) => {
  const scale = 127 / Math.max(findMaxMagnitude(points), findMaxMagnitude(queries))
  const pointBytes = quantizeRows(points, scale)
  const { data, rows, cols } = queries === points ? pointBytes : quantizeRows(queries, scale)
  const batchSize = Math.ceil(MAX_BATCH_DISTANCES / Math.max(points.rows, cols))
  const neighbors: number[][] = []
  for (let start = 0; start < rows; start += batchSize) {
    const end = Math.min(rows, start + batchSize)
    const batch = { data: data.subarray(start * cols, end * cols), rows: end - start, cols }
    for (const squares of computePairwiseSquaredDistances(batch, pointBytes))
      neighbors.push(findSmallestIndices(squares, count))
  }
  return neighbors
}

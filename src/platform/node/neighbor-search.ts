import { createRequire } from 'node:module'
import type * as Usearch from 'usearch'
import {
  findNeighborsExhaustively,
  isExhaustiveSearchAffordable,
  type NeighborSearch,
} from '../../recognition/index.ts'

const GRAPH_SETTINGS = { connectivity: 16, expansion_add: 32, expansion_search: 24 }
/** With more threads the graph, and so the result, would differ from run to run. */
const THREAD_COUNT = 1

const loadUsearch = (): typeof Usearch => createRequire(import.meta.url)('#assets/usearch/usearch.cjs')

/** The `count` rows of `data` that are nearest to `query` by cosine distance. `data` must start at offset 0 of its buffer. */
export function findNearestRows(
  data: Int8Array,
  query: Int8Array,
  count: number,
  threadCount: number,
): { row: number; distance: number }[] {
  const { exactSearch, MetricKind } = loadUsearch()
  const { keys, distances } = exactSearch(data, query, query.length, count, MetricKind.Cos, threadCount)
  return Array.from(keys, (key, i) => ({ row: Number(key), distance: distances[i] }))
}

/** Searches exhaustively while that is affordable, and otherwise in an HNSW graph, which misses some neighbors. */
export const findNeighbors: NeighborSearch = (points, queries, count) => {
  if (isExhaustiveSearchAffordable(points.rows, queries.rows))
    return findNeighborsExhaustively(points, queries, count)
  const { Index, MetricKind, ScalarKind } = loadUsearch()
  const index = new Index({
    ...GRAPH_SETTINGS,
    dimensions: points.cols,
    metric: MetricKind.IP,
    quantization: ScalarKind.I8,
    multi: false,
  })
  const pointKeys = BigUint64Array.from({ length: points.rows }, (_, row) => BigInt(row))
  index.add(pointKeys, points.data, THREAD_COUNT)
  const { keys, counts } = index.search(queries.data, count, THREAD_COUNT) as Usearch.BatchMatches
  return Array.from(counts, (foundCount, row) =>
    Array.from(keys.subarray(row * count, row * count + Number(foundCount)), Number),
  )
}

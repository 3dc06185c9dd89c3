/** A set of faces that are taken for one person, and the distances between such sets. */
import { dequantizeEmbedding, type Embedding, type ScoreProfile } from '../../face/index.ts'
import { type Dense, normalizeRows } from '../../linalg/index.ts'
import { Cohort } from './cohort.ts'
import { computeAveragingFactor } from './embedding-matcher.ts'
import type { NeighborSearch } from './neighbors.ts'

export interface ClusterFace {
  readonly embedding: Embedding
  /** Faces with equal keys are in one image, and so are different people. */
  readonly imageKey: number | string
  /** Whether its embedding is unreliable. Such a face does not contribute to a mean that has better ones. */
  readonly isPoor?: boolean
  /** The id of the group that it is already in. */
  readonly groupId?: number
  /** The ids of confirmed groups that it must not join. */
  readonly excludedGroupIds?: readonly number[]
  /** Whether an earlier run has compared it with every other face that has this flag. */
  readonly isCompared?: boolean
}

export class Cluster<Face extends ClusterFace = ClusterFace> {
  readonly faces: Face[]
  /** The id of its group, if a user has confirmed that group. */
  confirmedId: number | undefined
  /** Whether all its faces are poor. */
  readonly isPoor: boolean
  /** The sum of `#vectorCount` unit vectors. */
  readonly sum: Float32Array
  #vectorCount: number
  #squaredNorm: number
  readonly #imageKeys: Set<ClusterFace['imageKey']>
  readonly #excludedIds: number[]
  #parent: Cluster<Face> | undefined

  constructor(faces: Face[], confirmedId?: number) {
    const goodFaces = faces.filter(({ isPoor }) => !isPoor)
    this.faces = faces
    this.confirmedId = confirmedId
    this.isPoor = goodFaces.length === 0
    const [first, ...others] = this.isPoor ? faces : goodFaces
    this.sum = dequantizeEmbedding(first.embedding).embedding
    for (const { embedding } of others) addVector(this.sum, dequantizeEmbedding(embedding).embedding)
    this.#vectorCount = 1 + others.length
    this.#squaredNorm = computeDotProduct(this.sum, this.sum)
    this.#imageKeys = new Set(faces.map(({ imageKey }) => imageKey))
    this.#excludedIds = faces.flatMap(({ excludedGroupIds = [] }) => excludedGroupIds)
  }

  /** The cluster that now holds this one's faces. */
  get root(): Cluster<Face> {
    return this.#parent?.root ?? this
  }

  /** The cosine distance between the two means, corrected for averaging. */
  computeDistance(other: Cluster<Face>, profile: ScoreProfile): number {
    return (
      (1 - computeDotProduct(this.sum, other.sum) / Math.sqrt(this.#squaredNorm * other.#squaredNorm)) *
      computeAveragingFactor(profile, this.#vectorCount) *
      computeAveragingFactor(profile, other.#vectorCount)
    )
  }

  /** Whether a user has said that one of its faces is not in the confirmed group of `other`. */
  isExcludedFrom({ confirmedId }: Cluster<Face>): boolean {
    return confirmedId !== undefined && this.#excludedIds.includes(confirmedId)
  }

  canMerge(other: Cluster<Face>): boolean {
    return (
      (this.confirmedId === undefined || other.confirmedId === undefined) &&
      !this.isExcludedFrom(other) &&
      !other.isExcludedFrom(this) &&
      this.#imageKeys.isDisjointFrom(other.#imageKeys)
    )
  }

  /** Takes the faces of `other`, in time proportional to their number. */
  absorb(other: Cluster<Face>): void {
    for (const face of other.faces) this.faces.push(face)
    for (const key of other.#imageKeys) this.#imageKeys.add(key)
    for (const id of other.#excludedIds) this.#excludedIds.push(id)
    this.confirmedId ??= other.confirmedId
    other.#parent = this
    if (other.isPoor && other.confirmedId === undefined) return
    addVector(this.sum, other.sum)
    this.#vectorCount += other.#vectorCount
    this.#squaredNorm = computeDotProduct(this.sum, this.sum)
  }
}

function addVector(sum: Float32Array, vector: Float32Array): void {
  for (let j = 0; j < sum.length; j++) sum[j] += vector[j]
}

function computeDotProduct(a: Float32Array, b: Float32Array): number {
  let sum = 0
  for (let j = 0; j < a.length; j++) sum += a[j] * b[j]
  return sum
}

/** One cluster for each group, and one for each face that is in none. */
export function createClusters<Face extends ClusterFace>(
  faces: readonly Face[],
  confirmedIds: ReadonlySet<number>,
): Cluster<Face>[] {
  return Array.from(
    Map.groupBy(faces, (face) => face.groupId ?? face).values(),
    (members) =>
      new Cluster(members, confirmedIds.has(members[0].groupId ?? NaN) ? members[0].groupId : undefined),
  )
}

function stackMeans(clusters: readonly Cluster[]): Dense<Float32Array> {
  const cols = clusters[0].sum.length
  const data = new Float32Array(clusters.length * cols)
  clusters.forEach(({ sum }, row) => data.set(sum, row * cols))
  return normalizeRows({ data, rows: clusters.length, cols })
}

export interface ClusterPair<Face extends ClusterFace> {
  readonly query: Cluster<Face>
  readonly target: Cluster<Face>
  /** The cohort normalization factor, which `distance` includes. */
  readonly cohortFactor: number
  readonly distance: number
}

export interface PairSearchOptions {
  readonly profile: ScoreProfile
  readonly findNeighbors: NeighborSearch
  readonly neighborCount: number
  readonly maxDistance: number
}

/** Pairs each of `queries` with its nearest `targets` within `maxDistance`, nearest pair first. */
export function findClusterPairs<Face extends ClusterFace>(
  queries: readonly Cluster<Face>[],
  targets: readonly Cluster<Face>[],
  { profile, findNeighbors, neighborCount, maxDistance }: PairSearchOptions,
): ClusterPair<Face>[] {
  if (queries.length === 0 || targets.length === 0) return []
  const targetMeans = stackMeans(targets)
  const queryMeans = queries === targets ? targetMeans : stackMeans(queries)
  const { data, cols } = queryMeans
  const targetRows = new Map(targets.map((target, row) => [target, row]))
  const cohort = new Cohort(targetMeans, profile.cohort)
  const pairs: ClusterPair<Face>[] = []
  // A query that is also a target is its own nearest neighbor.
  findNeighbors(targetMeans, queryMeans, neighborCount + 1).forEach((neighbors, row) => {
    const query = queries[row]
    const mean = data.subarray(row * cols, (row + 1) * cols)
    const getFactor = cohort.createFactorFunction(mean, targetRows.get(query))
    for (const targetRow of neighbors) {
      const target = targets[targetRow]
      if (target === query) continue
      const cohortFactor = getFactor(targetRow) ** profile.cohort.clusteringExponent
      const distance = cohortFactor * query.computeDistance(target, profile)
      if (distance <= maxDistance) pairs.push({ query, target, cohortFactor, distance })
    }
  })
  return pairs.toSorted((a, b) => a.distance - b.distance)
}

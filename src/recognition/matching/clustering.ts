/** Agglomerative clustering of faces by person, within the constraints of a user's decisions. */
import {
  checkComparable,
  type EmbeddingSource,
  type Face,
  getEmbeddingProfile,
  requireEmbedding,
} from '../../face/index.ts'
import { computeImpostorQuantile, computeThreshold } from '../calibration/calibration.ts'
import { type Cluster, type ClusterFace, createClusters, findClusterPairs } from './cluster.ts'
import { findNeighborsExhaustively, isExhaustiveSearchAffordable, type NeighborSearch } from './neighbors.ts'

/** Upper bound on the false match rate of any one pair, which applies in small albums. */
const MAX_PAIR_FALSE_MATCH_RATE = 0.002
/**
 * Scales the threshold between two clusters that both have several faces. Averaging removes the noise that puts one
 * person's images far apart, so what distance remains is stronger evidence of two people.
 */
const MULTI_FACE_THRESHOLD_FACTOR = 0.87
/** In degrees. Profiles of different people have similar embeddings. */
const MAX_RELIABLE_YAW = 60
/** Target fraction of impostors that join one of the confirmed groups. */
const CONFIRMED_FALSE_ACCEPT_RATE = 0.001
/** A match is suggested up to the distance at which this fraction of impostors match a named person. */
const SUGGESTION_FALSE_ACCEPT_RATE = 0.05
/** Number of nearest neighbors that a cluster considers in one round. */
const NEIGHBOR_COUNT = 8

/**
 * New faces that are too many for an exhaustive search are first clustered in consecutive blocks of this size.
 * Someone with few photos usually has them close together, and an approximate search misses small groups most.
 */
const BLOCK_SIZE = 1500

export interface ClusteringOptions {
  /** The groups that a user has confirmed. No two of them are merged. */
  readonly confirmedIds?: ReadonlySet<number>
  /** Defaults to an exact search, whose time is quadratic in the number of faces. */
  readonly findNeighbors?: NeighborSearch
}

/** Whether the embedding of `face` is too unreliable to start a group or to link two groups. */
export const isPoorFace = ({ quality, pose }: Partial<Pick<Face, 'quality' | 'pose'>>): boolean =>
  Math.abs(pose?.yaw ?? 0) > MAX_RELIABLE_YAW ||
  Boolean(quality?.problems.some(({ code }) => code !== 'turned'))

/**
 * Merges the nearest clusters in rounds, while the distance between their means is below the impostor
 * threshold. Comparing means keeps one ambiguous image from chaining two people together. Poor faces then join
 * the nearest cluster, without moving its mean. Existing groups are never split. Returns a partition of `faces`.
 */
export function clusterFaces<Item extends ClusterFace>(
  faces: readonly Item[],
  { confirmedIds = new Set(), findNeighbors = findNeighborsExhaustively }: ClusteringOptions = {},
): Item[][] {
  if (faces.length === 0) return []
  const profile = getEmbeddingProfile(faces[0].embedding.descriptor)
  const { impostorDistribution, falseMergeRate } = profile
  const confirmedThreshold = computeThreshold(
    impostorDistribution,
    CONFIRMED_FALSE_ACCEPT_RATE,
    Math.max(1, confirmedIds.size),
  )
  const isUnreliable = ({ isPoor, confirmedId }: Cluster<Item>): boolean =>
    isPoor && confirmedId === undefined
  const hasNewFace = (cluster: Cluster<Item>): boolean => cluster.faces.some((face) => !face.isCompared)
  const initialClusters = createClusters(faces, confirmedIds)
  let clusters = initialClusters.filter((cluster) => !isUnreliable(cluster))

  /** Returns the clusters that grew. */
  function mergeNearest(queries: Cluster<Item>[], targets: Cluster<Item>[]): Cluster<Item>[] {
    const comparisonCount = Math.max(clusters.length, falseMergeRate / MAX_PAIR_FALSE_MATCH_RATE)
    const maxDistance = computeThreshold(impostorDistribution, falseMergeRate, comparisonCount)
    const search = { profile, findNeighbors, neighborCount: NEIGHBOR_COUNT, maxDistance }
    const grown = new Set<Cluster<Item>>()
    for (const { query, target, cohortFactor } of findClusterPairs(queries, targets, search)) {
      const [a, b] = [query.root, target.root]
      if (a === b || (isUnreliable(query) && a !== query)) continue
      // Either cluster may have grown since the search, so their distance is recomputed. A cluster can then
      // absorb hundreds of faces in one round.
      const isConfirmed = (a.confirmedId ?? b.confirmedId) !== undefined
      const threshold = isConfirmed ? Math.min(confirmedThreshold, maxDistance) : maxDistance
      const factor = Math.min(a.faces.length, b.faces.length) > 1 ? MULTI_FACE_THRESHOLD_FACTOR : 1
      if (cohortFactor * a.computeDistance(b, profile) > factor * threshold || !a.canMerge(b)) continue
      const [source, destination] = isUnreliable(a) || a.faces.length <= b.faces.length ? [a, b] : [b, a]
      destination.absorb(source)
      grown.add(destination)
    }
    return [...grown].filter(isRoot)
  }

  const newClusters = clusters.filter(hasNewFace)
  if (!isExhaustiveSearchAffordable(newClusters.length, newClusters.length)) {
    for (let start = 0; start < newClusters.length; start += BLOCK_SIZE) {
      const block = newClusters.slice(start, start + BLOCK_SIZE)
      mergeNearest(block, block)
    }
    clusters = clusters.filter(isRoot)
  }
  for (let queries = clusters.filter(hasNewFace); queries.length > 0;) {
    queries = mergeNearest(queries.length === clusters.length ? clusters : queries, clusters)
    clusters = clusters.filter(isRoot)
  }
  const { recent = [], earlier = [] } = Object.groupBy(initialClusters.filter(isUnreliable), (cluster) =>
    hasNewFace(cluster) ? 'recent' : 'earlier',
  )
  mergeNearest(earlier, clusters.filter(hasNewFace))
  mergeNearest(recent, clusters)
  return initialClusters.filter(isRoot).map((cluster) => cluster.faces)
}

const isRoot = (cluster: Cluster): boolean => cluster.root === cluster

/** A group or a single face that may be the person of the group `groupId`. */
export interface MatchSuggestion<Item> {
  readonly faces: Item[]
  readonly groupId: number
  readonly distance: number
}

/** For each cluster outside the groups `namedIds`, the nearest of those that it may join. Nearest pair first. */
export function suggestMatches<Item extends ClusterFace>(
  faces: readonly Item[],
  namedIds: ReadonlySet<number>,
  findNeighbors: NeighborSearch = findNeighborsExhaustively,
): MatchSuggestion<Item>[] {
  const { named = [], unnamed = [] } = Object.groupBy(createClusters(faces, namedIds), ({ confirmedId }) =>
    confirmedId === undefined ? 'unnamed' : 'named',
  )
  if (named.length === 0) return []
  const profile = getEmbeddingProfile(faces[0].embedding.descriptor)
  const maxDistance = computeImpostorQuantile(
    profile.impostorDistribution,
    SUGGESTION_FALSE_ACCEPT_RATE,
    Math.max(named.length, SUGGESTION_FALSE_ACCEPT_RATE / MAX_PAIR_FALSE_MATCH_RATE),
  )
  const pairs = findClusterPairs(unnamed, named, { profile, findNeighbors, neighborCount: 1, maxDistance })
  const allowedPairs = pairs.filter(({ query, target }) => query.canMerge(target))
  return Array.from(Map.groupBy(allowedPairs, ({ query }) => query).values(), ([pair]) => ({
    faces: pair.query.faces,
    groupId: pair.target.confirmedId!,
    distance: pair.distance,
  }))
}

export type GroupedFace = EmbeddingSource & Partial<Pick<Face, 'quality' | 'pose'>>

/**
 * Groups `faces` by person. Faces with equal `photoIndices` are never in one group, and a face whose `quality` is
 * poor can only join one. Returns indices into `faces`, largest group first.
 */
export function groupFaces(
  faces: readonly GroupedFace[],
  photoIndices: readonly number[],
  findNeighbors?: NeighborSearch,
): { groups: number[][]; ungrouped: number[] } {
  const items = faces.map((face, index) => ({
    index,
    embedding: requireEmbedding(face, index),
    imageKey: photoIndices[index],
    isPoor: isPoorFace(face),
  }))
  for (const { embedding, index } of items) {
    const { descriptor, vector } = items[0].embedding
    checkComparable(embedding, descriptor, vector.length, index)
  }
  const sorted = clusterFaces(items, { findNeighbors })
    .map((cluster) => cluster.map(({ index }) => index).toSorted((a, b) => a - b))
    .toSorted((a, b) => b.length - a.length || a[0] - b[0])
  return {
    groups: sorted.filter((cluster) => cluster.length > 1),
    ungrouped: sorted.filter((cluster) => cluster.length === 1).flat(),
  }
}

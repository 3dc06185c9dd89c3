/**
 * An immutable gallery for many people and frequent changes. People are sharded by a hash of their id, so that a
 * change rebuilds one small matcher, and each shard is a random sample for cohort normalization and calibration.
 */
import {
  computeDistance,
  dequantizeEmbeddings,
  getEmbeddingProfile,
  type ImpostorDistribution,
  type ScoreProfile,
  stackEmbeddings,
} from '../../face/index.ts'
import {
  adaptImpostorDistribution,
  type ImpostorScore,
  scoreImpostors,
} from '../calibration/impostor-scores.ts'
import { computeAveragingFactor, SHORTLIST_SIZE } from './embedding-matcher.ts'
import { type GalleryEntry, type GalleryMatch, GalleryShard, type GroupFilter } from './gallery-shard.ts'
import { findSmallestIndices } from './gallery.ts'
import type { MeanEmbedding } from './mean-embedding.ts'

const MAX_MEAN_SHARD_SIZE = 1000
/** The index is calibrated again when this fraction of its people have changed. */
const RECALIBRATION_FRACTION = 0.1

const yieldToEventLoop = (): Promise<void> => new Promise((resolve) => setTimeout(resolve))

function getShardIndex(personId: string, shardCount: number): number {
  let hash = 0
  for (let i = 0; i < personId.length; i++) hash = Math.imul(hash ^ personId.charCodeAt(i), 0x01000193)
  return (hash >>> 8) % shardCount
}

function getPrior({ impostorDistribution, verificationScale }: ScoreProfile): ImpostorDistribution {
  const { distance, maxDistance } = impostorDistribution
  return {
    ...impostorDistribution,
    distance: verificationScale.prior * distance,
    ...(maxDistance && { maxDistance: verificationScale.prior * maxDistance }),
  }
}

/** Anchors the distribution for verification: at the lower rates of a search, the bundled network's is then conservative. */
async function calibrateShard({ entries, matcher }: GalleryShard): Promise<ImpostorDistribution> {
  const samples = entries.map(({ sample }) => sample)
  const vectors = dequantizeEmbeddings(stackEmbeddings(samples, samples[0].descriptor))
  const scores: ImpostorScore[][] = []
  for (const batch of scoreImpostors(
    matcher,
    { vectors, people: [...entries.keys()] },
    'mean',
    'verification',
  )) {
    scores.push(...batch)
    await yieldToEventLoop()
  }
  const adapted = adaptImpostorDistribution(getPrior(matcher.profile), scores, {
    task: 'verification',
    personCount: entries.length,
    comparisonCount: entries.length - 1,
  })
  const { impostorDistribution, verificationScale } = matcher.profile
  return {
    ...adapted,
    distance: Math.min(adapted.distance, verificationScale.max * impostorDistribution.distance),
  }
}

export class GalleryIndex {
  /** Id of the embedding model. A probe from another one matches nobody. */
  readonly descriptor: string
  readonly profile: ScoreProfile
  readonly impostorDistribution: ImpostorDistribution
  /** An empty shard is undefined. */
  readonly #shards: readonly (GalleryShard | undefined)[]
  readonly #changesSinceCalibration: number

  private constructor(
    descriptor: string,
    shards: readonly (GalleryShard | undefined)[],
    impostorDistribution?: ImpostorDistribution,
    changesSinceCalibration: number = 0,
  ) {
    this.descriptor = descriptor
    this.profile = getEmbeddingProfile(descriptor)
    this.impostorDistribution = impostorDistribution ?? getPrior(this.profile)
    this.#shards = shards
    this.#changesSinceCalibration = changesSinceCalibration
  }

  static createEmpty(descriptor: string): GalleryIndex {
    return new GalleryIndex(descriptor, [undefined])
  }

  get entries(): GalleryEntry[] {
    return this.#shards.flatMap((shard) => shard?.entries ?? [])
  }

  has(personId: string): boolean {
    return this.#find(personId) !== undefined
  }

  count(filter: GroupFilter = 'everyone'): number {
    return this.#shards.reduce((sum, shard) => sum + (shard?.getRows(filter).length ?? 0), 0)
  }

  /** Returns an index with these people's entries replaced or, for null, removed. Yields to the event loop after each shard. */
  async withChanges(changes: ReadonlyMap<string, GalleryEntry | null>): Promise<GalleryIndex> {
    const added = [...changes.values()].filter((entry) => entry !== null)
    const removedCount = [...changes.keys()].filter((personId) => this.has(personId)).length
    if (added.length + removedCount === 0) return this
    const size = this.count() + added.length - removedCount
    let shardCount = this.#shards.length
    while (size > shardCount * MAX_MEAN_SHARD_SIZE) shardCount *= 2

    const shards = Array.from({ length: shardCount }, (_, index) => this.#shards[index])
    const addedByShard = Map.groupBy(added, ({ personId }) => getShardIndex(personId, shardCount))
    const staleIndices = new Set(
      shardCount > this.#shards.length
        ? shards.keys()
        : changes.keys().map((id) => getShardIndex(id, shardCount)),
    )
    for (const index of staleIndices) {
      // The shard count only doubles, so a shard's entries all come from one previous shard.
      const entries = (this.#shards[index % this.#shards.length]?.entries ?? [])
        .filter(({ personId }) => !changes.has(personId) && getShardIndex(personId, shardCount) === index)
        .concat(addedByShard.get(index) ?? [])
        .toSorted((a, b) => (a.personId < b.personId ? -1 : 1))
      shards[index] = entries.length > 0 ? new GalleryShard(entries, this.profile) : undefined
      await yieldToEventLoop()
    }

    const changeCount = this.#changesSinceCalibration + added.length + removedCount
    if (changeCount <= RECALIBRATION_FRACTION * size)
      return new GalleryIndex(this.descriptor, shards, this.impostorDistribution, changeCount)
    const sample = shards.find((shard) => shard !== undefined)
    return new GalleryIndex(this.descriptor, shards, sample && (await calibrateShard(sample)))
  }

  /** One-to-one comparison. Returns undefined if `personId` is not enrolled. */
  compare(probe: MeanEmbedding, personId: string): GalleryMatch | undefined {
    const found = this.#find(personId)
    return probe.descriptor === this.descriptor ? found?.shard.compare(probe, found.row) : undefined
  }

  /** The score of `probe` against the `mean` of `personId`, for an index that holds only a sample of the people. */
  score(probe: MeanEmbedding, personId: string, mean: MeanEmbedding): number {
    const enrolled = this.compare(probe, personId)
    if (enrolled) return enrolled.distance
    const cohortFactor = this.#shards.find(Boolean)?.matcher.cohort.computeFactor(probe.vector, mean.vector)
    return [probe, mean].reduce(
      (score, { imageCount }) => score * computeAveragingFactor(this.profile, imageCount),
      computeDistance(probe.vector, mean.vector) * (cohortFactor ?? 1),
    )
  }

  /** For each filter, the best few matches, best first. All filters share one pass over the vectors. */
  search(probe: MeanEmbedding, ...filters: GroupFilter[]): GalleryMatch[][] {
    if (probe.descriptor !== this.descriptor) return filters.map(() => [])
    const shards = this.#shards.filter((shard) => shard !== undefined)
    const distances = shards.map(({ matcher }) => matcher.gallery.computeDistances(probe.vector, 'mean'))
    return filters.map((filter) =>
      shards
        .flatMap((shard, i) => {
          const rows = shard.getRows(filter)
          const filtered = new Float32Array(rows.length)
          for (let k = 0; k < rows.length; k++) filtered[k] = distances[i][rows[k]]
          return findSmallestIndices(filtered, SHORTLIST_SIZE).map((k) => ({
            shard,
            row: rows[k],
            distance: filtered[k],
          }))
        })
        .toSorted((a, b) => a.distance - b.distance)
        .slice(0, SHORTLIST_SIZE)
        .map(({ shard, row }) => shard.compare(probe, row))
        .toSorted((a, b) => a.distance - b.distance),
    )
  }

  #find(personId: string): { shard: GalleryShard; row: number } | undefined {
    const shard = this.#shards[getShardIndex(personId, this.#shards.length)]
    const row = shard?.matcher.gallery.indexOf(personId) ?? -1
    return shard && row >= 0 ? { shard, row } : undefined
  }
}

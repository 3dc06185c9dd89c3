/**
 * Matches embeddings against a gallery. A score is the cosine distance, multiplied by an averaging factor for each
 * side and by a cohort factor, so that one threshold suits every pair.
 */
import { getEmbeddingProfile, type ScoreProfile } from '../../face/index.ts'
import { Cohort } from './cohort.ts'
import type { Candidate, Gallery, Matching, MatchRule, SearchResult } from './gallery.ts'

/** A unit vector to match, and the number of images that it is the mean of. */
export interface Probe {
  readonly vector: ArrayLike<number>
  readonly imageCount: number
}

/** Number of nearest people who could rank first after normalization. */
export const SHORTLIST_SIZE = 8

/** The factor for distances to a mean of `imageCount` images, which is nearer to impostors than one image is. */
export const computeAveragingFactor = ({ averagingGain }: ScoreProfile, imageCount: number): number =>
  1 / (1 - averagingGain * (1 - 1 / imageCount))

/** People are identified by their index in `gallery.people`. */
export class EmbeddingMatcher {
  readonly gallery: Gallery
  readonly profile: ScoreProfile
  readonly cohort: Cohort
  readonly #imageCounts: ArrayLike<number>

  /** `imageCounts` has the number of images in each person's mean. Pass it if the gallery's rows are means already. */
  constructor(gallery: Gallery, profile: ScoreProfile, imageCounts: ArrayLike<number> = gallery.counts) {
    this.gallery = gallery
    this.profile = profile
    this.cohort = new Cohort(gallery.means, profile.cohort)
    this.#imageCounts = imageCounts
  }

  /** Returns a function from a person and their cosine distance to `probe` under the rule `match` to their score. */
  createScorer(
    probe: Probe,
    match: MatchRule,
    excludedPerson?: number,
  ): (person: number, distance: number) => number {
    const probeFactor = computeAveragingFactor(this.profile, probe.imageCount)
    const getCohortFactor = this.cohort.createFactorFunction(probe.vector, excludedPerson)
    return (person, distance) => {
      const personFactor =
        match === 'mean' ? computeAveragingFactor(this.profile, this.#imageCounts[person]) : 1
      return distance * personFactor * probeFactor * getCohortFactor(person)
    }
  }

  /** The `count` best candidates by score, as if `excludedPerson` were not enrolled. `search` is the probe's result. */
  rank(
    probe: Probe,
    search: SearchResult,
    { match, neighbours }: Matching,
    count: number,
    excludedPerson?: number,
  ): Candidate[] {
    const computeScore = this.createScorer(probe, match, excludedPerson)
    const candidates = search
      .rank(Math.max(count, SHORTLIST_SIZE) + 1, neighbours)
      .flatMap(({ label, distance }) => {
        const person = this.gallery.indexOf(label)
        return person === excludedPerson ? [] : [{ label, distance: computeScore(person, distance) }]
      })
    // Under `k-nearest`, the vote has already ordered them.
    if (match !== 'k-nearest') candidates.sort((a, b) => a.distance - b.distance)
    return candidates.slice(0, count)
  }
}

const matchersByGallery: WeakMap<Gallery, EmbeddingMatcher> = new WeakMap()

/** The cached matcher for a model's `gallery`, whose vectors come from the embedding model `descriptor`. */
export function getEmbeddingMatcher(gallery: Gallery, descriptor: string): EmbeddingMatcher {
  if (!matchersByGallery.has(gallery))
    matchersByGallery.set(gallery, new EmbeddingMatcher(gallery, getEmbeddingProfile(descriptor)))
  return matchersByGallery.get(gallery)!
}

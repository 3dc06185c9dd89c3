/** The face check: one verdict on the mean embeddings of an attempt's frames. */
import type { Embedding } from '../../face/index.ts'
import {
  compareFaces,
  computeThreshold,
  type GalleryIndex,
  type GalleryMatch,
  type GroupFilter,
  type MeanEmbedding,
} from '../../recognition/index.ts'
import { type SiteGallery, toPrimaryFilter } from './site-gallery.ts'

/** Documented upper bound on the fraction of impostor attempts that pass the face check, in every mode. */
export const MAX_FALSE_ACCEPT_RATE = 1e-3
/**
 * Rates for which thresholds are computed. They are below `MAX_FALSE_ACCEPT_RATE`, most where the
 * distribution is extrapolated furthest.
 */
const TARGET_RATES = { verification: 6e-4, identification: 1e-4, duplicate: 1e-2 }
/**
 * The duplicate threshold assumes at least this many people, since a looser one would only add false
 * duplicates.
 */
const MIN_DUPLICATE_GALLERY_SIZE = 1000
/** The fraction of single genuine photos that the enrollment threshold must cover. A mean of several is closer. */
const GENUINE_COVERAGE = 0.95

/** One face, as a mean embedding from each of several embedding models. */
export type FaceProbe = readonly MeanEmbedding[]

export type FaceCheck =
  | { readonly result: 'match'; readonly personId: string; readonly templateId: string }
  | { readonly result: 'no-match' | 'ambiguous' | 'unusable' }

const toFaceCheck = ({ personId, templateId }: GalleryMatch): FaceCheck => ({
  result: 'match',
  personId,
  templateId,
})

/** Pairs each of `indexes` with the embedding of `probe` from its model, and omits those that have none. */
const pairWithProbe = (
  indexes: readonly GalleryIndex[],
  probe: FaceProbe,
): { index: GalleryIndex; embedding: MeanEmbedding }[] =>
  indexes.flatMap((index) =>
    probe
      .filter(({ descriptor }) => descriptor === index.descriptor)
      .map((embedding) => ({ index, embedding })),
  )

export const computeVerificationThreshold = (index: GalleryIndex): number =>
  computeThreshold(index.impostorDistribution, TARGET_RATES.verification, 1)

/**
 * `personCount` is the number of people searched in all indexes together. Every person then has the same false
 * match rate, whichever model matches them, and the rates sum to the target.
 */
export const computeIdentificationThreshold = (index: GalleryIndex, personCount: number): number =>
  computeThreshold(index.impostorDistribution, TARGET_RATES.identification, Math.max(1, personCount))

/** A new site's strict prior guards against false accepts. Here it would only let duplicates in, so it is undone. */
function computeDuplicateThreshold(
  { impostorDistribution, profile }: GalleryIndex,
  personCount: number,
): number {
  const { distance } = impostorDistribution
  const relaxed = Math.min(distance / profile.verificationScale.prior, profile.impostorDistribution.distance)
  return computeThreshold(
    { ...impostorDistribution, distance: Math.max(distance, relaxed) },
    TARGET_RATES.duplicate,
    Math.max(MIN_DUPLICATE_GALLERY_SIZE, personCount),
  )
}

/**
 * A second enrollment of one person is far closer than most look-alikes, who must be able to enroll. So the threshold
 * need not exceed the distance within which most genuine photos lie.
 */
function computeEnrollmentThreshold(index: GalleryIndex, personCount: number): number {
  const { median, steepness } = index.profile.genuineDistribution
  const genuineLimit = median * (GENUINE_COVERAGE / (1 - GENUINE_COVERAGE)) ** (1 / steepness)
  return Math.min(genuineLimit, computeDuplicateThreshold(index, personCount))
}

/**
 * One-to-one verification of `probe` against the cardholder `personId`. Only their most accurate template is
 * compared: trying another after a mismatch would add to the false accept rate.
 */
export function verifyFace(gallery: SiteGallery, probe: FaceProbe, personId: string): FaceCheck {
  for (const { index, embedding } of pairWithProbe(gallery.indexes, probe)) {
    const match = index.compare(embedding, personId)
    if (!match) continue
    return match.distance <= computeVerificationThreshold(index) ? toFaceCheck(match) : { result: 'no-match' }
  }
  return { result: 'no-match' }
}

/**
 * Identifies `probe` among `authorizedGroups`. The runner-up may be anyone on the site, or a twin could use
 * the other's doors.
 */
export function identifyFace(
  gallery: SiteGallery,
  probe: FaceProbe,
  authorizedGroups: GroupFilter,
): FaceCheck {
  const searches = pairWithProbe(gallery.getActiveIndexes(), probe).map(({ index, embedding }) => {
    const filters = [toPrimaryFilter(authorizedGroups), toPrimaryFilter('everyone'), 'everyone' as const]
    const [[best], [nearestPrimary], everyone] = index.search(embedding, ...filters)
    return { index, best, nearestPrimary, everyone }
  })
  const personCount = gallery.count(authorizedGroups)
  const winner = searches.find(
    ({ index, best }) => best && best.distance <= computeIdentificationThreshold(index, personCount),
  )
  if (!winner) return { result: 'no-match' }
  const { personId, distance } = winner.best
  const runnerUp = winner.everyone.find((match) => match.personId !== personId)
  const hasCloseRunnerUp =
    runnerUp && runnerUp.distance <= winner.index.profile.minRunnerUpRatio * distance + 1e-6
  // Distances from two models have no ratio, so a runner-up from another model is judged by a threshold.
  const hasRunnerUpInOtherIndex = searches.some(
    ({ index, nearestPrimary }) =>
      index !== winner.index && nearestPrimary.distance <= computeDuplicateThreshold(index, gallery.count()),
  )
  return hasCloseRunnerUp || hasRunnerUpInOtherIndex ? { result: 'ambiguous' } : toFaceCheck(winner.best)
}

/**
 * The id of a person other than `personId` who is already enrolled with this face. Each person is compared by the
 * most accurate model that both they and `probe` have.
 */
export function findDuplicate(gallery: SiteGallery, probe: FaceProbe, personId: string): string | undefined {
  const pairs = pairWithProbe(gallery.indexes, probe)
  for (const [rank, { index, embedding }] of pairs.entries()) {
    const isAlreadyCompared = (id: string): boolean => pairs.slice(0, rank).some((pair) => pair.index.has(id))
    const [matches] = index.search(embedding, 'everyone')
    const other = matches.find((match) => match.personId !== personId && !isAlreadyCompared(match.personId))
    if (other && other.distance <= computeEnrollmentThreshold(index, gallery.count())) return other.personId
  }
  return undefined
}

/**
 * The index of an embedding that does not match the medoid of `embeddings`, or −1. `falseAccept` is the
 * fraction of other people who may go undetected.
 */
export function findOutlierIndex(embeddings: readonly Embedding[], falseAccept: number): number {
  const rows = embeddings.map((a) => embeddings.map((b) => compareFaces(a, b, { falseAccept })))
  const totals = rows.map((row) => row.reduce((sum, { distance }) => sum + distance, 0))
  return rows[totals.indexOf(Math.min(...totals))]?.findIndex(({ same }) => !same) ?? -1
}

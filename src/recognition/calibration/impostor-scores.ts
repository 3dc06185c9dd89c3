/**
 * Adapts a network's impostor distribution to one gallery. People of one age and origin, photographed by one camera,
 * are more similar than those in news photos, so no fixed threshold suits every gallery. Nothing is fitted to the
 * gallery, so each enrolled image is an unbiased impostor probe for everyone else in it.
 */
import type { ImpostorDistribution } from '../../face/index.ts'
import type { Dense } from '../../linalg/index.ts'
import type { EmbeddingMatcher } from '../matching/embedding-matcher.ts'
import type { MatchRule } from '../matching/gallery.ts'
import { computeImpostorQuantile, computeThreshold, getQuantile } from './calibration.ts'

/**
 * The distribution's shape is only approximate, so it is anchored near the rate at which it will be used. A trial is
 * one probe against the whole gallery in identification, and against one person in verification. The anchor is the
 * `anchorRate` quantile of the trials, and only the `scoresPerProbe` lowest scores of a probe can be below it.
 */
const TASKS = {
  identification: { anchorRate: 0.03, scoresPerProbe: 1 },
  verification: { anchorRate: 3e-3, scoresPerProbe: 30 },
}
export type MatchingTask = keyof typeof TASKS

const PROBE_BATCH_SIZE = 32
/** A pair is taken for one person under two labels if at most this fraction of impostor searches scores as low. */
const DUPLICATE_RATE = 0.003
/** The quantile of the nearest scores that gives a gallery's scale despite wrong labels, and the prior's weight in people. */
const ROBUST_QUANTILE = 0.7
const ROBUST_PRIOR_WEIGHT = 10
/** Rounding leaves at most this distance between two copies of one image. */
const IDENTICAL_DISTANCE = 1e-4
/** Prior weight, in people, when the observed scores are lower (the unsafe direction) or higher than the prior's. */
const PRIOR_WEIGHT = { lower: 5, higher: 50 }

export interface ImpostorScore {
  readonly distance: number
  /** The probe's person and the person that it was compared with, as indices into the gallery's people. */
  readonly pair: readonly [number, number]
}

/** Single images of enrolled people: a unit vector per row, and each row's index in the gallery's people. */
export interface EnrolledProbes {
  readonly vectors: Dense<Float32Array>
  readonly people: readonly number[]
}

/**
 * Scores each probe against the other people. Yields one batch of probes at a time, each probe with its lowest scores,
 * so that a server can handle other work between batches.
 */
export function* scoreImpostors(
  matcher: EmbeddingMatcher,
  { vectors: { data, cols }, people }: EnrolledProbes,
  match: MatchRule,
  task: MatchingTask,
): Generator<ImpostorScore[][]> {
  const { gallery } = matcher
  for (let start = 0; start < people.length; start += PROBE_BATCH_SIZE) {
    const batch = data.subarray(start * cols, (start + PROBE_BATCH_SIZE) * cols)
    yield gallery.search({ data: batch, rows: batch.length / cols, cols }, match).map((search, i) => {
      const person = people[start + i]
      const probe = { vector: batch.subarray(i * cols, (i + 1) * cols), imageCount: 1 }
      return matcher
        .rank(probe, search, { match, neighbours: 1 }, TASKS[task].scoresPerProbe, person)
        .map(({ label, distance }) => ({ distance, pair: [person, gallery.indexOf(label)] }))
    })
  }
}

/** The probes were of `personCount` people, and each had `comparisonCount` chances of a false match. */
interface TrialCounts {
  readonly personCount: number
  readonly comparisonCount: number
}

const getPairKey = ([a, b]: ImpostorScore['pair']): string => (a < b ? `${a} ${b}` : `${b} ${a}`)

/**
 * The pairs that seem to be one person under two labels, by key, closest first. A pair qualifies with a score that at
 * most the fraction `rate` of impostor searches would reach.
 */
export function findDuplicatePairs(
  prior: ImpostorDistribution,
  scoresByProbe: readonly (readonly ImpostorScore[])[],
  { personCount, comparisonCount }: TrialCounts,
  rate: number = DUPLICATE_RATE,
): Map<string, ImpostorScore['pair']> {
  const nearest = Float32Array.from(scoresByProbe.flatMap(([score]) => score?.distance ?? [])).toSorted()
  // A gallery of similar people moves a high quantile of the nearest scores too, and wrong labels do not.
  const ratio =
    getQuantile(nearest, ROBUST_QUANTILE) / computeImpostorQuantile(prior, ROBUST_QUANTILE, comparisonCount)
  const scale = Math.min(1, ratio) ** (personCount / (personCount + ROBUST_PRIOR_WEIGHT))
  const maxDistance = scale * computeThreshold(prior, Math.min(rate, DUPLICATE_RATE), comparisonCount)
  const outliers = scoresByProbe
    .flat()
    .filter(({ distance }) => distance <= Math.max(maxDistance, IDENTICAL_DISTANCE))
    .toSorted((a, b) => a.distance - b.distance)
  return new Map(outliers.map(({ pair }) => [getPairKey(pair), pair]))
}

/**
 * Scales `prior` towards the scores from `scoreImpostors`: quickly if they are lower than it predicts, and slowly if
 * higher. Pairs that seem to be one person are left out.
 */
export function adaptImpostorDistribution(
  prior: ImpostorDistribution,
  scoresByProbe: readonly (readonly ImpostorScore[])[],
  { task, ...trials }: TrialCounts & { task: MatchingTask },
): ImpostorDistribution {
  const scores = scoresByProbe.flat()
  const duplicates = findDuplicatePairs(prior, scoresByProbe, trials)
  const { comparisonCount } = trials
  const personCount = trials.personCount - new Set(duplicates.values().map((pair) => Math.max(...pair))).size
  const impostorScores = scores.filter(({ pair }) => !duplicates.has(getPairKey(pair)))
  const distances = Float32Array.from(impostorScores, ({ distance }) => distance).toSorted()
  const trialsPerProbe = task === 'verification' ? comparisonCount : 1
  const trialCount = scoresByProbe.length * trialsPerProbe - (scores.length - distances.length)
  const index = Math.floor(TASKS[task].anchorRate * trialCount)
  if (index >= distances.length) return prior
  // Several probes of one person are correlated, so the number of people limits the lowest observable rate.
  const rate = Math.max((index + 1) / (trialCount + 1), 1 / (personCount * trialsPerProbe + 1))
  const ratio = distances[index] / computeImpostorQuantile(prior, rate, comparisonCount / trialsPerProbe)
  const weight = personCount / (personCount + (ratio < 1 ? PRIOR_WEIGHT.lower : PRIOR_WEIGHT.higher))
  return { ...prior, distance: prior.distance * ratio ** weight }
}

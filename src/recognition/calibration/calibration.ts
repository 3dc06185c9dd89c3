/**
 * Converts a false accept rate to a distance. Training estimates the distribution of impostor distances to
 * one enrolled person. The threshold for any rate and gallery size follows from it, so it stays valid as the
 * gallery changes.
 */
import type { ImpostorDistribution } from '../../face/index.ts'
import type { Fields } from '../../subspace/index.ts'
import type { Distance } from '../matching/gallery.ts'
import { readArray, readGroup, readNumber, readPositive } from '../model/field-readers.ts'

export interface SteepnessPrior {
  /** An estimated steepness is clamped to [`min`, `max`] and shrunk towards `typical`. */
  readonly min: number
  readonly typical: number
  readonly max: number
  /**
   * A tail at least this steep is fitted to a larger fraction of the distances, which lowers the variance in
   * small galleries.
   */
  readonly wideFitThreshold?: number
}

/** A method's behavior on large data sets, which regularizes its calibration on small ones. */
export interface CalibrationPriors {
  /** Number of cross-validation folds for a large data set and for a small one. */
  readonly foldRange: readonly [number, number]
  getSteepnessPrior(distance: Distance): SteepnessPrior
  /**
   * One look-alike can multiply the false accept rate of a small gallery, so its threshold is set for a rate that is
   * up to this many times lower than the target.
   */
  readonly maxRateMargin: number
  /**
   * Distribution to assume when none can be estimated. Only for methods whose distances have the same scale
   * on any data.
   */
  readonly getImpostorPrior?: (personCount: number) => ImpostorDistribution
  /**
   * A face space fitted to fewer than `people` people has too few dimensions for distances within it to be
   * reliable. It spans little besides their faces, so the residual separates them from impostors instead.
   */
  readonly smallSpace?: {
    readonly people: number
    readonly enrolledResidual: number
  }
}

/** The calibration for one match rule. Stored in the model file. */
export interface RuleCalibration {
  /** Impostor distances to the people in the training set, and to people enrolled afterwards. */
  readonly trained: ImpostorDistribution | null
  readonly added: ImpostorDistribution | null
  /** Number of images that count as one person in those distributions. */
  readonly picturesEach: number
  /** Sorted distances of the held-out images that matched the correct person, out of `tried` images. */
  readonly genuine: Float32Array
  readonly tried: number
}

export interface Calibration {
  /** Target fraction of impostors that get a label. At 1, every face gets one. */
  readonly falseAccept: number
  /** A larger distance from `meanEdges` gives the verdict `not-a-face`. Without `meanEdges`, a larger residual does. */
  readonly faceLimit: number
  /** The mean edge orientation features of the training faces. */
  readonly meanEdges?: Float32Array
  /** In a small face space, a larger residual gives the verdict `unknown`. Otherwise Infinity. */
  readonly ownLimit: number
  /** Number of people who were used as impostors. */
  readonly strangers: number
  readonly nearest: RuleCalibration
  readonly mean: RuleCalibration
}

/** The match rules that have their own calibration. `k-nearest` uses that of `nearest`. */
export const CALIBRATED_RULES = ['nearest', 'mean'] as const
export type CalibratedRule = (typeof CALIBRATED_RULES)[number]

export const SMALL_GALLERY_SIZE = 15
/** Fraction of the smallest distances that the distribution is fitted to. */
const TAIL_FRACTION = 0.03
const WIDE_TAIL_FRACTION = 0.1
const NORMAL_BEND = 0.05
/** Weight of the typical steepness, as a number of pairs of people in the tail. */
const STEEPNESS_PRIOR_WEIGHT = 30
const WINSORIZED_FRACTION = 0.05
/**
 * Number of genuine distances needed to estimate their upper bound, which is then multiplied by
 * `GENUINE_MARGIN`.
 */
const MIN_GENUINE_COUNT = 10
const GENUINE_MARGIN = 1.2

export const getQuantile = (sorted: ArrayLike<number>, fraction: number): number =>
  sorted[Math.min(sorted.length - 1, Math.floor(fraction * sorted.length))]

/** Fits the lower tail of impostor `distances`, which come from `pairCount` distinct pairs of people. */
export function fitImpostorDistribution(
  distances: readonly number[],
  pairCount: number,
  { min, typical, max, wideFitThreshold }: SteepnessPrior,
): ImpostorDistribution | null {
  const fraction = wideFitThreshold === undefined ? TAIL_FRACTION : WIDE_TAIL_FRACTION
  // A zero distance is one image under two labels, not an impostor.
  const sorted = new Float32Array(distances.filter((distance) => distance > 1e-6)).toSorted()
  if (sorted.length === 0) return null
  const distance = getQuantile(sorted, fraction)
  // Hill estimator, winsorized so that a few mislabelled images cannot dominate it.
  const lowerBound = getQuantile(sorted, fraction * WINSORIZED_FRACTION)
  const tail = sorted.subarray(0, Math.floor(fraction * sorted.length))
  const steepness =
    ((1 - WINSORIZED_FRACTION) * tail.length) /
    tail.reduce((sum, value) => sum + Math.log(distance / Math.max(lowerBound, value)), 0)
  // A shallow tail, as when dark images of different people are similar, must be fitted to the smallest
  // distances only.
  if (steepness < (wideFitThreshold ?? 0))
    return fitImpostorDistribution(distances, pairCount, { min, typical, max })
  // Raises the rate when there are few pairs of people, which cannot show rare look-alikes however many
  // images they have.
  const rate = Math.min(1, fraction + 2 / (pairCount + 2))
  if (tail.length < 15) return { distance, rate, steepness: (min + typical) / 2, bend: 0 }
  const clamped = Math.min(max, Math.max(min, steepness))
  // The estimate depends on a few close pairs, so it is shrunk towards `typical`, but raised by at most a
  // sixth.
  const sampleWeight = 1 + fraction * pairCount
  const blended =
    (sampleWeight + STEEPNESS_PRIOR_WEIGHT) / (sampleWeight / clamped + STEEPNESS_PRIOR_WEIGHT / typical)
  const confidence = pairCount / (pairCount + 20)
  return {
    distance,
    rate,
    steepness: Math.min(blended, clamped * (1 + confidence / 6)),
    bend: confidence * NORMAL_BEND,
  }
}

/**
 * A small gallery may contain no similar pair by chance. With `impostorCount` under 25, `threshold` is
 * therefore shrunk towards the largest genuine distances: a higher threshold would add few true accepts and
 * many false ones.
 */
export function shrinkThreshold(
  threshold: number,
  { genuine }: RuleCalibration,
  impostorCount: number,
): number {
  if (genuine.length < MIN_GENUINE_COUNT) return threshold
  const sufficient = Math.max(threshold / 2, GENUINE_MARGIN * getQuantile(genuine, 0.98))
  return threshold * Math.min(1, sufficient / threshold || 1) ** Math.max(0, 1 - impostorCount / 25)
}

/**
 * In a small gallery the impostor distribution is mostly the prior, but `genuineDistances` show the scale of
 * the data. Scales the distribution towards them, by a factor from 0.5 to 1.3.
 */
export function rescaleToGenuine(
  calibration: RuleCalibration,
  genuineDistances: readonly number[],
  personCount: number,
): RuleCalibration {
  const { trained, genuine } = calibration
  if (!trained || genuineDistances.length < 3) return calibration
  const targetFactor =
    (GENUINE_MARGIN * Math.max(...genuineDistances)) / computeThreshold(trained, 0.01, personCount)
  // With enough genuine distances, `shrinkThreshold` lowers the threshold instead.
  const min = genuine.length < MIN_GENUINE_COUNT ? 0.5 : 1
  const max = 1 + 0.3 * Math.min(1, (SMALL_GALLERY_SIZE - personCount) / 10)
  const factor = Math.min(max, Math.max(min, targetFactor))
  return { ...calibration, trained: { ...trained, distance: factor * trained.distance } }
}

/** The threshold at which at most a fraction `falseAccept` of impostors match any of `personCount` people. */
export const computeThreshold = (
  distribution: ImpostorDistribution,
  falseAccept: number,
  personCount: number,
): number =>
  Math.min(
    distribution.maxDistance ?? Infinity,
    computeImpostorQuantile(distribution, falseAccept, personCount),
  )

/** The distance at which a fraction `falseAccept` of impostors match at least one of `personCount` people. */
export function computeImpostorQuantile(
  { distance, rate, steepness, bend }: ImpostorDistribution,
  falseAccept: number,
  personCount: number,
): number {
  const pairRate = -Math.expm1(Math.log1p(-falseAccept) / personCount)
  const logRatio = Math.log(rate / pairRate)
  return distance * Math.exp(-logRatio / (steepness * (1 + bend * Math.max(0, logRatio))))
}

export function readCalibration(fields: Fields, edgeCount?: number): Calibration {
  const readDistribution = (group: Fields, name: string): ImpostorDistribution | null => {
    if (group[name] === null) return null
    const values = readGroup(group, name)
    return {
      distance: readNumber(values, 'distance'),
      rate: readPositive(values, 'rate', 1),
      steepness: readPositive(values, 'steepness'),
      bend: readNumber(values, 'bend', 1),
      ...(values.maxDistance !== undefined && { maxDistance: readPositive(values, 'maxDistance') }),
    }
  }
  const readRuleCalibration = (group: Fields): RuleCalibration => ({
    trained: readDistribution(group, 'trained'),
    added: readDistribution(group, 'added'),
    picturesEach: readPositive(group, 'picturesEach', Infinity),
    genuine: readArray(group, 'genuine', Float32Array),
    tried: readNumber(group, 'tried'),
  })
  return {
    falseAccept: readPositive(fields, 'falseAccept', 1),
    faceLimit: readNumber(fields, 'faceLimit', Infinity),
    ...(edgeCount !== undefined &&
      fields.meanEdges !== undefined && {
        meanEdges: readArray(fields, 'meanEdges', Float32Array, edgeCount),
      }),
    ownLimit: readNumber(fields, 'ownLimit', Infinity),
    strangers: readNumber(fields, 'strangers'),
    nearest: readRuleCalibration(readGroup(fields, 'nearest')),
    mean: readRuleCalibration(readGroup(fields, 'mean')),
  }
}

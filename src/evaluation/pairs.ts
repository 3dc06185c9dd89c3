/** LFW's protocol: each fold is scored at the threshold that is most accurate on the other folds. */
import { InputError } from '../core/index.ts'
import { computeRoc, computeWilsonInterval, type Curve } from './metrics.ts'

export interface MeasuredPair {
  readonly fold: number
  /** Whether both images show the same person. */
  readonly same: boolean
  /** Null if a face was not found, which counts as wrong. */
  readonly distance: number | null
}

export interface PairsEvaluation {
  readonly accuracy: number
  readonly correct: number
  readonly total: number
  readonly interval: readonly [low: number, high: number]
  /** Standard error of the folds' mean accuracy, as LFW reports it. */
  readonly standardError: number
  readonly folds: readonly { accuracy: number; correct: number; total: number; threshold: number }[]
  /** Number of pairs with an undetected face. */
  readonly notFound: number
  /** Indices of the pairs that were misclassified or had an undetected face. */
  readonly wrong: readonly number[]
  /** [false-accept rate, true-accept rate]. */
  readonly roc: Curve
}

type DetectedPair = MeasuredPair & { readonly distance: number }

/**
 * The midpoint between adjacent distances that classifies most pairs correctly. `sorted` is in ascending
 * order of distance.
 */
function findBestThreshold(sorted: readonly DetectedPair[]): number {
  let [gain, bestGain, best] = [0, 0, -1]
  sorted.forEach(({ same, distance }, i) => {
    gain += same ? 1 : -1
    const next = sorted[i + 1]?.distance
    if (next !== distance && gain > bestGain) [bestGain, best] = [gain, (distance + (next ?? distance)) / 2]
  })
  return best
}

export function evaluatePairs(pairs: readonly MeasuredPair[]): PairsEvaluation {
  const foldIds = [...new Set(pairs.map(({ fold }) => fold))]
  if (foldIds.length < 2) {
    throw new InputError(
      "The pairs need at least two folds, since each fold's threshold comes from the others.",
    )
  }
  const detected = pairs.filter((pair): pair is DetectedPair => pair.distance !== null)
  const sorted = detected.toSorted((a, b) => a.distance - b.distance)
  const thresholds = new Map(
    foldIds.map((n) => [n, findBestThreshold(sorted.filter(({ fold }) => fold !== n))]),
  )
  const isCorrect = ({ fold, same, distance }: MeasuredPair): boolean =>
    distance !== null && same === distance <= thresholds.get(fold)!
  const folds = [...thresholds].map(([foldId, threshold]) => {
    const foldPairs = pairs.filter(({ fold }) => fold === foldId)
    const correct = foldPairs.filter(isCorrect).length
    return { accuracy: correct / foldPairs.length, correct, total: foldPairs.length, threshold }
  })
  const wrong = pairs.flatMap((pair, index) => (isCorrect(pair) ? [] : [index]))
  const [total, correct] = [pairs.length, pairs.length - wrong.length]
  const mean = folds.reduce((sum, { accuracy }) => sum + accuracy, 0) / folds.length
  const sumOfSquares = folds.reduce((sum, { accuracy }) => sum + (accuracy - mean) ** 2, 0)
  const getDistances = (isGenuine: boolean): number[] =>
    pairs.filter(({ same }) => same === isGenuine).map(({ distance }) => distance ?? Infinity)
  return {
    accuracy: correct / total,
    correct,
    total,
    interval: computeWilsonInterval(correct / total, total),
    standardError: Math.sqrt(sumOfSquares / (folds.length - 1) / folds.length),
    folds,
    notFound: total - detected.length,
    wrong,
    roc: computeRoc(getDistances(true), getDistances(false)),
  }
}

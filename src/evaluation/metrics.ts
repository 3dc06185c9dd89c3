import type { Trial } from './trials.ts'

export type Curve = readonly (readonly [x: number, y: number])[]

/**
 * Verdict fractions of the enrolled people's test images, which sum to 1, and the false accept rate on
 * impostor images.
 */
export interface Rates {
  readonly falseAccept: number
  readonly recognised: number
  readonly misnamed: number
  readonly unknown: number
  readonly notAFace: number
  readonly strangersAdmitted: number | null
  readonly strangerPictures: number
}

/** The cells of the confusion matrix that are not zero. */
export type Confusion = readonly {
  readonly label: string
  readonly predicted: string
  readonly count: number
}[]

export interface BySplit {
  readonly accuracies: readonly number[]
  readonly mean: number
  /** The standard deviation, dividing by n − 1. */
  readonly deviation: number
}

const Z_95 = 1.959963984540054
const ROC_STEPS_PER_DECADE = 20

const computeFraction = <T>(items: readonly T[], predicate: (item: T) => boolean): number =>
  items.filter(predicate).length / items.length

/**
 * Wilson's 95% interval for a `proportion` observed in `total` independent trials. Unlike ±2σ, it is valid
 * near 0 and 1.
 */
export function computeWilsonInterval(proportion: number, total: number): [low: number, high: number] {
  const weight = Z_95 ** 2 / total
  const computeLowerBound = (p: number): number =>
    p === 0 ? 0 : (p + weight / 2 - Math.sqrt(weight * p * (1 - p) + weight ** 2 / 4)) / (1 + weight)
  return [computeLowerBound(proportion), 1 - computeLowerBound(1 - proportion)]
}

/**
 * `totals` are the numbers of test images per round, including those with no detected face and so no trial.
 */
export function computeSplitAccuracies(
  rounds: readonly Trial[][],
  totals: readonly number[],
): BySplit | null {
  const accuracies = rounds.flatMap((trials, i) =>
    totals[i] > 0
      ? trials.filter(({ isImpostor, rank }) => !isImpostor && rank === 1).length / totals[i]
      : [],
  )
  const { length } = accuracies
  if (length < 2) return null
  const mean = accuracies.reduce((sum, accuracy) => sum + accuracy) / length
  const squares = accuracies.reduce((sum, accuracy) => sum + (accuracy - mean) ** 2, 0)
  return { accuracies, mean, deviation: Math.sqrt(squares / (length - 1)) }
}

/**
 * The cumulative match characteristic: the fraction of trials with the correct label among the first 1, 2…
 * `ranks`.
 */
export const computeCmc = (trials: readonly Trial[], ranks: number): number[] =>
  Array.from({ length: ranks }, (_, i) => computeFraction(trials, ({ rank }) => rank <= i + 1))

/**
 * [false accept rate, highest true accept rate within it], at logarithmically spaced rates. A distance of
 * Infinity is never accepted, and a tie with a rejected impostor is rejected.
 */
export function computeRoc(genuine: ArrayLike<number>, impostors: ArrayLike<number>): Curve {
  if (genuine.length === 0 || impostors.length === 0) return []
  const [sortedGenuine, sortedImpostors] = [genuine, impostors].map((distances) =>
    Float32Array.from(distances).toSorted(),
  )
  const steps = Math.floor(ROC_STEPS_PER_DECADE * Math.log10(sortedImpostors.length))
  const counts = Array.from({ length: steps + 1 }, (_, i) =>
    Math.floor(sortedImpostors.length / 10 ** ((steps - i) / ROC_STEPS_PER_DECADE)),
  )
  let accepted = 0
  return [...new Set([0, ...counts])].map((allowed) => {
    while (sortedGenuine[accepted] < (sortedImpostors[allowed] ?? Infinity)) accepted++
    return [allowed / sortedImpostors.length, accepted / sortedGenuine.length]
  })
}

/** One-to-one: each image against one claimed label. */
export const computeVerificationRoc = (trials: readonly Trial[]): Curve =>
  computeRoc(
    trials.flatMap(({ genuine }) => genuine ?? []),
    trials.flatMap(({ impostors }) => Array.from(impostors)),
  )

const getAcceptanceDistance = ({ verdict, distance }: Trial): number =>
  verdict === 'not-a-face' ? Infinity : distance

/** One-to-many: accepted impostors against correctly identified enrolled people. */
export const computeOpenSetRoc = (enrolled: readonly Trial[], impostorTrials: readonly Trial[]): Curve =>
  computeRoc(
    enrolled.map((trial) => (trial.rank === 1 ? getAcceptanceDistance(trial) : Infinity)),
    impostorTrials.map(getAcceptanceDistance),
  )

export function computeRates(
  enrolled: readonly Trial[],
  impostorTrials: readonly Trial[],
  falseAccept: number,
): Rates {
  return {
    falseAccept,
    recognised: computeFraction(enrolled, ({ verdict, rank }) => verdict === 'known' && rank === 1),
    misnamed: computeFraction(enrolled, ({ verdict, rank }) => verdict === 'known' && rank > 1),
    unknown: computeFraction(enrolled, ({ verdict }) => verdict === 'unknown'),
    notAFace: computeFraction(enrolled, ({ verdict }) => verdict === 'not-a-face'),
    strangersAdmitted:
      impostorTrials.length > 0
        ? computeFraction(impostorTrials, ({ verdict }) => verdict === 'known')
        : null,
    strangerPictures: impostorTrials.length,
  }
}

export function computeConfusion(trials: readonly Trial[]): Confusion {
  const cells = Map.groupBy(trials, ({ label, predicted }) => JSON.stringify([label, predicted]))
  return Array.from(cells.values(), ([{ label, predicted }, ...rest]) => ({
    label,
    predicted,
    count: 1 + rest.length,
  }))
}

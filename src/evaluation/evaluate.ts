import type { Picture } from '../image/index.ts'
import {
  checkLabels,
  drawEigenfaces,
  drawFisherfaces,
  drawMeanFace,
  type MethodName,
  METHODS,
  type Model,
  type ModelSummary,
  resolveTrainOptions,
  summarise,
  type TrainOptions,
  type TrainSettings,
} from '../recognition/index.ts'
import { countDuplicates } from './duplicates.ts'
import { type ComparisonOptions, expandOptionsByMethod, formatResultName } from './method-options.ts'
import {
  type BySplit,
  computeCmc,
  computeConfusion,
  computeOpenSetRoc,
  computeRates,
  computeSplitAccuracies,
  computeVerificationRoc,
  computeWilsonInterval,
  type Confusion,
  type Curve,
  type Rates,
} from './metrics.ts'
import { type EvaluatedFace, type Plan, planEvaluation } from './plan.ts'
import { RoundFitter } from './round-fitter.ts'
import type { Split } from './splits.ts'
import { countCorrect } from './sweep.ts'
import { MAX_RANK, type Mistake, runTrials, type Trial } from './trials.ts'
import { excludeUndetected } from './undetected.ts'

export interface EvaluateOptions extends TrainOptions {
  /** Also measure accuracy against the number of components. */
  readonly sweep?: boolean
  /** Also draw the mean face and the first eigenfaces or Fisherfaces. */
  readonly illustrate?: boolean
  /** Called after each round of the plan. */
  readonly onRound?: () => void
}

export interface Evaluation {
  /**
   * Rank-1 accuracy: the fraction of test images whose best match, with no threshold, has the correct label.
   */
  readonly accuracy: number
  readonly correct: number
  readonly total: number
  /** Wilson's 95% interval. An image that is tested in several splits counts once. */
  readonly interval: readonly [low: number, high: number]
  /** Each split's accuracy, if there are several splits and the protocol is not leave-one-out. */
  readonly bySplit: BySplit | null
  readonly method: MethodName
  /** The method, and any option that distinguishes this result from another of the same method. */
  readonly name: string
  /** The options that `model` does not show. Null stands for the method's default. */
  readonly settings: Readonly<Record<'variance' | 'drop' | 'shrinkage', number | null>>
  readonly protocol: string
  readonly seed: number | null
  /** Number of test images whose label is not in the training set. They count as wrong. */
  readonly unseen: number
  /**
   * Number of test images with no detected face. They count as wrong, and as `notAFace`, but are not in
   * `mistakes`.
   */
  readonly notFound: number
  /** Number of test images that are identical to one of their model's training images. */
  readonly duplicates: number
  /** The first round's model. */
  readonly model: ModelSummary
  /** Verdict rates at the calibrated thresholds, or null if calibration was skipped. */
  readonly rates: Rates | null
  readonly cmc: readonly number[]
  /** [false accept rate, true accept rate]. A curve is empty if it has no impostor comparisons. */
  readonly roc: { readonly verification: Curve; readonly openSet: Curve }
  /** [components, accuracy], with `sweep`. */
  readonly byComponents: Curve
  readonly confusion: Confusion
  readonly mistakes: readonly Mistake[]
  /** The impostors who were given a label. */
  readonly admitted: readonly Mistake[]
  /** Of the first round's model, with `illustrate`, for a method that works on pixels. */
  readonly basis?: { readonly mean: Picture; readonly directions: readonly Picture[] }
}

/** Enough impostor comparisons to measure a rate of 1 in 100,000. Beyond this they are sampled evenly. */
const MAX_COMPARISONS = 2e6
const SWEEP_COMPONENT_COUNTS = [1, 2, 5, 10, 20, 50, 100, 200, 500]
const DRAWN_COMPONENT_COUNT = 7

const toMistake = ({ index, name, label, predicted, distance, verdict, match }: Trial): Mistake => ({
  index,
  name,
  label,
  predicted,
  distance,
  verdict,
  match,
})
const countDistinctImages = (trials: readonly Trial[]): number =>
  new Set(trials.map(({ index }) => index)).size

function sweepComponents(
  { faces, sweep: { rounds } }: Plan,
  fitter: RoundFitter,
  settings: TrainSettings,
  { maxComponents, total }: { maxComponents: number; total: number },
): Curve {
  if (maxComponents === 0 || !METHODS[settings.method].options.includes('components')) return []
  const counts = [...SWEEP_COMPONENT_COUNTS.filter((count) => count < maxComponents), maxComponents]
  const byRound = rounds.map((round) =>
    countCorrect(fitter.fitForSweep(round, maxComponents), round.test, (index) => faces[index].label, counts),
  )
  return counts.map((components, i) => [
    components,
    byRound.reduce((sum, correctCounts) => sum + correctCounts[i], 0) / total,
  ])
}

function drawBasisImages(model: Model): Evaluation['basis'] {
  if (!METHODS[model.method].getFaceSpace) return undefined
  const draw = model.method === 'fisherfaces' ? drawFisherfaces : drawEigenfaces
  return { mean: drawMeanFace(model), directions: draw(model, DRAWN_COMPONENT_COUNT) }
}

/** Trains and tests by a plan, or on one split. No information from a test image reaches training. */
export function evaluate(
  planOrSplit: Plan | Split<EvaluatedFace>,
  options: EvaluateOptions = {},
): Evaluation {
  const fullPlan =
    'rounds' in planOrSplit
      ? planOrSplit
      : planEvaluation(planOrSplit.training, { test: planOrSplit.test ?? [] })
  const settings = resolveTrainOptions({
    ...options,
    falseAccept: options.falseAccept ?? (fullPlan.calibrate ? undefined : 1),
  })
  const { plan, missed, sweepTestCount } = excludeUndetected(fullPlan, settings.method)
  const { faces, rounds } = plan
  const fitter = new RoundFitter(faces, settings)
  const probeCount = rounds.reduce((sum, { test, strangers }) => sum + test.length + strangers.length, 0)
  let firstSummary: ModelSummary | undefined
  let basis: Evaluation['basis']
  const byRound = rounds.map((round) => {
    const fullFit = firstSummary ? undefined : fitter.fitModel(round, rounds.length === 1)
    firstSummary ??= summarise(fullFit!.matcher)
    if (fullFit && options.illustrate) basis = drawBasisImages(fullFit.matcher)
    const fitted = fullFit ?? fitter.fitMatcher(round)
    const roundTrials = runTrials(faces, round, fitted, MAX_COMPARISONS / probeCount)
    options.onRound?.()
    return roundTrials
  })
  const model = firstSummary!
  const trials = byRound.flat()
  const { variance = null, drop = null, shrinkage = null } = settings
  const matched = trials.filter(({ isImpostor }) => !isImpostor)
  const enrolled = [...matched, ...missed]
  const impostorTrials = trials.filter(({ isImpostor }) => isImpostor)
  const mistakes = matched.filter(({ rank }) => rank > 1).map(toMistake)
  const total = enrolled.length
  const correct = matched.length - mistakes.length
  return {
    accuracy: correct / total,
    correct,
    total,
    interval: computeWilsonInterval(correct / total, countDistinctImages(enrolled)),
    bySplit: plan.leaveOneOut
      ? null
      : computeSplitAccuracies(
          byRound,
          fullPlan.rounds.map(({ test }) => test.length),
        ),
    method: settings.method,
    name: formatResultName(settings),
    settings: { variance, drop, shrinkage },
    protocol: plan.description,
    seed: plan.seed,
    unseen: countDistinctImages(enrolled.filter(({ genuine }) => genuine === undefined)),
    notFound: countDistinctImages(missed),
    duplicates: countDuplicates(plan),
    model,
    rates:
      settings.falseAccept < 1 || impostorTrials.length > 0
        ? computeRates(enrolled, impostorTrials, settings.falseAccept)
        : null,
    cmc: computeCmc(enrolled, Math.min(MAX_RANK, model.people)),
    roc: {
      verification: computeVerificationRoc([...trials, ...missed]),
      openSet: computeOpenSetRoc(enrolled, impostorTrials),
    },
    byComponents: options.sweep
      ? sweepComponents(plan, fitter, settings, { maxComponents: model.components, total: sweepTestCount })
      : [],
    confusion: computeConfusion(matched),
    mistakes,
    admitted: impostorTrials.filter(({ verdict }) => verdict === 'known').map(toMistake),
    basis,
  }
}

/**
 * Evaluates several methods on one plan. An option goes to the methods that accept it, and each value of a
 * list gives one result.
 */
export function evaluateMethods(
  plan: Plan,
  methods: readonly string[],
  options: ComparisonOptions<EvaluateOptions> = {},
): Evaluation[] {
  const optionSets = expandOptionsByMethod<EvaluateOptions>(methods, options)
  // Validates first, so that the last method cannot reject the labels after the others have run.
  const labels = plan.rounds[0].training().map((index) => plan.faces[index].label)
  for (const methodOptions of optionSets) checkLabels(resolveTrainOptions(methodOptions), labels)
  return optionSets.map((methodOptions) => ({
    ...evaluate(plan, methodOptions),
    name: formatResultName(methodOptions, options),
  }))
}

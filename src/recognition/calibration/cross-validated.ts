/**
 * Calibration for methods that are fitted to the gallery: chooses cross-validation folds and fits thresholds
 * to their distances.
 */
import type { ImpostorDistribution } from '../../face/index.ts'
import { groupIndicesByLabel } from '../../linalg/index.ts'
import type { FitSettings } from '../methods/method.ts'
import type { Subset } from '../methods/subset.ts'
import {
  type CalibratedRule,
  type Calibration,
  type CalibrationPriors,
  fitImpostorDistribution,
  rescaleToGenuine,
  type RuleCalibration,
  SMALL_GALLERY_SIZE,
} from './calibration.ts'
import { CrossValidation } from './cross-validation.ts'
import type { FaceTest } from './face-test.ts'

/** Cross-validation stops once this many people have been held out as impostors. */
const TARGET_IMPOSTOR_COUNT = 60
const MAX_IMPOSTORS_PER_FOLD = 300
/** A small data set gets more folds, until about this many images have been fitted in total. */
const TRAINING_IMAGE_BUDGET = 1200
/** Total number of images held out to measure genuine distances in a small gallery. */
const GENUINE_IMAGE_BUDGET = 12
const DEFAULT_IMPOSTOR_RESIDUAL = 0.45
/** The rate margin is 2 in a gallery of this many people, and tends to 1 in larger ones. */
const RATE_MARGIN_PEOPLE = 45
/**
 * If the best match is right for a smaller fraction of the held-out images than this, distances depend on a few
 * nuisance factors such as lighting. Their lower tail is then about half as steep as the fitted one.
 */
const MIN_RANK_ONE_RATE = 0.6

export function calibrateByCrossValidation(
  priors: CalibrationPriors,
  subset: Subset,
  settings: FitSettings,
  falseAccept: number,
): Omit<Calibration, keyof FaceTest> {
  const people = [...groupIndicesByLabel(subset.labels).values()]
  const crossValidation = new CrossValidation(subset, settings)
  const { getSteepnessPrior, getImpostorPrior, smallSpace } = priors
  const affordableFolds = Math.max(1, Math.floor(TRAINING_IMAGE_BUDGET / subset.labels.length))
  const targetFolds = Math.max(priors.foldRange[0], Math.min(priors.foldRange[1], affordableFolds))
  // With two people a fold would be fitted to one, whose distances do not predict those of the full model.
  const foldCount =
    falseAccept === 1 || people.length < (smallSpace ? 2 : 3) ? 0 : Math.min(targetFolds, people.length)
  const foldStride = Math.max(foldCount, Math.ceil(people.length / MAX_IMPOSTORS_PER_FOLD))
  for (let fold = 0; fold < foldCount && crossValidation.impostorCount < TARGET_IMPOSTOR_COUNT; fold++) {
    crossValidation.runFold(
      people.filter((_, i) => i % foldStride !== fold),
      people.filter((_, i) => i % foldStride === fold),
      fold,
    )
  }

  const prior = getImpostorPrior?.(people.length) ?? null
  const smallSpacePriors =
    smallSpace && (people.length < smallSpace.people || crossValidation.impostorCount === 0)
      ? smallSpace
      : undefined
  const genuineDistances =
    prior && falseAccept < 1 && people.length < SMALL_GALLERY_SIZE
      ? crossValidation.measureGenuineDistances(
          people,
          Math.min(affordableFolds, Math.ceil(GENUINE_IMAGE_BUDGET / people.length)),
        )
      : undefined
  const rateMargin = Math.min(priors.maxRateMargin, 1 + RATE_MARGIN_PEOPLE / people.length)
  const calibrateRule = (match: CalibratedRule): RuleCalibration => {
    const { trained, added, genuine } = crossValidation.observed[match]
    const steepnessFactor = genuine.length < MIN_RANK_ONE_RATE * crossValidation.genuineProbeCount ? 0.5 : 1
    const fitDistribution = (distances: number[], pairCount: number): ImpostorDistribution | null => {
      if (smallSpacePriors) return null
      const fitted = fitImpostorDistribution(distances, pairCount, getSteepnessPrior(settings.distance))
      if (!fitted) return prior
      const steepness = steepnessFactor * fitted.steepness
      return { ...fitted, steepness, distance: fitted.distance * rateMargin ** (-1 / steepness) }
    }
    const unscaled = {
      trained: fitDistribution(trained, crossValidation.pairCounts.trained),
      added: fitDistribution(added, crossValidation.pairCounts.added),
      picturesEach: subset.labels.length / people.length,
      genuine: Float32Array.from(genuine).toSorted(),
      tried: smallSpacePriors ? 0 : crossValidation.genuineProbeCount,
    }
    return rescaleToGenuine(unscaled, genuineDistances?.[match] ?? [], people.length)
  }
  const residuals = Float64Array.from(crossValidation.residuals).toSorted()
  // The full face space has more dimensions than a fold's, so impostor residuals will be lower than the
  // observed ones.
  const lowerResidual =
    residuals.length > 0
      ? Math.min(0.75, Math.max(0.6, 1 - 1 / foldCount)) * residuals[0]
      : DEFAULT_IMPOSTOR_RESIDUAL
  return {
    falseAccept,
    // Scales with `falseAccept` as a power law of steepness 10 would.
    ownLimit: smallSpacePriors
      ? Math.min(smallSpacePriors.enrolledResidual, lowerResidual) * (falseAccept / 0.01) ** 0.1
      : Infinity,
    strangers: crossValidation.impostorCount,
    nearest: calibrateRule('nearest'),
    mean: calibrateRule('mean'),
  }
}

import type { MatchRule } from '../matching/gallery.ts'
import type { Matcher } from '../model/model.ts'
import { computeThreshold, type RuleCalibration, shrinkThreshold } from './calibration.ts'

/** The thresholds that a model's calibration gives for its current gallery. */
export interface Thresholds {
  /**
   * The largest distance that is a match: for people in the training set, and for those enrolled afterwards.
   */
  readonly trained: number
  readonly added: number
  /** The largest residual of a face, and of an enrolled person's face. */
  readonly maxResidual: number
  readonly maxEnrolledResidual: number
}

const getRuleCalibration = ({ calibration }: Matcher, match: MatchRule): RuleCalibration =>
  match === 'mean' ? calibration.mean : calibration.nearest

export function computeThresholds(
  model: Matcher,
  match: MatchRule = model.matching.match,
  attempts: number = 1,
): Thresholds {
  const { falseAccept, faceLimit, ownLimit, strangers } = model.calibration
  if (falseAccept === 1)
    return { trained: Infinity, added: Infinity, maxResidual: faceLimit, maxEnrolledResidual: Infinity }
  const ruleCalibration = getRuleCalibration(model, match)
  const { trained, added, picturesEach } = ruleCalibration
  // Each image of a person is another chance of a false match, so images can count as additional people.
  const { points, people } = model.gallery
  const comparisonCount = attempts * Math.max(1, people.length, points.rows / picturesEach)
  const fallback = ownLimit < Infinity ? Infinity : 0
  const threshold = trained ? computeThreshold(trained, falseAccept, comparisonCount) : fallback
  // An embedding model's distribution was measured on large data sets, and needs no shrinkage.
  const trainedThreshold =
    trained && model.descriptor === null ? shrinkThreshold(threshold, ruleCalibration, strangers) : threshold
  const addedThreshold = added
    ? Math.min(trainedThreshold, computeThreshold(added, falseAccept, comparisonCount))
    : 0
  return {
    trained: trainedThreshold,
    added: addedThreshold,
    maxResidual: faceLimit,
    maxEnrolledResidual: ownLimit,
  }
}

/** Estimated true accept rate for new images of enrolled people, or null if no image could be held out. */
export function estimateRecognitionRate(model: Matcher): number | null {
  const { genuine, tried } = getRuleCalibration(model, model.matching.match)
  const { trained } = computeThresholds(model)
  return tried > 0 ? genuine.filter((distance) => distance <= trained).length / tried : null
}

import { InputError, normalizeLabel } from '../core/index.ts'
import { findEmbedding } from '../face/index.ts'
import { type Matrix, sampleEvenly } from '../linalg/index.ts'
import { fitPca } from '../subspace/index.ts'
import { calibrateByCrossValidation } from './calibration/cross-validated.ts'
import { calibrateFaceTest, createEdgeReader } from './calibration/face-test.ts'
import { calibrateLeaveOneOut } from './calibration/leave-one-out.ts'
import {
  checkFaces,
  extractFeatures,
  findMostCommonSize,
  type LabelledFace,
  standardizeFace,
} from './face.ts'
import { Gallery } from './matching/gallery.ts'
import { createFaceSpace, type FaceSpace } from './methods/face-space.ts'
import type { FitSettings, TrainingSet } from './methods/method.ts'
import { METHODS } from './methods/registry.ts'
import { createSubsetFitter, type Subset } from './methods/subset.ts'
import { type FeatureSettings, freezeModel, type Matcher, type Model } from './model/model.ts'
import {
  checkLabels,
  resolveMatching,
  resolveTrainOptions,
  type TrainOptions,
  type TrainSettings,
} from './options.ts'

/** Largest total size of the training vectors, in bytes: one per pixel, for the pixel methods. */
export const MAX_TRAINING_VALUES = 2 ** 30
const ILLUSTRATION_LIMITS = { faces: 400, components: 100 }

/** Fits a face space to cropped faces, enrolls them in it, and calibrates the thresholds. */
export function train(faces: readonly LabelledFace[], options: TrainOptions = {}): Model {
  const settings = resolveTrainOptions(options)
  checkFaces(faces, 'train on')
  const labels = faces.map((face) => normalizeLabel(face.label))
  checkLabels(settings, labels)
  const featureSettings = resolveFeatureSettings(settings, faces)
  const model = fitModel(
    featureSettings,
    { vectors: extractFeatures(featureSettings, faces), labels },
    settings,
  )
  return METHODS[settings.method].getFaceSpace || model.descriptor !== null
    ? model
    : freezeModel({ ...model, illustration: fitIllustration(featureSettings, faces) })
}

export function resolveFeatureSettings(
  { method, size: requestedSize, lighting = 'none' }: TrainSettings,
  faces: readonly LabelledFace[],
): FeatureSettings {
  const { width, height } = requestedSize ?? findMostCommonSize(faces.map((face) => face.picture))
  const size = { width, height }
  if (faces.length * METHODS[method].getFeatureCount(size) > MAX_TRAINING_VALUES) {
    throw new InputError(
      `${faces.length} faces of ${width}×${height} are more than the limit of ${MAX_TRAINING_VALUES} values. Choose a smaller size.`,
    )
  }
  const embedding = METHODS[method].extractFeatures ? undefined : findEmbedding(faces[0])
  return { method, size, lighting, descriptor: embedding?.descriptor ?? null }
}

/** Adds the default distance for `labels` to `settings`. Throws if the method cannot be fitted to them. */
export function resolveFitSettings(
  settings: TrainSettings,
  labels: readonly string[],
): TrainSettings & FitSettings {
  checkLabels(settings, labels)
  const distance =
    settings.distance ?? METHODS[settings.method].getDefaultDistance(settings, new Set(labels).size)
  return { ...settings, distance }
}

/** Trains on feature vectors. `subset` locates them in a larger data set that already has a subset fitter. */
export function fitModel(
  featureSettings: FeatureSettings,
  training: TrainingSet,
  settings: TrainSettings,
  subset?: Subset,
): Model {
  const { vectors, labels } = training
  const method = METHODS[featureSettings.method]
  const fitSettings = resolveFitSettings(settings, labels)
  const learned = method.fit(training, fitSettings)
  subset ??= {
    readEdges: createEdgeReader(featureSettings, vectors),
    fitSubset: createSubsetFitter(method, vectors),
    indices: [...labels.keys()],
    labels,
  }
  return freezeModel({
    ...featureSettings,
    cropped: settings.cropped,
    learned,
    illustration: null,
    ...createMatcher(featureSettings, method.project(learned, vectors).points, subset, fitSettings),
  })
}

/** Enrolls the projected training vectors, and calibrates the thresholds. */
export function createMatcher(
  { method: name, descriptor }: FeatureSettings,
  points: Matrix,
  subset: Subset,
  settings: TrainSettings & FitSettings,
): Matcher {
  const method = METHODS[name]
  const { calibrationPriors, faceTest } = method
  const { distance, falseAccept, cropped } = settings
  // A fold has fewer images, so the same `variance` would give it fewer components than the model has.
  const foldSettings: FitSettings =
    method.varianceSetsComponents && settings.variance !== undefined && points.cols > 0
      ? { ...settings, variance: undefined, components: points.cols }
      : settings
  const gallery = new Gallery(points, subset.labels, distance)
  return {
    method: name,
    descriptor,
    distance,
    gallery,
    added: new Set(),
    matching: resolveMatching(settings, method.getDefaultMatchRule(points.rows, gallery.people.length)),
    calibration:
      calibrationPriors && faceTest
        ? {
            ...calibrateByCrossValidation(calibrationPriors, subset, foldSettings, falseAccept),
            ...calibrateFaceTest(faceTest, subset, cropped),
          }
        : calibrateLeaveOneOut(gallery, descriptor!, falseAccept),
  }
}

function fitIllustration({ size }: FeatureSettings, faces: readonly LabelledFace[]): FaceSpace {
  const pixels = sampleEvenly(faces, ILLUSTRATION_LIMITS.faces).map(
    ({ picture }) => standardizeFace(picture, size).data,
  )
  return createFaceSpace(fitPca(pixels, { components: ILLUSTRATION_LIMITS.components }))
}

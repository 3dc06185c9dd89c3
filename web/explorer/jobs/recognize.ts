import type { FaceSample } from '../../../src/face/index.ts'
import type { Picture, Size } from '../../../src/image/index.ts'
import {
  type Candidate,
  extractFeatures,
  findMostCommonSize,
  Gallery,
  type Identification,
  identify,
  identifyVectors,
  type LabelledFace,
  type MethodName,
  METHODS,
  type Model,
  standardizeFace,
  train,
} from '../../../src/recognition/index.ts'
import { readCroppedFace } from '../data/decode.ts'
import { findTypicalIndex, type HeldOutKind, isCorrectVerdict, splitHeldOut } from '../recognize/hold-out.ts'
import {
  getDataset,
  getLoadedModel,
  getOrCompute,
  getOrTrainModel,
  reportProgress,
  requireFaces,
} from './context.ts'

export interface RecognitionResult extends Identification {
  readonly method: MethodName
  readonly face: Picture
  /**
   * Each candidate has their enrolled image nearest to the probe, unless the model was loaded from a file.
   */
  readonly candidates: readonly (Candidate & { readonly picture?: Picture })[]
}

/** Whether the verdict on a held-out example is right, and for how many of its `kind` it is. */
export interface ExampleOutcome {
  readonly kind: HeldOutKind
  /** The true label. */
  readonly label: string
  readonly isCorrect: boolean
  readonly correctCount: number
  readonly exampleCount: number
}

/** The input that a model requires. */
export interface InputRequirements {
  readonly size: Size
  readonly describe: boolean
  readonly descriptor?: string
}

function recognizeInGallery(
  model: Model,
  enrolled: readonly LabelledFace[],
  sample: FaceSample,
): RecognitionResult {
  const vectors = extractFeatures(model, [sample])
  const [identification] = identifyVectors(model, vectors, { candidates: 5 })
  const { points, labels } = model.gallery
  // With a distinct label for each image, the gallery returns the distance to every image.
  const imageGallery = new Gallery(points, Array.from(labels.keys(), String), model.distance)
  const probe = METHODS[model.method].project(model.learned, vectors).points.row(0)
  const distances = imageGallery.computeDistances(probe, 'nearest')
  const candidates = identification.candidates.map((candidate) => {
    const indices = [...labels.keys()].filter((index) => labels[index] === candidate.label)
    const nearest = indices.reduce((best, index) => (distances[index] < distances[best] ? index : best))
    return { ...candidate, picture: enrolled.at(nearest)?.picture }
  })
  const face = standardizeFace(sample.picture, getFaceSize(model))
  return { ...identification, method: model.method, face, candidates }
}

/** A probe is preprocessed like the enrolled faces, so it starts at their size. */
const getFaceSize = (model: Model): Size =>
  getLoadedModel()
    ? model.size
    : getOrCompute('face size', () => findMostCommonSize(requireFaces().map(({ picture }) => picture)))

export function prepareRecognition(method: MethodName): InputRequirements {
  const model = getOrTrainModel(method)
  return {
    size: getFaceSize(model),
    describe: model.descriptor !== null,
    descriptor: model.descriptor ?? undefined,
  }
}

export const recognizeFaces = (method: MethodName, faces: readonly FaceSample[]): RecognitionResult[] =>
  faces.map((face) => recognizeInGallery(getOrTrainModel(method), getDataset().faces, face))

export const recognizeCropped = async (method: MethodName, file: File): Promise<RecognitionResult> =>
  recognizeFaces(method, [{ picture: await readCroppedFace(file) }])[0]

/** Identifies a held-out face with a model trained without it. Example 0 has the typical outcome. */
export function recognizeHeldOut(
  method: MethodName,
  kind: HeldOutKind,
  sampleIndex: number,
): [RecognitionResult, ExampleOutcome] {
  const split = getOrCompute('held out', () => splitHeldOut(requireFaces()))
  const model = getOrCompute(`held-out model ${method}`, () => {
    reportProgress(`Training ${method} without the held-out pictures`)
    return train(split.training, { method, cropped: getDataset().cropped })
  })
  const examples = split[kind]
  const outcomes = getOrCompute(`held-out outcomes ${method} ${kind}`, () =>
    identify(model, examples).map((result, i) => isCorrectVerdict(kind, examples[i], result)),
  )
  const index = (findTypicalIndex(outcomes) + sampleIndex) % examples.length
  const outcome: ExampleOutcome = {
    kind,
    label: examples[index].label,
    isCorrect: outcomes[index],
    correctCount: outcomes.filter(Boolean).length,
    exampleCount: examples.length,
  }
  return [recognizeInGallery(model, split.training, examples[index]), outcome]
}

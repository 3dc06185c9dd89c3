/** Recognition on embeddings that the caller has computed or stored. */
import { checkCount, InputError, normalizeLabel, quote } from '../core/index.ts'
import {
  type Embedding,
  type EmbeddingModel,
  getEmbeddingProfile,
  hasMeasuredProfile,
  quantizeEmbedding,
  stackEmbeddings,
  toVector,
  type VectorInput,
} from '../face/index.ts'
import type { Dense } from '../linalg/index.ts'
import { computeThreshold } from './calibration/calibration.ts'
import { enrollVectors } from './enroll.ts'
import { identifyVectors } from './identify.ts'
import type { Identification } from './matching/verdict.ts'
import type { TrainingSet } from './methods/method.ts'
import { neural } from './methods/neural.ts'
import { checkModel, type Model } from './model/model.ts'
import {
  checkFalseAccept,
  DEFAULT_FALSE_ACCEPT,
  type IdentifyOptions,
  resolveTrainOptions,
  type TrainOptions,
} from './options.ts'
import { fitModel } from './train.ts'

export interface ThresholdOptions {
  /** The `embeddingModel` of the faces, or a network's name. */
  readonly embeddingModel: string
  /** The fraction of impostors that may match someone in the gallery. Defaults to 0.01. */
  readonly falseAccept?: number
  /** The number of embeddings that each probe is compared with. Defaults to 1. */
  readonly gallerySize?: number
}

/** The largest `computeDistance` between two single-photo embeddings that counts as a match. */
export function getThreshold({
  embeddingModel,
  falseAccept = DEFAULT_FALSE_ACCEPT,
  gallerySize = 1,
}: ThresholdOptions): number {
  checkFalseAccept(falseAccept)
  // An empty gallery is allowed, since the size often comes from a count of rows.
  checkCount('gallerySize', gallerySize || undefined)
  if (!hasMeasuredProfile(embeddingModel)) {
    throw new InputError(
      `The embeddingModel ${quote(String(embeddingModel))} has no measured profile. Give a face's embeddingModel, and for your own network run: facespace models calibrate`,
    )
  }
  const { impostorDistribution } = getEmbeddingProfile(embeddingModel)
  return falseAccept === 1 ? Infinity : computeThreshold(impostorDistribution, falseAccept, gallerySize || 1)
}

export type EmptyModelOptions = Pick<TrainOptions, 'falseAccept' | 'match' | 'neighbours'>

const fitNeuralModel = (descriptor: string, training: TrainingSet, options: EmptyModelOptions): Model =>
  fitModel(
    { method: 'neural', size: neural.size!, lighting: 'none', descriptor },
    training,
    resolveTrainOptions({ ...options, method: 'neural', cropped: false }),
  )

/** A `neural` model for photographs in which nobody is enrolled. */
export const createEmptyModel = ({ id, dimensions }: EmbeddingModel, options: EmptyModelOptions): Model =>
  fitNeuralModel(id, { vectors: { data: new Uint8Array(), rows: 0, cols: dimensions }, labels: [] }, options)

/** A `neural` model for photographs, from one or more stored embeddings. */
export function trainOnEmbeddings(
  faces: readonly (Embedding & { readonly label: string })[],
  options: EmptyModelOptions,
): Model {
  const [{ descriptor }] = faces
  const labels = faces.map(({ label }) => label)
  return fitNeuralModel(descriptor, { vectors: stackEmbeddings(faces, descriptor), labels }, options)
}

function toFeatureVectors(model: Model, embeddings: readonly VectorInput[]): Dense<Uint8Array> {
  checkModel(model)
  const { descriptor, gallery, method } = model
  if (descriptor === null)
    throw new InputError(
      `This model uses the method ${method}, which takes pictures. Embeddings need the method neural.`,
    )
  const quantized = embeddings.map((input, index) => {
    const name = embeddings.length === 1 ? 'The embedding' : `Embedding ${index + 1}`
    const values = toVector(input, name)
    if (values.length === gallery.points.cols) return quantizeEmbedding(descriptor, values)
    throw new InputError(
      `${name} has ${values.length} values, but the model's network, ${descriptor}, gives ${gallery.points.cols}.`,
    )
  })
  return stackEmbeddings(quantized, descriptor)
}

/** Returns a model in which `label` also has `embeddings`. They must come from the network `model.descriptor`. */
export function enrollEmbeddings(model: Model, label: string, embeddings: readonly VectorInput[]): Model {
  if (typeof label !== 'string' || normalizeLabel(label) === '')
    throw new InputError('The label must be text, and not empty.')
  if (!Array.isArray(embeddings) || embeddings.length === 0 || typeof embeddings[0] === 'number')
    throw new InputError('Give a list of one or more embeddings, such as [face.embedding].')
  return enrollVectors(
    model,
    toFeatureVectors(model, embeddings),
    embeddings.map(() => ({ label })),
  )
}

export const identifyEmbedding = (
  model: Model,
  embedding: VectorInput,
  options?: IdentifyOptions,
): Identification => identifyVectors(model, toFeatureVectors(model, [embedding]), options)[0]

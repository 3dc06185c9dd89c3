/** Training from photos. */
import { InputError } from '../core/index.ts'
import { type Dataset, HIDDEN_REASON, type SkippedFile } from '../datasets/index.ts'
import {
  findSimilarLabels,
  type Model,
  resolveTrainOptions,
  train,
  type TrainOptions,
} from '../recognition/index.ts'
import {
  collectFaces,
  type CollectOptions,
  type LabeledPhotos,
  type PhotoReport,
  requireLabeledFaces,
} from './labeled-photos.ts'
import {
  checkDescriptorOption,
  getDefaultMethod,
  pickWorkflowOptions,
  type WorkflowOptions,
} from './options.ts'
import { openDataset } from './platform.ts'
import { readFaces } from './read-faces.ts'
import { decodePhoto } from './read-photo.ts'
import { getPhotoName } from './read-photos.ts'
import { checkTrainingSize } from './training-size.ts'

export interface PhotoTrainOptions extends TrainOptions, WorkflowOptions {
  /** Whether each image is already a cropped face. */
  readonly cropped?: boolean
  readonly labelPattern?: RegExp
}

/** The new model, and the report on its photos. */
export interface TrainingResult extends PhotoReport {
  readonly model: Model
  /** Pairs of labels that look like one person, most similar first. Only the method `neural` reports them. */
  readonly similarLabels: [string, string][]
  /** The files of a directory that were not read, other than hidden and system files. */
  readonly skipped: SkippedFile[]
}

/** Extracts one face from each photo, and passes the faces to `fitModel`. */
export async function fitOnPhotos(
  photos: LabeledPhotos,
  options: CollectOptions,
  fitModel: (faces: ReturnType<typeof requireLabeledFaces>) => Model,
): Promise<Omit<TrainingResult, 'skipped'>> {
  if (options.cropped && !options.describe) {
    const dataset =
      typeof photos === 'string' || 'samples' in photos
        ? photos
        : {
            samples: photos.map(({ label, photo, name }, i) => ({
              label,
              name: name ?? getPhotoName(photo, i),
              read: () => decodePhoto(photo, { grey: true }),
            })),
            cropped: true,
            passedOver: [],
          }
    const model = fitModel(await readFaces(dataset, options))
    return {
      model,
      noFace: [],
      severalFaces: [],
      unreadable: [],
      leftOut: [],
      looksCropped: false,
      similarLabels: [],
    }
  }
  // Every method needs embeddings here, to select the labeled person in photos with several faces.
  const mirror = options.describe ? options.mirror : false
  const collected = await collectFaces(photos, { ...options, describe: true, mirror })
  const model = fitModel(requireLabeledFaces(collected))
  const similarLabels = model.descriptor === null ? [] : findSimilarLabels(model.gallery, model.descriptor)
  return { model, ...collected.report, similarLabels }
}

/**
 * Detects one face in each labeled photo and trains on them. The default method is `neural`, or `gradient` if
 * cropped.
 */
export async function trainOnPhotos(
  photos: LabeledPhotos,
  options: PhotoTrainOptions = {},
): Promise<TrainingResult> {
  const source = typeof photos === 'string' ? await openDataset(photos, options) : photos
  if (!Array.isArray(source) && !(source as Dataset | undefined)?.samples) {
    throw new InputError(
      "There are no photos to train on. Give a data set's path, or a list of { label, photo }.",
    )
  }
  const cropped = Boolean(options.cropped) || ('samples' in source && source.cropped)
  const trainOptions = { ...options, cropped, method: options.method ?? getDefaultMethod(cropped) }
  const { method, size } = resolveTrainOptions(trainOptions)
  checkDescriptorOption([method], options.descriptor)
  checkTrainingSize(('samples' in source ? source.samples : source).length, trainOptions)
  const readOptions = { ...pickWorkflowOptions(options), cropped, size, describe: method === 'neural' }
  const skipped =
    'samples' in source ? source.passedOver.filter(({ reason }) => reason !== HIDDEN_REASON) : []
  return { ...(await fitOnPhotos(source, readOptions, (faces) => train(faces, trainOptions))), skipped }
}

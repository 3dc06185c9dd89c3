/** Identification of the faces in photos. */
import { type InputError, UnreadableError } from '../core/index.ts'
import type { Box, Face } from '../face/index.ts'
import type { Picture, Size } from '../image/index.ts'
import {
  type Identification,
  identify,
  type IdentifyOptions,
  type Model,
  PROBE_BATCH_SIZE,
  resolveIdentifyOptions,
  standardizeFace,
} from '../recognition/index.ts'
import { photoOptionsFor, pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import { mapInOrder } from './platform.ts'
import { decodePhoto, type Photo, type PhotoFaces } from './read-photo.ts'
import { readPhotos } from './read-photos.ts'

/** `score`, `pose` and `quality` are present if face detection was run on the photo. */
export interface IdentifiedFace extends Identification, Partial<Pick<Face, 'score' | 'pose' | 'quality'>> {
  readonly box: Box
}

export type PhotoIdentification =
  { faces: IdentifiedFace[]; error?: undefined } | { error: InputError; faces?: undefined }

const getFullImageBox = ({ width, height }: Size): Box => ({ x: 0, y: 0, width, height })

function identifyDetectedFaces(model: Model, photo: PhotoFaces, options: IdentifyOptions): IdentifiedFace[] {
  if (model.cropped && photo.faces.length === 0) {
    const reason = `No eyes, nose and mouth were found in it, which the method ${model.method} needs.`
    const distances = { distance: Infinity, threshold: 0, residual: Infinity, residualThreshold: 0 }
    return [
      {
        verdict: 'not-a-face',
        label: null,
        reason,
        ...distances,
        candidates: [],
        box: getFullImageBox(photo),
      },
    ]
  }
  return photo.faces.map(({ box, score, pose, quality, ...face }) => ({
    ...identify(model, face, options),
    box,
    score,
    pose,
    quality,
  }))
}

/** Identifies cropped faces in batches, so that one gallery search serves many photos. */
async function* identifyCrops(
  model: Model,
  photos: readonly Photo[],
  options: IdentifyOptions,
): AsyncGenerator<PhotoIdentification> {
  const readCrop = async (photo: Photo): Promise<UnreadableError | { box: Box; face: Picture }> => {
    try {
      const picture = await decodePhoto(photo, { grey: true })
      return { box: getFullImageBox(picture), face: standardizeFace(picture, model.size) }
    } catch (error) {
      if (error instanceof UnreadableError) return error
      throw error
    }
  }
  for (let start = 0; start < photos.length; start += PROBE_BATCH_SIZE) {
    const crops = []
    for await (const crop of mapInOrder(photos.slice(start, start + PROBE_BATCH_SIZE), readCrop))
      crops.push(crop)
    const results = identify(
      model,
      crops.flatMap((crop) => (crop instanceof Error ? [] : [crop.face])),
      options,
    )
    for (const crop of crops)
      yield crop instanceof Error ? { error: crop } : { faces: [{ ...results.shift()!, box: crop.box }] }
  }
}

/** Yields each photo's identified faces, or its read error, in input order. */
export async function* identifyPhotos(
  model: Model,
  photos: readonly Photo[],
  options: IdentifyOptions & WorkflowOptions = {},
): AsyncGenerator<PhotoIdentification> {
  const readOptions = await photoOptionsFor(model, options.descriptor)
  resolveIdentifyOptions(options, model.matching)
  if (readOptions.cropped && !readOptions.describe) {
    yield* identifyCrops(model, photos, options)
    return
  }
  for await (const result of readPhotos(photos, { ...pickWorkflowOptions(options), ...readOptions })) {
    yield result.error ? result : { faces: identifyDetectedFaces(model, result, options) }
  }
}

/** Identifies every face in `photo`, largest first. Returns an empty list if there is no face. */
export async function identifyPhoto(
  model: Model,
  photo: Photo,
  options: IdentifyOptions & WorkflowOptions = {},
): Promise<IdentifiedFace[]> {
  const { value } = await identifyPhotos(model, [photo], options).next()
  if (value.error) throw value.error
  return value.faces
}

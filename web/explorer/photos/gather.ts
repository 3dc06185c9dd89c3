/** Extracts one aligned face from each labeled photo, selected by the same rule as the command line. */
import { InputError, UnreadableError } from '../../../src/core/index.ts'
import type { SkippedFile } from '../../../src/datasets/index.ts'
import { type FaceSample, toFaceSample } from '../../../src/face/index.ts'
import {
  findMainFaceIndex,
  type LabelledFace,
  selectFacesByConsensus,
} from '../../../src/recognition/index.ts'
import type { WorkerCallOptions } from '../client.ts'
import { checkDatasetSize } from '../limits.ts'
import { findFaces } from './find-faces.ts'

export interface LabeledFile {
  readonly label: string
  readonly name: string
  readonly file: Blob
}

interface PhotoFaces {
  readonly name: string
  readonly faces: FaceSample[]
  readonly main: number
}

export async function extractFaces(
  photos: readonly LabeledFile[],
  { signal, onProgress }: WorkerCallOptions,
): Promise<{ faces: LabelledFace[]; passedOver: SkippedFile[] }> {
  checkDatasetSize(photos.length)
  const people = new Map(photos.map(({ label }) => [label, [] as PhotoFaces[]]))
  const passedOver: SkippedFile[] = []
  for (const [done, { label, name: path, file }] of photos.entries()) {
    onProgress?.({ text: 'Finding faces', done, total: photos.length })
    try {
      const found = await findFaces(file, { describe: true }, signal)
      const faces = found.faces.map(toFaceSample)
      if (faces.length === 0) passedOver.push({ path, reason: 'no face was found in it' })
      else people.get(label)!.push({ name: path, faces, main: findMainFaceIndex(found.faces, found) })
      // Check the projected total now, rather than after every photo has been processed.
      checkDatasetSize(photos.length, photos.length * (faces[0]?.picture.data.length ?? 0))
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      passedOver.push({ path, reason: error.reason })
    }
  }
  const faces = [...people].flatMap(([label, detections]) =>
    selectFacesByConsensus(detections).map(({ index }, i) => ({
      label,
      name: detections[i].name,
      ...detections[i].faces[index],
    })),
  )
  if (faces.length > 0) return { faces, passedOver }
  throw new InputError(
    'Found no face in these pictures. Use photos in which the face is clear and seen from the front, or load them as cropped faces.',
  )
}

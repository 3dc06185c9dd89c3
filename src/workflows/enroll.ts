/** Enrollment from photos. */
import { normalizeLabel } from '../core/index.ts'
import type { FaceSample } from '../face/index.ts'
import { enroll, identify, type LabelledFace, type Model } from '../recognition/index.ts'
import { expandPhotos } from './expand-photos.ts'
import { photoOptionsFor, pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import type { Photo } from './read-photo.ts'
import { fitOnPhotos, type TrainingResult } from './train.ts'

export interface EnrollmentResult extends TrainingResult {
  /**
   * Enrolled photos that may be mislabeled: they match the label `resembles`, or (`null`) are far from their
   * own.
   */
  readonly doubtful: { file: string; resembles: string | null }[]
  /** The number of photos that were skipped because the label already has them. */
  readonly alreadyEnrolled: number
}

/** A face whose distance exceeds the threshold by this factor is reported as possibly mislabeled. */
const MISLABEL_THRESHOLD_FACTOR = 1.3

function findSuspectedMislabels(
  model: Model,
  label: string,
  faces: readonly LabelledFace[],
): EnrollmentResult['doubtful'] {
  const isNewLabel = model.gallery.indexOf(label) < 0
  return identify(model, faces).flatMap(({ label: resembles, distance, threshold }, i) => {
    const isSuspect =
      resembles === null
        ? !isNewLabel && distance > MISLABEL_THRESHOLD_FACTOR * threshold
        : resembles !== label
    return isSuspect ? [{ file: faces[i].name!, resembles }] : []
  })
}

/**
 * Returns a copy of `model` with `label` enrolled from a photo, a list or a directory. Photos with no face
 * are reported and skipped.
 */
export async function enrollPhotos(
  model: Model,
  personLabel: string,
  photos: Photo | readonly Photo[],
  options: WorkflowOptions = {},
): Promise<EnrollmentResult> {
  // A label that is not text is reported with its photos.
  const label = typeof personLabel === 'string' ? normalizeLabel(personLabel) : personLabel
  const findEnrolledFace = (_: string, faces: readonly FaceSample[]): number => {
    if (!model.gallery.people.includes(label)) return -1
    const distances = identify(model, faces).map((result) =>
      result.label === label ? result.distance : Infinity,
    )
    return distances.some(Number.isFinite) ? distances.indexOf(Math.min(...distances)) : -1
  }
  const readOptions = {
    ...pickWorkflowOptions(options),
    ...(await photoOptionsFor(model, options.descriptor)),
    findEnrolledFace,
  }
  const { photoList, skipped } = await expandPhotos(photos)
  let doubtful: EnrollmentResult['doubtful'] = []
  let faceCount = 0
  const trained = await fitOnPhotos(
    photoList.map((photo) => ({ label, photo })),
    readOptions,
    (faces) => {
      doubtful = findSuspectedMislabels(model, label, faces)
      faceCount = faces.length
      return enroll(model, faces)
    },
  )
  const enrolledCount = trained.model.gallery.labels.length - model.gallery.labels.length
  return { ...trained, skipped, doubtful, alreadyEnrolled: faceCount - enrolledCount }
}

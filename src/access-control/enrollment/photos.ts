/** Validates enrollment photos, and gives capture advice. */
import { InputError, ServiceError } from '../../core/index.ts'
import { type Embedding, type Face, getCameraAdvice } from '../../face/index.ts'
import { findDominantFace } from '../faces/dominant-face.ts'
import { findOutlierIndex } from '../faces/face-check.ts'
import type { Services } from '../faces/services.ts'
import { type CaptureAdvice, MIN_ENROLLMENT_PHOTOS } from './schemas.ts'

/**
 * Accepted probability of not detecting a photo of a different person. Higher than at a door, because photos
 * from different years vary more than consecutive frames.
 */
const MIXED_IDENTITY_MISS_RATE = 1e-2
/**
 * A face with clipped highlights still matches normally exposed photos, until its mean gray level passes this
 * fraction of white and its features are clipped too.
 */
const MAX_BRIGHTNESS = 0.95

function getValidationError(faces: readonly Face[]): string | undefined {
  if (faces.length === 0) return 'No face can be seen. Look at the camera, in good light.'
  const face = findDominantFace(faces)
  if (!face)
    return 'More than one face is near the camera. Everyone but the person who is enrolling must step back.'
  const { problems, brightness } = face.quality
  const problem = problems.find(({ code }) => code !== 'too-bright' || brightness > MAX_BRIGHTNESS)
  return problem && getCameraAdvice(problem, face.pose)
}

/** Assesses one preview frame. No embedding is computed, so consent is not yet required. */
export async function getCaptureAdvice(
  { frames }: Pick<Services, 'frames'>,
  frame: Uint8Array,
): Promise<CaptureAdvice> {
  const faces = await frames.detectFaces(frame)
  const advice = getValidationError(faces)
  const face = findDominantFace(faces)
  return {
    usable: advice === undefined,
    advice: advice ?? 'Good. Hold still.',
    faces: faces.length,
    ...(face && { pose: face.pose, box: face.box }),
  }
}

/**
 * Embeds the dominant face of each distinct photo with the models `descriptors`, most accurate first. Returns one
 * list per model, with one embedding per photo. Throws if there are too few photos, if one has poor quality, or if
 * they show different people.
 */
export async function embedPhotos(
  frames: Services['frames'],
  descriptors: readonly string[],
  photos: readonly string[],
): Promise<Embedding[][]> {
  const distinct = [...new Set(photos)]
  const createPhotoError = (photo: string, reason: string): ServiceError =>
    new ServiceError('invalid', `Photo ${photos.indexOf(photo) + 1}: ${reason}`)
  const embeddingsByModel = descriptors.map((): Embedding[] => [])
  for (const photo of distinct) {
    const { faces, embeddings } = await frames
      .embedPhoto(Buffer.from(photo, 'base64'), descriptors)
      .catch((error: unknown) => {
        throw error instanceof InputError && !(error instanceof ServiceError)
          ? createPhotoError(photo, error.message)
          : error
      })
    const reason = getValidationError(faces)
    if (reason) throw createPhotoError(photo, reason)
    for (const [rank, embedding] of embeddings.entries()) embeddingsByModel[rank].push(embedding)
  }
  if (distinct.length < MIN_ENROLLMENT_PHOTOS) {
    throw new ServiceError(
      'invalid',
      `Enrolling takes at least ${MIN_ENROLLMENT_PHOTOS} different photos, and this is ${distinct.length}. With fewer, doors would often fail to recognise the face. Start again with more.`,
    )
  }
  const outlierIndex = findOutlierIndex(embeddingsByModel[0], MIXED_IDENTITY_MISS_RATE)
  if (outlierIndex >= 0)
    throw createPhotoError(
      distinct[outlierIndex],
      'It does not seem to show the same person as the rest. Replace it, or leave it out.',
    )
  return embeddingsByModel
}

/** Uses every model that this server has, so that the person can still enter if one of them is removed. */
export async function embedEnrollmentPhotos(
  { frames, galleries }: Pick<Services, 'frames' | 'galleries'>,
  photos: readonly string[],
): Promise<Embedding[][]> {
  return embedPhotos(frames, (await galleries.getRecent()).gallery.descriptors, photos)
}

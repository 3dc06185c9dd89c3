import { InputError, normalizeLabel } from '../core/index.ts'
import { type FaceInput, type FaceSample, getPicture, stackEmbeddings } from '../face/index.ts'
import {
  checkPicture,
  limitPixelCount,
  type Picture,
  resize,
  type Size,
  toGrayscale,
} from '../image/index.ts'
import type { Dense } from '../linalg/index.ts'
import { METHODS } from './methods/registry.ts'
import type { FeatureSettings } from './model/model.ts'

/** A cropped or aligned face image, and the label of the person in it. */
export interface LabelledFace extends FaceSample {
  readonly label: string
  /** Its source, such as a file name, for messages and reports. */
  readonly name?: string
}

/**
 * Larger faces are downscaled to this many pixels by default: more cost time and memory without improving
 * accuracy.
 */
export const DEFAULT_FACE_PIXELS = 256 * 256

/** The most frequent size among `images` (the largest, on a tie), so that few need resizing. */
export function findMostCommonSize(images: readonly Size[]): Size {
  const counts = new Map<string, Size & { count: number }>()
  for (const { width, height } of images) {
    const key = `${width}×${height}`
    counts.set(key, { width, height, count: (counts.get(key)?.count ?? 0) + 1 })
  }
  const [mostCommon] = [...counts.values()].toSorted(
    (a, b) => b.count - a.count || b.width * b.height - a.width * a.height || b.width - a.width,
  )
  return limitPixelCount(mostCommon, DEFAULT_FACE_PIXELS)
}

/** Converts a face image to grayscale and resizes it to `size`. */
export const standardizeFace = (image: Picture, size: Size): Picture => resize(toGrayscale(image), size)

/** Returns one feature vector per face, as rows. */
export function extractFeatures(
  { method: name, size, lighting, descriptor }: FeatureSettings,
  faces: readonly FaceInput[],
): Dense<Uint8Array> {
  const method = METHODS[name]
  if (!method.extractFeatures) return stackEmbeddings(faces, descriptor)
  const images = faces.map(getPicture)
  const cols = method.getFeatureCount(size)
  const extractVector = (image: Picture): Uint8Array =>
    method.extractFeatures!(standardizeFace(image, size), lighting)
  if (images.length === 1) return { data: extractVector(images[0]), rows: 1, cols }
  const data = new Uint8Array(images.length * cols)
  images.forEach((image, row) => data.set(extractVector(image), row * cols))
  return { data, rows: images.length, cols }
}

/** Throws for a malformed image, naming its position in the list. */
export function checkImages(images: readonly Picture[]): void {
  images.forEach((image, index) => checkPicture(image, `Picture ${index + 1}`))
}

/** Throws for an empty or malformed list. `purpose` completes the message "There are no faces to…". */
export function checkFaces(faces: readonly LabelledFace[], purpose: string): void {
  if (typeof faces === 'string') {
    throw new InputError(
      `A path was given in place of faces to ${purpose}. For files, use trainOnPhotos or enrollPhotos.`,
    )
  }
  if (!Array.isArray(faces) || faces.length === 0) {
    throw new InputError(`There are no faces to ${purpose}. Give a list of { label, picture }.`)
  }
  const unlabeledIndex = faces.findIndex(
    (face) => typeof face?.label !== 'string' || normalizeLabel(face.label) === '',
  )
  if (unlabeledIndex >= 0)
    throw new InputError(`Picture ${unlabeledIndex + 1} has no label. Give it one, as text.`)
  checkImages(faces.map((face) => face.picture))
}

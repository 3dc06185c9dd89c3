/** Extracts one face from each labeled photo, and reports the photos with no face or several. */
import { InputError, normalizeLabel, quote, UnreadableError } from '../core/index.ts'
import type { Dataset } from '../datasets/index.ts'
import { type Box, computeIou, type FaceSample, toFaceSample } from '../face/index.ts'
import {
  type FaceSelection,
  findMainFaceIndex,
  type LabelledFace,
  selectFacesByConsensus,
} from '../recognition/index.ts'
import { keepFaces } from './extract-faces.ts'
import { openDataset } from './platform.ts'
import {
  type Photo,
  type PhotoFace,
  type PhotoFaces,
  type PhotoOptions,
  WorkerCrashError,
} from './read-photo.ts'
import { type ExecutionOptions, getPhotoName, readPhotos } from './read-photos.ts'

export interface LabeledPhoto {
  readonly label: string
  readonly photo: Photo
  /** The name used in reports. Defaults to the path, or to the position in the list. */
  readonly name?: string
}

/** A data set's path, an opened data set, or a list. */
export type LabeledPhotos = string | Dataset | readonly LabeledPhoto[]

export interface PhotoReport {
  /** Photos in which no face was detected. */
  readonly noFace: string[]
  /** Photos with several faces, and the face that was selected. */
  readonly severalFaces: { file: string; faces: number; box: Box; by: FaceSelection['by'] }[]
  readonly unreadable: { file: string; error: string }[]
  /** Labels for which no photo yielded a face. */
  readonly leftOut: string[]
  /**
   * Whether the images appear to be cropped faces: small, and often with no detection or filled by the face.
   */
  readonly looksCropped: boolean
}

export interface CollectedFaces {
  /** One entry per photo. `picture` is absent if the photo yielded no face. */
  readonly entries: ({ label: string; name: string } & Partial<FaceSample>)[]
  readonly report: PhotoReport
}

export interface CollectOptions extends PhotoOptions, ExecutionOptions {
  readonly labelPattern?: RegExp
  /** Returns the index of the face that matches the existing enrollment of `label`, or −1. */
  readonly findEnrolledFace?: (label: string, faces: readonly FaceSample[]) => number
}

/** Cropped faces are rarely larger than this many pixels a side, and photographs are rarely smaller. */
const MAX_CROP_SIDE = 256
/**
 * A face box covers more than this fraction of a crop, and about a quarter of a head-and-shoulders portrait.
 */
const MIN_CROP_FACE_FRACTION = 0.5

const isPhotoList = (photos: LabeledPhotos): photos is readonly LabeledPhoto[] => Array.isArray(photos)

async function listPhotos(
  photos: LabeledPhotos,
  { labelPattern, cropped }: CollectOptions,
): Promise<[(LabeledPhoto & { box?: Box })[], Dataset?]> {
  if (isPhotoList(photos)) {
    const invalidIndex = photos.findIndex(
      (item) => typeof item?.label !== 'string' || !normalizeLabel(item.label) || !item.photo,
    )
    if (invalidIndex >= 0)
      throw new InputError(
        `Item ${invalidIndex + 1} is not { label, photo }. Give both, with the label as text.`,
      )
    if (photos.length === 0) throw new InputError('There are no photos. Give a list of { label, photo }.')
    return [photos.map(({ label, photo, name }) => ({ label: normalizeLabel(label), photo, name }))]
  }
  const dataset = typeof photos === 'string' ? await openDataset(photos, { labelPattern }) : photos
  const list: (LabeledPhoto & { box?: Box })[] = []
  // Samples from a matrix file have no paths, and are already in memory.
  for (const { name, label, box, read } of dataset.samples) {
    list.push(
      dataset.cropped || (cropped && box)
        ? { name, label, photo: await read() }
        : { name, label, photo: name, box },
    )
  }
  return [list, dataset]
}

const containsCenter = (outer: Box, { x, y, width, height }: Box): boolean =>
  Math.abs(2 * (x - outer.x) + width - outer.width) <= outer.width &&
  Math.abs(2 * (y - outer.y) + height - outer.height) <= outer.height

/** The faces that may be the labeled person: the one in `box` if the list gave one, or else those that `keep` selects. */
function selectCandidateFaces(
  photo: PhotoFaces,
  box: Box | undefined,
  keep: PhotoOptions['keep'],
): PhotoFace[] {
  const { faces } = photo
  if (box) {
    const inside = faces.filter((face) => containsCenter(box, face.box))
    return inside.toSorted((a, b) => computeIou(b.box, box) - computeIou(a.box, box)).slice(0, 1)
  }
  return keepFaces(faces, photo, keep)
}

interface PhotoCandidates {
  readonly entry: CollectedFaces['entries'][number]
  readonly faces: FaceSample[]
  readonly boxes: Box[]
  readonly main: number
}

/**
 * Requires `describe: true` unless `keep` selects one face per photo, because faces are selected by
 * embedding.
 */
export async function collectFaces(
  photos: LabeledPhotos,
  { labelPattern, findEnrolledFace, ...options }: CollectOptions,
): Promise<CollectedFaces> {
  const [list, dataset] = await listPhotos(photos, { labelPattern, ...options })
  const entries: CollectedFaces['entries'] = list.map(({ label, photo, name }, i) => ({
    label,
    name: name ?? getPhotoName(photo, i),
  }))
  const report: Omit<PhotoReport, 'leftOut' | 'looksCropped'> = {
    noFace: [],
    severalFaces: [],
    unreadable: [],
  }
  const candidatesByLabel = new Map(list.map(({ label }) => [label, [] as PhotoCandidates[]]))
  let [photoIndex, smallFacelessCount, smallFilledCount] = [0, 0, 0]
  const sizes = new Set<string>()
  const sources = list.map(({ photo }) => photo)
  const keep = list.some(({ box }) => box) ? 'all' : options.keep
  for await (const photo of readPhotos(sources, { ...options, keep })) {
    const result = photo.error
      ? photo
      : { ...photo, faces: selectCandidateFaces(photo, list[photoIndex].box, options.keep) }
    const [entry, sample] = [entries[photoIndex], dataset?.samples[photoIndex]]
    photoIndex++
    if (!result.error) sizes.add(`${result.width}×${result.height}`)
    if (result.error) {
      // An unreadable entry of a list file is fatal: reading the sample throws an error with the line number.
      if (sample && !(result.error instanceof WorkerCrashError))
        await sample.read({ maxSide: 1 }).catch(ignoreUnreadableError)
      report.unreadable.push({ file: entry.name, error: result.error.message })
    } else if (result.faces.length === 0) {
      report.noFace.push(entry.name)
      if (Math.max(result.width, result.height) <= MAX_CROP_SIDE) smallFacelessCount++
    } else {
      const faces = result.faces.map(toFaceSample)
      const boxes = result.faces.map(({ box }) => box)
      const { width, height } = result
      const isFilledByFace = boxes.some(
        (box) => box.width * box.height >= MIN_CROP_FACE_FRACTION * width * height,
      )
      if (isFilledByFace && Math.max(width, height) <= MAX_CROP_SIDE) smallFilledCount++
      candidatesByLabel
        .get(entry.label)!
        .push({ entry, faces, boxes, main: findMainFaceIndex(result.faces, result) })
    }
  }
  for (const [label, candidates] of candidatesByLabel) {
    selectFacesByConsensus(candidates).forEach((selection, i) => {
      const { entry, faces, boxes } = candidates[i]
      const enrolledIndex = faces.length > 1 && findEnrolledFace ? findEnrolledFace(label, faces) : -1
      const { index, by }: FaceSelection =
        enrolledIndex < 0 ? selection : { index: enrolledIndex, by: 'agrees' }
      Object.assign(entry, faces[index])
      if (faces.length > 1)
        report.severalFaces.push({ file: entry.name, faces: faces.length, box: boxes[index], by })
    })
  }
  const leftOut = [...candidatesByLabel].flatMap(([label, candidates]) =>
    candidates.length === 0 ? [label] : [],
  )
  const isUniformCropSet = sizes.size === 1 && smallFacelessCount + smallFilledCount > list.length / 2
  const looksCropped = !options.cropped && (isUniformCropSet || smallFacelessCount >= list.length / 5)
  return { entries, report: { ...report, leftOut, looksCropped } }
}

function ignoreUnreadableError(error: unknown): void {
  if (!(error instanceof UnreadableError)) throw error
}

/** Returns the collected faces, or throws an `InputError` if there are none. */
export function requireLabeledFaces({ entries, report }: CollectedFaces): LabelledFace[] {
  const faces = entries.flatMap(({ picture, ...entry }) => (picture ? [{ ...entry, picture }] : []))
  if (faces.length > 0) return faces
  const { noFace, unreadable, looksCropped } = report
  if (noFace.length === 0) throw new InputError(unreadable[0].error)
  const subject = noFace.length === 1 ? quote(noFace[0]) : `any of ${noFace.length} pictures`
  const advice = looksCropped
    ? 'If each picture already is one face, train with --cropped.'
    : 'Use photos in which the face is clear and seen from the front.'
  throw new InputError(`Found no face in ${subject}. ${advice}`)
}

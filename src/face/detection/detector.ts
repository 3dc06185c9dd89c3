/** The detection task: finds the faces in an image. */
import { InputError } from '../../core/index.ts'
import { checkPicture, type Picture } from '../../image/index.ts'
import { computeArea, type Face } from '../face.ts'
import { computeBox, computeLandmarks, computePose } from '../landmarks/geometry.ts'
import type { MeshFit } from '../landmarks/landmark-model.ts'
import { assessQuality } from '../quality.ts'
import type { Region } from '../region.ts'
import type { Proposal } from './proposal.ts'

export type SearchMode = 'near' | 'medium' | 'all'

export interface DetectOptions {
  /**
   * `all`, the default, also finds small and rotated faces. `medium` finds upright faces that are large enough to
   * recognize. `near` is for webcam frames, and is several times faster than `all`.
   */
  readonly search?: SearchMode
}

export interface Detection extends MeshFit {
  /** The detector's confidence, from 0 to 1. */
  readonly score: number
  /** The square that the face fills, including any occluded part. */
  readonly extent: Region
}

export interface FaceDetector {
  /** Returns each face once, in any order. */
  detect(image: Picture, search: SearchMode): Promise<Detection[]>
  /** Returns every region that may be a face, unverified. It misses fewer faces than `detect`, and has false alarms. */
  propose(image: Picture): Promise<Proposal[]>
}

/** Adds the box, landmarks, pose and quality to `detections`. Returns the faces inside `image`, largest first. */
export function createFaces(image: Picture, detections: readonly Detection[]): Face[] {
  return detections
    .map((detection) => {
      const { mesh, score, extent } = detection
      const pose = computePose(mesh)
      const quality = assessQuality(image, detection, pose)
      return { box: computeBox(extent, image), score, landmarks: computeLandmarks(mesh), mesh, pose, quality }
    })
    .filter(({ box }) => computeArea(box) > 0)
    .toSorted((a, b) => computeArea(b.box) - computeArea(a.box))
}

/** Validates the arguments, and returns the faces that `detector` finds in `image`, largest first. */
export async function runDetector(
  detector: FaceDetector,
  image: Picture,
  { search = 'all' }: DetectOptions = {},
): Promise<Face[]> {
  checkPicture(image, 'The picture')
  if (!['all', 'medium', 'near'].includes(search))
    throw new InputError(`search is "${search}". Give "all", "medium" or "near".`)
  return createFaces(image, await detector.detect(image, search))
}

/** Detection and tracking on a decoded image. */
import { type DetectOptions, type Face, type FaceDetector, runDetector, trackFace } from '../face/index.ts'
import type { Picture } from '../image/index.ts'
import { faceModels } from './face-models.ts'
import { selectNetwork } from './network-selection.ts'

export interface DetectorOptions extends DetectOptions {
  /** `yunet` or `blazeface`. Defaults to `yunet` if it is installed. */
  readonly detector?: string
}

/** The detector `name`, or the best that is available. Its methods throw if `name` is not available. */
export const getDetector = (name?: string): FaceDetector => ({
  detect: async (...args) => faceModels.detectors[await selectNetwork('detection', name)].detect(...args),
  propose: async (image) => faceModels.detectors[await selectNetwork('detection', name)].propose(image),
})

/** Returns the faces in `image`, largest first. */
export const detectFaces = async (image: Picture, options?: DetectorOptions): Promise<Face[]> =>
  runDetector(getDetector(options?.detector), image, options)

/** Tracks `previous` into the next `frame` without detection, keeping its score. Returns undefined if it is gone. */
export const refineFace = (frame: Picture, previous: Face): Promise<Face | undefined> =>
  trackFace(faceModels.landmarkModel, frame, previous)

/** Locates faces in consecutive video frames, without running the detector on every frame. */
import { checkPicture, type Picture } from '../../image/index.ts'
import { createFaces, type DetectOptions, type FaceDetector, runDetector } from '../detection/detector.ts'
import { computeArea, type Face } from '../face.ts'
import { type LandmarkModel, MIN_PRESENCE_LOGIT } from '../landmarks/landmark-model.ts'
import { checkFace, computeMeshExtent } from '../landmarks/mesh.ts'
import type { Region } from '../region.ts'

export interface LocatorOptions extends DetectOptions {
  /** The detector runs at least once in this many frames, which bounds the delay before a new face is found. */
  readonly detectionInterval: number
}

/** Fits the mesh to the face in `region`, and gives it `score`. Returns undefined if there is no face. */
export async function fitFace(
  landmarkModel: LandmarkModel,
  frame: Picture,
  region: Region,
  score: number,
): Promise<Face | undefined> {
  const fit = await landmarkModel.fit(frame, region, 'fast')
  if (fit.presenceLogit < MIN_PRESENCE_LOGIT) return undefined
  return createFaces(frame, [{ ...fit, score, extent: computeMeshExtent(fit.mesh) }])[0]
}

/** Refits the mesh of `previous` in the next frame, keeping its score. Returns undefined if the face is gone. */
export async function trackFace(
  landmarkModel: LandmarkModel,
  frame: Picture,
  previous: Face,
): Promise<Face | undefined> {
  checkPicture(frame, 'The picture')
  checkFace(previous)
  return fitFace(landmarkModel, frame, computeMeshExtent(previous.mesh), previous.score)
}

export class FaceLocator {
  readonly #detector: FaceDetector
  readonly #landmarkModel: LandmarkModel
  readonly #options: LocatorOptions
  #faces: readonly Face[] = []
  #framesSinceDetection: number = 0

  constructor(detector: FaceDetector, landmarkModel: LandmarkModel, options: LocatorOptions) {
    this.#detector = detector
    this.#landmarkModel = landmarkModel
    this.#options = options
  }

  /** Returns the faces in the next `frame`, largest first. Calls must not overlap. */
  async locate(frame: Picture): Promise<readonly Face[]> {
    if (this.#faces.length > 0 && ++this.#framesSinceDetection < this.#options.detectionInterval) {
      const tracked: Face[] = []
      for (const previous of this.#faces) {
        const face = await trackFace(this.#landmarkModel, frame, previous)
        if (face) tracked.push(face)
      }
      if (tracked.length === this.#faces.length)
        return (this.#faces = tracked.toSorted((a, b) => computeArea(b.box) - computeArea(a.box)))
    }
    this.#framesSinceDetection = 0
    return (this.#faces = await runDetector(this.#detector, frame, this.#options))
  }
}

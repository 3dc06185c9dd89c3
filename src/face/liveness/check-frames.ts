/** The passive liveness verdict on a photo, or on consecutive frames of one face. */
import type { Picture } from '../../image/index.ts'
import { type FaceDetector, runDetector } from '../detection/detector.ts'
import { computeIou, type Face } from '../face.ts'
import { computeMeshExtent } from '../landmarks/mesh.ts'
import { computeFrameHash } from './frame-hash.ts'
import type { LivenessModel } from './liveness-model.ts'

export interface Liveness {
  readonly live: boolean
  /** The mean score of the judged frames, from 0 (a spoof) to 1 (live). It is 0 if there are none. */
  readonly score: number
  /** The number of different frames in which the face was judged. */
  readonly frameCount: number
  /** Present if `live` is false. */
  readonly reason?: 'no-face' | 'repeated' | 'too-dark' | 'cropped' | 'low-score'
}

/** The image's shorter side must be this many face sides, because the network judges the surroundings too. */
const MIN_SCENE_RATIO = 1.25

/** A camera's automatic exposure brings at least this fraction of a scene to this level, unless the light is poor. */
const MIN_SCENE_HIGHLIGHT = { fraction: 0.02, level: 100 }
const SAMPLE_STRIDE = 61

function isSceneDark({ data }: Picture): boolean {
  let count = 0
  for (let i = 0; i < data.length; i += SAMPLE_STRIDE) if (data[i] >= MIN_SCENE_HIGHLIGHT.level) count++
  return count * SAMPLE_STRIDE < MIN_SCENE_HIGHLIGHT.fraction * data.length
}

/** Why a score of `face` would be unreliable, or undefined if it can be judged. */
export function findScoringProblem(image: Picture, face: Face): 'too-dark' | 'cropped' | undefined {
  if (isSceneDark(image) || face.quality.problems.some(({ code }) => code === 'too-dark')) return 'too-dark'
  const isCropped = Math.min(image.width, image.height) < MIN_SCENE_RATIO * computeMeshExtent(face.mesh).side
  return isCropped ? 'cropped' : undefined
}

/** The face that overlaps `previous` most, or else the largest. */
async function locateFace(
  detector: FaceDetector,
  image: Picture,
  previous?: Face,
): Promise<Face | undefined> {
  let faces = await runDetector(detector, image, { search: 'near' })
  if (faces.length === 0) faces = await runDetector(detector, image)
  if (!previous) return faces[0]
  return faces.toSorted((a, b) => computeIou(b.box, previous.box) - computeIou(a.box, previous.box))[0]
}

/**
 * Judges the largest face of the first frame, tracked through `frames`. A repeated frame counts once. More than half
 * of the different frames must be judged, and none of them may be a spoof.
 */
export async function checkFrames(
  detector: FaceDetector,
  model: LivenessModel,
  frames: Iterable<Picture> | AsyncIterable<Picture>,
): Promise<Liveness> {
  const hashes = new Set<number>()
  const scores: number[] = []
  let [inputCount, previous, problem]: [number, Face?, Liveness['reason']?] = [0]
  for await (const image of frames) {
    inputCount++
    const hash = computeFrameHash(image)
    if (hashes.has(hash)) continue
    hashes.add(hash)
    const face = await locateFace(detector, image, previous)
    previous = face ?? previous
    const frameProblem = face ? findScoringProblem(image, face) : 'no-face'
    if (frameProblem) problem = frameProblem
    else scores.push(await model.computeScore(image, face!))
  }
  const frameCount = scores.length
  const score = frameCount && scores.reduce((a, b) => a + b) / frameCount
  const createRefusal = (reason: Liveness['reason']): Liveness => ({ live: false, score, frameCount, reason })
  if (2 * frameCount <= hashes.size) return createRefusal(problem ?? 'no-face')
  if (inputCount > 1 && frameCount === 1) return createRefusal('repeated')
  const { live, spoof } = model.thresholds
  return score >= live && Math.min(...scores) >= spoof
    ? { live: true, score, frameCount }
    : createRefusal('low-score')
}

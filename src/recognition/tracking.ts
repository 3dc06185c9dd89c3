/**
 * Associates faces across frames, and identifies each track from the moving average of its feature vectors.
 */
import { type FaceSample, getEmbeddingProfile } from '../face/index.ts'
import { type Dense, normalizeRows } from '../linalg/index.ts'
import { computeThreshold } from './calibration/calibration.ts'
import { checkImages, extractFeatures } from './face.ts'
import { identifyVectors } from './identify.ts'
import type { Identification } from './matching/verdict.ts'
import { METHODS } from './methods/registry.ts'
import { checkModel, type Model } from './model/model.ts'

/** A face in one frame: its bounding box and its aligned image, which the method `neural` needs embedded. */
export interface FaceObservation extends FaceSample {
  readonly box: { readonly x: number; readonly y: number; readonly width: number; readonly height: number }
}

export interface TrackVerdict extends Identification {
  /** Track id, constant while the face is followed. */
  readonly track: number
  /** Number of frames in the track so far. */
  readonly frames: number
}

interface Track {
  readonly id: number
  box: FaceObservation['box']
  /**
   * Exponential moving average of the feature vectors, so that the verdict of a long track can still change.
   */
  readonly meanFeatures: Float64Array
  frames: number
  missedFrames: number
}

/** Number of frames that a track survives without a face, and the length of its moving average. */
const MAX_MISSED_FRAMES = 5
const AVERAGING_WINDOW = 15
/** Largest displacement of a face between frames, in face widths. */
const MAX_DISPLACEMENT = 0.8
/**
 * A face that differs from its track is another person at the same position, and must not inherit its label.
 * For embeddings the limit is the distance at the false match `rate`; for other methods it is the cosine
 * `distance`.
 */
const SIMILARITY_LIMIT = { rate: 0.002, distance: 0.6 }

export class TrackIdentifier {
  #tracks: Track[] = []
  #lastTrackId: number = 0
  readonly #model: Model

  constructor(model: Model) {
    this.#model = model
    checkModel(model)
  }

  /** Takes all the faces of the next frame, and returns a verdict for each. */
  update(observations: readonly FaceObservation[]): TrackVerdict[] {
    checkImages(observations.map(({ picture }) => picture))
    const vectors = observations.map((face) => extractFeatures(this.#model, [face]).data)
    const assignments = this.#associate(observations, vectors)
    for (const track of this.#tracks) track.missedFrames++
    const verdicts = observations.map(({ box }, i) => {
      const vector = vectors[i]
      const track = assignments.get(i) ?? this.#startTrack(box, vector.length)
      const weight = 1 / Math.min(AVERAGING_WINDOW, ++track.frames)
      for (let j = 0; j < vector.length; j++)
        track.meanFeatures[j] += weight * (vector[j] - track.meanFeatures[j])
      track.box = box
      track.missedFrames = 0
      // Each frame is another attempt for an impostor, but frames are correlated, so the count grows
      // logarithmically.
      const attempts = 1 + Math.log(track.frames)
      const [verdict] = identifyVectors(this.#model, toByteRow(track.meanFeatures), { attempts })
      return { ...verdict, track: track.id, frames: track.frames }
    })
    this.#tracks = this.#tracks.filter((track) => track.missedFrames <= MAX_MISSED_FRAMES)
    return verdicts
  }

  #startTrack(box: FaceObservation['box'], length: number): Track {
    const track = {
      id: ++this.#lastTrackId,
      box,
      meanFeatures: new Float64Array(length),
      frames: 0,
      missedFrames: 0,
    }
    this.#tracks.push(track)
    return track
  }

  /** Greedily assigns faces to nearby tracks with similar features, smallest displacement first. */
  #associate(observations: readonly FaceObservation[], vectors: readonly Uint8Array[]): Map<number, Track> {
    const pairs = observations
      .flatMap(({ box }, face) =>
        this.#tracks.map((track) => ({ face, track, displacement: computeDisplacement(track.box, box) })),
      )
      .filter(
        ({ face, track, displacement }) =>
          displacement <= MAX_DISPLACEMENT && this.#isSimilar(track.meanFeatures, vectors[face]),
      )
    const assignments = new Map<number, Track>()
    const assignedTracks = new Set<Track>()
    for (const { face, track } of pairs.toSorted((a, b) => a.displacement - b.displacement)) {
      if (assignments.has(face) || assignedTracks.has(track)) continue
      assignments.set(face, track)
      assignedTracks.add(track)
    }
    return assignments
  }

  #isSimilar(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
    const { method, learned, descriptor } = this.#model
    const [p, q] = [a, b].map(
      (vector) => normalizeRows(METHODS[method].project(learned, toByteRow(vector)).points).data,
    )
    const cosine = p.reduce((sum, value, j) => sum + value * q[j], 0)
    if (descriptor === null) return 1 - cosine <= SIMILARITY_LIMIT.distance
    const { impostorDistribution } = getEmbeddingProfile(descriptor)
    return 1 - cosine <= computeThreshold(impostorDistribution, SIMILARITY_LIMIT.rate, 1)
  }
}

const toByteRow = (vector: ArrayLike<number>): Dense<Uint8Array> => ({
  data: new Uint8Array(new Uint8ClampedArray(vector).buffer),
  rows: 1,
  cols: vector.length,
})

/** Combined change of a box's center and size, in face widths. */
function computeDisplacement(from: FaceObservation['box'], to: FaceObservation['box']): number {
  const dx = to.x - from.x + (to.width - from.width) / 2
  const dy = to.y - from.y + (to.height - from.height) / 2
  return Math.hypot(dx, dy, to.width - from.width) / Math.max(from.width, to.width)
}

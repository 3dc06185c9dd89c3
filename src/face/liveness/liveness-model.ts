/** The passive liveness task: tells a live face from a print or a screen, in one image. */
import type { Picture } from '../../image/index.ts'
import type { Face } from '../face.ts'

/** A score from `live` up is a live face, one below `spoof` is a spoof, and one between them is doubtful. */
export interface LivenessThresholds {
  readonly live: number
  readonly spoof: number
}

export interface LivenessModel {
  readonly thresholds: LivenessThresholds
  /** Returns a score from 0 (a spoof) to 1 (live). `image` must show the scene around `face`. */
  computeScore(image: Picture, face: Pick<Face, 'mesh'>): Promise<number>
}

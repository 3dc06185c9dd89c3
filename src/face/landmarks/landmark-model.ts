/** The landmark task: fits the mesh to a face whose approximate position is known. */
import type { Picture } from '../../image/index.ts'
import type { Region } from '../region.ts'

export interface MeshFit {
  /** In the format of `Face.mesh`. */
  readonly mesh: Float32Array
  /** The log-odds that the region contains a face. */
  readonly presenceLogit: number
}

/** The `presenceLogit` from which a fit confirms a face: a probability of 0.5. */
export const MIN_PRESENCE_LOGIT = 0

/** `fast` is for video frames, and trades some accuracy for fewer network runs. */
export type FitMode = 'fast' | 'accurate'

export interface LandmarkModel {
  /** `region` is a square that the face approximately fills. */
  fit(image: Picture, region: Region, mode: FitMode): Promise<MeshFit>
}

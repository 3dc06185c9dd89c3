/** Turns a detector's proposals for one image into detections: fits a mesh to each, verifies it, and removes duplicates. */
import type { Picture } from '../../image/index.ts'
import { computeArea, computeIntersectionArea } from '../face.ts'
import type { LandmarkModel, MeshFit } from '../landmarks/landmark-model.ts'
import { computeMeshExtent } from '../landmarks/mesh.ts'
import { computeAngleDifference, getRegionBox, type Region } from '../region.ts'
import type { Detection, SearchMode } from './detector.ts'
import type { Proposal } from './proposal.ts'

/** Returns the face's extent if `proposal` and the mesh fitted to it are a face, and otherwise false. */
export type Verifier = (proposal: Proposal, fit: MeshFit) => Region | false | Promise<Region | false>

/** A mesh can be fitted to an upside-down face as if it were upright, but not with a presence logit this high. */
const CERTAIN_PRESENCE_LOGIT = 10
export const ROTATIONS = [Math.PI / 2, -Math.PI / 2, Math.PI]

/** A detector's logit has a much smaller range than the mesh's, so it has a larger weight. */
const computeRankScore = ({ score, presenceLogit }: Detection): number =>
  10 * Math.log(score / (1 - score)) + presenceLogit

/** Accepts a fit from `minLogit` up. The extent is at least the proposal's size, because the mesh omits occluded parts. */
export const createMeshVerifier =
  (minLogit: number): Verifier =>
  (proposal, { mesh, presenceLogit }) => {
    const extent = computeMeshExtent(mesh)
    return presenceLogit >= minLogit && { ...extent, side: Math.max(extent.side, proposal.side) }
  }

function isSameFace(a: Region, b: Region): boolean {
  const [first, second] = [getRegionBox(a), getRegionBox(b)]
  return computeIntersectionArea(first, second) > 0.6 * Math.min(computeArea(first), computeArea(second))
}

export class DetectionSet {
  /** One per face, by descending rank score. */
  detections: Detection[] = []
  readonly #fitMesh: (region: Region) => Promise<MeshFit>
  readonly #certainScore: number

  /** `certainScore` is a detector score that an upside-down face does not reach. */
  constructor(landmarkModel: LandmarkModel, image: Picture, search: SearchMode, certainScore: number) {
    this.#fitMesh = (region) => landmarkModel.fit(image, region, search === 'all' ? 'accurate' : 'fast')
    this.#certainScore = certainScore
  }

  /** Whether a face was found that shows which way up the image is. */
  get hasCertainFace(): boolean {
    return this.detections.some(
      ({ score, presenceLogit }) => score >= this.#certainScore && presenceLogit >= CERTAIN_PRESENCE_LOGIT,
    )
  }

  /** `proposals` must be sorted by descending score. */
  async addProposals(proposals: readonly Proposal[], verify: Verifier): Promise<void> {
    for (const proposal of proposals) {
      const isDuplicate = this.detections.some(
        ({ score, presenceLogit, extent }) =>
          score >= proposal.score && presenceLogit >= CERTAIN_PRESENCE_LOGIT && isSameFace(extent, proposal),
      )
      if (isDuplicate) continue
      const fit = await this.#fitMesh(proposal)
      const extent = await verify(proposal, fit)
      if (extent) this.#addDetection({ ...fit, score: proposal.score, extent })
    }
  }

  /**
   * Until a face is certain, runs `searchCoarsely` at each quarter turn. If that finds a better face at its angle,
   * the image is rotated, and `searchFully` runs too.
   */
  async searchRotations(
    searchCoarsely: (angle: number) => Promise<void>,
    searchFully: (angle: number) => Promise<void>,
  ): Promise<void> {
    for (const angle of ROTATIONS) {
      if (this.hasCertainFace) return
      const [previousBest] = this.detections
      await searchCoarsely(angle)
      const [best] = this.detections
      if (best !== previousBest && computeAngleDifference(best.extent.angle, angle) < Math.PI / 4)
        await searchFully(angle)
    }
  }

  /** Non-maximum suppression: of overlapping detections, only the one with the highest rank score remains. */
  #addDetection(detection: Detection): void {
    const overlapping = this.detections.filter(({ extent }) => isSameFace(extent, detection.extent))
    if (overlapping.some((other) => computeRankScore(other) >= computeRankScore(detection))) return
    this.detections = [
      ...this.detections.filter((other) => !overlapping.includes(other)),
      detection,
    ].toSorted((a, b) => computeRankScore(b) - computeRankScore(a))
  }
}

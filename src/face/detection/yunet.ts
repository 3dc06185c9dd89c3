/** The YuNet detector: one pass for small faces and one for large faces, with weak proposals verified by the mesh. */
import type { Size } from '../../image/index.ts'
import { type LandmarkModel, MIN_PRESENCE_LOGIT } from '../landmarks/landmark-model.ts'
import type { InferenceRuntime } from '../runtime.ts'
import { createMeshVerifier, DetectionSet, ROTATIONS, type Verifier } from './detection-set.ts'
import type { FaceDetector } from './detector.ts'
import { mergeProposals } from './proposal.ts'
import { runYunet } from './yunet-network.ts'

/** The longer side of the coarse pass. The network finds faces of about 10 to 300 input pixels. */
const COARSE_SIDE = 192
/** The limits on the size of the fine pass, which bound its cost. */
const FINE_LIMIT = { pixels: 2_500_000, side: 8192 }
/** Within those limits, the fine pass is at full size up to `pixels`, and is then reduced by at most `max`. */
const FINE_STEP = { pixels: 160_000, max: 1.55 }
/** The step of the fine pass of a `medium` search. */
const MEDIUM_STEP = 3
/** The maximum scale ratio between consecutive passes. */
const MAX_STEP_RATIO = 8
const MERGE_IOU = 0.35
/** From `confirmed`, a proposal needs a confirming mesh fit. From `unconfirmed` it needs none, as for a face in profile. */
const MIN_SCORE = { confirmed: 0.5, unconfirmed: 0.72 }
/** A face in profile is wider than the square that a frontal mesh would fill. */
const UNCONFIRMED_SCALE = 1.05
const CERTAIN_SCORE = 0.8
/** Each rotated pass is another chance of a false positive, so these have stricter thresholds. */
const ROTATED = { score: 0.8, presenceLogit: 5 }

/** The minimum scores of `propose`. */
const UNVERIFIED_SCORE = { upright: 0.25, rotated: 0.6 }

const verifyByMesh: Verifier = createMeshVerifier(MIN_PRESENCE_LOGIT)
const verifyLeniently: Verifier = (proposal, fit) =>
  verifyByMesh(proposal, fit) ||
  (proposal.score >= MIN_SCORE.unconfirmed && { ...proposal, side: UNCONFIRMED_SCALE * proposal.side })

const getCoarseStep = ({ width, height }: Size): number => Math.max(width, height) / COARSE_SIDE

/** The step of each pass, in image pixels per input pixel, from coarse to fine. */
function planSteps(size: Size, fineStep?: number): number[] {
  const { width, height } = size
  const coarse = getCoarseStep(size)
  const fine = Math.max(
    fineStep ?? Math.min(FINE_STEP.max, Math.max(1, Math.sqrt((width * height) / FINE_STEP.pixels))),
    Math.sqrt((width * height) / FINE_LIMIT.pixels),
    Math.max(width, height) / FINE_LIMIT.side,
  )
  // One pass covers every face size of a small image.
  if (coarse < 1.5 * fine) return [coarse]
  const intervalCount = Math.ceil(Math.log(coarse / fine) / Math.log(MAX_STEP_RATIO))
  return Array.from({ length: intervalCount + 1 }, (_, i) => coarse * (fine / coarse) ** (i / intervalCount))
}

export const createYunetDetector = (
  runtime: InferenceRuntime,
  landmarkModel: LandmarkModel,
): FaceDetector => ({
  async detect(image, search) {
    const found = new DetectionSet(landmarkModel, image, search, CERTAIN_SCORE)
    const runPasses = async (
      steps: number[],
      angle: number,
      minScore: number,
      verify: Verifier,
    ): Promise<void> => {
      const passes = await Array.fromAsync(steps, (step) =>
        runYunet(runtime, image, { step, angle }, minScore),
      )
      await found.addProposals(mergeProposals(passes.flat(), MERGE_IOU), verify)
    }
    const coarseStep = getCoarseStep(image)
    if (search !== 'all') {
      const steps = search === 'near' ? [coarseStep] : planSteps(image, MEDIUM_STEP)
      await runPasses(steps, 0, MIN_SCORE.confirmed, verifyByMesh)
      return found.detections
    }
    const searchFully = (angle: number): Promise<void> =>
      runPasses(planSteps(image), angle, MIN_SCORE.confirmed, verifyLeniently)
    await searchFully(0)
    await found.searchRotations(
      (angle) => runPasses([coarseStep], angle, ROTATED.score, createMeshVerifier(ROTATED.presenceLogit)),
      searchFully,
    )
    return found.detections
  },
  async propose(image) {
    const passes = [
      ...planSteps(image, 1).map((step) => ({ step, angle: 0 })),
      ...ROTATIONS.map((angle) => ({ step: getCoarseStep(image), angle })),
    ]
    const proposals = await Array.fromAsync(passes, (pass) =>
      runYunet(runtime, image, pass, UNVERIFIED_SCORE[pass.angle === 0 ? 'upright' : 'rotated']),
    )
    return mergeProposals(proposals.flat(), MERGE_IOU)
  },
})

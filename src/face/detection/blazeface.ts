/** The BlazeFace detector: its networks propose regions, and the landmark model verifies each proposal. */
import { downsample, type Picture } from '../../image/index.ts'
import { type LandmarkModel, MIN_PRESENCE_LOGIT } from '../landmarks/landmark-model.ts'
import { computePointDistance, type Region } from '../region.ts'
import type { InferenceRuntime } from '../runtime.ts'
import { runDetectionPass } from './blazeface-network.ts'
import { createPass, type DetectionPass, planPyramidPasses } from './blazeface-passes.ts'
import { createMeshVerifier, DetectionSet, ROTATIONS, type Verifier } from './detection-set.ts'
import type { Detection, FaceDetector, SearchMode } from './detector.ts'
import { averageProposals, mergeProposals, type Proposal } from './proposal.ts'

/** Passes run on a copy downsampled to about this many pixels. The mesh is fitted at full resolution. */
const SEARCH_PIXELS = 2_000_000
/** The IoU above which proposals from different passes are averaged. A lower value merges adjacent faces in a crowd. */
const MERGE_IOU = 0.5
const MIN_SCORE = 0.3
/** Proposals above this fraction of the minimum score are not verified, but are averaged into stronger ones. */
const WEAK_SCORE_FRACTION = 0.6
/** With this score and presence logit, a proposal needs no close-up passes. */
const CONFIDENT = { score: 0.5, presenceLogit: 2 }
/** The presence logit can be as low as this for a face in profile or half occluded. */
const MIN_UNCONFIRMED_LOGIT = -12
/** The mean score required over the close-up passes, depending on whether the mesh fit confirms the face. */
const MIN_CLOSE_UP_SCORE = { confirmed: 0.35, unconfirmed: 0.47 }
/** A face scores well when it is tilted by these angles too, and scenery that resembles one does not. */
const CLOSE_UP_TILTS = [0, 0.35, -0.35]
/** The passes stop when the remaining ones would have to exceed this score. */
const MAX_LIKELY_SCORE = 0.65
/** `scale` is the side of the pass, in face widths. */
const CLOSE_UP_PASSES = [
  { range: 'short', scale: 2.5 },
  { range: 'full', scale: 4 },
] as const
/** An upside-down face can be detected as upright, but not with a score this high. */
const CERTAIN_SCORE = 0.85
/** Each rotated pass is another chance of a false positive, so these have stricter thresholds. */
const ROTATED = { score: 0.6, presenceLogit: 5 }
/** The networks miss a face that fills their input, so one pass covers a square this many times the image's side. */
const ZOOM_OUT_SCALE = 1.7

/** The step of the finest pass of a `medium` search. */
const MEDIUM_STEP = 3.5
/** The minimum scores of `propose`. */
const UNVERIFIED_SCORE = { upright: 0.2, rotated: 0.5 }

/** The state of the search of one image. */
class ImageSearch {
  readonly #runtime: InferenceRuntime
  readonly #image: Picture
  readonly #downsampleFactor: number
  readonly #downsampled: Picture
  readonly #fullRegion: Region
  readonly #found: DetectionSet

  constructor(runtime: InferenceRuntime, landmarkModel: LandmarkModel, image: Picture, search: SearchMode) {
    const { width, height } = image
    this.#runtime = runtime
    this.#found = new DetectionSet(landmarkModel, image, search, CERTAIN_SCORE)
    this.#image = image
    this.#downsampleFactor = Math.max(1, Math.round(Math.sqrt((width * height) / SEARCH_PIXELS)))
    this.#downsampled = downsample(image, this.#downsampleFactor)
    this.#fullRegion = { x: width / 2, y: height / 2, side: Math.max(width, height), angle: 0 }
  }

  /** Finds large, upright faces. The slower full-range network runs only if the short-range one finds none. */
  async findNear(): Promise<Detection[]> {
    const verify = createMeshVerifier(MIN_PRESENCE_LOGIT)
    for (const range of ['short', 'full'] as const) {
      await this.#runPasses([createPass(this.#fullRegion, range)], CONFIDENT.score, verify)
      if (this.#found.detections.length > 0) break
    }
    return this.#found.detections
  }

  /** Finds upright faces that the mesh confirms, without the costly close-up passes. */
  async findMedium(): Promise<Detection[]> {
    const passes = [...this.#planFullImagePasses(0), ...planPyramidPasses(this.#image, 0, MEDIUM_STEP)]
    await this.#runPasses(passes, CONFIDENT.score, createMeshVerifier(MIN_PRESENCE_LOGIT))
    return this.#found.detections
  }

  async findAll(): Promise<Detection[]> {
    const verifyStrictly: Verifier = async (proposal, fit) =>
      fit.presenceLogit >= MIN_PRESENCE_LOGIT &&
      ((proposal.score >= CONFIDENT.score && fit.presenceLogit >= CONFIDENT.presenceLogit) ||
        (await this.#verifyCloseUp(proposal, MIN_CLOSE_UP_SCORE.confirmed))) &&
      createMeshVerifier(MIN_PRESENCE_LOGIT)(proposal, fit)
    const verifyLeniently: Verifier = (proposal, fit) =>
      fit.presenceLogit >= MIN_PRESENCE_LOGIT
        ? verifyStrictly(proposal, fit)
        : fit.presenceLogit >= MIN_UNCONFIRMED_LOGIT &&
          this.#verifyCloseUp(proposal, MIN_CLOSE_UP_SCORE.unconfirmed)

    await this.#runPasses(this.#planAllPasses(0), MIN_SCORE, verifyLeniently)
    if (!this.#found.hasCertainFace) {
      // The mesh fit always confirms a real face of this size.
      await this.#runPasses([this.#planZoomedOutPass()], MIN_SCORE, verifyStrictly)
    }
    await this.#found.searchRotations(
      (angle) =>
        this.#runPasses(
          this.#planFullImagePasses(angle),
          ROTATED.score,
          createMeshVerifier(ROTATED.presenceLogit),
        ),
      (angle) => this.#runPasses(this.#planAllPasses(angle), MIN_SCORE, verifyLeniently),
    )
    return this.#found.detections
  }

  async propose(): Promise<Proposal[]> {
    const passes = [
      ...this.#planAllPasses(0),
      this.#planZoomedOutPass(),
      ...ROTATIONS.flatMap((angle) => this.#planFullImagePasses(angle)),
    ]
    const proposals = await Array.fromAsync(passes, (pass) =>
      this.#runDownsampled(pass, UNVERIFIED_SCORE[pass.angle === 0 ? 'upright' : 'rotated']),
    )
    return mergeProposals(proposals.flat(), MERGE_IOU)
  }

  #planZoomedOutPass(): DetectionPass {
    return createPass({ ...this.#fullRegion, side: ZOOM_OUT_SCALE * this.#fullRegion.side }, 'short')
  }

  #planFullImagePasses(angle: number): DetectionPass[] {
    return (['short', 'full'] as const).map((range) => createPass({ ...this.#fullRegion, angle }, range))
  }

  #planAllPasses(angle: number): DetectionPass[] {
    return [...this.#planFullImagePasses(angle), ...planPyramidPasses(this.#image, angle)]
  }

  /** Runs `pass` on the downsampled copy. Both `pass` and the result are in full-resolution coordinates. */
  async #runDownsampled(pass: DetectionPass, minScore: number): Promise<Proposal[]> {
    const factor = this.#downsampleFactor
    const scaledPass = { ...pass, x: pass.x / factor, y: pass.y / factor, step: pass.step / factor }
    const proposals = await runDetectionPass(this.#runtime, this.#downsampled, scaledPass, minScore)
    return proposals.map(({ x, y, side, ...rest }) => ({
      ...rest,
      x: factor * x,
      y: factor * y,
      side: factor * side,
    }))
  }

  async #runPasses(passes: readonly DetectionPass[], minScore: number, verify: Verifier): Promise<void> {
    const proposals: Proposal[] = []
    for (const pass of passes)
      proposals.push(...(await this.#runDownsampled(pass, WEAK_SCORE_FRACTION * minScore)))
    const merged = mergeProposals(proposals, MERGE_IOU).filter(({ score }) => score >= minScore)
    await this.#found.addProposals(merged, verify)
  }

  /**
   * Runs both networks on centered close-ups at several tilts. If their mean score reaches `minMeanScore`, returns
   * their average region, which is more accurate than the proposal alone.
   */
  async #verifyCloseUp(proposal: Proposal, minMeanScore: number): Promise<Region | false> {
    const closeUps = CLOSE_UP_TILTS.flatMap((tilt) => CLOSE_UP_PASSES.map((pass) => ({ ...pass, tilt })))
    const matches = [proposal]
    let scoreDeficit = closeUps.length * minMeanScore
    for (const [i, { range, scale, tilt }] of closeUps.entries()) {
      const region = averageProposals(matches)
      const pass = createPass({ ...region, side: scale * region.side, angle: region.angle + tilt }, range)
      const match = (await runDetectionPass(this.#runtime, this.#image, pass, 0.1)).find(
        (other) => computePointDistance(other, region) < 0.4 * region.side && other.side < 1.6 * region.side,
      )
      if (match) matches.push(match)
      scoreDeficit -= match?.score ?? 0
      if (scoreDeficit <= 0 || scoreDeficit > MAX_LIKELY_SCORE * (closeUps.length - 1 - i)) break
    }
    return scoreDeficit <= 0 && averageProposals(matches)
  }
}

export const createBlazeFaceDetector = (
  runtime: InferenceRuntime,
  landmarkModel: LandmarkModel,
): FaceDetector => ({
  detect(image, search) {
    const imageSearch = new ImageSearch(runtime, landmarkModel, image, search)
    if (search === 'near') return imageSearch.findNear()
    return search === 'medium' ? imageSearch.findMedium() : imageSearch.findAll()
  },
  propose: (image) => new ImageSearch(runtime, landmarkModel, image, 'all').propose(),
})

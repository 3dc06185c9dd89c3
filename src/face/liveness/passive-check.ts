/** Accumulates the passive liveness scores of the first frames at a camera into one result. It is pure. */
import type { LivenessThresholds } from './liveness-model.ts'

/** `still` has live scores but too few different frames. `unavailable` means that the network is missing or failed. */
export type PassiveResult = 'live' | 'still' | 'doubtful' | 'spoof' | 'unavailable'

export interface PassiveCheck {
  readonly frameCount: number
  /** The scores of the frames that could be judged. */
  readonly scores: readonly number[]
  /** The hash of each frame with a live score. */
  readonly liveHashes: readonly number[]
  /** Set when the check is complete. */
  readonly result?: PassiveResult
}

export interface PassiveSample {
  /** Undefined if the frame cannot be judged, as in poor light. */
  readonly score?: number
  readonly hash: number
  readonly thresholds: LivenessThresholds
}

export const EMPTY_PASSIVE_CHECK: PassiveCheck = { frameCount: 0, scores: [], liveHashes: [] }

const REQUIRED_LIVE_FRAMES = 3
/** About a second, in which a camera's exposure can settle. */
const MAX_FRAMES = 8

/**
 * Adds one frame. If head turns follow (`hasTurns`), the check does not wait for frames that differ. `keep` is set if the caller must
 * embed the frame, which binds the result to the face that is recognized.
 */
export function advancePassiveCheck(
  previous: PassiveCheck,
  { score, hash, thresholds }: PassiveSample,
  hasTurns: boolean,
): { check: PassiveCheck; keep: boolean } {
  const isLiveFrame = score !== undefined && score >= thresholds.live
  const frameCount = previous.frameCount + 1
  const scores = score === undefined ? previous.scores : [...previous.scores, score]
  const liveHashes = isLiveFrame ? [...previous.liveHashes, hash] : previous.liveHashes
  // NaN without scores, which fails both comparisons.
  const meanScore = scores.reduce((a, b) => a + b, 0) / scores.length
  const hasLiveScores = liveHashes.length >= REQUIRED_LIVE_FRAMES && meanScore >= thresholds.live
  const isLastFrame = frameCount >= MAX_FRAMES
  let result: PassiveResult | undefined
  if (hasLiveScores && new Set(liveHashes).size >= REQUIRED_LIVE_FRAMES) result = 'live'
  else if (hasLiveScores && (hasTurns || isLastFrame)) result = 'still'
  else if (isLastFrame) result = meanScore < thresholds.spoof ? 'spoof' : 'doubtful'
  return {
    check: { frameCount, scores, liveHashes, ...(result && { result }) },
    // The first frame is the likeliest to be blurred or badly exposed. Turns that follow keep frames of their own.
    keep: isLiveFrame && liveHashes.length >= (hasTurns ? REQUIRED_LIVE_FRAMES : 2),
  }
}

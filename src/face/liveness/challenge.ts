/**
 * The state machine of the head-turn challenge: a random sequence of turns, evaluated frame by frame. It is
 * pure, and its state is plain JSON of under 3 kB.
 */
import type { Random } from '../../core/index.ts'
import { computeMeshExtent } from '../landmarks/mesh.ts'
import type { Region } from '../region.ts'
import {
  type ChallengeFace,
  createFaceView,
  type SerializedFaceView,
  serializeFaceView,
} from './face-view.ts'
import { isHeadTurn, measureParallax } from './parallax.ts'

/** The person's own left and right. Frames are not mirrored, so a left turn increases the yaw. */
export type TurnSide = 'left' | 'right'
export type ChallengePrompt = 'centre' | TurnSide

export type LivenessFailure = 'too-slow' | 'wrong-way' | 'too-early' | 'flat' | 'jumped' | 'lost'

interface Turn {
  readonly side: TurnSide
  /** Milliseconds for which the person faces the camera before this turn is prompted. */
  readonly pause: number
}

interface HeadObservation extends Region {
  readonly time: number
  readonly yaw: number
}

/**
 * Contains the upcoming turns and a low-resolution face image, so it must be encrypted before it leaves the
 * server.
 */
export interface Challenge {
  /** The remaining turns. */
  readonly turns: readonly Turn[]
  readonly phase: 'centre' | 'pause' | 'turn' | 'over'
  /** Start time of the current phase. */
  readonly since: number
  readonly last?: HeadObservation
  /** The resting yaw, at which this person faces this camera. */
  readonly rest?: number
  /** The last kept frame whose yaw was within `YAW_DEGREES.frontal` of `rest`. */
  readonly frontal?: SerializedFaceView
  /** Whether the current turn reached the required angle without showing parallax. */
  readonly flat?: boolean
}

export interface ChallengeProgress {
  readonly challenge: Challenge
  readonly status: 'going' | 'passed' | 'failed'
  readonly prompt: ChallengePrompt
  readonly reason?: LivenessFailure
  /**
   * Set if the caller must embed this frame. Frontal frames form the probe, and all kept frames must match
   * one person.
   */
  readonly keep?: 'frontal' | 'turned'
}

export const TURN_COUNT = 3

/**
 * Nobody can respond to a prompt within `minReaction`. `maxGap` is the longest allowed interval without a
 * face.
 */
const TIMING_MS = {
  start: 6000,
  step: 3000,
  minPause: 100,
  maxPause: 700,
  minReaction: 120,
  maxGap: 1500,
} as const

/**
 * `facing` is relative to the camera axis, `steady` to the previous frame, and the others to the resting yaw.
 */
const YAW_DEGREES = {
  facing: 15,
  steady: 6,
  frontal: 3,
  center: 8,
  turn: 11,
  deviation: 15,
  wide: 28,
} as const

const MAX_TURN_MS = TIMING_MS.maxPause + TIMING_MS.maxGap + 2 * TIMING_MS.step
/** The time allowed for a whole challenge. */
export const MAX_CHALLENGE_MS = TIMING_MS.start + TURN_COUNT * MAX_TURN_MS

/** Calls `random` twice for each turn: for its side (left if below 0.5), then for its pause. */
export function createChallenge(random: Random, now: number, turnCount: number = TURN_COUNT): Challenge {
  const turns = Array.from({ length: turnCount }, (): Turn => {
    const side = random() < 0.5 ? 'left' : 'right'
    return {
      side,
      pause: Math.round(TIMING_MS.minPause + random() * (TIMING_MS.maxPause - TIMING_MS.minPause)),
    }
  })
  return { turns, phase: 'centre', since: now }
}

export const isOverdue = ({ phase, since, rest }: Challenge, now: number): boolean =>
  phase === 'over' || now > since + (rest === undefined ? TIMING_MS.start : TIMING_MS.step)

export const getPrompt = ({ phase, turns }: Challenge): ChallengePrompt =>
  phase === 'turn' ? turns[0].side : 'centre'

/** Records where the head is, without evaluating the frame. */
export function observeHead(challenge: Challenge, face: ChallengeFace, now: number): ObservedChallenge {
  const { x, y, side, angle } = computeMeshExtent(face.mesh)
  return { ...challenge, last: { time: now, x, y, side, angle, yaw: face.pose.yaw } }
}

/**
 * Evaluates the frame that arrived at `now`. Skip frames without a face: a gap above `TIMING_MS.maxGap` fails
 * the challenge.
 */
export function advanceChallenge(challenge: Challenge, face: ChallengeFace, now: number): ChallengeProgress {
  const { phase, last, rest, flat } = challenge
  if (isOverdue(challenge, now)) return failChallenge(flat ? 'flat' : 'too-slow', now)
  const next = observeHead(challenge, face, now)
  const discontinuityReason = last && detectDiscontinuity(last, next.last)
  // Discontinuities are allowed until the first frame is kept, while the person approaches the camera.
  if (discontinuityReason && rest !== undefined) return failChallenge(discontinuityReason, now)
  if (phase === 'centre') return advanceCenterPhase(next, face, discontinuityReason ? undefined : last)
  return phase === 'pause' ? advancePausePhase(next) : advanceTurnPhase(next, face)
}

type ObservedChallenge = Challenge & { readonly last: HeadObservation }

const createFinishedChallenge = (now: number): Challenge => ({ turns: [], phase: 'over', since: now })

function failChallenge(reason: LivenessFailure, now: number): ChallengeProgress {
  return { challenge: createFinishedChallenge(now), status: 'failed', prompt: 'centre', reason }
}

function passChallenge(keep: ChallengeProgress['keep'], now: number): ChallengeProgress {
  return { challenge: createFinishedChallenge(now), status: 'passed', prompt: 'centre', keep }
}

function continueChallenge(challenge: Challenge, keep?: ChallengeProgress['keep']): ChallengeProgress {
  return { challenge, status: 'going', prompt: getPrompt(challenge), ...(keep && { keep }) }
}

/**
 * Bounds the change of position, size and yaw between frames, which detects one image being swapped for
 * another.
 */
function detectDiscontinuity(from: HeadObservation, to: HeadObservation): LivenessFailure | undefined {
  if (to.time - from.time > TIMING_MS.maxGap) return 'lost'
  const seconds = Math.max(0, to.time - from.time) / 1000
  const isContinuous =
    Math.hypot(to.x - from.x, to.y - from.y) / from.side <= 0.3 + 2 * seconds &&
    Math.abs(Math.log(to.side / from.side)) <= 0.15 + 0.7 * seconds &&
    Math.abs(to.yaw - from.yaw) <= 20 + 150 * seconds
  return isContinuous ? undefined : 'jumped'
}

const isFacingCamera = (yaw: number, rest?: number): boolean =>
  rest === undefined ? Math.abs(yaw) <= YAW_DEGREES.facing : Math.abs(yaw - rest) <= YAW_DEGREES.center

/** Waits until the head is steady and facing the camera. Passing through the center does not count. */
function advanceCenterPhase(
  challenge: ObservedChallenge,
  face: ChallengeFace,
  previous?: HeadObservation,
): ChallengeProgress {
  const { rest, turns } = challenge
  const { yaw, time } = challenge.last
  if (!isFacingCamera(yaw, rest) || !previous || Math.abs(yaw - previous.yaw) > YAW_DEGREES.steady)
    return continueChallenge(challenge)
  if (turns.length === 0) return passChallenge('frontal', time)
  const isFrontal = rest === undefined || Math.abs(yaw - rest) <= YAW_DEGREES.frontal
  const frontal = isFrontal ? serializeFaceView(createFaceView(face)) : challenge.frontal
  return continueChallenge(
    { ...challenge, phase: 'pause', since: time, rest: rest ?? yaw, frontal },
    'frontal',
  )
}

function advancePausePhase(challenge: ObservedChallenge): ChallengeProgress {
  const { yaw, time } = challenge.last
  if (Math.abs(yaw - challenge.rest!) >= YAW_DEGREES.deviation) return failChallenge('too-early', time)
  const isTurnDue = time >= challenge.since + challenge.turns[0].pause
  return continueChallenge(isTurnDue ? { ...challenge, phase: 'turn', since: time } : challenge)
}

function advanceTurnPhase(challenge: ObservedChallenge, face: ChallengeFace): ChallengeProgress {
  const { turns, since, rest, frontal, last } = challenge
  const sign = turns[0].side === 'left' ? 1 : -1
  const angle = sign * (last.yaw - rest!)
  if (angle <= -YAW_DEGREES.deviation) return failChallenge('wrong-way', last.time)
  if (angle < YAW_DEGREES.turn) return continueChallenge(challenge)
  if (last.time - since < TIMING_MS.minReaction && angle >= YAW_DEGREES.deviation)
    return failChallenge('too-early', last.time)
  const hasParallax = isHeadTurn(measureParallax(frontal!, createFaceView(face)), sign * angle)
  if (!hasParallax) {
    // A wide turn occludes too much of the face for registration, but a frame of the return movement may
    // qualify.
    const progress = continueChallenge({ ...challenge, flat: true })
    return angle > YAW_DEGREES.wide ? { ...progress, prompt: 'centre' } : progress
  }
  if (turns.length === 1) return passChallenge('turned', last.time)
  return continueChallenge(
    { turns: turns.slice(1), phase: 'centre', since: last.time, rest, frontal, last },
    'turned',
  )
}

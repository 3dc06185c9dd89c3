/**
 * The liveness check at a camera, frame by frame: the passive check, then as many head turns as its result and the
 * caller require. Its state is plain JSON, and must be encrypted before it leaves the server.
 */
import type { Random } from '../../core/index.ts'
import { getCameraAdvice } from '../camera-advice.ts'
import type { Embedding } from '../embedding/embedding.ts'
import type { Face } from '../face.ts'
import type { Region } from '../region.ts'
import {
  advanceChallenge,
  type Challenge,
  type ChallengeProgress,
  type ChallengePrompt,
  createChallenge,
  getPrompt,
  isOverdue,
  type LivenessFailure,
  observeHead,
  TURN_COUNT,
} from './challenge.ts'
import type { ChallengeFace } from './face-view.ts'
import {
  advancePassiveCheck,
  EMPTY_PASSIVE_CHECK,
  type PassiveCheck,
  type PassiveResult,
  type PassiveSample,
} from './passive-check.ts'
import { findNearestFace, findProminentFace } from './subject.ts'

export interface LivenessRequirement {
  /** The number of turns to ask for if the passive check passes. */
  readonly headTurns: number
  /** Whether the person is exempt from head turns. They are then never asked to turn. */
  readonly exempt: boolean
}

/** What a passed session showed. */
export interface LivenessEvidence {
  readonly passive: PassiveResult
  readonly turnCount: number
}

export interface LivenessSession {
  readonly requirement: LivenessRequirement
  readonly passive: PassiveCheck
  /** Until the passive check is complete, it holds the most turns that can be required. */
  readonly challenge: Challenge
}

export type FrameFace = Face & ChallengeFace

/** The networks, bound to one frame. Each runs only if the session needs its result. */
export interface FrameAnalyzer {
  readonly width: number
  detectFaces(): Promise<readonly FrameFace[]>
  /** Refits the face that filled `region` in the previous frame. Returns undefined if it is gone. */
  trackFace(region: Region): Promise<FrameFace | undefined>
  /** Returns undefined if the passive liveness network is not installed. */
  scoreLiveness(face: FrameFace): Promise<PassiveSample | undefined>
  embedFace(face: FrameFace, descriptor: string): Promise<Embedding>
}

export interface FrameRequest {
  readonly session: LivenessSession
  /** When the frame arrived. */
  readonly time: number
  /** The embedding models for a frontal frame. A turned frame is only checked for a face swap, with the first. */
  readonly descriptors: readonly string[]
}

export interface FrameResult {
  readonly session: LivenessSession
  readonly prompt: ChallengePrompt
  /** Set if the session has failed. */
  readonly failure?: LivenessFailure | 'several-faces'
  /** Set if the session has passed. */
  readonly evidence?: LivenessEvidence
  /** Set if the frame is kept. Frontal frames form the probe, and all kept frames must match one person. */
  readonly kept?: { readonly isFrontal: boolean; readonly embeddings: readonly Embedding[] }
  /** An instruction that corrects a problem with the image. */
  readonly advice?: string
  /** The error of the passive liveness network, if it failed on this frame. */
  readonly passiveError?: string
}

/** The depth test of one turn stops a still image. Each further turn halves the chance of a recording. */
const MIN_TURN_COUNTS: Record<PassiveResult, number> = {
  live: 0,
  still: 1,
  doubtful: TURN_COUNT,
  unavailable: TURN_COUNT,
  spoof: 5,
}
/** The passive check waits while the head is turned further than this many degrees from the camera. */
const MAX_PASSIVE_YAW = 25

export const getRequiredTurnCount = (passive: PassiveResult, headTurns: number): number =>
  Math.max(headTurns, MIN_TURN_COUNTS[passive])

const getTurnCount = (passive: PassiveResult, { headTurns, exempt }: LivenessRequirement): number =>
  exempt ? 0 : getRequiredTurnCount(passive, headTurns)

export const createLivenessSession = (
  requirement: LivenessRequirement,
  random: Random,
  now: number,
): LivenessSession => ({
  requirement,
  passive: EMPTY_PASSIVE_CHECK,
  challenge: createChallenge(random, now, MIN_TURN_COUNTS.spoof),
})

/**
 * Until the turns begin, the subject is the most prominent face, which may change as people step up. From then on it
 * is tracked, and other faces are ignored.
 */
async function locateSubject(
  frame: FrameAnalyzer,
  { last, rest }: Challenge,
): Promise<FrameFace | 'several-faces' | undefined> {
  if (rest !== undefined)
    return (await frame.trackFace(last!)) ?? findNearestFace(await frame.detectFaces(), last!)
  const faces = await frame.detectFaces()
  if (faces.length === 0) return undefined
  return findProminentFace(faces, frame.width) ?? (last && findNearestFace(faces, last)) ?? 'several-faces'
}

type SessionProgress = ChallengeProgress &
  Pick<LivenessSession, 'passive'> &
  Pick<FrameResult, 'passiveError'>

async function advancePassivePhase(
  frame: FrameAnalyzer,
  { requirement, passive: previous, challenge }: LivenessSession,
  face: FrameFace,
  time: number,
): Promise<SessionProgress> {
  const waiting = {
    challenge: observeHead(challenge, face, time),
    status: 'going',
    prompt: 'centre',
  } as const
  if (Math.abs(face.pose.yaw) > MAX_PASSIVE_YAW) return { ...waiting, passive: previous }
  let passiveError: string | undefined
  const sample = await frame.scoreLiveness(face).catch((error: Error) => void (passiveError = error.message))
  const { check: passive, keep } = sample
    ? advancePassiveCheck(previous, sample, getTurnCount('live', requirement) > 0)
    : { check: { ...previous, result: 'unavailable' as const }, keep: false }
  const fields = { passive, passiveError, ...(keep && { keep: 'frontal' as const }) }
  if (!passive.result) return { ...waiting, ...fields }
  const turns = challenge.turns.slice(0, getTurnCount(passive.result, requirement))
  if (turns.length === 0 && passive.result === 'live') return { ...waiting, ...fields, status: 'passed' }
  return { ...advanceChallenge({ ...challenge, turns }, face, time), ...fields }
}

/** Evaluates one frame. */
export async function advanceLivenessSession(
  frame: FrameAnalyzer,
  { session: previous, time, descriptors }: FrameRequest,
): Promise<FrameResult> {
  const unchanged = { session: previous, prompt: getPrompt(previous.challenge) }
  const face = await locateSubject(frame, previous.challenge)
  if (!face) return unchanged
  if (face === 'several-faces') return { ...unchanged, failure: face }
  const { challenge, passive, status, prompt, reason, keep, passiveError }: SessionProgress =
    previous.passive.result || isOverdue(previous.challenge, time)
      ? { ...advanceChallenge(previous.challenge, face, time), passive: previous.passive }
      : await advancePassivePhase(frame, previous, face, time)
  if (status === 'failed') return { ...unchanged, failure: reason, passiveError }
  const { requirement } = previous
  const [problem] = face.quality.problems
  const isFrontal = keep === 'frontal'
  return {
    session: { requirement, passive, challenge },
    prompt,
    passiveError,
    evidence:
      status === 'passed'
        ? { passive: passive.result!, turnCount: getTurnCount(passive.result!, requirement) }
        : undefined,
    kept: keep && {
      isFrontal,
      embeddings: await Array.fromAsync(isFrontal ? descriptors : descriptors.slice(0, 1), (descriptor) =>
        frame.embedFace(face, descriptor),
      ),
    },
    advice: problem && challenge.rest === undefined ? getCameraAdvice(problem, face.pose) : undefined,
  }
}

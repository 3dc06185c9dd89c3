/** Runs liveness sessions on a simulated clock, with frames of a print, a person or a recording. */
import type { Random } from '../../src/core/random.ts'
import type { Challenge, ChallengePrompt } from '../../src/face/liveness/challenge.ts'
import {
  advanceLivenessSession,
  createLivenessSession,
  type FrameResult,
} from '../../src/face/liveness/session.ts'
import type { Picture } from '../../src/image/picture.ts'
import { openFrame } from '../../src/workflows/liveness-frame.ts'
import { decodePhoto, type Photo, readPhoto } from '../../src/workflows/read-photo.ts'
import { type ClipName, readClipFrames } from './clips.ts'
import { type Print, renderPrint } from './prints.ts'

/** Returns the camera's frame at `time`, given the prompt on the screen, or undefined to give up. */
export type FrameSource<Frame = Picture> = (
  prompt: ChallengePrompt,
  time: number,
  challenge?: Challenge,
) => Frame | undefined

/** A clip's frames from its widest right turn to its widest left, and the index of the frontal frame. */
export interface Sweep<Frame = Picture> {
  readonly frames: readonly Frame[]
  readonly middle: number
}

const SIMULATION_TIMEOUT_MS = 30_000
const SIGNS = { left: 1, right: -1 }
const RADIANS_PER_DEGREE = Math.PI / 180
const PASSING_SAMPLE = { score: 1, hash: 0, thresholds: { live: 0.5, spoof: 0.1 } }

export const detectCenterFace = async (photo: Photo) =>
  (await readPhoto(photo, { search: 'near', keep: 'centre' })).faces[0]

/** Runs one session with a frame every `interval` milliseconds. Only the turns are tested: every passive score is 1. */
export async function runChallenge(
  frameSource: FrameSource,
  random: Random,
  { interval = 125, headTurns = 3 } = {},
) {
  const steps: FrameResult[] = []
  let step: FrameResult = {
    session: createLivenessSession({ headTurns, exempt: false }, random, 0),
    prompt: 'centre',
  }
  let time = 0
  for (; !step.failure && !step.evidence && time < SIMULATION_TIMEOUT_MS; time += interval) {
    const image = frameSource(step.prompt, time, step.session.challenge)
    if (!image) break
    const frame = { ...(await openFrame(image)), scoreLiveness: async () => PASSING_SAMPLE }
    steps.push((step = await advanceLivenessSession(frame, { session: step.session, time, descriptors: [] })))
  }
  const turnCount = steps.filter(({ kept }) => kept?.isFrontal === false).length
  return { passed: step.evidence !== undefined, reason: step.failure, turnCount, time, steps }
}

/** Rotates `print` in the prompted direction until the turn is accepted, for at most five steps. */
export function createPrintSource(print: Print, random: Random): FrameSource {
  const stepDegrees = 9 + 4 * random()
  const jitter = (size: number) => size * (2 * random() - 1)
  const frames = new Map<number, Picture>()
  const renderFrame = (turnStep: number) => {
    const shifted = print.kind === 'shifted'
    const yaw = shifted ? 0 : turnStep * stepDegrees * RADIANS_PER_DEGREE
    const x = (shifted ? 0.12 * turnStep : 0) + jitter(0.02)
    return renderPrint(print, { yaw, pitch: jitter(0.06), roll: jitter(0.04), x, y: jitter(0.02) })
  }
  let turnStep = 0
  return (_prompt, _time, challenge) => {
    const isTurning = challenge!.phase === 'turn'
    if (isTurning && Math.abs(turnStep) === 5) return undefined
    turnStep += isTurning ? SIGNS[challenge!.turns[0].side] : -Math.sign(turnStep)
    return frames.getOrInsertComputed(turnStep, renderFrame)
  }
}

export const decodeFrames = (frames: readonly Buffer[]): Promise<Picture[]> =>
  Array.fromAsync(frames, (frame) => decodePhoto(frame))

export async function loadSweep(name: ClipName): Promise<Sweep> {
  const { frontal, left, right } = await readClipFrames(name)
  return { frames: await decodeFrames([...right.toReversed(), frontal, ...left]), middle: right.length }
}

/** Moves through a sweep at the clip's speed, towards the prompt that was shown `reactionMs` ago. */
export function createFollowingSource<Frame>(
  { frames, middle }: Sweep<Frame>,
  reactionMs = 400,
): FrameSource<Frame> {
  const prompts: { prompt: ChallengePrompt; time: number }[] = []
  let position = middle
  return (prompt, time) => {
    const maxStep = (time - (prompts.at(-1)?.time ?? time)) / 100
    prompts.push({ prompt, time })
    const currentPrompt = prompts.findLast((entry) => entry.time <= time - reactionMs)?.prompt ?? 'centre'
    const target = { left: frames.length - 1, centre: middle, right: 0 }[currentPrompt]
    position += Math.max(-maxStep, Math.min(maxStep, target - position))
    return frames[Math.round(position)]
  }
}

/** Loops `frames` at 100 ms a frame from index `start`, ignoring the prompts. */
export const createReplaySource =
  (frames: readonly Picture[], start: number): FrameSource =>
  (_, time) =>
    frames[Math.floor(start + time / 100) % frames.length]

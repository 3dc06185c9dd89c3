import * as fc from 'fast-check'
import { beforeAll, describe, expect, it } from 'vitest'
import { createSeededRandom } from '../../src/core/random.ts'
import { TURN_COUNT } from '../../src/face/liveness/challenge.ts'
import { isHeadTurn } from '../../src/face/liveness/parallax.ts'
import { advanceLivenessSession } from '../../src/face/liveness/session.ts'
import { findProminentFace } from '../../src/face/liveness/subject.ts'
import { warp } from '../../src/image/warp.ts'
import { readPicture } from '../../src/platform/node/images/image-file.ts'
import { openFrame } from '../../src/workflows/liveness-frame.ts'
import {
  createFollowingSource,
  createPrintSource,
  createReplaySource,
  decodeFrames,
  detectCenterFace,
  type FrameSource,
  loadSweep,
  runChallenge,
  type Sweep,
} from '../support/challenges.ts'
import { createChallengeRandom, createTurnSequence, noClips, readClipFrames } from '../support/clips.ts'
import { createPrint, PRINT_KINDS } from '../support/prints.ts'

it('takes the person in front of a queue as the subject, and nobody of two side by side', () => {
  const createFace = (center: number, side: number) => ({
    box: { x: center - side / 2, y: 100, width: side, height: side },
  })
  const front = createFace(320, 200)
  expect(findProminentFace([createFace(510, 190), front, createFace(150, 120)], 640)).toBe(front)
  expect(findProminentFace([createFace(210, 200), createFace(430, 190)], 640)).toBeUndefined()
})

it('accepts a large residual only from a large turn', () => {
  const parallax = { angle: 9.5, sheetError: 0.073, headError: 0.057 }
  expect([12, 25, -25].map((yawChange) => isHeadTurn(parallax, yawChange))).toEqual([false, true, false])
})

describe.skipIf(noClips)('the liveness challenge', { timeout: 120_000 }, () => {
  let sweep: Sweep
  beforeAll(async () => void (sweep = await loadSweep('woman')), 60_000)
  const getFrame = (offset: number) => sweep.frames[sweep.middle + offset]
  const getFailureReason = async (frameSource: FrameSource) =>
    (await runChallenge(frameSource, createChallengeRandom(['left']))).reason

  it.each(['woman', 'webcam'] as const)(
    'passes the %s clip when it follows any prompts, at 6 to 10 frames a second',
    async (name) => {
      const clip = await loadSweep(name)
      const property = fc.property(fc.nat(), fc.integer({ min: 100, max: 167 }), async (seed, interval) => {
        const { passed } = await runChallenge(createFollowingSource(clip), createSeededRandom(seed), {
          interval,
        })
        expect(passed).toBe(true)
      })
      await fc.assert(property, { seed: 1, numRuns: 3 })
    },
  )

  it('keeps a frame of every turn, in a small plain state that passes once', async () => {
    const { steps, time, turnCount } = await runChallenge(createFollowingSource(sweep), createSeededRandom(1))
    expect(turnCount).toBe(TURN_COUNT)
    for (const { session } of steps) {
      expect(JSON.parse(JSON.stringify(session))).toEqual(session)
      expect(JSON.stringify(session).length).toBeLessThan(3200)
    }
    const request = { session: steps.at(-1)!.session, time, descriptors: [] }
    expect((await advanceLivenessSession(await openFrame(getFrame(0)), request)).failure).toBe('too-slow')
  })

  it('passes the looped video used as a fake camera', async () => {
    const frames = await decodeFrames(await createTurnSequence('woman', ['left']))
    for (const start of [0, 22])
      expect(
        (await runChallenge(createReplaySource(frames, start), createChallengeRandom(['left']))).passed,
      ).toBe(true)
  })

  it('keeps following its subject when someone else steps up beside them', async () => {
    const { width, height } = getFrame(0)
    const size = { width: 2 * width, height }
    const addBystander = (frame, isPresent: boolean) => {
      const scene = warp(frame, { a: 1, b: 0, x: 0, y: 0 }, size)
      if (!isPresent) return scene
      for (let y = 0; y < height; y++)
        scene.data.set(getFrame(0).data.subarray(3 * y * width, 3 * (y + 1) * width), 3 * (2 * y + 1) * width)
      return scene
    }
    const source = createFollowingSource(sweep)
    const { passed } = await runChallenge(
      (prompt, time) => addBystander(source(prompt, time), time > 0),
      createChallengeRandom(['left']),
      { headTurns: 1 },
    )
    expect(passed).toBe(true)
  })

  it('rejects a turn in the wrong direction', async () => {
    expect(
      await getFailureReason(createFollowingSource({ frames: sweep.frames.toReversed(), middle: 3 })),
    ).toBe('wrong-way')
  })

  it('rejects a turn before its prompt', async () => {
    expect(await getFailureReason((_, time) => getFrame(time < 300 ? 0 : 2))).toBe('too-early')
  })

  it('rejects a motionless head', async () => {
    expect(await getFailureReason(() => getFrame(0))).toBe('too-slow')
  })

  it('rejects a face that disappears or jumps', async () => {
    const frame = getFrame(0)
    const blank = { ...frame, data: new Uint8Array(frame.data.length) }
    const { size } = (await detectCenterFace(frame)).quality
    const moved = warp(frame, { a: 1, b: 0, x: 0.8 * size, y: 0 }, frame)
    expect(await getFailureReason((_, time) => (time > 300 && time < 2500 ? blank : frame))).toBe('lost')
    expect(await getFailureReason((_, time) => (time > 300 ? moved : frame))).toBe('jumped')
  })

  it("accepts no turn from prints, although bent prints change the mesh's yaw", async () => {
    const random = createSeededRandom(3)
    let meshTurnCount = 0
    for (const name of ['woman', 'man', 'webcam'] as const) {
      const photo = await readPicture((await readClipFrames(name)).frontal)
      const face = await detectCenterFace(photo)
      for (const kind of PRINT_KINDS) {
        const source = createPrintSource(createPrint(photo, face, kind, random), random)
        const { steps, turnCount } = await runChallenge(source, random, { interval: 160 })
        expect(turnCount).toBe(0)
        if (steps.some(({ session }) => session.challenge.flat)) meshTurnCount++
      }
    }
    expect(meshTurnCount).toBeGreaterThan(0)
  })
})

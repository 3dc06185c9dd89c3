/** Pass rates of the head-turn challenge for prints, recordings and live heads. */
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createSeededRandom, type Random } from '../../src/core/random.ts'
import { readPicture } from '../../src/platform/node/images/image-file.ts'
import {
  createFollowingSource,
  createPrintSource,
  createReplaySource,
  decodeFrames,
  detectCenterFace,
  loadSweep,
  runChallenge,
} from '../../test/support/challenges.ts'
import { CLIPS, createTurnSequence, readVideoFrames } from '../../test/support/clips.ts'
import { createPrint, PRINT_KINDS } from '../../test/support/prints.ts'
import { getDatasetPath } from '../data.ts'
import { type AccuracyGroup, type AccuracyRow, computeMean, formatRate } from './rows.ts'

type Trial = (random: Random) => ReturnType<typeof runChallenge>

const PHOTOS_PER_DATASET = 65
const REPLAY_COUNT = 50
const HEAD_TURNS = [1, 3]

/** The limits were tuned on every third person of `london` and every 24th of `lfw`, who are excluded here. */
function listHeldOutPhotos(name: 'london' | 'lfw', tuningStride: number): string[] {
  const people = readdirSync(getDatasetPath(name), { withFileTypes: true }).filter((entry) =>
    entry.isDirectory(),
  )
  return people
    .map((person) => join(getDatasetPath(name), person.name))
    .toSorted()
    .filter((_, i) => i % tuningStride !== 0)
    .map((directory) => join(directory, readdirSync(directory).toSorted()[0]))
}

async function measurePrints(): Promise<AccuracyRow[]> {
  const random = createSeededRandom(1)
  const results: { kind: string; passed: boolean; turned: boolean }[] = []
  for (const files of [listHeldOutPhotos('london', 3), listHeldOutPhotos('lfw', 24)]) {
    let usedCount = 0
    for (const file of files) {
      const photo = await readPicture(file)
      const face = await detectCenterFace(photo)
      // An attacker would choose a photo that faces the camera.
      if (!face || Math.abs(face.pose.yaw) > 12) continue
      for (const kind of PRINT_KINDS) {
        const { passed, turnCount } = await runChallenge(
          createPrintSource(createPrint(photo, face, kind, random), random),
          random,
          { interval: 160 },
        )
        results.push({ kind, passed, turned: turnCount > 0 })
      }
      if (++usedCount === PHOTOS_PER_DATASET) break
    }
  }
  const createRow = (test: string, subset: typeof results, field: 'passed' | 'turned'): AccuracyRow => ({
    test: `Liveness: ${test}`,
    ours: formatRate(subset.filter((result) => result[field]).length, subset.length),
  })
  return [
    ...PRINT_KINDS.map((kind) =>
      createRow(
        `${kind} prints passed`,
        results.filter((r) => r.kind === kind),
        'passed',
      ),
    ),
    createRow('all prints passed', results, 'passed'),
    createRow('prints that had even one turn accepted', results, 'turned'),
  ]
}

async function runTrials(test: string, count: number, runTrial: Trial): Promise<AccuracyRow> {
  const random = createSeededRandom(2)
  const seconds: number[] = []
  for (let i = 0; i < count; i++) {
    const { passed, time } = await runTrial(random)
    if (passed) seconds.push(time / 1000)
  }
  const durationNote = seconds.length > 0 ? `, in ${computeMean(seconds).toFixed(1)} s` : ''
  return { test: `Liveness: ${test}`, ours: formatRate(seconds.length, count) + durationNote }
}

async function measureLiveHeads(): Promise<AccuracyRow[]> {
  getDatasetPath('video')
  const rows: AccuracyRow[] = []
  for (const name of ['woman', 'webcam'] as const) {
    const sweep = await loadSweep(name)
    for (const headTurns of HEAD_TURNS) {
      const runTrial: Trial = (random) =>
        runChallenge(createFollowingSource(sweep, 250 + 500 * random()), random, {
          interval: 100 + 67 * random(),
          headTurns,
        })
      rows.push(
        await runTrials(`the ${name} clip passed ${headTurns} turns, following the prompts`, 50, runTrial),
      )
    }
  }
  return rows
}

async function measureReplays(): Promise<AccuracyRow[]> {
  const recordings = new Map<string, Buffer[]>()
  for (const [name, { file }] of Object.entries(CLIPS))
    recordings.set(`the ${name} clip`, await readVideoFrames(join(getDatasetPath('video'), file)))
  recordings.set('a loop cut to turn left and right', await createTurnSequence('woman', ['left', 'right']))
  const rows: AccuracyRow[] = []
  for (const [name, frames] of recordings) {
    const images = await decodeFrames(frames)
    for (const headTurns of HEAD_TURNS) {
      const runTrial: Trial = (random) =>
        runChallenge(createReplaySource(images, random() * images.length), random, { headTurns })
      rows.push(await runTrials(`${name} passed ${headTurns} turns, replayed`, REPLAY_COUNT, runTrial))
    }
  }
  return rows
}

export const livenessGroup: AccuracyGroup = {
  prints: measurePrints,
  heads: measureLiveHeads,
  replays: measureReplays,
}

/** Recognition in photographs: pairs and expressions. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parsePairs } from '../../src/datasets/pairs.ts'
import { evaluatePairs } from '../../src/evaluation/pairs.ts'
import { computeIntersectionArea } from '../../src/face/face.ts'
import { findCenterFaceIndex } from '../../src/recognition/face-selection.ts'
import { cliPath } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { runProgram } from '../harness.ts'
import { runFaceApiTask } from '../peers/face-api.ts'
import { type AccuracyGroup, type AccuracyRow, formatRate } from './rows.ts'

const LFW_SIZE = { width: 250, height: 250 }
const LFW_CENTER = { x: 120, y: 120, width: 10, height: 10 }

function runEvaluateCommand(test: string, ...args: string[]): AccuracyRow[] {
  const { correct, total } = JSON.parse(runProgram(process.execPath, cliPath, 'evaluate', ...args, '--json'))
  return [{ test, ours: formatRate(correct, total) }]
}

/**
 * The same protocol with face-api's detectors, landmarks and Euclidean distance, on the face nearest the
 * center.
 */
async function measureFaceApiPairs(): Promise<AccuracyRow[]> {
  const pairsPath = `${getDatasetPath('lfw')}-pairs.txt`
  const pairs = parsePairs(readFileSync(pairsPath), pairsPath).map(({ images, ...pair }) => ({
    ...pair,
    files: images.map(({ label, number }) =>
      join(getDatasetPath('lfw'), label, `${label}_${String(number).padStart(4, '0')}.jpg`),
    ),
  }))
  const vectors = new Map<string, number[]>()
  // The SSD detector handles the photos in which the tiny detector misses the labeled face.
  for (const detector of ['tiny', 'ssd'] as const) {
    const files = [...new Set(pairs.flatMap((pair) => pair.files))].filter((file) => !vectors.has(file))
    if (files.length === 0) break
    for (const [i, faces] of runFaceApiTask('describe', files, detector).results.entries()) {
      const face = faces[findCenterFaceIndex(faces, LFW_SIZE)]
      if (face && computeIntersectionArea(face.box, LFW_CENTER) > 0) vectors.set(files[i], face.vector)
    }
  }
  const { correct, total } = evaluatePairs(
    pairs.map(({ fold, same, files }) => {
      const [a, b] = files.map((file) => vectors.get(file))
      return { fold, same, distance: a && b ? Math.hypot(...a.map((value, j) => value - b[j])) : null }
    }),
  )
  return [{ test: 'LFW pairs, by face-api in place of facespace', ours: formatRate(correct, total) }]
}

export const photosGroup: AccuracyGroup = {
  pairs: async () =>
    runEvaluateCommand(
      'LFW pairs, the first 4 folds',
      getDatasetPath('lfw'),
      '--pairs',
      `${getDatasetPath('lfw')}-pairs.txt`,
    ),
  'face-api, which takes ten minutes': measureFaceApiPairs,
  expressions: async () =>
    runEvaluateCommand(
      'London, smiling or neutral with `gradient`, folds by person',
      getDatasetPath('london'),
      ...String.raw`--method gradient --folds 5 --label-pattern (neutral|smiling) --group-pattern (\d+)[/\\]\w+\.jpg`.split(
        ' ',
      ),
    ),
}

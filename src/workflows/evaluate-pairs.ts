/** LFW's verification protocol on a directory of photos. */
import { findPairSamples, parsePairs } from '../datasets/index.ts'
import { evaluatePairs, type PairsEvaluation } from '../evaluation/index.ts'
import { openDataset, readBytes } from '../platform/node/index.ts'
import { compareFaces, METHODS } from '../recognition/index.ts'
import { collectFaces, type PhotoReport, requireLabeledFaces } from './labeled-photos.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'

const MAX_PAIRS_BYTES = 64 * 2 ** 20

export interface PhotoPairsEvaluation extends Omit<PairsEvaluation, 'wrong'>, PhotoReport {
  readonly mistakes: { line: number; files: string[]; same: boolean; distance: number | null }[]
}

/** Runs LFW's protocol with the embedding model, on the face nearest each photo's center. */
export async function evaluatePhotoPairs(
  datasetPath: string,
  pairsPath: string,
  options: WorkflowOptions & { readonly cropped?: boolean; readonly labelPattern?: RegExp } = {},
): Promise<PhotoPairsEvaluation> {
  const pairs = parsePairs(await readBytes(pairsPath, MAX_PAIRS_BYTES), pairsPath)
  const dataset = await openDataset(datasetPath, options)
  const pairSamples = findPairSamples(pairs, dataset, pairsPath)
  const samples = [...new Set(pairSamples.flat())]
  const cropped = options.cropped || dataset.cropped
  const collected = await collectFaces(
    { ...dataset, samples },
    {
      ...pickWorkflowOptions(options),
      // One comparison decides, so the mirrored face is worth its cost with any network.
      mirror: options.mirror ?? true,
      cropped,
      keep: 'centre',
      size: METHODS.neural.size,
      describe: true,
    },
  )
  const faces = new Map(requireLabeledFaces(collected).map((face) => [face.name, face]))
  const scoredPairs = pairs.map(({ line, fold, same }, i) => {
    const files = pairSamples[i].map(({ name }) => name)
    const [a, b] = files.map((file) => faces.get(file))
    return { line, files, fold, same, distance: a && b ? compareFaces(a, b).distance : null }
  })
  const { wrong, ...result } = evaluatePairs(scoredPairs)
  return { ...result, mistakes: wrong.map((index) => scoredPairs[index]), ...collected.report, leftOut: [] }
}

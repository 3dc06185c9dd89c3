import {
  dequantizeEmbeddings,
  type EmbeddingSource,
  getEmbeddingProfile,
  requireEmbedding,
  stackEmbeddings,
} from '../face/index.ts'
import { computeThreshold } from './calibration/calibration.ts'
import { checkFalseAccept, DEFAULT_FALSE_ACCEPT } from './options.ts'

export interface Comparison {
  readonly same: boolean
  /** The cosine distance, and the largest distance that counts as the same person. */
  readonly distance: number
  readonly threshold: number
}

/**
 * Whether two faces are the same person. `falseAccept` is the target false match rate: 0.01 by default, as in
 * training.
 */
export function compareFaces(
  a: EmbeddingSource,
  b: EmbeddingSource,
  { falseAccept = DEFAULT_FALSE_ACCEPT }: { falseAccept?: number } = {},
): Comparison {
  checkFalseAccept(falseAccept)
  const { descriptor } = requireEmbedding(a)
  const { data, cols } = dequantizeEmbeddings(stackEmbeddings([a, b], descriptor))
  let distance = 0
  for (let j = 0; j < cols; j++) distance += (data[j] - data[cols + j]) ** 2 / 2
  const { impostorDistribution } = getEmbeddingProfile(descriptor)
  const threshold = falseAccept === 1 ? Infinity : computeThreshold(impostorDistribution, falseAccept, 1)
  return { same: distance <= threshold, distance, threshold }
}

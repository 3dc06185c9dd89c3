import {
  dequantizeEmbeddings,
  type Embedding,
  getEmbeddingProfile,
  stackEmbeddings,
} from '../../face/index.ts'
import { computeSquaredRowNorms, normalizeRows } from '../../linalg/index.ts'

/** The mean of one person's embeddings. */
export interface MeanEmbedding {
  /** Id of the embedding model. */
  readonly descriptor: string
  /** Normalized to unit length. */
  readonly vector: Float32Array
  /** Effective number of images: near-identical video frames count as little more than one. */
  readonly imageCount: number
}

export function computeMeanEmbedding(embeddings: readonly Embedding[]): MeanEmbedding {
  const { descriptor } = embeddings[0]
  const { data, rows, cols } = dequantizeEmbeddings(stackEmbeddings(embeddings, descriptor))
  const sum = new Float32Array(cols)
  for (let i = 0; i < rows; i++) for (let j = 0; j < cols; j++) sum[j] += data[i * cols + j]
  return computeMeanFromSum(descriptor, sum, rows)
}

/** `sum` is the sum of `count` unit vectors from the embedding model `descriptor`. */
export function computeMeanFromSum(descriptor: string, sum: ArrayLike<number>, count: number): MeanEmbedding {
  const mean = { data: Float32Array.from(sum, (value) => value / count), rows: 1, cols: sum.length }
  // For n unit vectors, 1 − |mean|² is (1 − 1/n) times their mean pairwise distance. This solves for n at `sessionDistance`.
  const spread =
    Math.max(0, 1 - computeSquaredRowNorms(mean)[0]) / getEmbeddingProfile(descriptor).sessionDistance
  return { descriptor, vector: normalizeRows(mean).data, imageCount: 1 / Math.max(1 / count, 1 - spread) }
}

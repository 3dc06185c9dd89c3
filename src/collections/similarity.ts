/** Maps distances to CompreFace's `similarity`, which its clients compare with 0.5 or more. */
import { type Embedding, getEmbeddingProfile } from '../face/index.ts'
import { compareFaces } from '../recognition/index.ts'

/** The fraction of impostors whose similarity reaches `MATCH_SIMILARITY`. */
export const FALSE_ACCEPT_RATE = 1e-3
const MATCH_SIMILARITY = 0.5
/** The odds at the typical distance between two photos of one person, which is a similarity of 0.95. */
const TYPICAL_MATCH_ODDS = 19
/** The limits on the exponent, for a threshold far above that distance and for one at or below it. */
const EXPONENT = { min: 6, max: 30 }

export interface Similarity {
  readonly similarity: number
  readonly verdict: 'known' | 'unknown'
}

/** A logistic function of the log distance, which is 0.5 at `threshold`. It is rounded down, so that it agrees with the verdict. */
export function computeSimilarity(descriptor: string, distance: number, threshold: number): Similarity {
  const margin = Math.max(0, Math.log(threshold / getEmbeddingProfile(descriptor).sessionDistance))
  const exponent = Math.min(EXPONENT.max, Math.max(EXPONENT.min, Math.log(TYPICAL_MATCH_ODDS) / margin))
  const similarity = Math.floor(1e5 / (1 + (Math.max(0, distance) / threshold) ** exponent)) / 1e5
  return { similarity, verdict: similarity >= MATCH_SIMILARITY ? 'known' : 'unknown' }
}

/** One-to-one comparison. */
export function compareEmbeddings(a: Embedding, b: Embedding): Similarity {
  const { distance, threshold } = compareFaces(a, b, { falseAccept: FALSE_ACCEPT_RATE })
  return computeSimilarity(a.descriptor, distance, threshold)
}

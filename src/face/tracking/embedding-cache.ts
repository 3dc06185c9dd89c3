/** Saves the embedding network's run on video frames in which a face has not changed. */
import { type Picture, resize } from '../../image/index.ts'
import type { EmbeddedFace } from '../embedding/embedding.ts'

/** The side to which an aligned face is reduced for the comparison. */
const SIGNATURE_SIDE = 24
/**
 * The least correlation between the gradients of two aligned faces that counts as unchanged. Different people in the
 * London set, who share one pose and one light, reach at most 0.81. Webcam frames three apart pass 0.93 in 90% of pairs.
 */
const MIN_CORRELATION = 0.93

interface Entry {
  readonly signature: Float32Array
  readonly face: EmbeddedFace
  readonly useCount: number
}

/** The horizontal and vertical differences of a grayscale `picture`, scaled to unit length. */
function computeSignature(picture: Picture): Float32Array {
  const { data } = resize(picture, { width: SIGNATURE_SIDE, height: SIGNATURE_SIDE })
  const differences: number[] = []
  for (let y = 0; y < SIGNATURE_SIDE - 1; y++) {
    for (let x = 0, i = y * SIGNATURE_SIDE; x < SIGNATURE_SIDE - 1; x++, i++)
      differences.push(data[i + 1] - data[i], data[i + SIGNATURE_SIDE] - data[i])
  }
  const norm = Math.hypot(...differences) || 1
  return Float32Array.from(differences, (value) => value / norm)
}

const isUnchanged = (a: Float32Array, b: Float32Array): boolean =>
  a.reduce((sum, value, i) => sum + value * b[i], 0) >= MIN_CORRELATION

export class EmbeddingCache {
  readonly #maxUseCount: number
  #entries: Entry[] = []

  /** One embedding serves at most `maxUseCount` consecutive frames. */
  constructor(maxUseCount: number) {
    this.#maxUseCount = maxUseCount
  }

  /** Returns the embedding of each of the next frame's aligned `pictures`, and calls `embed` for those that changed. */
  async embedFrame(
    pictures: readonly Picture[],
    embed: (index: number) => Promise<EmbeddedFace>,
  ): Promise<EmbeddedFace[]> {
    const reusable = this.#entries.filter(({ useCount }) => useCount < this.#maxUseCount)
    this.#entries = await Array.fromAsync(pictures, async (picture, index) => {
      const signature = computeSignature(picture)
      const entry = reusable.find((candidate) => isUnchanged(candidate.signature, signature))
      // An entry keeps the signature of the frame that was embedded, so gradual change adds up.
      return entry
        ? { ...entry, useCount: entry.useCount + 1 }
        : { signature, face: await embed(index), useCount: 1 }
    })
    return this.#entries.map(({ face }) => face)
  }
}

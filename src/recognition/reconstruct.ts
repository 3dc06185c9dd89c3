import { InputError } from '../core/index.ts'
import { checkPicture, drawLevels, LIGHTING_NORMALIZERS, type Picture } from '../image/index.ts'
import { dequantizeDirections, projectBytes } from '../linalg/index.ts'
import { standardizeFace } from './face.ts'
import type { Model } from './model/model.ts'
import { getFaceSpace } from './visualization.ts'

export interface Reconstruction {
  readonly components: number
  readonly picture: Picture
  /** Root mean square difference from the original, in gray levels, before rounding and clipping. */
  readonly error: number
  /** Size of the weights, at four bytes each. The eigenfaces are shared by all faces, and not counted. */
  readonly bytes: number
  /** The fraction of the original's bytes that this saves. */
  readonly saved: number
}

/**
 * Reconstructs a face as the mean face plus its leading weighted eigenfaces, once for each of `counts`.
 * `original` is the model's input: grayscale, resized, and with its illumination normalization.
 */
export function reconstruct(
  model: Model,
  image: Picture,
  counts: readonly number[] = getDefaultCounts(getFaceSpace(model).variances.length),
): { original: Picture; steps: Reconstruction[] } {
  checkPicture(image, 'The face')
  const space = getFaceSpace(model)
  const available = space.variances.length
  for (const count of counts) {
    if (!Number.isInteger(count) || count < 0 || count > available) {
      throw new InputError(
        `Cannot rebuild a face from ${count} components: the model has ${available}. Choose counts from 0 to ${available}, or train with more.`,
      )
    }
  }
  const grayscale = standardizeFace(image, model.size)
  const pixels = LIGHTING_NORMALIZERS[model.lighting](grayscale)
  const original = { ...grayscale, data: pixels }
  const weights = projectBytes(space.projection, { data: pixels, rows: 1, cols: pixels.length }).row(0)
  const eigenfaces = dequantizeDirections(space.projection)

  const face = new Float64Array(space.mean)
  const steps = counts.map((components, step) => {
    // With ascending counts, each step continues from the previous one.
    let start = counts[step - 1] ?? 0
    if (start > components) {
      face.set(space.mean)
      start = 0
    }
    for (let k = start; k < components; k++) {
      const eigenface = eigenfaces.row(k)
      for (let i = 0; i < face.length; i++) face[i] += weights[k] * eigenface[i]
    }
    const squares = face.reduce((sum, level, i) => sum + (level - pixels[i]) ** 2, 0)
    const bytes = components * Float32Array.BYTES_PER_ELEMENT
    return {
      components,
      picture: drawLevels(face, model.size),
      error: Math.sqrt(squares / pixels.length),
      bytes,
      saved: 1 - bytes / pixels.length,
    }
  })
  return { original, steps }
}

const getDefaultCounts = (available: number): number[] => [
  ...[1, 5, 10, 20, 50, 100].filter((count) => count < available),
  available,
]

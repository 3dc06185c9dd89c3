/** Face features based on histograms of gradient orientations. */
import { applyGamma, applyTanTriggs } from './lighting.ts'
import {
  computeGradients,
  normalizeGradients,
  ORIENTATION_COUNT,
  poolOrientations,
  standardizeHistograms,
} from './orientations.ts'
import type { Picture, Size } from './picture.ts'
import { blurPlane, halvePlane, type Plane, withBufferPool } from './plane.ts'
import { resize } from './resize.ts'

export const GRADIENT_INPUT_SIZE: Size = { width: 80, height: 96 }
const FINE_GRID: Size = { width: 13, height: 16 }
const COARSE_GRID: Size = { width: 10, height: 12 }

/** The lengths of the fine and coarse parts of the feature vector. */
export const GRADIENT_PART_LENGTHS: readonly number[] = [FINE_GRID, COARSE_GRID].map(
  (grid) => grid.width * grid.height * ORIENTATION_COUNT,
)
/**
 * Features are quantized to bytes around this zero point. `QUANTIZATION_SCALE` is the norm of the fine part.
 */
export const GRADIENT_ZERO_POINT = 128
const QUANTIZATION_SCALE = 1200

/** The weight of the coarse part under uniform lighting, and the lighting variation at which it is halved. */
const COARSE_WEIGHT = 0.8
const HALF_WEIGHT_VARIATION = 0.4

/**
 * The standard deviation of log brightness over twelve central patches: about 0.15 under uniform lighting.
 */
function measureLightingVariation(face: Picture): number {
  const patches = resize(face, { width: 6, height: 5 }).data
  const levels = [...patches]
    .filter((_, i) => i >= 12 && i % 6 > 0 && i % 6 < 5)
    .map((level) => Math.log(level + 2))
  const mean = levels.reduce((sum, level) => sum + level) / levels.length
  return Math.sqrt(levels.reduce((sum, level) => sum + (level - mean) ** 2, 0) / levels.length)
}

/**
 * The fine part encodes the texture after Tan–Triggs normalization, which is robust to lighting. The coarse
 * part encodes shading, which is robust to pose but not to shadows, so its weight falls as lighting variation
 * rises.
 */
export const extractGradientFeatures = (face: Picture): Uint8Array =>
  withBufferPool(() => computeFeatures(face))

const computeTextureHistograms = (levels: Plane, grid: Size): Float32Array =>
  standardizeHistograms(poolOrientations(computeGradients(applyTanTriggs(levels, 0.7, 1.4)), grid), grid)

const THUMBNAIL_SIZE: Size = { width: 32, height: 32 }
const THUMBNAIL_GRID: Size = { width: 10, height: 10 }
export const THUMBNAIL_FEATURE_COUNT: number =
  THUMBNAIL_GRID.width * THUMBNAIL_GRID.height * ORIENTATION_COUNT

/** The fine part alone, for a thumbnail of a grayscale `face`: enough to tell a face from a scene. */
export const extractThumbnailFeatures = (face: Picture): Float32Array =>
  withBufferPool(() =>
    computeTextureHistograms(applyGamma(resize(face, THUMBNAIL_SIZE)), THUMBNAIL_GRID).slice(),
  )

function computeFeatures(face: Picture): Uint8Array {
  const levels = applyGamma(face)
  const fine = computeTextureHistograms(levels, FINE_GRID)
  const coarse = standardizeHistograms(
    poolOrientations(
      normalizeGradients(computeGradients(blurPlane(halvePlane(levels), 0.5)), 1.5),
      COARSE_GRID,
    ),
    COARSE_GRID,
  )
  const weight = COARSE_WEIGHT / (1 + (measureLightingVariation(face) / HALF_WEIGHT_VARIATION) ** 4)
  const vector = new Uint8ClampedArray(fine.length + coarse.length)
  for (let i = 0; i < fine.length; i++) vector[i] = GRADIENT_ZERO_POINT + QUANTIZATION_SCALE * fine[i]
  for (let i = 0; i < coarse.length; i++)
    vector[fine.length + i] = GRADIENT_ZERO_POINT + weight * QUANTIZATION_SCALE * coarse[i]
  return new Uint8Array(vector.buffer)
}

/**
 * Synthetic faces for examples and tests. They are much easier than real faces, so do not measure accuracy on
 * them.
 */
import { createSeededRandom, InputError } from '../../core/index.ts'
import type { Picture } from '../../image/index.ts'
import { HeadSurface } from './head-surface.ts'
import {
  type Expression,
  EXPRESSIONS,
  LIGHT_SOURCES,
  type LightSource,
  type PersonTraits,
  samplePersonTraits,
  samplePose,
  type SyntheticPose,
} from './traits.ts'

export interface SyntheticOptions {
  readonly people: number
  /** Images per person. */
  readonly pictures: number
  /**
   * The same seed gives the same faces. Increasing `people` or `pictures` does not change the earlier faces.
   */
  readonly seed: number
  /** Defaults to 92. */
  readonly width?: number
  /** Defaults to 112. */
  readonly height?: number
}

export interface SyntheticFace {
  readonly label: string
  readonly picture: Picture
  /** `neutral`, `happy`, `surprised` or `sad`. */
  readonly expression: string
  /** `front`, `left`, `right`, `above` or `below`. */
  readonly lighting: string
}

interface Scene {
  readonly person: PersonTraits
  readonly expression: Expression
  readonly lighting: LightSource
  readonly pose: SyntheticPose
}

const MAX_TOTAL_PIXELS = 2 ** 30
const MAX_FACES = 1_000_000
const MAX_SIDE = 4096
const BACKGROUND_TONE = 0.42
const AMBIENT_LIGHT = 0.42

/**
 * Generates cropped grayscale faces, grouped by person. Each person's first image is neutral and lit from the
 * front.
 */
export function syntheticFaces(options: SyntheticOptions): SyntheticFace[] {
  const { people, pictures, seed, width = 92, height = 112 } = options
  checkOptions({ people, pictures, seed, width, height })
  const seeds = createSeededRandom(seed)
  const faces: SyntheticFace[] = []
  for (let personNumber = 1; personNumber <= people; personNumber++) {
    const label = `synthetic-${String(personNumber).padStart(2, '0')}`
    const random = createSeededRandom(seeds() * 2 ** 32)
    const person = samplePersonTraits(random)
    for (let imageIndex = 0; imageIndex < pictures; imageIndex++) {
      const expression = EXPRESSIONS[imageIndex % EXPRESSIONS.length]
      const lighting = LIGHT_SOURCES[imageIndex % LIGHT_SOURCES.length]
      const picture = renderFace({ person, expression, lighting, pose: samplePose(random) }, width, height)
      faces.push({ label, picture, expression: expression.name, lighting: lighting.name })
    }
  }
  return faces
}

function checkOptions({ seed, ...counts }: Required<SyntheticOptions>): void {
  if (!Number.isInteger(seed)) throw new InputError(`seed must be a whole number, not ${seed}.`)
  for (const [name, value] of Object.entries(counts)) {
    if (!Number.isInteger(value) || value < 1) {
      throw new InputError(`${name} must be a whole number of at least 1, not ${value}.`)
    }
  }
  const { people, pictures, width, height } = counts
  const faceCount = people * pictures
  if (
    faceCount > MAX_FACES ||
    Math.max(width, height) > MAX_SIDE ||
    faceCount * width * height > MAX_TOTAL_PIXELS
  ) {
    throw new InputError(
      `${faceCount} faces of ${width}×${height} are past the limit of ${MAX_FACES} faces, ${MAX_SIDE} pixels a side ` +
        `and ${MAX_TOTAL_PIXELS} pixels in all. Ask for fewer or smaller faces.`,
    )
  }
}

/**
 * Lambertian shading: brightness is the cosine of the angle between the surface normal and the light
 * direction.
 */
function renderFace({ person, expression, lighting, pose }: Scene, width: number, height: number): Picture {
  const step = Math.max(2 / height, 1.6 / width) / pose.zoom
  const surface = new HeadSurface(person, expression, pose.yawShift, step)
  const [cos, sin] = [step * Math.cos(pose.roll), step * Math.sin(pose.roll)]
  const lightNormSquared = 1 + lighting.x ** 2 + lighting.y ** 2
  const data = new Uint8ClampedArray(width * height)
  // Slopes are backward differences, so the loops start one pixel outside the image.
  const heights = new Float64Array(width + 1)
  for (let row = -1; row < height; row++) {
    for (let col = -1; col < width; col++) {
      const [offsetX, offsetY] = [col + 0.5 - width / 2, row + 0.5 - height / 2]
      const x = offsetX * cos - offsetY * sin - pose.x
      const y = offsetX * sin + offsetY * cos - pose.y
      const heightAbove = heights[col + 1]
      const surfaceHeight = (heights[col + 1] = surface.computeHeight(x, y))
      if (row < 0 || col < 0) continue

      let tone = BACKGROUND_TONE * (1 - (0.4 * offsetY) / height)
      const coverage = surface.computeCoverage(x, y)
      if (coverage > 0) {
        const slopeX = (surfaceHeight - heights[col]) / step
        const slopeY = (surfaceHeight - heightAbove) / step
        const dotProduct = 1 - slopeX * lighting.x - slopeY * lighting.y
        const cosine = dotProduct / Math.sqrt(lightNormSquared * (1 + slopeX * slopeX + slopeY * slopeY))
        const light = AMBIENT_LIGHT + (1.05 - AMBIENT_LIGHT) * Math.max(0, cosine)
        tone += coverage * (surface.computeTone(x, y) * light - tone)
      }
      data[row * width + col] = 255 * tone
    }
  }
  return { width, height, channels: 1, data: new Uint8Array(data.buffer) }
}

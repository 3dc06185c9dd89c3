/** Illumination normalization for grayscale faces. */
import type { Picture } from './picture.ts'
import { blurPlane, createPlane, type Plane } from './plane.ts'
import { withKernelArrays } from './wasm.ts'

const GAMMA_TABLE: Float32Array = Float32Array.from({ length: 256 }, (_, level) => (level + 1) ** 0.2)
/** Tan and Triggs's α, the exponent of the robust mean, and τ, the maximum output magnitude. */
const ALPHA = 0.1
const TAU = 10
/** Far below one gray level and far above rounding error, which must not be amplified. */
const EPSILON = 1e-5

/**
 * Gamma compression. It is nearly logarithmic, so multiplicative illumination becomes additive and cancels in
 * differences.
 */
export const applyGamma = (face: Picture): Plane => createPlane(face, GAMMA_TABLE)

/** Cells of the table of powers: a float32's exponent and 8 bits of its mantissa, from below `EPSILON` to 128. */
const [FIRST_CELL, CELL_COUNT] = [(127 - 17) << 8, 24 << 8]
const floatValue: Float32Array = new Float32Array(1)
const floatBits: Int32Array = new Int32Array(floatValue.buffer)
/** For each cell, the reciprocal of its lower bound, and that bound to the power α. */
let powerTable: Float64Array | undefined

function createPowerTable(): Float64Array {
  const bounds = new Float32Array(
    new Int32Array(CELL_COUNT).map((_, cell) => (FIRST_CELL + cell) << 15).buffer,
  )
  return new Float64Array(2 * CELL_COUNT).map((_, i) =>
    i % 2 ? bounds[i >> 1] ** ALPHA : 1 / bounds[i >> 1],
  )
}

/** `x` to the power α = 0.1, within 1e-13, from the table and a binomial series. `**` takes five times as long. */
function raiseToAlpha(x: number, table: Float64Array): number {
  floatValue[0] = x
  const cell = (floatBits[0] >> 15) - FIRST_CELL
  const r = x * table[2 * cell] - 1
  return table[2 * cell + 1] * (1 + r * (0.1 + r * (-0.045 + r * (0.0285 - r * 0.020_662_5))))
}

/**
 * Tan and Triggs's two-stage contrast estimate, with values clamped at τ in the second stage. Uses about 500
 * samples.
 */
function estimateRobustScale(data: Float32Array): number {
  const step = Math.ceil(data.length / 500) | 1
  const powers: number[] = []
  const table = (powerTable ??= createPowerTable())
  for (let i = 0; i < data.length; i += step) powers.push(raiseToAlpha(Math.abs(data[i]) + EPSILON, table))
  const computeClampedMean = (max: number): number => {
    let sum = 0
    for (let i = 0; i < powers.length; i++) sum += powers[i] < max ? powers[i] : max
    return sum / powers.length
  }
  return computeClampedMean(TAU ** ALPHA * computeClampedMean(Infinity)) ** (1 / ALPHA)
}

/**
 * Tan and Triggs (2010), after `applyGamma`: a difference of Gaussians, then contrast equalization into ±10.
 */
export function applyTanTriggs(levels: Plane, innerSigma: number, outerSigma: number): Plane {
  const filtered = blurPlane(levels, innerSigma)
  const { length } = filtered.data
  withKernelArrays(
    [filtered.data, blurPlane(levels, outerSigma).data],
    ({ subtractPlanes, applyTanh }, [detail, shading], read) => {
      subtractPlanes(detail, shading, length, EPSILON)
      applyTanh(detail, length, 1 / (TAU * estimateRobustScale(read(detail, length))), TAU)
      filtered.data.set(read(detail, length))
    },
  )
  return filtered
}

/** Histogram equalization to the range 0–255. */
function equalizeHistogram(face: Picture): Uint8Array {
  const cumulativeCounts = new Float64Array(256)
  const { data } = face
  for (let i = 0; i < data.length; i++) cumulativeCounts[data[i]]++
  for (let level = 1; level < 256; level++) cumulativeCounts[level] += cumulativeCounts[level - 1]
  const darkestCount = cumulativeCounts.find((count) => count > 0)!
  const table = new Uint8ClampedArray(
    cumulativeCounts.map((count) => (255 * (count - darkestCount)) / (face.data.length - darkestCount)),
  )
  const levels = new Uint8Array(data.length)
  for (let i = 0; i < data.length; i++) levels[i] = table[data[i]]
  return levels
}

function normalizeTanTriggs(face: Picture): Uint8Array {
  const { data } = applyTanTriggs(applyGamma(face), 1, 2)
  for (let i = 0; i < data.length; i++) data[i] = 128 + (127.5 / TAU) * data[i]
  return new Uint8Array(data)
}

/**
 * For each value of the `lighting` option, the function that returns a grayscale face's normalized levels.
 */
export const LIGHTING_NORMALIZERS = {
  none: (face: Picture): Uint8Array => face.data,
  equalise: equalizeHistogram,
  'tan-triggs': normalizeTanTriggs,
} as const

export type Lighting = keyof typeof LIGHTING_NORMALIZERS

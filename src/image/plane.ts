import { applyFilters, type Filter, getFilter } from './filter.ts'
import type { Picture, Size } from './picture.ts'

/** A single-channel float image in row-major order. */
export interface Plane extends Size {
  readonly data: Float32Array
}

/** Buffers reused across `withBufferPool` calls. `usedCount` is undefined outside such a call. */
const bufferPool: Float32Array[] = []
let usedCount: number | undefined

/** Returns an uninitialized array, from the pool if called inside `withBufferPool`. */
export function allocateFloats(length: number): Float32Array {
  if (usedCount === undefined) return new Float32Array(length)
  if (bufferPool[usedCount]?.length !== length) bufferPool[usedCount] = new Float32Array(length)
  return bufferPool[usedCount++]
}

/**
 * Runs `callback` with pooled buffers, because allocating a plane costs as much as filling it. It must not
 * return one.
 */
export function withBufferPool<Result>(callback: () => Result): Result {
  usedCount = 0
  try {
    return callback()
  } finally {
    usedCount = undefined
  }
}

/** Maps a grayscale image through a `lookupTable` of 256 values. */
export function createPlane({ width, height, data: levels }: Picture, lookupTable: Float32Array): Plane {
  const data = allocateFloats(levels.length)
  for (let i = 0; i < data.length; i++) data[i] = lookupTable[levels[i]]
  return { width, height, data }
}

function getGaussianFilter(length: number, sigma: number): Filter {
  return getFilter(`blur ${sigma}`, length, length, (index) => {
    const radius = Math.max(1, Math.round(2.5 * sigma))
    const weights = Array.from({ length: 2 * radius + 1 }, (_, k) =>
      Math.exp(-((k - radius) ** 2) / (2 * sigma * sigma)),
    )
    const total = weights.reduce((sum, weight) => sum + weight)
    return { first: index - radius, weights: weights.map((weight) => weight / total) }
  })
}

function filterPlane({ width, data: source }: Plane, horizontal: Filter, vertical: Filter): Plane {
  const data = allocateFloats(horizontal.length * vertical.length)
  applyFilters(source, { width, channels: 1 }, horizontal, vertical, data)
  return { width: horizontal.length, height: vertical.length, data }
}

/** A Gaussian blur with replicated edge pixels. */
export const blurPlane = (plane: Plane, sigma: number): Plane =>
  filterPlane(plane, getGaussianFilter(plane.width, sigma), getGaussianFilter(plane.height, sigma))

/** Downsamples by averaging 2×2 blocks. */
export function halvePlane(plane: Plane): Plane {
  const getPairFilter = (length: number): Filter =>
    getFilter('halve', length, length >> 1, (index) => ({ first: 2 * index, weights: [0.5, 0.5] }))
  return filterPlane(plane, getPairFilter(plane.width), getPairFilter(plane.height))
}

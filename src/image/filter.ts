/** Separable filters in WebAssembly SIMD. */
import { getKernels } from './wasm.ts'

/** A one-dimensional filter: `taps` source indices and weights for each of `length` output pixels. */
export interface Filter {
  readonly length: number
  readonly taps: number
  readonly sources: Int32Array
  readonly weights: Float32Array
}

const filterCache: Map<string, Filter> = new Map()
const MAX_CACHED_FILTERS = 64
/**
 * Source pixels processed at a time. A larger image is processed in horizontal bands, which bounds memory.
 */
const BAND_PIXELS = 1 << 18

/**
 * Builds or reuses a filter. `computeTaps` gives an output pixel's weights, starting at source index `first`.
 * Edge pixels are replicated.
 */
export function getFilter(
  key: string,
  sourceLength: number,
  targetLength: number,
  computeTaps: (index: number) => { first: number; weights: number[] },
): Filter {
  const cacheKey = `${key} ${sourceLength} ${targetLength}`
  let filter = filterCache.get(cacheKey)
  if (filter) return filter
  const tapsByPixel = Array.from({ length: targetLength }, (_, index) => computeTaps(index))
  const taps = tapsByPixel.reduce((max, { weights }) => Math.max(max, weights.length), 0)
  filter = {
    length: targetLength,
    taps,
    sources: new Int32Array(targetLength * taps),
    weights: new Float32Array(targetLength * taps),
  }
  for (const [index, { first, weights }] of tapsByPixel.entries()) {
    filter.weights.set(weights, index * taps)
    for (let t = 0; t < taps; t++)
      filter.sources[index * taps + t] = Math.max(0, Math.min(sourceLength - 1, first + t))
  }
  if (filterCache.size === MAX_CACHED_FILTERS) filterCache.clear()
  filterCache.set(cacheKey, filter)
  return filter
}

const padToVector = (length: number): number => (length + 3) & ~3

/** Filters `source` vertically and then horizontally into `target`. */
export function applyFilters(
  source: Float32Array | Uint8Array,
  { width, channels }: { width: number; channels: number },
  horizontal: Filter,
  vertical: Filter,
  target: Float32Array | Uint8ClampedArray,
): void {
  const [inLength, outLength] = [width * channels, horizontal.length * channels]
  const [inWidth, outWidth] = [padToVector(inLength), padToVector(outLength)]
  const reduction = Math.max(1, source.length / inLength / vertical.length)
  const bandHeight = Math.min(
    vertical.length,
    Math.ceil(BAND_PIXELS / Math.max(inWidth * reduction, outWidth)),
  )

  for (let firstRow = 0; firstRow < vertical.length; firstRow += bandHeight) {
    const rowCount = Math.min(bandHeight, vertical.length - firstRow)
    const sources = vertical.sources.subarray(firstRow * vertical.taps, (firstRow + rowCount) * vertical.taps)
    const top = sources[0]
    const sourceRowCount = sources[sources.length - 1] - top + 1
    // Memory layout: two planes that the steps alternate between, then the index and weight tables.
    const planeLength = Math.max(inWidth, outWidth) * padToVector(Math.max(sourceRowCount, rowCount))
    const tableLength = Math.max(sources.length, horizontal.sources.length)
    const { kernels, floats } = getKernels(2 * planeLength + 2 * tableLength)
    const { combineRows, transpose } = kernels
    const integers = new Int32Array(floats.buffer, 8 * planeLength)
    const [a, b, rowsAddress, weightsAddress] = [
      0,
      4 * planeLength,
      8 * planeLength,
      8 * planeLength + 4 * tableLength,
    ]

    const band = source.subarray(top * inLength, (top + sourceRowCount) * inLength)
    if (band.BYTES_PER_ELEMENT === 1) {
      new Uint8Array(floats.buffer, b).set(band)
      kernels.convertFromBytes(a, b, sourceRowCount, inLength)
    } else if (inWidth === inLength) floats.set(band)
    else
      for (let y = 0; y < sourceRowCount; y++)
        floats.set(band.subarray(y * inLength, (y + 1) * inLength), y * inWidth)
    for (let i = 0; i < sources.length; i++) integers[i] = sources[i] - top
    floats.set(
      vertical.weights.subarray(firstRow * vertical.taps, (firstRow + rowCount) * vertical.taps),
      weightsAddress / 4,
    )
    combineRows(b, a, 4 * inWidth, rowCount, vertical.taps, rowsAddress, weightsAddress)
    transpose(a, b, padToVector(rowCount), inWidth)
    // After transposition a pixel's channels are adjacent rows, so they can be filtered as one long row.
    integers.set(horizontal.sources)
    floats.set(horizontal.weights, weightsAddress / 4)
    combineRows(
      b,
      a,
      4 * padToVector(rowCount) * channels,
      horizontal.length,
      horizontal.taps,
      rowsAddress,
      weightsAddress,
    )
    transpose(a, b, outWidth, padToVector(rowCount))
    if (outWidth === outLength) target.set(floats.subarray(0, rowCount * outLength), firstRow * outLength)
    else
      for (let y = 0; y < rowCount; y++)
        target.set(floats.subarray(y * outWidth, y * outWidth + outLength), (firstRow + y) * outLength)
  }
}

/** Histograms of gradient orientations on a grid of cells. */
import type { Size } from './picture.ts'
import { allocateFloats, blurPlane, type Plane } from './plane.ts'
import { withKernelArrays } from './wasm.ts'

export const ORIENTATION_COUNT = 8

export interface Gradients extends Size {
  readonly dx: Float32Array
  readonly dy: Float32Array
}

function copyFloats(values: Float32Array): Float32Array {
  const copy = allocateFloats(values.length)
  copy.set(values)
  return copy
}

export function computeGradients({ width, height, data }: Plane): Gradients {
  const { length } = data
  return withKernelArrays([data, length, length], ({ computeDifferences }, [from, dx, dy], read) => {
    computeDifferences(from, dx, dy, width, height)
    return { width, height, dx: copyFloats(read(dx, length)), dy: copyFloats(read(dy, length)) }
  })
}

/**
 * Local contrast normalization, in place: divides each gradient by the Gaussian-weighted mean magnitude
 * around it.
 */
export function normalizeGradients(field: Gradients, sigma: number): Gradients {
  const { width, height, dx, dy } = field
  const magnitudes = allocateFloats(dx.length)
  let total = 0
  for (let i = 0; i < dx.length; i++) total += magnitudes[i] = Math.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
  const localMeans = blurPlane({ width, height, data: magnitudes }, sigma).data
  const regularizer = (0.1 * total) / dx.length + 1e-6
  for (let i = 0; i < dx.length; i++) {
    const gain = 1 / (localMeans[i] + regularizer)
    dx[i] *= gain
    dy[i] *= gain
  }
  return field
}

/**
 * An eight-bin orientation histogram for each cell of `grid`. Each gradient is interpolated between the two
 * nearest orientations and the four nearest cells, for robustness to small shifts and rotations.
 */
export function poolOrientations({ width, height, dx, dy }: Gradients, grid: Size): Float32Array {
  const length = grid.width * grid.height * ORIENTATION_COUNT
  const scratchLengths = [length + ORIENTATION_COUNT, (grid.height + 1) * width * ORIENTATION_COUNT]
  return withKernelArrays(
    [dx, dy, ...scratchLengths],
    ({ poolHistograms }, [dxAddress, dyAddress, cells, bands], read) => {
      poolHistograms(dxAddress, dyAddress, cells, bands, width, height, grid.width, grid.height)
      return copyFloats(read(cells, length))
    },
  )
}

/** The weight of the antisymmetric component of a face, which is mostly due to pose and lighting. */
const ASYMMETRY_WEIGHT = 0.5

/**
 * Standardizes `cells` in place, to unit norm. Square roots limit strong edges. Each cell's mean (contrast)
 * and each orientation's mean (common to all scenes) are subtracted.
 */
export function standardizeHistograms(cells: Float32Array, grid: Size): Float32Array {
  withKernelArrays([cells, cells.length], (kernels, [from, to], read) => {
    kernels.standardizeCells(from, to, grid.width, grid.height, ASYMMETRY_WEIGHT)
    cells.set(read(to, cells.length))
  })
  return cells
}

// Householder reflectors I − vvᵀ, stored one per row and zero-padded to a multiple of 4 rows and columns. Each
// group of 4 is applied at once, as I + VᵀTV with a triangular 4×4 factor T (the compact WY form).
import { addRows, computeCoefficients, transformCoefficients } from './rows'
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { addScaled, clear, computeHouseholder, dot, getAt, setAt } from './vector'

/** The size of a group's factor. It must match `reflectors.ts`. */
const FACTOR_BYTES = 128
/** A task takes as many vectors as fit in this part of the L2 cache, up to `MAX_TASK_VECTORS`. */
const TASK_BYTES = 128 << 10
const MAX_TASK_VECTORS = 16
/** QR updates the remaining columns once for this many reflectors. */
const PANEL_WIDTH = 32

/** Computes the factor that applies the 4 reflectors at `corner` in ascending order. */
function computeFactor(factor: usize, corner: usize, stride: usize, length: i32): void {
  clear(factor, 16)
  for (let r = 0; r < 4; r++) {
    setAt(factor, 5 * r, -1)
    for (let q = 0; q < r; q++)
      addScaled(factor + 32 * r, -dot(corner + r * stride, corner + q * stride, length), factor + 32 * q, 4)
  }
}

/** Applies the groups `from` to `to`, ascending or descending, to `count` vectors, rounded up to even. */
// prettier-ignore
function applyGroups(
  vectors: usize, vectorStride: usize, count: i32, reflectors: usize, stride: usize, size: i32, factors: usize, from: i32, to: i32, step: i32,
): void {
  const taskVectors = getTaskVectorCount(size)
  const tasks = (count + taskVectors - 1) / taskVectors
  startJob(Kernel.Reflect, tasks, vectors, vectorStride, count, reflectors, stride, size, factors, from, to, step)
  finishJob()
}

function getTaskVectorCount(size: i32): i32 {
  return max(2, min(MAX_TASK_VECTORS, (TASK_BYTES / 8 / size) & ~1))
}

// prettier-ignore
export function reflectTask(
  task: i32, vectors: usize, vectorStride: usize, count: i32, reflectors: usize, stride: usize, size: i32, factors: usize, from: i32, to: i32, step: i32,
): void {
  const taskVectors = getTaskVectorCount(size)
  for (let group = from; group !== to + step; group += step) {
    const corner = reflectors + 4 * group * (stride + 8)
    const length = ((size + 3) & ~3) - 4 * group
    for (let i = task * taskVectors; i < min(count, (task + 1) * taskVectors); i += 2) {
      const vector = vectors + i * vectorStride + 32 * group
      computeCoefficients(corner, stride, vector, vectorStride, length)
      transformCoefficients(factors + group * FACTOR_BYTES, step < 0)
      addRows(corner, stride, vector, vectorStride, length)
    }
  }
}

/**
 * Applies `reflectorCount` reflectors to `count` vectors, the last reflector first. Reflector j acts on the
 * indices from j + offset up to `size`; what its row holds just before them is overwritten.
 */
// prettier-ignore
export function undoReflections(
  vectors: usize, vectorStride: usize, count: i32, reflectors: usize, stride: usize, reflectorCount: i32, size: i32, offset: i32, factors: usize,
): void {
  const groupCount = (reflectorCount + 3) >> 2
  for (let group = 0; group < groupCount; group++) {
    const corner = reflectors + 4 * group * (stride + 8)
    const length = size - 4 * group
    for (let r = 0; r < 4; r++) clear(corner + r * stride, 4 * group + r < reflectorCount ? r + offset : length)
    computeFactor(factors + group * FACTOR_BYTES, corner, stride, length)
  }
  applyGroups(vectors, vectorStride, count, reflectors, stride, size, factors, groupCount - 1, 0, -1)
}

/**
 * Householder QR of `cols` columns of `length` entries, which are stored one per row of `a`. The reflectors
 * overwrite them, and R is written to the zeroed `r`.
 */
// prettier-ignore
export function factorQr(a: usize, stride: usize, length: i32, cols: i32, r: usize, rStride: usize, factors: usize): void {
  for (let panel = 0; panel < cols; panel += PANEL_WIDTH) {
    const panelEnd = min(cols, panel + PANEL_WIDTH)
    for (let first = panel; first < panelEnd; first += 4) {
      const end = min(cols, first + 4)
      for (let j = first; j < end; j++) {
        const column = a + j * stride
        const v = column + 8 * j
        for (let i = 0; i < j; i++) setAt(r + i * rStride, j, getAt(column, i))
        clear(column + 8 * first, j - first)
        setAt(r + j * rStride, j, computeHouseholder(v, length - j))
        for (let other = v + stride; other < a + end * stride; other += stride)
          addScaled(other, -dot(v, other, length - j), v, length - j)
      }
      if (end === cols) return
      const group = first >> 2
      computeFactor(factors + group * FACTOR_BYTES, a + first * (stride + 8), stride, length - first)
      applyGroups(a + end * stride, stride, panelEnd - end, a, stride, length, factors, group, group, 1)
    }
    applyGroups(a + panelEnd * stride, stride, cols - panelEnd, a, stride, length, factors, panel >> 2, (panelEnd >> 2) - 1, 1)
  }
}

// C += A·Bᵀ on packed panels. A tile is 4 rows by 2 vectors: any larger and its sums no longer fit the registers.
import {
  addIntegers,
  getPanelBytes,
  getPanelWidth,
  getStepCount,
  LINES_ARE_COLUMNS,
  pack,
  TO_INTEGERS,
} from './pack'
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { clear, dotAdd, mulAdd, setAt } from './vector'

/** A task multiplies one panel of A by this many of B. */
const SPAN = 16

/** The depth of the blocks of `multiplyRowMajor`. It must match `product.ts`. */
const BLOCK_DEPTH = 256

/**
 * C = A·B for row-major matrices in the workspace. It overwrites up to 3 rows and columns past the edges of C.
 * `allocateProductScratch` in `product.ts` allocates `scratch`.
 */
// prettier-ignore
export function multiplyRowMajor(
  c: usize, cStride: usize, a: usize, aStride: usize, b: usize, bStride: usize, rows: i32, cols: i32, depth: i32, scratch: usize,
): void {
  const blockDepth = min(depth, BLOCK_DEPTH)
  const length = (max(cols, blockDepth) + 7) & ~7
  const shift = scratch, scale = shift + 8 * length, sums = scale + 8 * length
  const left = sums + 8 * length, right = left + ((rows + 3) >> 2) * getPanelBytes(blockDepth)
  clear(scratch, 3 * length)
  for (let j = 0; j < length; j++) setAt(scale, j, 1)
  for (let i = 0; i < rows; i++) clear(c + i * cStride, cols)
  for (let k = 0; k < depth; k += BLOCK_DEPTH) {
    const steps = min(BLOCK_DEPTH, depth - k)
    pack(left, 0, a + 8 * k, aStride, rows, steps, shift, scale, sums)
    pack(right, LINES_ARE_COLUMNS, b + k * bStride, bStride, cols, steps, shift, scale, sums)
    startProduct(c, cStride, left, rows, right, cols, 0, steps)
    finishJob()
  }
}

/** Starts the product; `finishJob` completes it. If `a` is `b`, only the upper triangle is formed. */
// prettier-ignore
export function startProduct(c: usize, stride: usize, a: usize, aLines: i32, b: usize, bLines: i32, format: i32, depth: i32): void {
  const width = getPanelWidth(format)
  const aPanels = (aLines + width - 1) / width
  const bPanels = (bLines + width - 1) / width
  const tasks = aPanels * ((bPanels + SPAN - 1) / SPAN)
  startJob(Kernel.Product, tasks, c, stride, a, aPanels, b, bPanels, format, getStepCount(format, depth))
}

// prettier-ignore
export function productTask(
  task: i32, c: usize, stride: usize, a: usize, aPanels: i32, b: usize, bPanels: i32, format: i32, steps: i32,
): void {
  const width = getPanelWidth(format)
  const i = task % aPanels
  // Spans are counted from the right, so that the short one falls where the triangle is thin.
  const end = bPanels - (task / aPanels) * SPAN
  const left = a + i * getPanelBytes(steps)
  for (let j = max(end - SPAN, a === b ? i : 0); j < end; j++) {
    const tile = c + width * (i * stride + 8 * j)
    const right = b + j * getPanelBytes(steps)
    if (format & TO_INTEGERS) {
      addTile<i16>(tile, stride, left, right, steps)
      addTile<i16>(tile + 4 * stride, stride, left + 16, right, steps)
    } else addTile<f64>(tile, stride, left, right, steps)
  }
}

/** Centered bytes have a magnitude of at most 255, so 32-bit sums are exact for 16,000 steps. */
function accumulate<T>(sum: v128, a: v128, b: v128): v128 {
  return isFloat<T>() ? mulAdd(sum, a, b) : dotAdd(sum, a, b)
}

function addRow<T>(c: usize, low: v128, high: v128): void {
  if (isFloat<T>()) {
    v128.store(c, f64x2.add(v128.load(c), low))
    v128.store(c, f64x2.add(v128.load(c, 16), high), 16)
  } else {
    inline.always(addIntegers(c, low))
    inline.always(addIntegers(c + 32, high))
  }
}

// prettier-ignore
function addTile<T>(c: usize, stride: usize, a: usize, b: usize, steps: i32): void {
  let s0 = i32x4.splat(0), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0
  const end = b + 32 * steps
  do {
    const low = v128.load(b)
    const high = v128.load(b, 16)
    let x = isFloat<T>() ? v128.load64_splat(a, 0) : v128.load32_splat(a, 0)
    s0 = accumulate<T>(s0, x, low)
    s1 = accumulate<T>(s1, x, high)
    x = isFloat<T>() ? v128.load64_splat(a, 8) : v128.load32_splat(a, 4)
    s2 = accumulate<T>(s2, x, low)
    s3 = accumulate<T>(s3, x, high)
    x = isFloat<T>() ? v128.load64_splat(a, 16) : v128.load32_splat(a, 8)
    s4 = accumulate<T>(s4, x, low)
    s5 = accumulate<T>(s5, x, high)
    x = isFloat<T>() ? v128.load64_splat(a, 24) : v128.load32_splat(a, 12)
    s6 = accumulate<T>(s6, x, low)
    s7 = accumulate<T>(s7, x, high)
    a += 32
    b += 32
  } while (b < end)
  inline.always(addRow<T>(c, s0, s1))
  inline.always(addRow<T>(c + stride, s2, s3))
  inline.always(addRow<T>(c + 2 * stride, s4, s5))
  inline.always(addRow<T>(c + 3 * stride, s6, s7))
}

// Products of 4 rows of a matrix with 2 vectors, which is as many sums as the registers hold. All lengths are
// multiples of 4, so rows and vectors must be zero-padded.
import { Kernel } from './tasks'
import { finishJob, getPartCount, startJob } from './threads'
import {
  addScaled,
  clear,
  dot,
  getAt,
  mulAdd,
  setAt,
  splatHigh,
  splatLow,
  sumLanes,
  sumParts,
} from './vector'

/** One pair of coefficients per row, with a lane per vector. Each thread has its own globals. */
let pair0 = f64x2.splat(0)
let pair1 = f64x2.splat(0)
let pair2 = f64x2.splat(0)
let pair3 = f64x2.splat(0)

export function setCoefficients(first: v128, second: v128, third: v128, fourth: v128): void {
  pair0 = first
  pair1 = second
  pair2 = third
  pair3 = fourth
}

function sumLanePairs(a: v128, b: v128): v128 {
  return f64x2.add(v128.shuffle<f64>(a, b, 0, 2), v128.shuffle<f64>(a, b, 1, 3))
}

/** Sets the coefficients to the dot products of 4 rows with the vectors `x` and `x + xStride`. */
// prettier-ignore
export function computeCoefficients(row0: usize, stride: usize, x: usize, xStride: usize, length: i32): void {
  let s0 = f64x2.splat(0), s1 = s0, s2 = s0, s3 = s0, t0 = s0, t1 = s0, t2 = s0, t3 = s0
  const end = x + 8 * length
  do {
    const row1 = row0 + stride, row2 = row1 + stride, row3 = row2 + stride, z = x + xStride
    let u = v128.load(x), v = v128.load(z)
    let a = v128.load(row0); s0 = mulAdd(s0, a, u); t0 = mulAdd(t0, a, v)
    a = v128.load(row1); s1 = mulAdd(s1, a, u); t1 = mulAdd(t1, a, v)
    a = v128.load(row2); s2 = mulAdd(s2, a, u); t2 = mulAdd(t2, a, v)
    a = v128.load(row3); s3 = mulAdd(s3, a, u); t3 = mulAdd(t3, a, v)
    u = v128.load(x, 16); v = v128.load(z, 16)
    a = v128.load(row0, 16); s0 = mulAdd(s0, a, u); t0 = mulAdd(t0, a, v)
    a = v128.load(row1, 16); s1 = mulAdd(s1, a, u); t1 = mulAdd(t1, a, v)
    a = v128.load(row2, 16); s2 = mulAdd(s2, a, u); t2 = mulAdd(t2, a, v)
    a = v128.load(row3, 16); s3 = mulAdd(s3, a, u); t3 = mulAdd(t3, a, v)
    row0 += 32
    x += 32
  } while (x < end)
  pair0 = inline.always(sumLanePairs(s0, t0))
  pair1 = inline.always(sumLanePairs(s1, t1))
  pair2 = inline.always(sumLanePairs(s2, t2))
  pair3 = inline.always(sumLanePairs(s3, t3))
}

/** Adds 4 rows, times their coefficients, to the vectors `y` and `y + yStride`. */
// prettier-ignore
export function addRows(row0: usize, stride: usize, y: usize, yStride: usize, length: i32): void {
  const s0 = splatLow(pair0), s1 = splatLow(pair1), s2 = splatLow(pair2), s3 = splatLow(pair3)
  const t0 = splatHigh(pair0), t1 = splatHigh(pair1), t2 = splatHigh(pair2), t3 = splatHigh(pair3)
  const end = y + 8 * length
  do {
    const row1 = row0 + stride, row2 = row1 + stride, row3 = row2 + stride, z = y + yStride
    let a = v128.load(row0), u = mulAdd(v128.load(y), a, s0), v = mulAdd(v128.load(z), a, t0)
    a = v128.load(row1); u = mulAdd(u, a, s1); v = mulAdd(v, a, t1)
    a = v128.load(row2); u = mulAdd(u, a, s2); v = mulAdd(v, a, t2)
    a = v128.load(row3); v128.store(y, mulAdd(u, a, s3)); v128.store(z, mulAdd(v, a, t3))
    a = v128.load(row0, 16); u = mulAdd(v128.load(y, 16), a, s0); v = mulAdd(v128.load(z, 16), a, t0)
    a = v128.load(row1, 16); u = mulAdd(u, a, s1); v = mulAdd(v, a, t1)
    a = v128.load(row2, 16); u = mulAdd(u, a, s2); v = mulAdd(v, a, t2)
    a = v128.load(row3, 16); v128.store(y, mulAdd(u, a, s3), 16); v128.store(z, mulAdd(v, a, t3), 16)
    row0 += 32
    y += 32
  } while (y < end)
}

function combinePairs(weights: usize, step: usize): v128 {
  const first = mulAdd(f64x2.mul(pair0, v128.load64_splat(weights)), pair1, v128.load64_splat(weights + step))
  const second = mulAdd(first, pair2, v128.load64_splat(weights + 2 * step))
  return mulAdd(second, pair3, v128.load64_splat(weights + 3 * step))
}

/** Multiplies the coefficients by the row-major 4×4 `matrix`, or by its transpose. */
export function transformCoefficients(matrix: usize, transposed: bool): void {
  const rowStep: usize = transposed ? 8 : 32
  const columnStep: usize = transposed ? 32 : 8
  const result0 = combinePairs(matrix, columnStep)
  const result1 = combinePairs(matrix + rowStep, columnStep)
  const result2 = combinePairs(matrix + 2 * rowStep, columnStep)
  pair3 = combinePairs(matrix + 3 * rowStep, columnStep)
  pair0 = result0
  pair1 = result1
  pair2 = result2
}

/**
 * Y = AᵀAX in one pass over the rows of A, for an even `count` of vectors. The vectors of X and Y are `stride`
 * apart, like the rows. `y` must have space for 8 partial sums of `count` vectors. `isReversed` visits each half of the
 * parts backward: if passes alternate, each begins with the rows that are still cached.
 */
// prettier-ignore
export function multiplyNormal(a: usize, stride: usize, rows: i32, length: i32, x: usize, y: usize, count: i32, isReversed: bool): void {
  const parts = getPartCount(<f64>rows * length)
  startJob(Kernel.Normal, parts, parts, a, stride, rows, (length + 3) & ~3, x, y, count, isReversed ? (parts - 1) >> 1 : 0)
  finishJob()
  sumParts(y, count * stride, parts, count * <i32>(stride >> 3))
}

// prettier-ignore
export function normalTask(
  task: i32, parts: i32, a: usize, stride: usize, rows: i32, length: i32, x: usize, y: usize, count: i32, mask: i32,
): void {
  const part = task ^ mask
  const blockBytes = stride * count
  y += part * blockBytes
  clear(y, <i32>(blockBytes >> 3))
  const partRows = ((rows + parts - 1) / parts + 3) & ~3
  const end = min(rows, (part + 1) * partRows)
  let i = part * partRows
  for (; i + 4 <= end; i += 4) {
    for (let offset: usize = 0; offset < blockBytes; offset += 2 * stride) {
      computeCoefficients(a + i * stride, stride, x + offset, stride, length)
      addRows(a + i * stride, stride, y + offset, stride, length)
    }
  }
  for (; i < end; i++) {
    for (let offset: usize = 0; offset < blockBytes; offset += stride)
      addScaled(y + offset, dot(a + i * stride, x + offset, length), a + i * stride, length)
  }
}

/** The number of partial sums of `startCentering`. It must match `normal-operator.ts`. */
const CENTERING_PARTS = 4

/**
 * Starts to replace each row by (row − shift)·scale, zero-padded; `finishJob` completes it. Each part adds its
 * column sums to a row of `sums`, and its sum of squares to an entry of `squares`.
 */
// prettier-ignore
export function startCentering(
  a: usize, stride: usize, rows: i32, length: i32, shift: usize, scale: usize, sums: usize, squares: usize,
): void {
  startJob(Kernel.Center, CENTERING_PARTS, a, stride, rows, length, shift, scale, sums, squares)
}

// prettier-ignore
export function centerTask(
  part: i32, a: usize, stride: usize, rows: i32, length: i32, shift: usize, scale: usize, sums: usize, squares: usize,
): void {
  const padded = (length + 3) & ~3
  sums += part * stride
  let s0 = f64x2.splat(0), s1 = s0
  for (let i = (part * rows) / CENTERING_PARTS; i < ((part + 1) * rows) / CENTERING_PARTS; i++) {
    const row = a + i * stride
    clear(row + 8 * length, padded - length)
    for (let j: usize = 0; j < <usize>(8 * padded); j += 32) {
      const low = f64x2.mul(f64x2.sub(v128.load(row + j), v128.load(shift + j)), v128.load(scale + j))
      const high = f64x2.mul(f64x2.sub(v128.load(row + j, 16), v128.load(shift + j, 16)), v128.load(scale + j, 16))
      v128.store(row + j, low)
      v128.store(row + j, high, 16)
      v128.store(sums + j, f64x2.add(v128.load(sums + j), low))
      v128.store(sums + j, f64x2.add(v128.load(sums + j, 16), high), 16)
      s0 = mulAdd(s0, low, low)
      s1 = mulAdd(s1, high, high)
    }
  }
  setAt(squares, part, getAt(squares, part) + sumLanes(f64x2.add(s0, s1)))
}

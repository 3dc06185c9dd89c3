// Golub and Kahan's reduction of a matrix with at least as many rows as columns to an upper bidiagonal one.
import { Kernel } from './tasks'
import { finishJob, getPartCount, startJob } from './threads'
import {
  addScaled,
  clear,
  computeHouseholder,
  dot,
  getAt,
  mulAdd,
  setAt,
  setScaled,
  splatHigh,
  splatLow,
  sumLanes,
  sumParts,
} from './vector'

/**
 * Row j of the zeroed `left` receives left reflector j, from index j; row j of `a` is left holding right
 * reflector j, from index j + 1. Each step reads the matrix once. `a` and the rows of `left` are zero-padded to a
 * multiple of 4 rows and columns, and `work` is 10 zeroed rows.
 */
// prettier-ignore
export function bidiagonalize(
  a: usize, stride: usize, rows: i32, cols: i32, left: usize, leftStride: usize, diagonal: usize, offDiagonal: usize, work: usize,
): void {
  const w = work
  const v = work + stride
  // Σ aᵢⱼ·aᵢ over the rows i > j, accumulated by the previous step. With row j, it determines uᵀA.
  const weighted = work + 2 * stride
  for (let i = 0; i < rows; i++) {
    setAt(left, i, getAt(a + i * stride, 0))
    if (i > 0) addScaled(weighted, getAt(left, i), a + i * stride, cols)
  }
  for (let j = 0; j < cols; j++) {
    const remaining = cols - j - 1
    const right = 8 * (j + 1)
    const row = a + j * stride + right
    const u = left + j * leftStride
    const head = getAt(u, j)
    const beta = computeHouseholder(u + 8 * j, rows - j)
    setAt(diagonal, j, beta)
    if (remaining === 0) break
    setScaled(w + right, getAt(u, j) === 0 ? 0 : getAt(u, j) / (head - beta), weighted + right, remaining)
    addScaled(w + right, getAt(u, j), row, remaining)
    addScaled(row, -getAt(u, j), w + right, remaining)
    setAt(offDiagonal, j, computeHouseholder(row, remaining))
    setScaled(v + right, 1, row, remaining)
    setAt(w, j, 0)
    setAt(v, j, 0)
    const parts = getPartCount(<f64>(rows - j) * remaining)
    startJob(Kernel.Bidiagonal, parts, parts, a, stride, rows, cols, j + 1, u, u + leftStride, work)
    finishJob()
    sumParts(weighted + right, stride, parts, remaining)
  }
}

/** Applies both reflectors to the rows from `first` on, and writes their column `first` to `next`. */
// prettier-ignore
export function bidiagonalTask(
  part: i32, parts: i32, a: usize, stride: usize, rows: i32, cols: i32, first: i32, u: usize, next: usize, work: usize,
): void {
  // The vectors are zero before `first`, so the loops can start at an aligned column.
  const from = first & ~3
  const length = ((cols + 3) & ~3) - from
  const w = work + 8 * from, v = w + stride, sum = w + (2 + part) * stride
  const overlap = dot(w, v, length)
  const wHead = getAt(w, first - from), vHead = getAt(v, first - from)
  clear(sum, length)
  // Rows are assigned to parts in groups of eight, so that no two threads write to one cache line of `next`.
  for (let i = first & ~1; i < rows; i += 2) {
    if (((i >> 3) & (parts - 1)) !== part) continue
    const row = a + i * stride + 8 * from
    // A lane for each of two rows. A row before `first` holds a reflector, which must not change.
    const isActive = i64x2(i < first ? 0 : -1, -1)
    const wFactors = v128.and(isActive, f64x2.neg(v128.load(u + 8 * i)))
    const vFactors = v128.and(isActive, f64x2.neg(mulAdd(dotTwoRows(row, stride, v, length), wFactors, f64x2.splat(overlap))))
    const entries = f64x2(getAt(row, first - from), getAt(row + stride, first - from))
    const heads = v128.and(isActive, mulAdd(mulAdd(entries, wFactors, f64x2.splat(wHead)), vFactors, f64x2.splat(vHead)))
    v128.store(next + 8 * i, heads)
    const weights = v128.and(heads, i64x2(i > first ? -1 : 0, i + 1 > first ? -1 : 0))
    updateTwoRows(row, stride, length, w, sum, wFactors, vFactors, weights)
  }
}

// prettier-ignore
function dotTwoRows(row: usize, stride: usize, v: usize, length: i32): v128 {
  let s0 = f64x2.splat(0), s1 = s0, t0 = s0, t1 = s0
  for (const end = v + 8 * length; v < end; v += 32, row += 32) {
    const low = v128.load(v), high = v128.load(v, 16), lower = row + stride
    s0 = mulAdd(s0, low, v128.load(row))
    s1 = mulAdd(s1, high, v128.load(row, 16))
    t0 = mulAdd(t0, low, v128.load(lower))
    t1 = mulAdd(t1, high, v128.load(lower, 16))
  }
  return f64x2(sumLanes(f64x2.add(s0, s1)), sumLanes(f64x2.add(t0, t1)))
}

/** For each of two rows: row += wFactor·w + vFactor·v, and then sum += weight·row. v is `stride` after w. */
// prettier-ignore
function updateTwoRows(row: usize, stride: usize, length: i32, w: usize, sum: usize, wFactors: v128, vFactors: v128, weights: v128): void {
  const a0 = splatLow(wFactors), b0 = splatLow(vFactors), c0 = splatLow(weights)
  const a1 = splatHigh(wFactors), b1 = splatHigh(vFactors), c1 = splatHigh(weights)
  for (const end = w + 8 * length; w < end; w += 32, row += 32, sum += 32) {
    const v = w + stride, row1 = row + stride
    let wj = v128.load(w), vj = v128.load(v)
    let upper = mulAdd(mulAdd(v128.load(row), a0, wj), b0, vj), lower = mulAdd(mulAdd(v128.load(row1), a1, wj), b1, vj)
    v128.store(row, upper)
    v128.store(row1, lower)
    v128.store(sum, mulAdd(mulAdd(v128.load(sum), c0, upper), c1, lower))
    wj = v128.load(w, 16); vj = v128.load(v, 16)
    upper = mulAdd(mulAdd(v128.load(row, 16), a0, wj), b0, vj); lower = mulAdd(mulAdd(v128.load(row1, 16), a1, wj), b1, vj)
    v128.store(row, upper, 16)
    v128.store(row1, lower, 16)
    v128.store(sum, mulAdd(mulAdd(v128.load(sum, 16), c0, upper), c1, lower), 16)
  }
}

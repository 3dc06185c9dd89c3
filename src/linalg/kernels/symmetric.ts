// A symmetric matrix is stored as its upper triangle, with full 4×4 blocks on the diagonal. It and its
// vectors are zero-padded to a multiple of 4, so rows are processed four at a time and no loop has a
// remainder.
import { addRows, setCoefficients } from './rows'
import { Kernel } from './tasks'
import { finishJob, getPartCount, startJob } from './threads'
import {
  addScaled,
  getAt,
  clear,
  dot,
  computeHouseholder,
  mulAdd,
  setAt,
  setScaled,
  sumParts,
  sumLanes,
} from './vector'

/**
 * One pass over the rows from `first` on: A −= vwᵀ + wvᵀ for two pairs, then Y = AX for `count` vectors. `updates`
 * is 0, or the rows v₁, w₁, v₂ and w₂. All vectors are `stride` apart, and `y` must have space for 8 partial sums of `count` vectors.
 */
// prettier-ignore
export function runSymmetricPass(
  a: usize, stride: usize, size: i32, first: i32, updates: usize, x: usize, y: usize, count: i32,
): void {
  const padded = (size + 3) & ~3
  const from = first & ~3
  const parts = getPartCount(<f64>(padded - from) * (padded - from) * 0.5)
  startJob(Kernel.Symmetric, parts, parts, a, stride, padded, from, updates, x, y, count)
  finishJob()
  for (let c = 0; c < count; c++) sumParts(y + c * stride + 8 * from, count * stride, parts, padded - from)
}

// prettier-ignore
export function symmetricTask(
  part: i32, parts: i32, a: usize, stride: usize, size: i32, from: i32, updates: usize, x: usize, y: usize, count: i32,
): void {
  y += part * count * stride
  for (let c = 0; c < count; c++) clear(y + c * stride + 8 * from, size - from)
  // Blocks of rows are assigned round-robin, so that each part keeps the same rows as the matrix shrinks.
  for (let i = from + 4 * ((part - (from >> 2)) & (parts - 1)); i < size; i += 4 * parts) {
    const corner = a + i * stride + 8 * i
    const j = 8 * i
    if (updates) updateRows(corner, stride, size - i, updates + j)
    for (let c = 0; c < count; c++) multiplyRows(corner, stride, size - i, x + c * stride + j, y + c * stride + j)
  }
}

function loadNegated(address: usize): v128 {
  return f64x2.neg(v128.load(address))
}

// prettier-ignore
function updateRows(row: usize, stride: usize, length: i32, updates: usize): void {
  for (let v = updates; v < updates + 32; v += 16, row += 2 * stride) {
    setCoefficients(loadNegated(v + stride), loadNegated(v), loadNegated(v + 3 * stride), loadNegated(v + 2 * stride))
    addRows(updates, stride, row, stride, length)
  }
}

/** Each entry right of the diagonal block is used twice: for its row, and for its transposed position. */
// prettier-ignore
export function multiplyRows(row: usize, stride: usize, length: i32, x: usize, y: usize): void {
  const x0 = v128.load64_splat(x), x1 = v128.load64_splat(x, 8), x2 = v128.load64_splat(x, 16), x3 = v128.load64_splat(x, 24)
  let s0 = f64x2.splat(0), s1 = s0, s2 = s0, s3 = s0
  for (let j: usize = 0; j < <usize>(8 * length); j += 16, row += 16) {
    const a0 = v128.load(row), a1 = v128.load(row + stride), a2 = v128.load(row + 2 * stride), a3 = v128.load(row + 3 * stride)
    const xj = v128.load(x + j)
    s0 = mulAdd(s0, a0, xj)
    s1 = mulAdd(s1, a1, xj)
    s2 = mulAdd(s2, a2, xj)
    s3 = mulAdd(s3, a3, xj)
    if (j >= 32) v128.store(y + j, mulAdd(mulAdd(mulAdd(mulAdd(v128.load(y + j), a0, x0), a1, x1), a2, x2), a3, x3))
  }
  setAt(y, 0, getAt(y, 0) + sumLanes(s0))
  setAt(y, 1, getAt(y, 1) + sumLanes(s1))
  setAt(y, 2, getAt(y, 2) + sumLanes(s2))
  setAt(y, 3, getAt(y, 3) + sumLanes(s3))
}

/**
 * Householder reduction to a tridiagonal matrix. On return row j holds reflector j, from column j + 1. Updates
 * are deferred and applied in pairs, so each step reads the matrix once, and every second step writes it. `work`
 * is 13 zeroed rows.
 */
// prettier-ignore
export function tridiagonalize(a: usize, stride: usize, size: i32, diagonal: usize, offDiagonal: usize, work: usize): void {
  const x = work + 4 * stride
  const y = work + 5 * stride
  for (let j = 0, pendingCount = 0; j < size; j++, pendingCount++) {
    const row = a + j * stride + 8 * j
    const remaining = size - j - 1
    const right = 8 * (j + 1)
    for (let k = 0; k < 2 * pendingCount; k++)
      addScaled(row, -getAt(work + (k ^ 1) * stride, j), work + k * stride + 8 * j, remaining + 1)
    setAt(diagonal, j, getAt(row, 0))
    if (remaining === 0) break
    setAt(offDiagonal, j, computeHouseholder(row + 8, remaining))
    for (let k = 0; k < 5; k++) setAt(work + k * stride, j, 0)
    setScaled(x + right, 1, row + 8, remaining)
    runSymmetricPass(a, stride, size, j + 1, pendingCount === 2 ? work : 0, x, y, 1)
    pendingCount &= 1
    for (let k = 0; k < 2 * pendingCount; k++)
      addScaled(y + right, -dot(work + (k ^ 1) * stride + right, x + right, remaining), work + k * stride + right, remaining)
    addScaled(y + right, -0.5 * dot(y + right, x + right, remaining), x + right, remaining)
    setScaled(work + 2 * pendingCount * stride + right, 1, x + right, remaining)
    setScaled(work + (2 * pendingCount + 1) * stride + right, 1, y + right, remaining)
  }
}

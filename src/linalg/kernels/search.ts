// Kernels that compare probes with a cached matrix: projections of byte vectors, and distances to points.
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { getAt, dotAdd, sumIntegerLanes, setAt } from './vector'

const PROBES_PER_TASK = 16
const ENTRIES_PER_TASK = 1 << 16
/** 255 × 16383 × 2048 / 4 lanes stays below 2³¹. */
const CHUNK = 2048

/**
 * out += probes·weightsᵀ, exactly, for byte probes and 15-bit weights. The weights are padded with zeros to
 * a multiple of 4 rows and 8 columns.
 */
// prettier-ignore
export function projectBytes(out: usize, weights: usize, rows: i32, probes: usize, count: i32, length: i32): void {
  const tasks = (rows >> 2) * ((count + PROBES_PER_TASK - 1) / PROBES_PER_TASK)
  startJob(Kernel.ProjectBytes, tasks, out, weights, rows, probes, count, length)
  finishJob()
}

// prettier-ignore
export function projectBytesTask(task: i32, out: usize, weights: usize, rows: i32, probes: usize, count: i32, length: i32): void {
  const stride: usize = 2 * ((length + 7) & ~7)
  const row = 4 * (task % (rows >> 2))
  const first = PROBES_PER_TASK * (task / (rows >> 2))
  for (let column = 0; column < length; column += CHUNK) {
    const end = min(count, first + PROBES_PER_TASK)
    const w = weights + row * stride + 2 * column, chunk = min(CHUNK, length - column)
    for (let p = first; p < end; p += 2) {
      const sums = out + 8 * (p * rows + row), x = probes + p * length + column
      if (p + 1 < end) projectChunk<v128>(sums, 8 * rows, w, stride, x, length, chunk)
      else projectChunk<i32>(sums, 0, w, stride, x, 0, chunk)
    }
  }
}

function addSum(sum: usize, lanes: v128): void {
  setAt(sum, 0, getAt(sum, 0) + sumIntegerLanes(lanes))
}

/** Projects two probes onto 4 rows if `Width` is a vector type, or else one probe. */
// prettier-ignore
function projectChunk<Width>(sums: usize, sumStride: usize, w: usize, stride: usize, x: usize, xStride: usize, length: i32): void {
  let s0 = i32x4.splat(0), s1 = s0, s2 = s0, s3 = s0, t0 = s0, t1 = s0, t2 = s0, t3 = s0
  for (const end = x + length; x < end; x += 8, w += 16) {
    const row0 = v128.load(w), row1 = v128.load(w + stride), row2 = v128.load(w + 2 * stride), row3 = v128.load(w + 3 * stride)
    let bytes = v128.load8x8_u(x)
    s0 = dotAdd(s0, bytes, row0); s1 = dotAdd(s1, bytes, row1); s2 = dotAdd(s2, bytes, row2); s3 = dotAdd(s3, bytes, row3)
    if (!isVector<Width>()) continue
    bytes = v128.load8x8_u(x + xStride)
    t0 = dotAdd(t0, bytes, row0); t1 = dotAdd(t1, bytes, row1); t2 = dotAdd(t2, bytes, row2); t3 = dotAdd(t3, bytes, row3)
  }
  addSum(sums, s0); addSum(sums + 8, s1); addSum(sums + 16, s2); addSum(sums + 24, s3)
  if (!isVector<Width>()) return
  sums += sumStride
  addSum(sums, t0); addSum(sums + 8, t1); addSum(sums + 16, t2); addSum(sums + 24, t3)
}

/** out += coefficients·weights in float32, for `count` rows. `out` must be zeroed first. */
// prettier-ignore
export function combineWeights(out: usize, weights: usize, rows: i32, coefficients: usize, count: i32, length: i32): void {
  startJob(Kernel.CombineWeights, count, out, weights, rows, coefficients, (length + 7) & ~7)
  finishJob()
}

function scaleWeights(weights: usize, coefficient: v128): v128 {
  return f32x4.mul(coefficient, f32x4.convert_i32x4_s(v128.load16x4_s(weights)))
}

// prettier-ignore
export function combineWeightsTask(task: i32, out: usize, weights: usize, rows: i32, coefficients: usize, length: i32): void {
  const stride: usize = 2 * length
  out += 4 * task * length
  coefficients += 4 * task * rows
  for (let row = 0; row < rows; row += 4, coefficients += 16) {
    const a0 = v128.load32_splat(coefficients), a1 = v128.load32_splat(coefficients, 4), a2 = v128.load32_splat(coefficients, 8), a3 = v128.load32_splat(coefficients, 12)
    for (let sum = out, w = weights + row * stride; sum < out + 4 * length; sum += 16, w += 8) {
      const first = f32x4.add(scaleWeights(w, a0), scaleWeights(w + stride, a1))
      const second = f32x4.add(scaleWeights(w + 2 * stride, a2), scaleWeights(w + 3 * stride, a3))
      v128.store(sum, f32x4.add(v128.load(sum), f32x4.add(first, second)))
    }
  }
}

/** Writes Σ(x − y)² and Σ(x − x̄)² for two vectors of bytes. */
// prettier-ignore
export function sumByteSquares(out: usize, x: usize, y: usize, length: i32): void {
  let differences = 0.0, squares = 0.0, sum = 0.0
  let i = 0
  while (i + 8 <= length) {
    let s0 = i32x4.splat(0), s1 = s0, s2 = s0
    for (const end = min(length - 7, i + CHUNK); i < end; i += 8) {
      const entries = v128.load8x8_u(x + i)
      const difference = i16x8.sub(entries, v128.load8x8_u(y + i))
      s0 = dotAdd(s0, difference, difference)
      s1 = dotAdd(s1, entries, entries)
      s2 = i32x4.add(s2, i32x4.extadd_pairwise_i16x8_s(entries))
    }
    differences += sumIntegerLanes(s0)
    squares += sumIntegerLanes(s1)
    sum += sumIntegerLanes(s2)
  }
  for (; i < length; i++) {
    const entry = <f64>load<u8>(x + i)
    differences += (entry - load<u8>(y + i)) * (entry - load<u8>(y + i))
    squares += entry * entry
    sum += entry
  }
  setAt(out, 0, differences)
  setAt(out, 1, squares - (sum * sum) / length)
}

/** Squared distances from a probe to each point, in floats. Both are padded with zeros to a multiple of 8. */
export function computeDistances(out: usize, points: usize, count: i32, length: i32, probe: usize): void {
  const taskRows = 1 + ENTRIES_PER_TASK / length
  startJob(Kernel.Distances, (count + taskRows - 1) / taskRows, out, points, count, length, probe)
  finishJob()
}

// prettier-ignore
export function distancesTask(task: i32, out: usize, points: usize, count: i32, length: i32, probe: usize): void {
  const taskRows = 1 + ENTRIES_PER_TASK / length
  let point = points + <usize>task * taskRows * 4 * length
  for (let i = task * taskRows; i < min(count, (task + 1) * taskRows); i++) {
    let s0 = f32x4.splat(0), s1 = s0
    for (let x = probe; x < probe + 4 * length; x += 32, point += 32) {
      const low = f32x4.sub(v128.load(point), v128.load(x))
      const high = f32x4.sub(v128.load(point, 16), v128.load(x, 16))
      s0 = f32x4.add(s0, f32x4.mul(low, low))
      s1 = f32x4.add(s1, f32x4.mul(high, high))
    }
    s0 = f32x4.add(s0, s1)
    s0 = f32x4.add(s0, v128.shuffle<i64>(s0, s0, 1, 1))
    store<f32>(out + 4 * i, f32x4.extract_lane(s0, 0) + f32x4.extract_lane(s0, 1))
  }
}

// Centers a block of the input and rearranges it into the panels that `product.ts` reads. A panel is a
// sequence of 32-byte steps: one double from each of 4 lines, or two 16-bit integers from each of 8.
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'

/** Bits of `format`. Without a type bit the source holds doubles. */
export const FROM_BYTES = 1
export const FROM_FLOATS = 2
export const TO_INTEGERS = 4
export const LINES_ARE_COLUMNS = 8

const PANELS_PER_TASK = 4

export function getPanelWidth(format: i32): i32 {
  return format & TO_INTEGERS ? 8 : 4
}

export function getStepCount(format: i32, depth: i32): i32 {
  return format & TO_INTEGERS ? (depth + 1) >> 1 : depth
}

/** Panels are filled four steps at a time. */
export function getPanelBytes(steps: i32): usize {
  return 32 * ((steps + 3) & ~3)
}

/**
 * Packs (x − shift)·scale, both indexed by the block's column; for integers `shift` is 16-bit and `scale`
 * unused. When lines are columns, their sums are added to `sums`. Reads run past the block's edge, into
 * unused lanes.
 */
// prettier-ignore
export function pack(
  panels: usize, format: i32, block: usize, stride: usize, lines: i32, depth: i32, shift: usize, scale: usize, sums: usize,
): void {
  const perTask = PANELS_PER_TASK * getPanelWidth(format)
  startJob(Kernel.Pack, (lines + perTask - 1) / perTask, panels, format, block, stride, lines, depth, shift, scale, sums)
  finishJob()
}

// prettier-ignore
export function packTask(
  task: i32, panels: usize, format: i32, block: usize, stride: usize, lines: i32, depth: i32, shift: usize, scale: usize, sums: usize,
): void {
  const width = getPanelWidth(format)
  const size = format & FROM_BYTES ? 1 : format & FROM_FLOATS ? 4 : 8
  for (let p = task * PANELS_PER_TASK; p < (task + 1) * PANELS_PER_TASK && p * width < lines; p++) {
    const panel = panels + p * getPanelBytes(getStepCount(format, depth))
    const line = p * width
    if (format & LINES_ARE_COLUMNS) {
      const from = block + line * size
      const j = 8 * line
      if (format & TO_INTEGERS) packIntegerColumns(panel, from, stride, depth, shift + 2 * line, sums + j)
      else if (size === 1) packColumns<u8>(panel, from, stride, depth, shift + j, scale + j, sums + j)
      else if (size === 4) packColumns<f32>(panel, from, stride, depth, shift + j, scale + j, sums + j)
      else packColumns<f64>(panel, from, stride, depth, shift + j, scale + j, sums + j)
    } else {
      const from = block + line * stride
      if (format & TO_INTEGERS) {
        packIntegerRows(panel, from, stride, depth, shift)
        packIntegerRows(panel + 16, from + 4 * stride, stride, depth, shift)
      } else if (size === 1) packRows<u8>(panel, from, stride, depth, shift, scale)
      else if (size === 4) packRows<f32>(panel, from, stride, depth, shift, scale)
      else packRows<f64>(panel, from, stride, depth, shift, scale)
    }
  }
}

/** Loads two adjacent entries as centered and scaled doubles. */
function loadPair<T>(from: usize, shift: v128, scale: v128): v128 {
  let x: v128
  if (sizeof<T>() === 8) x = v128.load(from)
  else if (sizeof<T>() === 4) x = f64x2.promote_low_f32x4(v128.load64_zero(from))
  else x = f64x2.convert_low_i32x4_s(i32x4.extend_low_i16x8_u(v128.load8x8_u(from)))
  return f64x2.mul(f64x2.sub(x, shift), scale)
}

// prettier-ignore
function packColumns<T>(panel: usize, from: usize, stride: usize, depth: i32, shift: usize, scale: usize, sums: usize): void {
  const shift0 = v128.load(shift)
  const shift1 = v128.load(shift, 16)
  const scale0 = v128.load(scale)
  const scale1 = v128.load(scale, 16)
  let sum0 = f64x2.splat(0)
  let sum1 = sum0
  for (; depth > 0; depth--, from += stride, panel += 32) {
    const low = inline.always(loadPair<T>(from, shift0, scale0))
    const high = inline.always(loadPair<T>(from + 2 * sizeof<T>(), shift1, scale1))
    v128.store(panel, low)
    v128.store(panel, high, 16)
    sum0 = f64x2.add(sum0, low)
    sum1 = f64x2.add(sum1, high)
  }
  v128.store(sums, f64x2.add(v128.load(sums), sum0))
  v128.store(sums, f64x2.add(v128.load(sums, 16), sum1), 16)
}

function packRows<T>(panel: usize, from: usize, stride: usize, depth: i32, shift: usize, scale: usize): void {
  for (; depth > 0; depth -= 2, from += 2 * sizeof<T>(), shift += 16, scale += 16, panel += 64) {
    const r0 = inline.always(loadPair<T>(from, v128.load(shift), v128.load(scale)))
    const r1 = inline.always(loadPair<T>(from + stride, v128.load(shift), v128.load(scale)))
    const r2 = inline.always(loadPair<T>(from + 2 * stride, v128.load(shift), v128.load(scale)))
    const r3 = inline.always(loadPair<T>(from + 3 * stride, v128.load(shift), v128.load(scale)))
    v128.store(panel, v128.shuffle<f64>(r0, r1, 0, 2))
    v128.store(panel, v128.shuffle<f64>(r2, r3, 0, 2), 16)
    v128.store(panel, v128.shuffle<f64>(r0, r1, 1, 3), 32)
    v128.store(panel, v128.shuffle<f64>(r2, r3, 1, 3), 48)
  }
}

/** Loads eight adjacent bytes as centered 16-bit integers. */
function loadOctet(from: usize, shift: v128): v128 {
  return i16x8.sub(v128.load8x8_u(from), shift)
}

function packIntegerColumns(
  panel: usize,
  from: usize,
  stride: usize,
  depth: i32,
  shift: usize,
  sums: usize,
): void {
  const center = v128.load(shift)
  const zero = i32x4.splat(0)
  let sum0 = zero
  let sum1 = zero
  for (; depth > 0; depth -= 2, from += 2 * stride, panel += 32) {
    const first = loadOctet(from, center)
    const second = depth > 1 ? loadOctet(from + stride, center) : zero
    const low = v128.shuffle<i16>(first, second, 0, 8, 1, 9, 2, 10, 3, 11)
    const high = v128.shuffle<i16>(first, second, 4, 12, 5, 13, 6, 14, 7, 15)
    v128.store(panel, low)
    v128.store(panel, high, 16)
    sum0 = i32x4.add(sum0, i32x4.extadd_pairwise_i16x8_s(low))
    sum1 = i32x4.add(sum1, i32x4.extadd_pairwise_i16x8_s(high))
  }
  addIntegers(sums, sum0)
  addIntegers(sums + 32, sum1)
}

/** Half a panel: four rows, transposed in pairs of entries. */
function packIntegerRows(panel: usize, from: usize, stride: usize, depth: i32, shift: usize): void {
  for (; depth > 0; depth -= 8, from += 8, shift += 16, panel += 128) {
    const mask = i16x8.lt_s(i16x8(0, 1, 2, 3, 4, 5, 6, 7), i16x8.splat(<i16>depth))
    const r0 = v128.and(mask, loadOctet(from, v128.load(shift)))
    const r1 = v128.and(mask, loadOctet(from + stride, v128.load(shift)))
    const r2 = v128.and(mask, loadOctet(from + 2 * stride, v128.load(shift)))
    const r3 = v128.and(mask, loadOctet(from + 3 * stride, v128.load(shift)))
    const low01 = v128.shuffle<i32>(r0, r1, 0, 4, 1, 5)
    const low23 = v128.shuffle<i32>(r2, r3, 0, 4, 1, 5)
    const high01 = v128.shuffle<i32>(r0, r1, 2, 6, 3, 7)
    const high23 = v128.shuffle<i32>(r2, r3, 2, 6, 3, 7)
    v128.store(panel, v128.shuffle<i64>(low01, low23, 0, 2))
    v128.store(panel, v128.shuffle<i64>(low01, low23, 1, 3), 32)
    v128.store(panel, v128.shuffle<i64>(high01, high23, 0, 2), 64)
    v128.store(panel, v128.shuffle<i64>(high01, high23, 1, 3), 96)
  }
}

/** Adds four 32-bit integers to four doubles, which is exact below 2⁵³. */
export function addIntegers(to: usize, lanes: v128): void {
  const high = v128.shuffle<i64>(lanes, lanes, 1, 1)
  v128.store(to, f64x2.add(v128.load(to), f64x2.convert_low_i32x4_s(lanes)))
  v128.store(to, f64x2.add(v128.load(to, 16), f64x2.convert_low_i32x4_s(high)), 16)
}

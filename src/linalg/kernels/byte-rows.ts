// y = Aᵀ(Ax − offset) for a byte matrix A, in one pass over its rows. Each vector entry is split into three
// 16-bit digits (48 bits), which are multiplied as integers. That is twice as fast as converting each byte to
// a double.
import { Kernel } from './tasks'
import { finishJob, getPartCount, startJob } from './threads'
import { getAt, clear, dotAdd, sumIntegerLanes, setAt, sumParts } from './vector'

const MAX_DIGIT = 32767.0
const BASE = 2 * MAX_DIGIT
/** The number of products that a 32-bit lane can sum: 256 × 255 × 32767 < 2³¹. */
const MAX_TERMS = 256
/** Rows per block. A block is multiplied by x and then added to y while it is still in the cache. */
const BLOCK_ROWS = 128
/** Bytes of `work` per part, for a block's products and their digits. */
const PART_BYTES = 16 * BLOCK_ROWS

/** Writes the digits of x as 3 arrays of `length`, most significant first. Returns the first one's unit. */
function splitDigits(digits: usize, x: usize, length: i32): f64 {
  let largest = 1e-290
  for (let i = 0; i < length; i++) largest = max(largest, abs(getAt(x, i)))
  const scale = MAX_DIGIT / largest
  for (let i = 0; i < length; i++) {
    let remainder = getAt(x, i) * scale
    for (let digitIndex = 0; digitIndex < 3; digitIndex++) {
      const digit = nearest(remainder)
      store<i16>(digits + 2 * (digitIndex * length + i), <i32>digit)
      remainder = (remainder - digit) * BASE
    }
  }
  return 1 / scale
}

/**
 * `length` is the row stride and a multiple of 8, and a zero row must follow the last row. `y` must have
 * space for 8 partial sums of `length`, and `work` for 16 kB plus `length` + 2 doubles.
 */
export function multiplyNormalBytes(
  a: usize,
  rows: i32,
  length: i32,
  x: usize,
  offset: f64,
  y: usize,
  work: usize,
): void {
  const params = work + 8 * PART_BYTES
  setAt(params, 0, splitDigits(params + 16, x, length))
  setAt(params, 1, offset)
  const parts = getPartCount(<f64>rows * length)
  startJob(Kernel.ByteNormal, parts, parts, a, rows, length, params, y, work)
  finishJob()
  sumParts(y, 8 * length, parts, length)
}

// prettier-ignore
export function byteNormalTask(part: i32, parts: i32, a: usize, rows: i32, length: i32, params: usize, y: usize, work: usize): void {
  y += 8 * part * length
  clear(y, length)
  const products = work + part * PART_BYTES
  const digits = products + 8 * BLOCK_ROWS
  const partRows = ((rows + parts - 1) / parts + 1) & ~1
  const end = min(rows, (part + 1) * partRows)
  for (let first = part * partRows; first < end; first += BLOCK_ROWS) {
    const count = min(BLOCK_ROWS, end - first)
    const even = (count + 1) & ~1
    const block = a + <usize>first * length
    for (let i = 0; i < count; i += 2) multiplyTwoRows(products + 8 * i, block + i * length, length, params + 16)
    for (let i = 0; i < count; i++) setAt(products, i, getAt(products, i) * getAt(params, 0) - getAt(params, 1))
    addByteRows(y, block, even, length, digits, splitDigits(digits, products, even))
  }
}

function joinDigits(high: v128, middle: v128, low: v128): f64 {
  return sumIntegerLanes(high) + (sumIntegerLanes(middle) + sumIntegerLanes(low) / BASE) / BASE
}

// prettier-ignore
export function multiplyTwoRows(out: usize, row: usize, length: i32, digits: usize): void {
  clear(out, 2)
  const digitStride: usize = 2 * length
  for (const last = row + length; row < last; ) {
    let s0 = i32x4.splat(0), s1 = s0, s2 = s0, t0 = s0, t1 = s0, t2 = s0
    for (const end = min(last, row + 4 * MAX_TERMS); row < end; row += 8, digits += 16) {
      const upper = v128.load8x8_u(row), lower = v128.load8x8_u(row + length)
      let x = v128.load(digits)
      s0 = dotAdd(s0, upper, x)
      t0 = dotAdd(t0, lower, x)
      x = v128.load(digits + digitStride)
      s1 = dotAdd(s1, upper, x)
      t1 = dotAdd(t1, lower, x)
      x = v128.load(digits + 2 * digitStride)
      s2 = dotAdd(s2, upper, x)
      t2 = dotAdd(t2, lower, x)
    }
    setAt(out, 0, getAt(out, 0) + inline.always(joinDigits(s0, s1, s2)))
    setAt(out, 1, getAt(out, 1) + inline.always(joinDigits(t0, t1, t2)))
  }
}

/** Adds the four sums of each digit to four entries of y. */
function addJoinedDigits(y: usize, high: v128, middle: v128, low: v128, unit: f64): void {
  for (let half = 0; half < 2; half++, y += 16) {
    let sum = f64x2.mul(f64x2.convert_low_i32x4_s(low), f64x2.splat(1 / BASE))
    sum = f64x2.mul(f64x2.add(sum, f64x2.convert_low_i32x4_s(middle)), f64x2.splat(1 / BASE))
    sum = f64x2.mul(f64x2.add(sum, f64x2.convert_low_i32x4_s(high)), f64x2.splat(unit))
    v128.store(y, f64x2.add(v128.load(y), sum))
    high = v128.shuffle<i64>(high, high, 1, 1)
    middle = v128.shuffle<i64>(middle, middle, 1, 1)
    low = v128.shuffle<i64>(low, low, 1, 1)
  }
}

/** Adds an even number of `rows` to y, each multiplied by its coefficient in `digits`. */
// prettier-ignore
export function addByteRows(y: usize, block: usize, rows: i32, length: i32, digits: usize, unit: f64): void {
  const digitStride: usize = 2 * rows
  for (const last = block + length; block < last; block += 8, y += 64) {
    let s0 = i32x4.splat(0), s1 = s0, s2 = s0, t0 = s0, t1 = s0, t2 = s0
    for (let row = block, pair = digits; pair < digits + digitStride; row += 2 * length, pair += 4) {
      const upper = v128.load8x8_u(row), lower = v128.load8x8_u(row + length)
      const left = v128.shuffle<i16>(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11)
      const right = v128.shuffle<i16>(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15)
      let x = v128.load32_splat(pair)
      s0 = dotAdd(s0, left, x)
      t0 = dotAdd(t0, right, x)
      x = v128.load32_splat(pair + digitStride)
      s1 = dotAdd(s1, left, x)
      t1 = dotAdd(t1, right, x)
      x = v128.load32_splat(pair + 2 * digitStride)
      s2 = dotAdd(s2, left, x)
      t2 = dotAdd(t2, right, x)
    }
    inline.always(addJoinedDigits(y, s0, s1, s2, unit))
    inline.always(addJoinedDigits(y + 32, t0, t1, t2, unit))
  }
}

// Operations on vectors of doubles.

export function getAt(vector: usize, index: i32): f64 {
  return load<f64>(vector + 8 * index)
}

export function setAt(vector: usize, index: i32, value: f64): void {
  store<f64>(vector + 8 * index, value)
}

/** sum + a·b, lane by lane. The build with relaxed SIMD fuses the two operations. */
export function mulAdd(sum: v128, a: v128, b: v128): v128 {
  return ASC_FEATURE_RELAXED_SIMD ? f64x2.relaxed_madd(a, b, sum) : f64x2.add(sum, f64x2.mul(a, b))
}

export function splatLow(pair: v128): v128 {
  return v128.shuffle<f64>(pair, pair, 0, 0)
}

export function splatHigh(pair: v128): v128 {
  return v128.shuffle<f64>(pair, pair, 1, 1)
}

export function sumLanes(lanes: v128): f64 {
  return f64x2.extract_lane(lanes, 0) + f64x2.extract_lane(lanes, 1)
}

/** `mulAdd` for 16-bit integers: their products are summed in pairs into 32-bit lanes. */
export function dotAdd(sum: v128, a: v128, b: v128): v128 {
  return i32x4.add(sum, i32x4.dot_i16x8_s(a, b))
}

export function sumIntegerLanes(lanes: v128): f64 {
  const high = v128.shuffle<i64>(lanes, lanes, 1, 1)
  return sumLanes(f64x2.add(f64x2.convert_low_i32x4_s(lanes), f64x2.convert_low_i32x4_s(high)))
}

export function dot(x: usize, y: usize, length: i32): f64 {
  let s0 = f64x2.splat(0)
  let s1 = s0
  let s2 = s0
  let s3 = s0
  for (; length >= 8; length -= 8, x += 64, y += 64) {
    s0 = mulAdd(s0, v128.load(x), v128.load(y))
    s1 = mulAdd(s1, v128.load(x, 16), v128.load(y, 16))
    s2 = mulAdd(s2, v128.load(x, 32), v128.load(y, 32))
    s3 = mulAdd(s3, v128.load(x, 48), v128.load(y, 48))
  }
  let sum = sumLanes(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)))
  for (let i = 0; i < length; i++) sum += getAt(x, i) * getAt(y, i)
  return sum
}

/** y += factor·x */
export function addScaled(y: usize, factor: f64, x: usize, length: i32): void {
  const f = f64x2.splat(factor)
  for (; length >= 8; length -= 8, x += 64, y += 64) {
    v128.store(y, mulAdd(v128.load(y), f, v128.load(x)))
    v128.store(y, mulAdd(v128.load(y, 16), f, v128.load(x, 16)), 16)
    v128.store(y, mulAdd(v128.load(y, 32), f, v128.load(x, 32)), 32)
    v128.store(y, mulAdd(v128.load(y, 48), f, v128.load(x, 48)), 48)
  }
  for (let i = 0; i < length; i++) setAt(y, i, getAt(y, i) + factor * getAt(x, i))
}

/** y = factor·x */
export function setScaled(y: usize, factor: f64, x: usize, length: i32): void {
  const f = f64x2.splat(factor)
  for (; length >= 2; length -= 2, x += 16, y += 16) v128.store(y, f64x2.mul(f, v128.load(x)))
  if (length > 0) setAt(y, 0, factor * getAt(x, 0))
}

/** Zeroes a vector. On shared memory, `memory.fill` calls out of WebAssembly and is slow when short. */
export function clear(x: usize, length: i32): void {
  for (; length >= 2; length -= 2, x += 16) v128.store(x, f64x2.splat(0))
  if (length > 0) setAt(x, 0, 0)
}

/** Adds the other `parts − 1` vectors, `stride` apart, to the first. */
export function sumParts(first: usize, stride: usize, parts: i32, length: i32): void {
  for (let part = 1; part < parts; part++) addScaled(first, 1, first + part * stride, length)
}

/**
 * Replaces x by the Householder vector v for which (I − vvᵀ)x = (β, 0, …, 0), and returns β.
 * Callers scale their matrix to entries near 1, so no square overflows and one that underflows is negligible.
 */
export function computeHouseholder(x: usize, length: i32): f64 {
  const head = getAt(x, 0)
  const tail = dot(x + 8, x + 8, length - 1)
  if (tail < 1e-290) {
    clear(x, length)
    return head
  }
  const norm = sqrt(head * head + tail)
  const beta = head > 0 ? -norm : norm
  setAt(x, 0, head - beta)
  setScaled(x, 1 / sqrt(norm * (norm + abs(head))), x, length)
  return beta
}

// Separable filters on float planes. Blurring and resizing are each two rounds of a weighted sum of rows and
// a transposition. Rows are padded to a multiple of 4 entries, and planes to a multiple of 4 rows.

export { computeDifferences, poolHistograms, applyTanh, standardizeCells, subtractPlanes } from './gradients'
export { addRow, averageRow, sampleBilinear, convertToBytes } from './warp'

/** Converts `count` rows of `length` bytes to padded rows of floats. */
export function convertFromBytes(to: usize, from: usize, count: i32, length: i32): void {
  for (let i = 0; i < count; i++, from += length) {
    for (let x = 0; x < length; x += 4, to += 16)
      v128.store(to, f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(v128.load8x8_u(from + x))))
  }
}

/** Row i of `to` is the sum over t < taps of weights[i][t] × row rows[i][t] of `from`. */
// prettier-ignore
export function combineRows(to: usize, from: usize, stride: usize, count: i32, taps: i32, rows: usize, weights: usize): void {
  for (let i = 0; i < count; i++, to += stride, rows += 4 * taps, weights += 4 * taps) {
    let x: usize = 0
    // Four accumulators stay in registers across all taps.
    for (; x + 64 <= stride; x += 64) {
      let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0
      for (let t = 0; t < 4 * taps; t += 4) {
        const weight = v128.load32_splat(weights + t), source = from + load<i32>(rows + t) * stride + x
        s0 = f32x4.add(s0, f32x4.mul(weight, v128.load(source)))
        s1 = f32x4.add(s1, f32x4.mul(weight, v128.load(source, 16)))
        s2 = f32x4.add(s2, f32x4.mul(weight, v128.load(source, 32)))
        s3 = f32x4.add(s3, f32x4.mul(weight, v128.load(source, 48)))
      }
      v128.store(to + x, s0)
      v128.store(to + x, s1, 16)
      v128.store(to + x, s2, 32)
      v128.store(to + x, s3, 48)
    }
    for (; x < stride; x += 16) {
      let sum = f32x4.splat(0)
      for (let t = 0; t < 4 * taps; t += 4)
        sum = f32x4.add(sum, f32x4.mul(v128.load32_splat(weights + t), v128.load(from + load<i32>(rows + t) * stride + x)))
      v128.store(to + x, sum)
    }
  }
}

/** `height` and `width` are the padded dimensions of `from`. */
// prettier-ignore
export function transpose(to: usize, from: usize, height: i32, width: i32): void {
  const sourceStride: usize = 4 * width, targetStride: usize = 4 * height
  for (let y = 0; y < height; y += 4) {
    for (let x = 0; x < width; x += 4) {
      const source = from + y * sourceStride + 4 * x
      const r0 = v128.load(source), r1 = v128.load(source + sourceStride), r2 = v128.load(source + 2 * sourceStride), r3 = v128.load(source + 3 * sourceStride)
      const low01 = v128.shuffle<f32>(r0, r1, 0, 4, 1, 5), low23 = v128.shuffle<f32>(r2, r3, 0, 4, 1, 5)
      const high01 = v128.shuffle<f32>(r0, r1, 2, 6, 3, 7), high23 = v128.shuffle<f32>(r2, r3, 2, 6, 3, 7)
      const target = to + x * targetStride + 4 * y
      v128.store(target, v128.shuffle<f64>(low01, low23, 0, 2))
      v128.store(target + targetStride, v128.shuffle<f64>(low01, low23, 1, 3))
      v128.store(target + 2 * targetStride, v128.shuffle<f64>(high01, high23, 0, 2))
      v128.store(target + 3 * targetStride, v128.shuffle<f64>(high01, high23, 1, 3))
    }
  }
}

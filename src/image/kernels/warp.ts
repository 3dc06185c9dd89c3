// Downsampling and warping of 8-bit images with 1 or 3 channels. A pixel occupies one vector as R, G, B and
// an unused lane. Loads and stores run up to 64 bytes past their data, so the caller must pad each buffer.

/** Adds `length` bytes to the corresponding 32-bit sums. */
// prettier-ignore
export function addRow(sums: usize, row: usize, length: usize): void {
  for (const end = row + length; row < end; row += 8, sums += 32) {
    const levels = v128.load8x8_u(row)
    v128.store(sums, i32x4.add(v128.load(sums), i32x4.extend_low_i16x8_u(levels)))
    v128.store(sums, i32x4.add(v128.load(sums, 16), i32x4.extend_high_i16x8_u(levels)), 16)
  }
}

function storeBytes(to: usize, levels: v128): void {
  // Adding 2²³ leaves the rounded level in the lowest byte of each float.
  const rounded = f32x4.add(levels, f32x4.splat(8388608))
  v128.store32_lane(
    to,
    i8x16.shuffle(rounded, rounded, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12),
    0,
  )
}

/** Converts the sums of `rows` rows to the means of blocks `factor` pixels wide, and clears the sums. */
// prettier-ignore
export function averageRow(to: usize, sums: usize, width: i32, channels: i32, factor: i32, rows: i32): void {
  let from = sums
  const fullBlockScale = f32x4.splat(1 / (<f32>factor * <f32>rows))
  for (let x = 0; x < width; x += factor, to += channels) {
    const count = min(factor, width - x)
    let sum = i32x4.splat(0)
    for (let i = 0; i < count; i++, from += 4 * channels) sum = i32x4.add(sum, v128.load(from))
    storeBytes(to, f32x4.mul(f32x4.convert_i32x4_s(sum), count === factor ? fullBlockScale : f32x4.splat(1 / <f32>(count * rows))))
  }
  memory.fill(sums, 0, 4 * width * channels + 64)
}

/**
 * Adds a bilinear sample, times `gain`, to each RGB float pixel of `to`. Pixel (u, v) is sampled at (x + a·u
 * − b·v, y + b·u + a·v), where integers are source pixel centers. Samples outside the source are black if
 * `padWithBlack`, and otherwise the nearest edge pixel. The first pass starts from `offset`.
 */
// prettier-ignore
export function sampleBilinear(
  to: usize, columns: i32, rows: i32, from: usize, width: i32, height: i32, channels: i32,
  x: f64, y: f64, a: f64, b: f64, gain: f32, offset: f32, isFirstPass: bool, padWithBlack: bool,
): void {
  const stride = width * channels
  // Interleaves each channel of a pixel with that of its right neighbor, as 16-bit values.
  const pairs = channels === 3
    ? i8x16(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1)
    : i8x16(0, -1, 1, -1, 0, -1, 1, -1, 0, -1, 1, -1, -1, -1, -1, -1)
  const scale = f32x4.splat(gain / 16384), base = f32x4.splat(offset)
  const lastX = (width - 1) << 7, lastY = (height - 1) << 7
  // Positions advance in fixed point with 32 bits of fraction, of which the weights use 7.
  const ONE: f64 = 4294967296, HALF_STEP: i64 = 1 << 24
  const stepX = <i64>(a * ONE), stepY = <i64>(b * ONE)
  let nextPixel = v128.load(to)
  for (let v = 0; v < rows; v++) {
    let fixedX = <i64>((x - b * v) * ONE) + HALF_STEP, fixedY = <i64>((y + a * v) * ONE) + HALF_STEP
    for (let u = 0; u < columns; u++, to += 12, fixedX += stepX, fixedY += stepY) {
      const accumulated = isFirstPass ? base : nextPixel
      // The store below overwrites the first lane of the next pixel, so that pixel is loaded first.
      nextPixel = v128.load(to, 12)
      let px = <i32>(fixedX >> 25), py = <i32>(fixedY >> 25)
      if (<u32>px > <u32>lastX || <u32>py > <u32>lastY) {
        if (padWithBlack && (px < -64 || py < -64 || px > lastX + 64 || py > lastY + 64)) {
          v128.store(to, accumulated)
          continue
        }
        px = max(0, min(lastX, px))
        py = max(0, min(lastY, py))
      }
      const address = from + (py >> 7) * stride + (px >> 7) * channels
      const top = i8x16.swizzle(v128.load64_zero(address), pairs), bottom = i8x16.swizzle(v128.load64_zero(address + stride), pairs)
      const interpolated = i16x8.add(i16x8.shl(top, 7), i16x8.mul(i16x8.sub(bottom, top), i16x8.splat(<i16>(py & 127))))
      const levels = i32x4.dot_i16x8_s(interpolated, i32x4.splat(128 + (px & 127) * 65535))
      v128.store(to, f32x4.add(accumulated, f32x4.mul(f32x4.convert_i32x4_s(levels), scale)))
    }
  }
}

/** Rounds `count` RGB float pixels to bytes, keeping the first `channels` of each. */
export function convertToBytes(to: usize, from: usize, count: i32, channels: i32): void {
  for (let i = 0; i < count; i++, to += channels, from += 12) storeBytes(to, v128.load(from))
}

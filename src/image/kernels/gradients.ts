// Kernels for gradient orientation features. Each may read and write up to three floats past the end of its
// data.

/** a −= b, with 0 where the magnitude of the difference is below `minMagnitude`. */
export function subtractPlanes(a: usize, b: usize, count: i32, minMagnitude: f32): void {
  for (const end = a + 4 * count; a < end; a += 16, b += 16) {
    const difference = f32x4.sub(v128.load(a), v128.load(b))
    v128.store(a, v128.and(difference, f32x4.ge(f32x4.abs(difference), f32x4.splat(minMagnitude))))
  }
}

function horner(sum: v128, x: v128, term: f32): v128 {
  return f32x4.add(f32x4.mul(sum, x), f32x4.splat(term))
}

/**
 * x ← limit·tanh(gain·x). The exponential is an integer power of two times a Taylor series in the remainder,
 * which is below ln 2 / 2.
 */
// prettier-ignore
export function applyTanh(x: usize, count: i32, gain: f32, limit: f32): void {
  const one = f32x4.splat(1)
  for (const end = x + 4 * count; x < end; x += 16) {
    const exponent = f32x4.pmax(f32x4.splat(-40), f32x4.pmin(f32x4.splat(40), f32x4.mul(v128.load(x), f32x4.splat(2 * gain * Mathf.LOG2E))))
    const integerPart = f32x4.nearest(exponent)
    const t = f32x4.mul(f32x4.sub(exponent, integerPart), f32x4.splat(Mathf.LN2))
    const high = horner(horner(horner(f32x4.splat(1.0 / 720), t, 1.0 / 120), t, 1.0 / 24), t, 1.0 / 6)
    const power = i32x4.shl(i32x4.add(i32x4.trunc_sat_f32x4_s(integerPart), i32x4.splat(127)), 23)
    const e = f32x4.mul(horner(horner(horner(high, t, 0.5), t, 1), t, 1), power)
    v128.store(x, f32x4.mul(f32x4.splat(limit), f32x4.div(f32x4.sub(e, one), f32x4.add(e, one))))
  }
}

/** Central differences, and one-sided ones at the edges. */
// prettier-ignore
export function computeDifferences(from: usize, dx: usize, dy: usize, width: i32, height: i32): void {
  const stride: usize = 4 * width, last = stride - 4, step: usize = width > 1 ? 4 : 0
  for (let y = 0; y < height; y++, from += stride, dx += stride, dy += stride) {
    const above = y > 0 ? from - stride : from, below = y < height - 1 ? from + stride : from
    for (let x: usize = 0; x < stride; x += 16) {
      v128.store(dx + x, f32x4.sub(v128.load(from + x, 8), v128.load(from + x)), 4)
      v128.store(dy + x, f32x4.sub(v128.load(below + x), v128.load(above + x)))
    }
    store<f32>(dx, load<f32>(from + step) - load<f32>(from))
    store<f32>(dx + last, load<f32>(from + last) - load<f32>(from + last - step))
  }
}

/** Adds eight orientation values, multiplied by `weight`, to a cell. */
function accumulateCell(cell: usize, weight: f32, axial: v128, diagonal: v128): void {
  v128.store(cell, f32x4.add(v128.load(cell), f32x4.mul(f32x4.splat(weight), axial)))
  v128.store(cell, f32x4.add(v128.load(cell, 16), f32x4.mul(f32x4.splat(weight), diagonal)), 16)
}

/** The position of a pixel center, in cell coordinates where integers are cell centers. */
function toCellCoordinate(pixel: i32, pixels: i32, cells: i32): f64 {
  return min<f64>(cells - 1, max<f64>(0, ((pixel + 0.5) * cells) / pixels - 0.5))
}

/**
 * Pools vertically into `bands`, of rows + 1 by `width` cells, then horizontally into `cells`, which needs
 * one extra cell.
 */
// prettier-ignore
export function poolHistograms(dx: usize, dy: usize, cells: usize, bands: usize, width: i32, height: i32, columns: i32, rows: i32): void {
  const stride: usize = 32 * width, zero = f32x4.splat(0)
  memory.fill(bands, 0, (rows + 1) * stride)
  memory.fill(cells, 0, 32 * (columns * rows + 1))
  for (let y = 0; y < height; y++) {
    const position = toCellCoordinate(y, height, rows), weight = <f32>(position - floor(position))
    for (let band = bands + <i32>position * stride, end = band + stride; band < end; band += 32, dx += 4, dy += 4) {
      // Decomposes the gradient into components along the nearest axis and the nearest diagonal.
      const signedX = f32x4.mul(v128.load32_splat(dx), f32x4(1, -1, 1, -1)), signedY = f32x4.mul(v128.load32_splat(dy), f32x4(1, 1, -1, -1))
      const parallel = v128.shuffle<f32>(signedX, signedY, 0, 1, 4, 6), perpendicular = f32x4.abs(v128.shuffle<f32>(signedX, signedY, 4, 4, 0, 0))
      const axial = f32x4.pmax(zero, f32x4.sub(parallel, perpendicular))
      const diagonal = f32x4.mul(f32x4.pmax(zero, f32x4.pmin(signedX, signedY)), f32x4.splat(Mathf.SQRT2))
      accumulateCell(band, 1 - weight, axial, diagonal)
      accumulateCell(band + stride, weight, axial, diagonal)
    }
  }
  for (let x = 0; x < width; x++) {
    const position = toCellCoordinate(x, width, columns), weight = <f32>(position - floor(position))
    for (let row = 0; row < rows; row++) {
      const band = bands + row * stride + 32 * x, cell = cells + 32 * (row * columns + <i32>position)
      accumulateCell(cell, 1 - weight, v128.load(band), v128.load(band, 16))
      accumulateCell(cell + 32, weight, v128.load(band), v128.load(band, 16))
    }
  }
}

function sumLanes(lanes: v128): v128 {
  const pairs = f32x4.add(lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1))
  return f32x4.add(pairs, v128.shuffle<f32>(pairs, pairs, 1, 0, 3, 2))
}

/** See `standardizeHistograms` in orientations.ts. Overwrites `cells`, and writes the result to `to`. */
// prettier-ignore
export function standardizeCells(cells: usize, to: usize, columns: i32, rows: i32, asymmetry: f32): void {
  const bytes: usize = 32 * columns * rows
  let axial = f32x4.splat(0), diagonal = axial, squares = axial
  for (let cell = cells; cell < cells + bytes; cell += 32) {
    const low = f32x4.sqrt(v128.load(cell)), high = f32x4.sqrt(v128.load(cell, 16))
    const mean = f32x4.mul(sumLanes(f32x4.add(low, high)), f32x4.splat(0.125))
    v128.store(cell, f32x4.sub(low, mean))
    v128.store(cell, f32x4.sub(high, mean), 16)
    axial = f32x4.add(axial, v128.load(cell))
    diagonal = f32x4.add(diagonal, v128.load(cell, 16))
  }
  for (let cell = cells; cell < cells + bytes; cell += 32) accumulateCell(cell, -1 / <f32>(columns * rows), axial, diagonal)
  memory.fill(to, 0, bytes)
  for (let i = 0; i < columns * rows; i++) {
    const source = cells + 32 * i, mirrored = source + 32 * (columns - 1 - 2 * (i % columns)), cell = to + 32 * i
    const low = v128.load(mirrored), high = v128.load(mirrored, 16)
    accumulateCell(cell, 1 + asymmetry, v128.load(source), v128.load(source, 16))
    // Mirroring swaps each left-pointing orientation with its right-pointing counterpart.
    accumulateCell(cell, 1 - asymmetry, v128.shuffle<f32>(low, low, 1, 0, 2, 3), v128.shuffle<f32>(high, high, 1, 0, 3, 2))
    squares = f32x4.add(squares, f32x4.add(f32x4.mul(v128.load(cell), v128.load(cell)), f32x4.mul(v128.load(cell, 16), v128.load(cell, 16))))
  }
  const length = f32x4.sqrt(f32x4.add(sumLanes(squares), f32x4.splat(1e-9)))
  for (let position = to; position < to + bytes; position += 16) v128.store(position, f32x4.div(v128.load(position), length))
}

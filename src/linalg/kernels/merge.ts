// The merge step of divide and conquer, for `divide.ts`. Two solved halves of a block are coupled by a rank-one
// term, whose vectors come from the secular equation and are multiplied into those of the halves. Vectors are rows.
import { multiplyRowMajor } from './product'
import { getRoot, Secular, solveSecular } from './secular'
import { clear, getAt, setAt, setScaled } from './vector'

/** The rows of `work`, after those of the secular problem. `Order` and later rows hold 32-bit integers. */
export const enum Work {
  /** The rank-one term's vector, in the basis of the halves. */
  Coupling = Secular.RowCount,
  DeflatedValues,
  /** The rows of each solved block, by ascending eigenvalue. */
  Order,
  Sorted,
  Kept,
  Deflated,
  /** The halves of a block in which each row can be nonzero. */
  Support,
}

export const LEFT = 1
export const RIGHT = 2
/** Smaller blocks are treated as having this norm, so that no tolerance or rotation is subnormal. */
export const MIN_NORM = 1e-280
/** The rows of the secular problem and of `Work`. */
const WORK_ROWS = 16

// The arguments of `beginMerges`.
export let values: usize = 0
export let vectors: usize = 0
/** The left singular vectors, or 0 for a symmetric matrix. */
export let leftVectors: usize = 0
export let stride: usize = 0
let work: usize = 0
let gathered: usize = 0
let update: usize = 0
let productScratch: usize = 0

/** `matrices` is scratch space for 2·`size` + 24 rows, and `size` more for an SVD. */
// prettier-ignore
export function beginMerges(
  size: i32, diagonal: usize, right: usize, left: usize, rowStride: usize, matrices: usize, scratch: usize,
): void {
  values = diagonal
  vectors = right
  leftVectors = left
  stride = rowStride
  work = matrices
  gathered = work + WORK_ROWS * stride
  update = gathered + (size + 1) * stride
  productScratch = scratch
}

export function getRow(row: i32): usize {
  return work + row * stride
}

export function getIndex(list: usize, index: i32): i32 {
  return load<i32>(list + 4 * index)
}

export function setIndex(list: usize, index: i32, value: i32): void {
  store<i32>(list + 4 * index, value)
}

/** Merges two runs of `list`, each by ascending eigenvalue, into `out`. */
function mergeRuns(out: usize, list: usize, split: i32, length: i32): void {
  for (let i = 0, j = split, k = 0; k < length; k++) {
    const takeFirst =
      j === length || (i < split && getAt(values, getIndex(list, i)) <= getAt(values, getIndex(list, j)))
    setIndex(out, k, getIndex(list, takeFirst ? i++ : j++))
  }
}

/** Returns a power of two that scales `magnitude` exactly to about 1. */
function computeUnitScale(magnitude: f64): f64 {
  const exponent = reinterpret<u64>(min(magnitude, 1e300)) >> 52
  return reinterpret<f64>((2046 - exponent) << 52)
}

/** Zeroes what rows `first` up to `end` of `matrix` hold in the columns of the other half. */
export function clearOffDiagonalBlocks(matrix: usize, first: i32, middle: i32, end: i32): void {
  for (let i = first; i < end; i++) {
    if (i < middle) clear(matrix + i * stride + 8 * middle, end - middle)
    else clear(matrix + i * stride + 8 * first, middle - first)
  }
}

/**
 * Merges the halves of the rows `first` up to `end`. The caller has filled `Coupling`, `Order` and `Support`. For an
 * SVD, `rho` is 1, and `vectors` has `extraCount` more rows and columns, for the block's null vector.
 */
export function mergeHalves(first: i32, middle: i32, end: i32, extraCount: i32, rho: f64): void {
  const size = end - first
  let largest = leftVectors ? MIN_NORM : max(MIN_NORM, rho)
  for (let i = first; i < end; i++)
    largest = max(largest, max(abs(getAt(values, i)), rho * abs(getAt(getRow(Work.Coupling), i))))
  mergeRuns(getRow(Work.Sorted), getRow(Work.Order) + 4 * first, middle - first, size)
  const zeroPoleWeight = getAt(getRow(Work.Coupling), middle - 1)
  const keptCount = deflate(first, size, extraCount, rho, 2 * f64.EPSILON * largest)

  const scale = computeUnitScale(largest)
  setAt(getRow(Secular.Parameters), 0, leftVectors ? 1 : rho * scale)
  setAt(getRow(Secular.Parameters), 1, leftVectors ? 1 : 0)
  // The kept rows are ordered as left only, both, right only, so that the products skip the zero blocks.
  const leftOnlyEnd = assignColumns(keptCount, LEFT, 0, scale)
  const bothEnd = assignColumns(keptCount, LEFT | RIGHT, leftOnlyEnd, scale)
  assignColumns(keptCount, RIGHT, bothEnd, scale)
  solveSecular(work, stride, keptCount, update)
  for (let k = keptCount; k < size + extraCount; k++) {
    const i = k < size ? getIndex(getRow(Work.Deflated), k - keptCount) : end
    setIndex(getRow(Work.Sorted), k, i)
    setAt(getRow(Work.DeflatedValues), k, getAt(values, i))
  }
  transformRows(vectors, update, first, middle - first, size + extraCount, keptCount, leftOnlyEnd, bothEnd)
  if (leftVectors)
    transformRows(
      leftVectors,
      update + keptCount * stride,
      first,
      middle - first,
      size,
      keptCount,
      leftOnlyEnd,
      bothEnd,
    )

  for (let k = 0; k < size; k++) {
    const value = k < keptCount ? getRoot(work, stride, k) / scale : getAt(getRow(Work.DeflatedValues), k)
    setAt(values, first + k, value)
    setIndex(getRow(Work.Sorted), k, first + k)
  }
  // `deflate` may have raised this weight, and an exact zero should stay one.
  if (leftVectors && keptCount === 1) setAt(values, first, abs(zeroPoleWeight))
  mergeRuns(getRow(Work.Order) + 4 * first, getRow(Work.Sorted), keptCount, size)
}

/** Adds the kept rows that have `support` to the secular problem and to `Sorted`, from `column` on. Returns the next column. */
function assignColumns(keptCount: i32, support: i32, column: i32, scale: f64): i32 {
  for (let k = 0; k < keptCount; k++) {
    const i = getIndex(getRow(Work.Kept), k)
    if (getIndex(getRow(Work.Support), i) !== support) continue
    setAt(getRow(Secular.Poles), k, getAt(values, i) * scale)
    setAt(getRow(Secular.Weights), k, getAt(getRow(Work.Coupling), i) * (leftVectors ? scale : 1))
    setIndex(getRow(Secular.Columns), k, column)
    setIndex(getRow(Work.Sorted), column++, i)
  }
  return column
}

/** Reorders a block's rows as `Sorted` lists them, and multiplies the first `keptCount` by `weights`. */
// prettier-ignore
function transformRows(
  matrix: usize, weights: usize, first: i32, leftSize: i32, size: i32, keptCount: i32, leftOnlyEnd: i32, bothEnd: i32,
): void {
  const corner = matrix + first * (stride + 8)
  for (let k = 0; k < size; k++)
    setScaled(gathered + k * stride, 1, matrix + getIndex(getRow(Work.Sorted), k) * stride + 8 * first, size)
  multiplyRowMajor(corner, stride, weights, stride, gathered, stride, keptCount, leftSize, bothEnd, productScratch)
  multiplyRowMajor(
    corner + 8 * leftSize, stride, weights + 8 * leftOnlyEnd, stride, gathered + leftOnlyEnd * stride + 8 * leftSize, stride,
    keptCount, size - leftSize, keptCount - leftOnlyEnd, productScratch,
  )
  for (let k = keptCount; k < size; k++) setScaled(corner + k * stride, 1, gathered + k * stride, size)
}

/**
 * Splits the sorted rows into `Work.Kept` and `Work.Deflated`, and returns the number kept. A row is deflated if
 * the update leaves its vectors right within `tolerance`, possibly after a rotation with its neighbor.
 */
function deflate(first: i32, size: i32, extraCount: i32, rho: f64, tolerance: f64): i32 {
  const coupling = getRow(Work.Coupling)
  const kept = getRow(Work.Kept)
  const support = getRow(Work.Support)
  let keptCount = 0
  for (let k = 0; k < size; k++) {
    const i = getIndex(getRow(Work.Sorted), k)
    const weight = getAt(coupling, i)
    if (leftVectors && k === 0) {
      // The pole 0 of an SVD is never deflated, so its weight and the other poles are kept away from 0.
      setAt(coupling, i, copysign(max(abs(weight), tolerance), weight))
    } else if (rho * abs(weight) <= tolerance) {
      insertDeflated(k - keptCount, i)
      continue
    } else if (leftVectors) setAt(values, i, max(getAt(values, i), tolerance / 2))
    if (keptCount > (leftVectors ? 1 : 0)) {
      const previous = getIndex(kept, keptCount - 1)
      const other = getAt(coupling, previous)
      const norm = computeHypotenuse(weight, other)
      const cosine = weight / norm
      const sine = other / norm
      const gap = getAt(values, i) - getAt(values, previous)
      if (abs(leftVectors ? gap : gap * cosine * sine) <= tolerance) {
        rotateRows(vectors + 8 * first, previous, i, size + extraCount, cosine, sine)
        if (leftVectors) rotateRows(leftVectors + 8 * first, previous, i, size, cosine, sine)
        setAt(values, previous, getAt(values, previous) + gap * sine * sine)
        setAt(values, i, getAt(values, i) - gap * sine * sine)
        setAt(coupling, i, norm)
        setIndex(support, i, getIndex(support, i) | getIndex(support, previous))
        insertDeflated(k - keptCount--, previous)
      }
    }
    setIndex(kept, keptCount++, i)
  }
  return keptCount
}

/** Inserts `row` into the `count` deflated rows, which stay in ascending order. */
function insertDeflated(count: i32, row: i32): void {
  const list = getRow(Work.Deflated)
  for (; count > 0 && getAt(values, getIndex(list, count - 1)) > getAt(values, row); count--)
    setIndex(list, count, getIndex(list, count - 1))
  setIndex(list, count, row)
}

/** √(x² + y²), without overflow or underflow. */
export function computeHypotenuse(x: f64, y: f64): f64 {
  const scale = computeUnitScale(max(abs(x), abs(y)))
  return sqrt(x * scale * (x * scale) + y * scale * (y * scale)) / scale
}

/** Sets row `to` to sine·from + cosine·to, and row `from` to the orthogonal combination. */
export function rotateRows(matrix: usize, from: i32, to: i32, length: i32, cosine: f64, sine: f64): void {
  const x = matrix + from * stride
  const y = matrix + to * stride
  for (let j = 0; j < length; j++) {
    const entry = getAt(x, j)
    setAt(x, j, cosine * entry - sine * getAt(y, j))
    setAt(y, j, sine * entry + cosine * getAt(y, j))
  }
}

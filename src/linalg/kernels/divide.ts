// Divide and conquer for tridiagonal (Cuppen) and bidiagonal (Gu and Eisenstat) matrices. Each half is solved by
// recursion, and `merge.ts` joins them, so most of the work is matrix products. A result has one vector per row. It
// needs `size` + 4 rows of `size` + 4 entries, because the products overwrite what lies past their block.
// prettier-ignore
import {
  beginMerges, clearOffDiagonalBlocks, computeHypotenuse, getIndex, getRow, LEFT, leftVectors, mergeHalves, MIN_NORM, RIGHT, rotateRows,
  setIndex, stride, values, vectors, Work,
} from './merge'
import { clear, getAt, setAt } from './vector'

/** The size of the first half of a block. A multiple of 4 fills the tiles of the product. */
function getHalfSize(size: i32): i32 {
  return size > 8 ? ((size + 4) >> 3) << 2 : (size + 1) >> 1
}

/**
 * Replaces `diagonal` by the eigenvalues, unsorted, and writes the eigenvectors to `result`, zero-padded.
 * `matrices` is the scratch space of `beginMerges`, and `scratch` that of `multiplyRowMajor`.
 */
// prettier-ignore
export function solveTridiagonal(
  diagonal: usize, offDiagonal: usize, size: i32, result: usize, rowStride: usize, matrices: usize, scratch: usize,
): void {
  beginMerges(size, diagonal, result, 0, rowStride, matrices, scratch)
  solveTridiagonalBlock(offDiagonal, 0, size)
  for (let i = 0; i < size; i++) clear(result + i * stride + 8 * size, 4)
}

function solveTridiagonalBlock(offDiagonal: usize, first: i32, end: i32): void {
  if (end - first === 1) {
    setAt(vectors + first * stride, first, 1)
    setIndex(getRow(Work.Order), first, first)
    return
  }
  const middle = first + getHalfSize(end - first)
  const coupling = getAt(offDiagonal, middle - 1)
  setAt(values, middle - 1, getAt(values, middle - 1) - abs(coupling))
  setAt(values, middle, getAt(values, middle) - abs(coupling))
  solveTridiagonalBlock(offDiagonal, first, middle)
  solveTridiagonalBlock(offDiagonal, middle, end)
  loadCoupling(first, middle, end, Math.SQRT1_2, copysign(Math.SQRT1_2, coupling))
  mergeHalves(first, middle, end, 0, 2 * abs(coupling))
}

/** The coupling is the last column of the first half's vectors and the first of the second's, times their factors. */
function loadCoupling(first: i32, middle: i32, end: i32, leftFactor: f64, rightFactor: f64): void {
  clearOffDiagonalBlocks(vectors, first, middle, end)
  for (let i = first; i < end; i++) {
    const row = vectors + i * stride
    const entry = i < middle ? leftFactor * getAt(row, middle - 1) : rightFactor * getAt(row, middle)
    setAt(getRow(Work.Coupling), i, entry)
    setIndex(getRow(Work.Support), i, i < middle ? LEFT : RIGHT)
  }
}

/** Replaces the `diagonal` of an upper bidiagonal matrix by its singular values, unsorted, and writes its vectors. */
// prettier-ignore
export function solveBidiagonal(
  diagonal: usize, offDiagonal: usize, size: i32, left: usize, right: usize, rowStride: usize, matrices: usize, scratch: usize,
): void {
  beginMerges(size, diagonal, right, left, rowStride, matrices, scratch)
  solveBidiagonalBlock(offDiagonal, 0, size, 0)
}

/** If `extraCount` is 1, the block also has column `end`, and row `end` of `vectors` receives its null vector. */
function solveBidiagonalBlock(offDiagonal: usize, first: i32, end: i32, extraCount: i32): void {
  if (first === end) {
    setAt(vectors + first * stride, first, 1)
    return
  }
  // The row `pivot` couples the halves. With the first half's null vector, it has the singular value 0.
  const pivot = first + getHalfSize(end - first) - 1
  const middle = pivot + 1
  solveBidiagonalBlock(offDiagonal, first, pivot, 1)
  solveBidiagonalBlock(offDiagonal, middle, end, extraCount)
  loadCoupling(first, middle, end + extraCount, getAt(values, pivot), getAt(offDiagonal, pivot))
  setAt(values, pivot, 0)
  clearOffDiagonalBlocks(leftVectors, first, pivot, middle)
  clearOffDiagonalBlocks(leftVectors, first, middle, end)
  setAt(leftVectors + pivot * stride, pivot, 1)
  const order = getRow(Work.Order)
  for (let i = pivot; i > first; i--) setIndex(order, i, getIndex(order, i - 1))
  setIndex(order, first, pivot)

  const coupling = getRow(Work.Coupling)
  if (extraCount && abs(getAt(coupling, end)) > MIN_NORM) {
    // Of the two halves' null vectors, one combination is a null vector of the block.
    const norm = computeHypotenuse(getAt(coupling, pivot), getAt(coupling, end))
    rotateRows(
      vectors + 8 * first,
      end,
      pivot,
      end + 1 - first,
      getAt(coupling, pivot) / norm,
      getAt(coupling, end) / norm,
    )
    setAt(coupling, pivot, norm)
    setIndex(getRow(Work.Support), pivot, LEFT | RIGHT)
  }
  mergeHalves(first, middle, end, extraCount, 1)
}

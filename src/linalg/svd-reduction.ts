/** The direct SVD: QR if it helps, bidiagonalization, and then divide and conquer or QR iteration. */
import { diagonalizeBidiagonal } from './bidiagonal.ts'
import { argsortDescending } from './eigenpairs.ts'
import type { Address } from './kernel-types.ts'
import { type Dense, Matrix } from './matrix.ts'
import { allocateProductScratch } from './product.ts'
import { computeOrdering, factorQr, loadOrdered } from './qr.ts'
import { allocateRows, type Reflectors, undoReflections, type WorkspaceRows } from './reflectors.ts'
import { computeStride, type Workspace } from './workspace.ts'

/** The left or right singular vectors of a bidiagonal matrix. */
interface BidiagonalVectors {
  /** Writes those at `positions` on the diagonal, each of length `size`, to the zeroed `vectors`. */
  recoverVectors(vectors: WorkspaceRows, size: number, positions: readonly number[]): void
}

/** One side of a reduction to diagonal form: a permutation, the reflectors in order, and the bidiagonal's vectors. */
export interface Reduction {
  /** The original index of each vector entry. */
  readonly order: readonly number[]
  readonly reflectors: readonly Reflectors[]
  readonly bidiagonal: BidiagonalVectors
  /** The size of the bidiagonal matrix. */
  readonly size: number
}

export interface Diagonalized {
  /** Singular values in descending order, with the index and the sign of each on the diagonal. */
  readonly values: Float64Array
  readonly positions: number[]
  readonly signs: number[]
  readonly left: Reduction
  readonly right: Reduction
}

/** Above this ratio of its sides, a matrix is reduced faster through its triangular factor. */
const MAX_DIRECT_ASPECT_RATIO = 1.5

export function diagonalize(workspace: Workspace, x: Dense, vectorCount: number): Diagonalized {
  const tall = { matrix: x, transposed: x.rows < x.cols }
  const size = Math.min(x.rows, x.cols)
  const length = Math.max(x.rows, x.cols)
  workspace.checkCapacity(8 * length * (size + vectorCount + 8) + 64 * size * size)
  const ordering = computeOrdering(tall)
  // QR also keeps the small singular values of a graded matrix accurate.
  const qr =
    ordering.isGraded || length > MAX_DIRECT_ASPECT_RATIO * size
      ? factorQr(workspace, tall, ordering)
      : undefined
  const rows = qr ? size : length
  const { address, stride } = qr?.r ?? loadOrdered(workspace, tall, ordering, false)
  workspace.recordWork(10 * size ** 3)
  const left = allocateRows(workspace, size, rows)
  const bands = workspace.allocate(2 * stride)
  const work = workspace.allocateZeros(10 * stride)
  workspace.kernels.bidiagonalize(
    address,
    stride,
    rows,
    size,
    left.address,
    left.stride,
    bands,
    bands + stride,
    work,
  )
  const diagonal = workspace.viewDoubles(bands, size)
  // Divide and conquer is faster, but its errors are relative to the largest singular value.
  const vectors = ordering.isGraded
    ? diagonalizeBidiagonal(workspace, diagonal, workspace.viewDoubles(bands + stride, size))
    : solveByDivision(workspace, bands, bands + stride, size)

  const magnitudes = diagonal.map(Math.abs)
  const positions = argsortDescending(magnitudes)
  const leftReflectors = { address: left.address, stride: left.stride, size: rows, count: size, offset: 0 }
  const long: Reduction = {
    order: ordering.lineOrder,
    reflectors: qr ? [qr.q, leftReflectors] : [leftReflectors],
    bidiagonal: vectors.left,
    size,
  }
  const short: Reduction = {
    order: ordering.entryOrder,
    reflectors: [{ address, stride, size, count: size - 1, offset: 1 }],
    bidiagonal: vectors.right,
    size,
  }
  return {
    values: magnitudes.map((_, i) => magnitudes[positions[i]] / ordering.scale),
    positions,
    signs: positions.map((i) => (diagonal[i] < 0 ? -1 : 1)),
    left: tall.transposed ? short : long,
    right: tall.transposed ? long : short,
  }
}

/** Divide and conquer on a bidiagonal matrix. The singular values replace its `diagonal`. */
function solveByDivision(
  workspace: Workspace,
  diagonal: Address,
  offDiagonal: Address,
  size: number,
): { left: BidiagonalVectors; right: BidiagonalVectors } {
  const { kernels } = workspace
  const stride = computeStride(size + 4)
  const [left, right] = [workspace.allocate((size + 4) * stride), workspace.allocate((size + 4) * stride)]
  workspace.scope(() => {
    const matrices = workspace.allocate((3 * size + 24) * stride)
    const scratch = allocateProductScratch(workspace, size, size + 1, size)
    kernels.solveBidiagonal(diagonal, offDiagonal, size, left, right, stride, matrices, scratch)
  })
  const wrapRows = (source: Address): BidiagonalVectors => ({
    recoverVectors(vectors, length, positions) {
      for (let v = 0; v < positions.length; v++)
        kernels.setScaled(vectors.address + v * vectors.stride, 1, source + positions[v] * stride, length)
    },
  })
  return { left: wrapRows(left), right: wrapRows(right) }
}

/** Returns the vectors, one per row, that a reduction mapped to the given `positions` on the diagonal. */
export function recoverVectors(
  workspace: Workspace,
  { order, reflectors, bidiagonal, size }: Reduction,
  positions: readonly number[],
): Matrix {
  const { length } = order
  return workspace.scope(() => {
    // QR iteration rotates adjacent positions together, so that they can skip the sweeps made after they converged.
    const rows = positions.map((_, row) => row).toSorted((a, b) => positions[a] - positions[b])
    const vectors = allocateRows(workspace, rows.length, length)
    bidiagonal.recoverVectors(
      vectors,
      size,
      rows.map((row) => positions[row]),
    )
    for (const group of reflectors.toReversed()) undoReflections(workspace, vectors, rows.length, group)

    const { heap } = workspace
    const data = new Float64Array(rows.length * length)
    for (let v = 0; v < rows.length; v++) {
      const from = (vectors.address + v * vectors.stride) / 8
      const to = rows[v] * length
      for (let i = 0; i < length; i++) data[to + order[i]] = heap[from + i]
    }
    return new Matrix(rows.length, length, data)
  })
}

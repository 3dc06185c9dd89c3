import { PanelFormat } from './kernel-types.ts'
import { Matrix } from './matrix.ts'
import { allocateSymmetric, type Symmetric } from './symmetric.ts'
import type { Workspace } from './workspace.ts'

/** Rows factorized between updates of the trailing submatrix. */
const BLOCK_SIZE = 32
/** The matrix counts as singular if a pivot falls below this fraction of its original diagonal entry. */
const PIVOT_TOLERANCE = 1e-12

/** An upper triangular Cholesky factor U in the workspace, for solving systems with UᵀU. */
export class Cholesky {
  private readonly workspace: Workspace
  private readonly u: Symmetric

  private constructor(workspace: Workspace, u: Symmetric) {
    this.workspace = workspace
    this.u = u
  }

  /** Factorizes weight·A + ridge·I, leaving A unchanged. Returns undefined if that is singular. */
  static factorize(workspace: Workspace, a: Symmetric, weight: number, ridge: number): Cholesky | undefined {
    const { kernels } = workspace
    const u = allocateSymmetric(workspace, a.size)
    const { address, stride, size } = u
    workspace.recordWork(size ** 3 / 3)
    const panels = workspace.allocate(BLOCK_SIZE * stride)
    const [zeros, ones, sums] = [
      workspace.allocateZeros(stride),
      workspace.allocate(stride),
      workspace.allocateZeros(stride),
    ]
    workspace.viewDoubles(ones, stride / 8).fill(1)
    const { heap } = workspace
    const getAddress = (i: number, j: number): number => address + i * stride + 8 * j

    // The product kernel can only add, so the trailing submatrix is stored negated.
    for (let i = 0; i < size; i++) {
      kernels.setScaled(getAddress(i, i), -weight, a.address + i * a.stride + 8 * i, size - i)
      heap[getAddress(i, i) / 8] -= ridge
    }
    for (let first = 0; first < size; first += BLOCK_SIZE) {
      const end = Math.min(size, first + BLOCK_SIZE)
      for (let i = first; i < end; i++) {
        for (let k = first; k < i; k++)
          kernels.addScaled(getAddress(i, i), heap[getAddress(k, i) / 8], getAddress(k, i), size - i)
        const pivot = -heap[getAddress(i, i) / 8]
        if (!(pivot > PIVOT_TOLERANCE * (weight * heap[(a.address + i * a.stride) / 8 + i] + ridge)))
          return undefined
        kernels.setScaled(getAddress(i, i), -1 / Math.sqrt(pivot), getAddress(i, i), size - i)
      }
      const remaining = size - end
      if (remaining === 0) break
      kernels.pack(
        panels,
        PanelFormat.linesAreColumns,
        getAddress(first, end),
        stride,
        remaining,
        BLOCK_SIZE,
        zeros,
        ones,
        sums,
      )
      kernels.startProduct(
        getAddress(end, end),
        stride,
        panels,
        remaining,
        panels,
        remaining,
        PanelFormat.linesAreColumns,
        BLOCK_SIZE,
      )
      kernels.finishJob()
    }
    return new Cholesky(workspace, u)
  }

  /** Solves Uᵀz = b for each row b. */
  solveForward(b: Matrix): Matrix {
    const { kernels } = this.workspace
    return this.substitute(b, 1, (heap, diagonal, entry, remaining) => {
      kernels.addScaled(entry + 8, -(heap[entry / 8] /= heap[diagonal / 8]), diagonal + 8, remaining)
    })
  }

  /** Solves Uz = b for each row b. */
  solveBackward(b: Matrix): Matrix {
    const { kernels } = this.workspace
    return this.substitute(b, -1, (heap, diagonal, entry, remaining) => {
      heap[entry / 8] =
        (heap[entry / 8] - kernels.dot(entry + 8, diagonal + 8, remaining)) / heap[diagonal / 8]
    })
  }

  private substitute(
    b: Matrix,
    direction: 1 | -1,
    step: (heap: Float64Array, diagonal: number, entry: number, remaining: number) => void,
  ): Matrix {
    const { workspace } = this
    const { address, stride, size } = this.u
    return workspace.scope(() => {
      const z = workspace.allocate(8 * b.data.length)
      const { heap } = workspace
      heap.set(b.data, z / 8)
      // Solving a block of right-hand sides together reuses each row of U while it is in the cache.
      for (let first = 0; first < b.rows; first += BLOCK_SIZE) {
        const end = Math.min(b.rows, first + BLOCK_SIZE)
        for (let i = direction > 0 ? 0 : size - 1; i >= 0 && i < size; i += direction) {
          for (let r = first; r < end; r++)
            step(heap, address + i * stride + 8 * i, z + 8 * (r * size + i), size - i - 1)
        }
      }
      return new Matrix(b.rows, size, workspace.viewDoubles(z, b.data.length).slice())
    })
  }
}

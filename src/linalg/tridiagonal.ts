/** The direct symmetric eigensolver: Householder tridiagonalization, then divide and conquer. */
import { argsortDescending, type CountSelector, type Eigenpairs } from './eigenpairs.ts'
import { Matrix } from './matrix.ts'
import { allocateProductScratch } from './product.ts'
import { undoReflections } from './reflectors.ts'
import type { Symmetric } from './symmetric.ts'
import { computeStride, type Workspace } from './workspace.ts'

/** Overwrites `matrix`. Only the selected eigenvectors are transformed back from the tridiagonal form. */
export function solveByReduction(
  workspace: Workspace,
  matrix: Symmetric,
  selectCount: CountSelector,
): Eigenpairs {
  const { size } = matrix
  const { kernels } = workspace
  workspace.recordWork(4 * size ** 3)
  return workspace.scope(() => {
    const stride = computeStride(size + 4)
    workspace.checkCapacity((3 * size + 28) * stride)
    const [diagonal, offDiagonal] = [workspace.allocate(stride), workspace.allocate(stride)]
    const eigenvectors = workspace.allocate((size + 4) * stride)
    const scratch = workspace.allocate((2 * size + 24) * stride)
    const productScratch = allocateProductScratch(workspace, size, size, size)
    const work = workspace.allocateZeros(13 * matrix.stride)
    kernels.tridiagonalize(matrix.address, matrix.stride, size, diagonal, offDiagonal, work)
    kernels.solveTridiagonal(diagonal, offDiagonal, size, eigenvectors, stride, scratch, productScratch)

    const unsorted = workspace.viewDoubles(diagonal, size)
    const order = argsortDescending(unsorted)
    const values = new Float64Array(size)
    for (let i = 0; i < size; i++) values[i] = unsorted[order[i]]
    const count = Math.min(size, selectCount(values))
    for (let k = 0; k < count; k++)
      kernels.setScaled(scratch + k * stride, 1, eigenvectors + order[k] * stride, size + 4)
    undoReflections(workspace, { address: scratch, stride }, count, { ...matrix, count: size - 1, offset: 1 })
    const vectors = new Matrix(count, size)
    for (let k = 0; k < count; k++)
      vectors.data.set(workspace.viewDoubles(scratch + k * stride, size), k * size)
    return { values: count < size ? values.slice(0, count) : values, vectors }
  })
}

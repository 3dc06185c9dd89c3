/** The leading singular vectors of a sparse matrix, by iteration on XᵀX or XXᵀ, whichever is smaller. */
import { InputError } from '../core/index.ts'
import type { Eigenpairs } from './eigenpairs.ts'
import type { Operator } from './krylov-basis.ts'
import { estimateLanczosProducts, runLanczos } from './lanczos.ts'
import type { LeadingVectors } from './leading-vectors.ts'
import { createSparseOperator } from './sparse-operator.ts'
import type { SparseOperand } from './sparse.ts'
import { allocateSymmetric } from './symmetric.ts'
import { solveByReduction } from './tridiagonal.ts'
import { withWorkspace, type Workspace } from './workspace.ts'

/** The largest dense block of singular vectors: 1 GiB. */
const MAX_VECTOR_ENTRIES = 2 ** 27
/** Up to this size, the operator is formed and decomposed if Lanczos would take longer. */
const MAX_DIRECT_SIZE = 8192
/** Above it, Lanczos gets this many times the products that a decaying spectrum needs. */
const MAX_PRODUCT_FACTOR = 1000

/** Forms the matrix of `operator` from its products with unit vectors, and decomposes it. */
function solveDirectly(
  workspace: Workspace,
  { size, blockSize, apply }: Operator,
  count: number,
): Eigenpairs {
  const matrix = allocateSymmetric(workspace, size)
  const { address, stride } = matrix
  const units = workspace.allocate(blockSize * stride)
  for (let first = 0; first < size; first += blockSize) {
    workspace.kernels.clear(units, (blockSize * stride) / 8)
    for (let j = first; j < Math.min(size, first + blockSize); j++)
      workspace.heap[(units + (j - first) * stride) / 8 + j] = 1
    apply(units, address + first * stride)
  }
  return solveByReduction(workspace, matrix, () => count)
}

export function findLeadingSparseVectors(operand: SparseOperand, count: number): LeadingVectors {
  const { rows, cols } = operand.matrix
  const maxCount = Math.max(1, Math.floor(MAX_VECTOR_ENTRIES / Math.max(rows, cols)))
  if (count > maxCount) {
    throw new InputError(
      `${count} components of a sparse ${rows}×${cols} matrix need over 1 GiB. Ask for at most ${maxCount}, with components (pca) or rank (svd).`,
    )
  }
  const transposed = rows < cols
  return withWorkspace((workspace) => {
    const operator = createSparseOperator(workspace, operand, transposed)
    const { size } = operator
    const products = estimateLanczosProducts(count)
    const maxProducts = size <= MAX_DIRECT_SIZE ? size : MAX_PRODUCT_FACTOR * products
    const canIterate = products < size / 2
    const pairs = canIterate ? runLanczos(workspace, operator, () => count, { maxProducts }) : undefined
    if (canIterate && !pairs && size > MAX_DIRECT_SIZE) {
      throw new InputError(
        `The ${count} largest singular values are too close to the next ones to be separated. Ask for more or fewer.`,
      )
    }
    return { vectors: (pairs ?? solveDirectly(workspace, operator, count)).vectors, transposed }
  })
}

import type { Address } from './kernel-types.ts'
import { computeStride, roundUp, type Workspace } from './workspace.ts'

/** A row-major matrix in the workspace. */
export interface WorkspaceRows {
  readonly address: Address
  readonly stride: number
}

/** Householder reflectors, one per row. Reflector j acts on the indices from j + offset up to `size`. */
export interface Reflectors extends WorkspaceRows {
  readonly count: number
  readonly size: number
  readonly offset: number
}

/** Allocates a zero matrix, padded to a multiple of 4 rows and columns. */
export function allocateRows(workspace: Workspace, rows: number, cols: number): WorkspaceRows {
  const stride = computeStride(cols)
  return { address: workspace.allocateZeros(roundUp(rows, 4) * stride), stride }
}

/** Allocates the 4×4 factor of each group of 4 among `count` reflectors. */
export const allocateFactors = (workspace: Workspace, count: number): Address =>
  workspace.allocate(32 * roundUp(count, 4))

/** Applies `reflectors`, last first, to the first `vectorCount` rows of `vectors`. */
export function undoReflections(
  workspace: Workspace,
  vectors: WorkspaceRows,
  vectorCount: number,
  { address, stride, count, size, offset }: Reflectors,
): void {
  const factors = allocateFactors(workspace, count)
  // prettier-ignore
  workspace.kernels.undoReflections(vectors.address, vectors.stride, vectorCount, address, stride, count, size, offset, factors)
}

import type { Address } from './kernel-types.ts'
import type { WorkspaceRows } from './reflectors.ts'
import type { Workspace } from './workspace.ts'

/**
 * Records the Givens rotations of a QR iteration, so that they can be applied later to only the selected
 * vectors. A sweep is stored as doubles: the address of the previous sweep, `low`, `high`, one unused entry,
 * and then the cosine and sine for each pair of adjacent indices.
 */
export class RotationLog {
  private lastSweep: Address = 0
  private readonly workspace: Workspace

  constructor(workspace: Workspace) {
    this.workspace = workspace
  }

  /** Allocates a sweep, and returns the heap index at which to write its rotations. */
  beginSweep(low: number, high: number): number {
    const sweep = this.workspace.allocate(32 + 16 * (high - low))
    const { heap } = this.workspace
    const index = sweep / 8
    heap[index] = this.lastSweep
    heap[index + 1] = low
    heap[index + 2] = high
    this.lastSweep = sweep
    return index + 4
  }

  /**
   * Writes to the zeroed `vectors` the vectors of length `size` that the rotations mapped to `positions`, which
   * should ascend.
   */
  recoverVectors(vectors: WorkspaceRows, size: number, positions: readonly number[]): void {
    this.workspace.scope((workspace) => {
      // Eight vectors are interleaved in a strip, as `kernels/strips.ts` describes.
      const stripCount = Math.ceil(positions.length / 8)
      const strips = workspace.allocateZeros(64 * stripCount * size)
      const { heap } = workspace
      const getStart = (vector: number): number => strips / 8 + (vector & ~7) * size + (vector & 7)
      for (let v = 0; v < positions.length; v++) heap[getStart(v) + 8 * positions[v]] = 1
      workspace.kernels.rotateStrips(strips, stripCount, size, this.lastSweep)
      for (let v = 0; v < positions.length; v++) {
        const from = getStart(v)
        const to = (vectors.address + v * vectors.stride) / 8
        for (let i = 0; i < size; i++) heap[to + i] = heap[from + 8 * i]
      }
    })
  }
}

/** √(x² + y²) for values that cannot overflow. `Math.hypot` is slow, so it is used only near underflow. */
export function hypot(x: number, y: number): number {
  const r = Math.sqrt(x * x + y * y)
  return r > 1e-140 ? r : Math.hypot(x, y)
}

import { InputError } from '../core/index.ts'
import type { Dense } from './matrix.ts'
import { getWorkspace, roundUp } from './workspace.ts'

/**
 * Computes the squared Euclidean distance from `probe` to every row. The rows are cached in the workspace,
 * keyed by the identity of `data`, so `data` must never be modified afterwards.
 */
export function computeSquaredDistances(
  { data, rows, cols }: Dense<Float32Array>,
  probe: ArrayLike<number>,
): Float32Array {
  if (probe.length !== cols)
    throw new InputError(`Expected a point of ${cols} values, but found ${probe.length}.`)
  if (rows * cols === 0) return new Float32Array(rows)
  const workspace = getWorkspace()
  const paddedCols = roundUp(cols, 8)
  const points = workspace.getCached(data, 4 * rows * paddedCols, (address) => {
    const copy = workspace.view(Float32Array, address, rows * paddedCols)
    if (paddedCols === cols) copy.set(data)
    else for (let i = 0; i < rows; i++) copy.set(data.subarray(i * cols, (i + 1) * cols), i * paddedCols)
  })
  workspace.recordWork(3 * rows * cols)
  return workspace.scope(() => {
    const padded = workspace.allocateZeros(4 * paddedCols)
    const out = workspace.allocate(4 * rows)
    workspace.view(Float32Array, padded, cols).set(probe)
    workspace.kernels.computeDistances(out, points, rows, paddedCols, padded)
    return workspace.view(Float32Array, out, rows).slice()
  })
}

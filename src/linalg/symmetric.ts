import { InputError } from '../core/index.ts'
import type { Address } from './kernel-types.ts'
import { Matrix } from './matrix.ts'
import { computeStride, roundUp, type Workspace } from './workspace.ts'

/** The maximum size of a symmetric matrix (2 GiB). It bounds the shorter side of the data. */
export const MAX_SIDE: number = 16_384

/** A symmetric matrix in the workspace, laid out as `kernels/symmetric.ts` describes. */
export interface Symmetric {
  readonly address: Address
  readonly stride: number
  readonly size: number
}

/** Allocates a zero matrix. Below the 8×8 blocks on the diagonal it is uninitialized, so those pages stay unmapped. */
export function allocateSymmetric(workspace: Workspace, size: number): Symmetric {
  if (size > MAX_SIDE) {
    throw new InputError(
      `This needs a ${size}×${size} matrix, and the limit is ${MAX_SIDE}×${MAX_SIDE}. For a PCA of data this large, use IncrementalPca.`,
    )
  }
  const stride = computeStride(size)
  const address = workspace.allocate(roundUp(size, 8) * stride)
  for (let i = 0; i < roundUp(size, 8); i++)
    workspace.kernels.clear(address + i * stride + 8 * (i & ~7), stride / 8 - (i & ~7))
  return { address, stride, size }
}

/** Zeroes the padding, which products overwrite and the symmetric kernels require to be zero. */
export function clearPadding({ kernels }: Workspace, { address, stride, size }: Symmetric): void {
  const padded = roundUp(size, 4)
  if (padded === size) return
  for (let i = 0; i < size; i++) kernels.clear(address + i * stride + 8 * size, padded - size)
  kernels.clear(address + size * stride, ((padded - size) * stride) / 8)
}

/** A −= vwᵀ + wvᵀ */
export function subtractOuterProducts(
  workspace: Workspace,
  a: Symmetric,
  v: ArrayLike<number>,
  w: ArrayLike<number>,
): void {
  workspace.scope(() => {
    const updates = workspace.allocateZeros(4 * a.stride)
    workspace.heap.set(v, updates / 8)
    workspace.heap.set(w, (updates + a.stride) / 8)
    workspace.kernels.runSymmetricPass(a.address, a.stride, a.size, 0, updates, 0, 0, 0)
  })
}

/** A·x */
export function multiplySymmetric(workspace: Workspace, a: Symmetric, x: ArrayLike<number>): Float64Array {
  return workspace.scope(() => {
    const [vector, y] = [workspace.allocateZeros(a.stride), workspace.allocate(8 * a.stride)]
    workspace.heap.set(x, vector / 8)
    workspace.kernels.runSymmetricPass(a.address, a.stride, a.size, 0, 0, vector, y, 1)
    return workspace.viewDoubles(y, a.size).slice()
  })
}

export function computeTrace({ heap }: Workspace, { address, stride, size }: Symmetric): number {
  let sum = 0
  for (let i = 0; i < size; i++) sum += heap[(address + i * stride) / 8 + i]
  return sum
}

/** Computes the squared Frobenius norm. */
export function computeSquaredNorm(
  { heap, kernels }: Workspace,
  { address, stride, size }: Symmetric,
): number {
  let sum = 0
  for (let i = 0; i < size; i++) {
    const diagonal = address + i * stride + 8 * i
    sum += 2 * kernels.dot(diagonal, diagonal, size - i) - heap[diagonal / 8] ** 2
  }
  return sum
}

/** Copies the matrix out of the workspace, filling both triangles and dividing each entry by `divisor`. */
export function toMatrix(
  { heap }: Workspace,
  { address, stride, size }: Symmetric,
  divisor: number = 1,
): Matrix {
  const data = new Float64Array(size * size)
  for (let i = 0; i < size; i++) {
    const row = (address + i * stride) / 8
    for (let j = i; j < size; j++) data[i * size + j] = data[j * size + i] = heap[row + j] / divisor
  }
  return new Matrix(size, size, data)
}

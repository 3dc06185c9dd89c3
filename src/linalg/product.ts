import { checkSize, isBytes } from './input.ts'
import type { Address } from './kernel-types.ts'
import { Matrix } from './matrix.ts'
import { getDepth, getLineCount, type Operand, Panels } from './panels.ts'
import { allocateSymmetric, clearPadding, type Symmetric } from './symmetric.ts'
import { computeStride, roundUp, withWorkspace, type Workspace } from './workspace.ts'

/** Lines of each operand in one block of the result. */
const BLOCK_SIZE = 512

/** A·Bᵀ: the dot product of each line of `a` with each line of `b`. */
export function multiply(a: Operand, b: Operand): Matrix {
  const rows = getLineCount(a)
  const cols = getLineCount(b)
  const depth = getDepth(a)
  checkSize(rows, cols)
  const result = new Matrix(rows, cols)
  if (rows * cols * depth === 0) return result
  return withWorkspace((workspace) => {
    const { kernels } = workspace
    workspace.recordWork(2 * rows * cols * depth)
    const left = new Panels(workspace, a, Math.min(rows, BLOCK_SIZE))
    const right = new Panels(workspace, b, Math.min(cols, BLOCK_SIZE))
    const stride = computeStride(Math.min(cols, BLOCK_SIZE))
    const bytes = roundUp(Math.min(rows, BLOCK_SIZE), 4) * stride
    const buffers = [workspace.allocate(bytes), workspace.allocate(bytes)]
    // Only the calling thread can copy input and output, so it does both while the workers multiply.
    let pendingBlock: ResultBlock | undefined
    for (let i = 0; i < rows; i += BLOCK_SIZE) {
      for (let j = 0; j < cols; j += BLOCK_SIZE) {
        const [height, width] = [Math.min(BLOCK_SIZE, rows - i), Math.min(BLOCK_SIZE, cols - j)]
        const address = buffers[pendingBlock?.address === buffers[0] ? 1 : 0]
        kernels.clear(address, (roundUp(height, 4) * stride) / 8)
        for (let k = 0; k < depth; k += left.blockDepth) {
          left.stage(i, height, k)
          right.stage(j, width, k)
          kernels.finishJob()
          left.pack()
          kernels.startProduct(
            address,
            stride,
            left.address,
            height,
            right.address,
            width,
            left.format,
            right.pack(),
          )
          if (k === 0 && pendingBlock) copyBlock(workspace.heap, pendingBlock, result)
        }
        pendingBlock = { address, stride, resultIndex: i * cols + j, height, width }
      }
    }
    kernels.finishJob()
    copyBlock(workspace.heap, pendingBlock!, result)
    return result
  })
}

/** A block of the result in the workspace. `resultIndex` locates its first entry in the result's data. */
interface ResultBlock {
  readonly address: Address
  readonly stride: number
  readonly resultIndex: number
  readonly height: number
  readonly width: number
}

function copyBlock(
  heap: Float64Array,
  { address, stride, resultIndex, height, width }: ResultBlock,
  { data, cols }: Matrix,
): void {
  for (let i = 0; i < height; i++) {
    const from = (address + i * stride) / 8
    const to = resultIndex + i * cols
    if (width >= 64) data.set(heap.subarray(from, from + width), to)
    else for (let j = 0; j < width; j++) data[to + j] = heap[from + j]
  }
}

/** Allocates the scratch space of the kernel `multiplyRowMajor`, whose blocks have a depth of at most 256. */
export function allocateProductScratch(
  workspace: Workspace,
  rows: number,
  cols: number,
  depth: number,
): Address {
  const blockDepth = roundUp(Math.min(depth, 256), 4)
  return workspace.allocate(8 * (rows + cols + 8) * blockDepth + 24 * roundUp(Math.max(cols, blockDepth), 8))
}

export interface Gram {
  readonly matrix: Symmetric
  /** For a transposed operand, the sum of each line. */
  readonly sums: Float64Array
}

/** Computes A·Aᵀ in the workspace. It is exact for byte data with an integer shift. */
export function computeGram(workspace: Workspace, a: Operand): Gram {
  const size = getLineCount(a)
  const depth = getDepth(a)
  const { kernels } = workspace
  const matrix = allocateSymmetric(workspace, size)
  const useIntegers =
    isBytes(a.matrix.data) && !a.scale && !a.grouping && (!a.shift || hasOnlyByteValues(a.shift))
  workspace.recordWork(size * size * depth)
  const sums = workspace.scope(() => {
    const panels = new Panels(workspace, a, size, useIntegers)
    for (let k = 0; k < depth; k += panels.blockDepth) {
      panels.stage(0, size, k)
      kernels.finishJob()
      kernels.startProduct(
        matrix.address,
        matrix.stride,
        panels.address,
        size,
        panels.address,
        size,
        panels.format,
        panels.pack(),
      )
    }
    return workspace.viewDoubles(panels.sums, a.transposed ? size : 0).slice()
  })
  clearPadding(workspace, matrix)
  return { matrix, sums }
}

function hasOnlyByteValues(shift: ArrayLike<number>): boolean {
  for (let j = 0; j < shift.length; j++) if (shift[j] !== (shift[j] & 255)) return false
  return true
}

/** The operator v ↦ Yᵀ(Yv), for Lanczos on data with many rows and columns. YᵀY is never formed. */
import { isBytes } from './input.ts'
import type { Operator } from './krylov-basis.ts'
import { estimateLanczosProducts, selectBlockSize } from './lanczos.ts'
import type { Dense } from './matrix.ts'
import { computeStride, roundUp, type Workspace } from './workspace.ts'

/** Defines Y: the columns of the data are divided by `scale`, and centered if `approximateMean` is given. */
export interface Preprocessing {
  readonly approximateMean?: Float64Array
  readonly scale?: Float64Array | null
}

export interface NormalOperator extends Operator {
  /** The sum of the squares of Y. */
  readonly sumOfSquares: number
  /** The true mean minus `approximateMean`, in scaled units. `cancellation` is n times its squared norm. */
  readonly meanOffset: Float64Array
  readonly cancellation: number
}

/** The maximum size of the copy of the data in the workspace. */
const MAX_COPY_BYTES = 1 << 30

/** Rows are copied in chunks of this size, and the workers center each while the next is copied. */
const CHUNK_BYTES = 1 << 19
/** The number of partial sums of the kernel `startCentering`. */
const CENTERING_PARTS = 4

const canUseByteKernel = (x: Dense, scale: Preprocessing['scale']): boolean => isBytes(x.data) && !scale

/** Whether Lanczos on this operator finds `count` eigenpairs faster than decomposing YᵀY or YYᵀ. */
export function isLanczosFaster(x: Dense, count: number, scale?: Preprocessing['scale']): boolean {
  const { rows, cols } = x
  const bytes = canUseByteKernel(x, scale)
  if (rows * cols * (bytes ? 1 : 8) > MAX_COPY_BYTES) return false
  const [short, long] = [Math.min(rows, cols), Math.max(rows, cols)]
  const steps = estimateLanczosProducts(count)
  // Costs per data entry, relative to one line of the product. The product is 4 times faster for bytes.
  const [stepCost, doubleCost] = bytes ? [16, 13] : [6, 4]
  const lanczosCost = steps * stepCost + (doubleCost * steps ** 2) / rows
  return steps < short / 5 && lanczosCost < short + (doubleCost * steps * short) / long
}

/** The number of products after which Lanczos has cost as much as decomposing YᵀY or YYᵀ. */
export const getMaxProducts = ({ data, rows, cols }: Dense): number =>
  Math.floor(Math.min(rows - 1, cols) / (isBytes(data) ? 8 : 3))

/** Copies `x` into the workspace. The operator is valid until the enclosing workspace scope ends. */
export function createNormalOperator(
  workspace: Workspace,
  x: Dense,
  preprocessing: Preprocessing = {},
): NormalOperator {
  workspace.recordWork(100 * x.rows * x.cols)
  return (canUseByteKernel(x, preprocessing.scale) ? createByteOperator : createFloatOperator)(
    workspace,
    x,
    preprocessing,
  )
}

function createFloatOperator(
  workspace: Workspace,
  x: Dense,
  { approximateMean, scale }: Preprocessing,
): NormalOperator {
  const { kernels } = workspace
  const { data, rows, cols } = x
  const stride = computeStride(cols)
  const y = workspace.allocate(rows * stride)
  const [shift, factors] = [workspace.allocateZeros(stride), workspace.allocateZeros(stride)]
  const sums = workspace.allocateZeros(CENTERING_PARTS * stride)
  const squares = workspace.allocateZeros(8 * CENTERING_PARTS)
  const meanOffset = workspace.allocateZeros(stride)
  const { heap } = workspace
  if (approximateMean) heap.set(approximateMean, shift / 8)
  for (let j = 0; j < cols; j++) heap[factors / 8 + j] = scale ? 1 / scale[j] : 1
  const chunkRows = roundUp(CHUNK_BYTES / stride, CENTERING_PARTS)
  for (let first = 0; first < rows; first += chunkRows) {
    const end = Math.min(rows, first + chunkRows)
    for (let i = first; i < end; i++) heap.set(data.subarray(i * cols, (i + 1) * cols), (y + i * stride) / 8)
    kernels.finishJob()
    kernels.startCentering(y + first * stride, stride, end - first, cols, shift, factors, sums, squares)
  }
  kernels.finishJob()
  if (approximateMean)
    for (let part = 0; part < CENTERING_PARTS; part++)
      kernels.addScaled(meanOffset, 1 / rows, sums + part * stride, cols)
  const cancellation = rows * kernels.dot(meanOffset, meanOffset, cols)
  const blockSize = selectBlockSize(rows * stride)
  let passCount = 0
  return {
    size: cols,
    blockSize,
    cost: 2 * rows * cols,
    apply(vectors, out) {
      kernels.multiplyNormal(y, stride, rows, cols, vectors, out, blockSize, passCount++ % 2 === 1)
      for (let offset = 0; offset < blockSize * stride; offset += stride)
        kernels.addScaled(
          out + offset,
          -rows * kernels.dot(meanOffset, vectors + offset, cols),
          meanOffset,
          cols,
        )
    },
    sumOfSquares: workspace.viewDoubles(squares, CENTERING_PARTS).reduce((a, b) => a + b) - cancellation,
    meanOffset: workspace.viewDoubles(meanOffset, cols).slice(),
    cancellation,
  }
}

/** Keeps the data as uncentered bytes, and subtracts the mean's contribution from each product. */
function createByteOperator(
  workspace: Workspace,
  { data, rows, cols }: Dense,
  { approximateMean }: Preprocessing,
): NormalOperator {
  const { kernels } = workspace
  // An extra column of ones makes the kernel sum Yv too. An odd number of cache lines per row avoids cache
  // conflicts.
  const length = roundUp(cols + 1, 64) | 64
  const a = workspace.allocate((rows + 2) * length)
  const bytes = workspace.view(Uint8Array, a, (rows + 2) * length)
  const center = a + (rows + 1) * length
  bytes.fill(0, rows * length).set(approximateMean ?? [], center - a)
  const [vector, mean] = [workspace.allocateZeros(8 * length), workspace.allocateZeros(8 * length)]
  const [sums, work] = [workspace.allocate(64 * length), workspace.allocate(8 * length + (17 << 10))]
  let sumOfSquares = 0
  for (let i = 0; i < rows; i++) {
    bytes.set(data.subarray(i * cols, (i + 1) * cols), i * length)
    bytes.fill(0, i * length + cols, (i + 1) * length)[i * length + cols] = 1
    kernels.sumByteSquares(sums, a + i * length, center, cols)
    sumOfSquares += workspace.heap[sums / 8]
  }

  const meanOffset = new Float64Array(cols)
  if (approximateMean) {
    kernels.multiplyNormalBytes(a, rows, length, vector, -1, sums, work)
    const totals = workspace.viewDoubles(sums, cols).map(Math.round)
    totals.forEach((total, j) => {
      meanOffset[j] = (total - rows * approximateMean[j]) / rows
      workspace.heap[mean / 8 + j] = total / rows
    })
  }
  const apply: Operator['apply'] = (v, out) => {
    kernels.setScaled(vector, 1, v, cols)
    kernels.multiplyNormalBytes(a, rows, length, vector, kernels.dot(mean, v, cols), sums, work)
    kernels.setScaled(out, 1, sums, cols)
    kernels.addScaled(out, -workspace.heap[sums / 8 + cols], mean, cols)
  }
  const cancellation = rows * meanOffset.reduce((sum, value) => sum + value * value, 0)
  return {
    size: cols,
    blockSize: 1,
    cost: 2 * rows * cols,
    apply,
    sumOfSquares: sumOfSquares - cancellation,
    meanOffset,
    cancellation,
  }
}

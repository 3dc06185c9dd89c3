/** Projects bytes onto quantized directions with integer SIMD: 4× float64's speed in ¼ of the memory. */
import { InputError } from '../core/index.ts'
import { type Dense, Matrix } from './matrix.ts'
import { getWorkspace, roundUp, type Workspace } from './workspace.ts'

/** Directions quantized to 15 bits, with errors of at most 1/32766 of each row's largest entry. */
export interface ByteProjection {
  /** The mean vector, rounded to bytes. */
  readonly origin: Uint8Array
  /** Quantized directions, one per row. */
  readonly weights: Int16Array
  /** The scale factor of each row of `weights`. */
  readonly scales: Float64Array
  /** The projection of the unrounded mean onto each direction. */
  readonly offsets: Float64Array
}

const MAX_WEIGHT = 16_383
/** Bytes of input copied into the workspace per batch. */
const BATCH_BYTES = 1 << 19
const COMBINE_BATCH_ROWS = 64

export function createByteProjection({ data, rows, cols }: Matrix, mean: Float64Array): ByteProjection {
  const weights = new Int16Array(rows * cols)
  const scales = new Float64Array(rows)
  const offsets = new Float64Array(rows)
  for (let i = 0; i < rows; i++) {
    const first = i * cols
    let largest = 0
    for (let j = 0; j < cols; j++)
      if (Math.abs(data[first + j]) > largest) largest = Math.abs(data[first + j])
    scales[i] = (largest || 1) / MAX_WEIGHT
    const inverse = 1 / scales[i]
    let offset = 0
    for (let j = 0; j < cols; j++) {
      const weight = Math.floor(data[first + j] * inverse + 0.5)
      weights[first + j] = weight
      offset += weight * mean[j]
    }
    offsets[i] = offset * scales[i]
  }
  return { origin: new Uint8Array(new Uint8ClampedArray(mean).buffer), weights, scales, offsets }
}

export function dequantizeDirections({ origin, weights, scales }: ByteProjection): Matrix {
  const cols = origin.length
  const data = new Float64Array(weights)
  for (let i = 0; i < scales.length; i++) for (let j = 0; j < cols; j++) data[i * cols + j] *= scales[i]
  return new Matrix(scales.length, cols, data)
}

/** Copies the rows of `x` into the workspace in batches, and calls `visit` for each batch. */
function forEachBatch(
  workspace: Workspace,
  x: Dense<Uint8Array>,
  visit: (address: number, first: number, count: number) => void,
): void {
  const { data, rows, cols } = x
  const batchRows = Math.min(rows, Math.ceil(BATCH_BYTES / cols))
  workspace.scope(() => {
    const buffer = workspace.allocate(batchRows * cols + 16)
    for (let first = 0; first < rows; first += batchRows) {
      const bytes = data.subarray(first * cols, Math.min(rows, first + batchRows) * cols)
      // The same alignment on both sides lets the engine copy whole words.
      const address = buffer + (bytes.byteOffset % 8)
      workspace.view(Uint8Array, address, bytes.length).set(bytes)
      workspace.scope(() => visit(address, first, bytes.length / cols))
    }
  })
}

function checkWidth(x: Dense, cols: number): void {
  if (x.cols !== cols) throw new InputError(`Expected ${cols} values a row, but found ${x.cols}.`)
}

/** Returns the address of the workspace's cached copy of `weights`, zero-padded as the kernels require. */
function getCachedWeights(
  workspace: Workspace,
  { origin: { length: cols }, weights, scales: { length: rows } }: ByteProjection,
): number {
  const stride = 2 * roundUp(cols, 8)
  return workspace.getCached(weights, roundUp(rows, 4) * stride, (address) => {
    for (let i = 0; i < rows; i++) {
      workspace.view(Int16Array, address + i * stride, cols).set(weights.subarray(i * cols, (i + 1) * cols))
    }
  })
}

/** Inverts `projectBytes` in float32: each row is Σₖ factors[k]·coefficients[k]·direction[k]. */
export function combineDirections(
  projection: ByteProjection,
  coefficients: Matrix,
  factors: Float64Array,
): Matrix {
  const { origin, scales } = projection
  const [cols, rows] = [origin.length, roundUp(scales.length, 4)]
  const padded = roundUp(cols, 8)
  const workspace = getWorkspace()
  const weights = getCachedWeights(workspace, projection)
  workspace.recordWork(coefficients.rows * rows * cols)
  const result = new Matrix(coefficients.rows, cols)
  for (let first = 0; first < coefficients.rows; first += COMBINE_BATCH_ROWS) {
    const count = Math.min(COMBINE_BATCH_ROWS, coefficients.rows - first)
    workspace.scope(() => {
      const out = workspace.view(Float32Array, workspace.allocateZeros(4 * count * padded), count * padded)
      const scaled = workspace.view(Float32Array, workspace.allocateZeros(4 * count * rows), count * rows)
      for (let i = 0; i < count; i++) {
        for (let k = 0; k < scales.length; k++)
          scaled[i * rows + k] = coefficients.get(first + i, k) * factors[k] * scales[k]
      }
      workspace.kernels.combineWeights(out.byteOffset, weights, rows, scaled.byteOffset, count, cols)
      for (let i = 0; i < count; i++) result.row(first + i).set(out.subarray(i * padded, i * padded + cols))
    })
  }
  return result
}

/** (x − mean)·directionsᵀ, one row for each row of x. */
export function projectBytes(projection: ByteProjection, x: Dense<Uint8Array>): Matrix {
  const { origin, scales, offsets } = projection
  const cols = origin.length
  const rows = scales.length
  checkWidth(x, cols)
  const workspace = getWorkspace()
  const paddedRows = roundUp(rows, 4)
  const cached = getCachedWeights(workspace, projection)
  workspace.recordWork((x.rows * rows * cols) / 2)
  const result = new Float64Array(x.rows * rows)
  forEachBatch(workspace, x, (probes, first, count) => {
    const out = workspace.allocateZeros(8 * count * paddedRows)
    workspace.kernels.projectBytes(out, cached, paddedRows, probes, count, cols)
    const { heap } = workspace
    for (let p = 0; p < count; p++) {
      const from = out / 8 + p * paddedRows
      for (let i = 0; i < rows; i++) result[(first + p) * rows + i] = heap[from + i] * scales[i] - offsets[i]
    }
  })
  return new Matrix(x.rows, rows, result)
}

/** Computes each row's squared distance from `origin`, and from the mean of the row's own entries. */
export function computeSquaredLengths(
  x: Dense<Uint8Array>,
  origin: Uint8Array,
): { fromOrigin: Float64Array; fromOwnMean: Float64Array } {
  const { cols } = x
  checkWidth(x, origin.length)
  const workspace = getWorkspace()
  const cached = workspace.getCached(origin, cols, (address) =>
    workspace.view(Uint8Array, address, cols).set(origin),
  )
  const fromOrigin = new Float64Array(x.rows)
  const fromOwnMean = new Float64Array(x.rows)
  forEachBatch(workspace, x, (rows, first, count) => {
    const out = workspace.allocate(16)
    for (let p = 0; p < count; p++) {
      workspace.kernels.sumByteSquares(out, rows + p * cols, cached, cols)
      fromOrigin[first + p] = workspace.heap[out / 8]
      fromOwnMean[first + p] = workspace.heap[out / 8 + 1]
    }
  })
  return { fromOrigin, fromOwnMean }
}

import { checkFinite, computeSquareFactor, type Dense, Matrix } from '../linalg/index.ts'

/** The whole state of a `ScatterFactor`, as plain data. */
export interface FactorState {
  readonly samples: number
  /** The mean is `mean + meanError`, to twice the precision of doubles. */
  readonly mean: Float64Array
  readonly meanError: Float64Array
  readonly factor: Dense<Float64Array>
}

/** Replaces a factor by one with fewer rows. */
export type Compression = (factor: Matrix) => Matrix

/** Lossless compression: a factor of d rows can represent any d×d scatter matrix. */
export const compressToSquare: Compression = (factor) => computeSquareFactor({ matrix: factor })

/** Rows to buffer between compressions: several times the `cols` retained, so little work is repeated. */
export const getDefaultCapacity = (cols: number): number => Math.max(2048, 2 * cols, Math.min(5 * cols, 8192))

/**
 * The running mean of rows, and a matrix F whose FᵀF is their scatter about it.
 * F has the condition number of the data, where the scatter itself has its square.
 */
export class ScatterFactor implements FactorState {
  samples: number = 0
  readonly mean: Float64Array
  readonly meanError: Float64Array
  private buffer: Float64Array = new Float64Array(0)
  private rowCount: number = 0
  readonly cols: number
  private readonly capacity: number
  private readonly compress: Compression

  constructor(
    cols: number,
    capacity: number = getDefaultCapacity(cols),
    compress: Compression = compressToSquare,
  ) {
    this.cols = cols
    this.capacity = capacity
    this.compress = compress
    this.mean = new Float64Array(cols)
    this.meanError = new Float64Array(cols)
  }

  get factor(): Matrix {
    return new Matrix(this.rowCount, this.cols, this.buffer.subarray(0, this.rowCount * this.cols))
  }

  /** Adds rows. All are validated first, so an invalid batch leaves the state unchanged. */
  add(x: Dense): void {
    checkFinite(x)
    const zeroError = new Float64Array(this.cols)
    this.reserve(x.rows)
    for (let i = 0; i < x.rows; i++) this.addMean(1, x.data, i * x.cols, zeroError)
  }

  merge({ samples, mean, meanError, factor }: FactorState): void {
    if (samples === 0) return
    const { cols } = this
    this.reserve(factor.rows + 1)
    for (let i = 0; i < factor.rows; i++) {
      const row = this.appendRow()
      this.buffer.set(factor.data.subarray(i * cols, (i + 1) * cols), row)
    }
    this.addMean(samples, mean, 0, meanError)
  }

  /** Merges b = `count` samples into the a so far. The scatter gains ab/(a + b)·(difference of means)². */
  private addMean(count: number, center: ArrayLike<number>, from: number, centerError: Float64Array): void {
    const { cols, mean, meanError, samples } = this
    this.samples += count
    if (samples === 0) {
      for (let j = 0; j < cols; j++) mean[j] = center[from + j]
      meanError.set(centerError)
      return
    }
    const fraction = count / this.samples
    const weight = Math.sqrt(samples * fraction)
    const row = this.appendRow()
    const { buffer } = this
    for (let j = 0; j < cols; j++) {
      const difference = center[from + j] - mean[j] + (centerError[j] - meanError[j])
      buffer[row + j] = weight * difference
      const step = meanError[j] + fraction * difference
      const updated = mean[j] + step
      meanError[j] = step - (updated - mean[j])
      mean[j] = updated
    }
  }

  private reserve(rows: number): void {
    const needed = Math.min(this.capacity, this.rowCount + rows) * this.cols
    if (needed <= this.buffer.length) return
    const larger = new Float64Array(
      Math.min(this.capacity * this.cols, Math.max(needed, 2 * this.buffer.length)),
    )
    larger.set(this.factor.data)
    this.buffer = larger
  }

  private appendRow(): number {
    if (this.rowCount === this.capacity) {
      const compressed = this.compress(this.factor)
      this.buffer.set(compressed.data)
      this.rowCount = compressed.rows
    }
    return this.rowCount++ * this.cols
  }
}

import { checkCount, checkOptionNames, InputError } from '../core/index.ts'
import { type Dense, Matrix, type MatrixInput, toDense } from '../linalg/index.ts'
import { packContainer } from './container.ts'
import { FieldReader } from './field-reader.ts'
import { createPca, type Pca } from './pca-model.ts'
import { checkPcaOptions, type PcaSolution, type SolverOptions } from './pca-options.ts'
import { isExact, solveByProducts } from './pca-product-solvers.ts'
import { computeFactorDivisors, solveFactorBySvd } from './pca-svd-solver.ts'
import { type FactorState, ScatterFactor } from './scatter-factor.ts'
import { toCenteredRows } from './scatter.ts'

export interface IncrementalPcaOptions extends SolverOptions {
  /**
   * The maximum size in bytes of the exact d×d factor: 1 GiB by default, which is 11,585 columns. Wider data
   * is truncated to its leading directions whenever its rows fill this much.
   */
  readonly memory?: number
}

const KIND = 'incremental-pca'
const DEFAULT_MEMORY = 2 ** 30
/** Truncation takes time proportional to the square of the number of rows held. */
const MAX_SKETCH_ROWS = 4096

/** PCA of rows that arrive in batches, in memory that does not grow with their number. */
export class IncrementalPca {
  private readonly options: SolverOptions
  private readonly memory: number
  private accumulator: ScatterFactor | undefined
  /** The scatter discarded by truncation: the total, and the maximum along any direction. */
  private lost: number = 0
  private lostAlongAny: number = 0

  constructor(options: IncrementalPcaOptions = {}) {
    checkOptionNames(options, ['components', 'variance', 'whiten', 'scale', 'memory'])
    const { memory = DEFAULT_MEMORY, ...pcaOptions } = options
    checkPcaOptions(pcaOptions)
    checkCount('components', pcaOptions.components)
    if (!(memory > 0)) throw new InputError(`memory is a number of bytes above 0, not ${memory}.`)
    this.options = pcaOptions
    this.memory = memory
  }

  /** The number of rows added so far. */
  get samples(): number {
    return this.accumulator?.samples ?? 0
  }

  /** The most by which a variance is underestimated, or 0 while exact. None is overestimated. */
  get errorBound(): number {
    return this.lostAlongAny / Math.max(1, this.samples - 1)
  }

  /** Adds rows. If `batch` is invalid, this throws and the state is unchanged. */
  add(batch: MatrixInput): this {
    if ((Array.isArray(batch) ? batch.length : (batch as Dense)?.rows) === 0) return this
    const x = toDense(batch)
    const accumulator = this.prepareAccumulator(x.cols, x.rows)
    accumulator.add(x)
    this.accumulator = accumulator
    return this
  }

  /** Adds all the rows of `other`, which is not modified. */
  merge(other: IncrementalPca | Uint8Array | ArrayBuffer): this {
    const part = other instanceof IncrementalPca ? other : IncrementalPca.load(other)
    if (part === this) return this.merge(this.save())
    if (part.accumulator) this.mergeState(part.accumulator, part.lost, part.lostAlongAny)
    return this
  }

  /** The PCA of the rows so far. More may be added afterwards. */
  result(): Pca {
    if (!this.accumulator) throw new InputError('There are no rows yet. Call add before result.')
    const { options, lost } = this
    const retainedScatter = this.accumulator.factor.data.reduce((sum, value) => sum + value * value, 0)
    const variance =
      options.variance && lost > 0
        ? Math.min(1, options.variance * (1 + lost / retainedScatter))
        : options.variance
    const solution = solveFactor(this.accumulator, { ...options, variance })
    return createPca({ ...solution, totalScatter: solution.totalScatter + lost }, options)
  }

  /** The state as checksummed bytes, for `merge` or `load` in another worker or on another machine. */
  save(): Uint8Array {
    const { options, memory, lost, lostAlongAny, samples } = this
    const { mean, meanError, factor } = this.accumulator ?? {}
    return packContainer(KIND, {
      options: { ...options, memory },
      lost,
      lostAlongAny,
      samples,
      mean,
      meanError,
      factor,
    })
  }

  static load(bytes: Uint8Array | ArrayBuffer): IncrementalPca {
    if (!(bytes instanceof Uint8Array || bytes instanceof ArrayBuffer)) {
      throw new InputError(
        'Expected an IncrementalPca or its bytes. To send one to a Worker, post what save() returns.',
      )
    }
    const reader = new FieldReader(KIND, bytes)
    const stream = new IncrementalPca(reader.fields.options as IncrementalPcaOptions)
    const samples = reader.readNumber('samples')
    if (samples === 0) return stream
    const mean = reader.readVector('mean')
    const [meanError, factor] = [
      reader.readVector('meanError', mean.length),
      reader.readMatrix('factor', mean.length),
    ]
    stream.mergeState(
      { samples, mean, meanError, factor },
      reader.readNumber('lost'),
      reader.readNumber('lostAlongAny'),
    )
    return stream
  }

  private mergeState(state: FactorState, lost: number, lostAlongAny: number): void {
    if (lost > 0 && this.options.scale) throw createScaleMemoryError(state.mean.length)
    this.accumulator = this.prepareAccumulator(state.mean.length, state.samples)
    this.accumulator.merge(state)
    this.lost += lost
    this.lostAlongAny += lostAlongAny
  }

  /** Returns the accumulator, after checking that it can accept `rows` more rows of `cols` columns. */
  private prepareAccumulator(cols: number, rows: number): ScatterFactor {
    const { accumulator, memory, options } = this
    if (accumulator && accumulator.cols !== cols) {
      throw new InputError(`These rows have ${cols} columns, but the rows so far have ${accumulator.cols}.`)
    }
    if (8 * cols * cols <= memory) return accumulator ?? new ScatterFactor(cols)
    const maxRows = Math.min(MAX_SKETCH_ROWS, Math.floor(memory / (8 * cols)))
    const capacity = Math.max(maxRows, 2 * (options.components ?? 1) + 2)
    if (options.scale && this.samples + rows > capacity) throw createScaleMemoryError(cols)
    const rank = Math.min(Math.floor(capacity / 2), 4 * (options.components ?? Infinity) + 100)
    return accumulator ?? new ScatterFactor(cols, capacity, (factor) => this.truncateFactor(factor, rank))
  }

  /** Truncates `factor` to its `rank` leading directions, and records the discarded scatter. */
  private truncateFactor(factor: Matrix, rank: number): Matrix {
    const origin = new Float64Array(factor.cols)
    const state = { samples: this.samples, mean: origin, meanError: origin, factor }
    const { scatter, totalScatter, directions } = solveFactor(state, { components: rank + 1 })
    const truncated = directions.top(Math.min(rank, directions.rows))
    for (let k = 0; k < truncated.rows; k++)
      truncated.row(k).set(truncated.row(k).map((entry) => entry * Math.sqrt(scatter[k])))
    if (scatter.length > rank) {
      this.lost += scatter.subarray(0, rank).reduce((remaining, sum) => remaining - sum, totalScatter)
      this.lostAlongAny += scatter[rank]
    }
    return truncated
  }
}

const createScaleMemoryError = (cols: number): InputError =>
  new InputError(
    `scale needs the exact scatter of all ${cols} columns. Set memory to ${8 * cols * cols} or more in every part.`,
  )

function solveFactor(state: FactorState, options: SolverOptions): PcaSolution {
  const solution = solveByProducts(
    toCenteredRows(state.factor),
    computeFactorDivisors(state, options),
    options,
  )
  return solution && isExact(solution)
    ? { ...solution, samples: state.samples, mean: state.mean.slice() }
    : solveFactorBySvd(state, options)
}

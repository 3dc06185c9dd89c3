/** The options and the result that all PCA solvers share. */
import { checkCount, checkOptionNames, InputError } from '../core/index.ts'
import type { CountSelector, Matrix } from '../linalg/index.ts'

export interface PcaOptions {
  /** Keep at most this many components. By default, all that have variance. 'mle' chooses the count. */
  readonly components?: number | 'mle'
  /** Keep the fewest components that explain this fraction of the variance, in (0, 1]. */
  readonly variance?: number
  /** Scale the scores to unit variance. */
  readonly whiten?: boolean
  /** Scale each column to unit variance first: PCA of the correlations. */
  readonly scale?: boolean
}

/** The options of a solver, which cannot choose the count itself. */
export interface SolverOptions extends PcaOptions {
  readonly components?: number
}

export interface PcaSolution {
  readonly samples: number
  readonly mean: Float64Array
  /** The divisor of each centered column, or null if the columns are not scaled. */
  readonly scale: Float64Array | null
  /** The sum of squares along each component, descending. `totalScatter` covers all directions. */
  readonly scatter: Float64Array
  readonly totalScatter: number
  /** One unit vector per row. */
  readonly directions: Matrix
}

export function checkPcaOptions(options: PcaOptions): void {
  const { components, variance } = options
  checkOptionNames(options, ['components', 'variance', 'whiten', 'scale'])
  if (components !== undefined && variance !== undefined) {
    throw new InputError('Give components or variance, not both.')
  }
  if (components === 'mle') return
  if (components !== undefined && components > 0 && components < 1) {
    throw new InputError(
      `components is a count. For a fraction of the variance, use { variance: ${components} }.`,
    )
  }
  checkCount('components', components)
  if (variance !== undefined && !(typeof variance === 'number' && variance > 0 && variance <= 1)) {
    throw new InputError(`variance is a fraction, above 0 and at most 1 (0.9 for 90%), not ${variance}.`)
  }
}

/** Creates the selector for `components` or `variance`. It selects at most `maxCount` components. */
export function createCountSelector(
  { components, variance = 1 }: SolverOptions,
  totalScatter: number,
  maxCount: number,
): CountSelector {
  if (variance === 1) return () => Math.min(maxCount, components ?? maxCount)
  return (scatter) => {
    // The margin stops rounding error from adding a component when `variance` is reached exactly.
    let remaining = totalScatter * (variance - 1e-13)
    let count = 0
    while (count < scatter.length && (count === 0 || remaining > 0)) remaining -= scatter[count++]
    return Math.min(maxCount, remaining > 0 ? count + 1 : Math.max(1, count))
  }
}

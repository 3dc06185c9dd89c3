import { InputError } from '../core/index.ts'
import {
  type Dense,
  isSparse,
  type MatrixInput,
  narrowToBytes,
  type Sparse,
  type SparseInput,
  toDense,
  toSparse,
} from '../linalg/index.ts'
import { computeColumnDivisors } from './moments.ts'
import { sampleTrainingRows } from './outliers.ts'
import { solveByDeflation } from './pca-deflation-solver.ts'
import { createPca, type Pca } from './pca-model.ts'
import { checkPcaOptions, type PcaOptions, type PcaSolution, type SolverOptions } from './pca-options.ts'
import { isExact, solveByProducts } from './pca-product-solvers.ts'
import { solveBySvd } from './pca-svd-solver.ts'
import { selectRankByEvidence } from './rank-selection.ts'
import { solveSparse } from './sparse-pca.ts'

/** With fewer entries than this, the SVD is as fast as deflation. */
const MIN_DEFLATION_ENTRIES = 2000

/** Exact principal component analysis of an n×d matrix, one sample per row. */
export function pca(input: MatrixInput | SparseInput, options: PcaOptions = {}): Pca {
  checkPcaOptions(options)
  const x = isSparse(input) ? toSparse(input) : narrowToBytes(toDense(input))
  if (x.rows < 2)
    throw new InputError('pca needs at least 2 rows, one for each sample, but the matrix has 1.')
  const { components } = options
  const solution = components === 'mle' ? solveWithBestRank(x, options) : solve(x, { ...options, components })
  return createPca(solution, options, sampleTrainingRows(x))
}

/** The PCA inside a recognition method: one row gives no components, and no rows are sampled for outlier limits. */
export function fitPca(input: MatrixInput, options: SolverOptions): Pca {
  checkPcaOptions(options)
  return createPca(solve(narrowToBytes(toDense(input)), options), options)
}

const solve = (x: Dense | Sparse, options: SolverOptions): PcaSolution =>
  isSparse(x) ? solveSparse(x, options) : (tryFastSolvers(x, options) ?? solveBySvd(x, options))

function solveWithBestRank(x: Dense | Sparse, { scale }: PcaOptions): PcaSolution {
  const solution = solve(x, { scale })
  const rank = selectRankByEvidence(solution.scatter, x.rows, x.cols)
  return { ...solution, scatter: solution.scatter.slice(0, rank), directions: solution.directions.top(rank) }
}

function tryFastSolvers(x: Dense, options: SolverOptions): PcaSolution | undefined {
  const estimate = solveByProducts(x, options.scale ? computeColumnDivisors(x) : null, options)
  if (!estimate || isExact(estimate)) return estimate
  return x.data.length < MIN_DEFLATION_ENTRIES ? undefined : solveByDeflation(x, estimate, options)
}

import {
  computeTrace,
  type Dense,
  findLargestEigenpairs,
  Matrix,
  multiply,
  withWorkspace,
} from '../linalg/index.ts'
import { estimateMean } from './moments.ts'
import { createCountSelector, type SolverOptions } from './pca-options.ts'
import { pca } from './pca.ts'
import { combineRows, computeCenteredGram } from './scatter.ts'

/** The rows of a matrix in the coordinates of its principal components. */
export interface PrincipalScores {
  readonly scores: Matrix
  readonly variances: Float64Array
  readonly totalVariance: number
  /** Maps `directions`, one per row, from score coordinates to the original columns. */
  mapBack(directions: Matrix): { directions: Matrix; mean: Float64Array }
}

/** Below this fraction of the largest, an eigenvalue of the Gram matrix is mostly rounding error. */
const MIN_EIGENVALUE_RATIO = 1e-12

/**
 * PCA as a preprocessing step. For wide data the scores come directly from the Gram matrix, and the
 * components, which would take most of the time, are never formed.
 */
export function computePrincipalScores(x: Dense, options: SolverOptions): PrincipalScores {
  const { rows, cols } = x
  if (rows > cols) {
    const model = pca(x, options)
    const mapBack: PrincipalScores['mapBack'] = (directions) => ({
      directions: multiply({ matrix: directions }, { matrix: model.components, transposed: true }),
      mean: model.mean,
    })
    return {
      scores: model.project(x),
      variances: model.variances,
      totalVariance: model.totalVariance,
      mapBack,
    }
  }
  const centered = { matrix: x, shift: estimateMean(x) }
  const { values, vectors, total } = withWorkspace((workspace) => {
    const { matrix } = computeCenteredGram(workspace, centered)
    const total = computeTrace(workspace, matrix)
    return {
      ...findLargestEigenpairs(workspace, matrix, createCountSelector(options, total, rows - 1)),
      total,
    }
  })
  const scatter = values.filter((value) => value > MIN_EIGENVALUE_RATIO * values[0])
  const u = vectors.top(scatter.length)
  const lengths = scatter.map(Math.sqrt)
  return {
    scores: new Matrix(
      u.rows,
      rows,
      u.data.map((entry, i) => entry * lengths[Math.floor(i / rows)]),
    ).transpose(),
    variances: scatter.map((sum) => sum / (rows - 1)),
    totalVariance: total / (rows - 1),
    mapBack(directions) {
      const weights = multiply(
        { matrix: directions, scale: lengths.map((length) => 1 / length) },
        { matrix: u, transposed: true },
      )
      const { combined, meanOffset } = combineRows(centered, weights)
      return { directions: combined, mean: meanOffset.map((value, j) => value + centered.shift[j]) }
    },
  }
}

/**
 * The fast PCA solvers, which decompose YᵀY or YYᵀ. A product squares the condition number, so each solver
 * reports how many of its variances are accurate. It returns undefined if the sum of squares overflows or
 * underflows.
 */
import {
  computeTrace,
  createNormalOperator,
  type Dense,
  findLargestEigenpairs,
  getMaxProducts,
  isInSafeRange,
  isLanczosFaster,
  runLanczos,
  subtractOuterProducts,
  withWorkspace,
} from '../linalg/index.ts'
import { estimateMean, invertEach } from './moments.ts'
import { createCountSelector, type PcaSolution, type SolverOptions } from './pca-options.ts'
import { combineRows, computeCenteredGram, computeCenteredScatter } from './scatter.ts'

export interface PcaEstimate extends PcaSolution {
  /** The number of accurate leading components. For wide data, later directions are not normalized. */
  readonly accurateCount: number
}

export const isExact = ({ accurateCount, scatter }: PcaEstimate): boolean => accurateCount === scatter.length

export type PcaSolver = (
  x: Dense,
  scale: Float64Array | null,
  options: SolverOptions,
) => PcaEstimate | undefined

/** Eigenvalues err by about ε times the largest, so those above this fraction are accurate to 1e-9. */
const MIN_ACCURATE_RATIO = 1e-6
/** Directions mapped from the Gram matrix lose orthogonality by that error, which must be below 1e-10. */
const MIN_ACCURATE_GRAM_RATIO = 4e-6

function countAccurate(scatter: Float64Array, cancellation: number, minRatio: number): number {
  let count = 0
  while (count < scatter.length && scatter[count] >= minRatio * (scatter[0] + cancellation)) count++
  return count
}

function correctMean(
  center: Float64Array,
  meanOffset: Float64Array,
  scale: Float64Array | null,
): Float64Array {
  return center.map((value, j) => value + meanOffset[j] * (scale ? scale[j] : 1))
}

/** For tall data: the components are the eigenvectors of the d×d scatter matrix. */
export const solveByScatter: PcaSolver = (x, scale, options) =>
  withWorkspace((workspace) => {
    const center = estimateMean(x)
    const { matrix, meanOffset, cancellation } = computeCenteredScatter(workspace, {
      matrix: x,
      shift: center,
      scale: invertEach(scale),
    })
    const totalScatter = computeTrace(workspace, matrix)
    if (!isInSafeRange(totalScatter)) return undefined
    const selectCount = createCountSelector(options, totalScatter, Math.min(x.rows - 1, x.cols))
    const { values, vectors } = findLargestEigenpairs(workspace, matrix, selectCount)
    const accurateCount = countAccurate(values, cancellation, MIN_ACCURATE_RATIO)
    const mean = correctMean(center, meanOffset, scale)
    return { samples: x.rows, mean, scale, scatter: values, totalScatter, directions: vectors, accurateCount }
  })

/** For wide data (Turk and Pentland): an eigenvector u of the n×n Gram matrix gives the component Yᵀu/√λ. */
export const solveByGram: PcaSolver = (x, scale, options) => {
  const { rows, cols } = x
  const centered = { matrix: x, shift: estimateMean(x), scale: invertEach(scale) }
  const result = withWorkspace((workspace) => {
    const { matrix, cancellation } = computeCenteredGram(workspace, centered)
    const totalScatter = computeTrace(workspace, matrix)
    if (!isInSafeRange(totalScatter)) return undefined
    // Centering gives the all-ones vector the eigenvalue 0, where it would mix with the smallest components.
    // Make it negative.
    const ones = new Float64Array(rows).fill(1)
    subtractOuterProducts(
      workspace,
      matrix,
      ones,
      ones.map(() => totalScatter / (2 * rows * rows)),
    )
    const pairs = findLargestEigenpairs(
      workspace,
      matrix,
      createCountSelector(options, totalScatter, Math.min(rows - 1, cols)),
    )
    return {
      ...pairs,
      totalScatter,
      accurateCount: countAccurate(pairs.values, cancellation, MIN_ACCURATE_GRAM_RATIO),
    }
  })
  if (!result) return undefined
  const { values, vectors, totalScatter, accurateCount } = result

  const { data } = vectors
  for (let k = 0; k < accurateCount; k++)
    for (let i = k * rows; i < (k + 1) * rows; i++) data[i] /= Math.sqrt(values[k])
  const { combined, meanOffset } = combineRows(centered, vectors)
  const mean = correctMean(centered.shift, meanOffset, scale)
  return { samples: rows, mean, scale, scatter: values, totalScatter, directions: combined, accurateCount }
}

/** For a few components of data with many rows and columns: Lanczos, without forming either product. */
export const solveByLanczos: PcaSolver = (x, scale, options) => {
  const { rows, cols } = x
  const center = estimateMean(x)
  const { pairs, sumOfSquares, meanOffset, cancellation } = withWorkspace((workspace) => {
    const normal = createNormalOperator(workspace, x, { approximateMean: center, scale })
    const maxCount = Math.min(rows - 1, cols)
    const selectCount = createCountSelector(options, normal.sumOfSquares, maxCount)
    const result =
      isInSafeRange(normal.sumOfSquares) &&
      runLanczos(workspace, normal, selectCount, { maxProducts: getMaxProducts(x) })
    return { ...normal, pairs: result }
  })
  if (!pairs) return solveBySmallerProduct(x, scale, options)
  const accurateCount = countAccurate(pairs.values, cancellation, MIN_ACCURATE_RATIO)
  const mean = correctMean(center, meanOffset, scale)
  return {
    samples: rows,
    mean,
    scale,
    scatter: pairs.values,
    totalScatter: sumOfSquares,
    directions: pairs.vectors,
    accurateCount,
  }
}

export const solveBySmallerProduct: PcaSolver = (x, scale, options) =>
  (x.rows <= x.cols ? solveByGram : solveByScatter)(x, scale, options)

/** Dispatches to the fastest solver for the shape of `x`. */
export const solveByProducts: PcaSolver = (x, scale, options) =>
  (isLanczosFaster(x, options.components ?? Infinity, scale) ? solveByLanczos : solveBySmallerProduct)(
    x,
    scale,
    options,
  )

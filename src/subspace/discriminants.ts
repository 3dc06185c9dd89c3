/**
 * Fisher's criterion: the directions a that maximize aᵀBa / aᵀΣa. B = MᵀM for the weighted class mean
 * deviations M, and Σ = (1 − α)·W + α·τ·I is the within-class covariance W shrunk towards its mean variance
 * τ.
 */
import {
  Cholesky,
  computeGram,
  computeSquaredNorm,
  computeTrace,
  eigh,
  Matrix,
  multiply,
  type Operand,
  svd,
  withWorkspace,
} from '../linalg/index.ts'
import { throwOverflowError } from './moments.ts'

export interface Discriminants {
  /** One direction a per row, each with aᵀΣa = 1. */
  readonly directions: Matrix
  /** aᵀBa for each, largest first. */
  readonly separations: Float64Array
  readonly shrinkage: number
}

/**
 * The minimum shrinkage when W is singular. It approximates the limit α → 0, in which a direction with no
 * within-class scatter is the best discriminant instead of being discarded.
 */
const MIN_SHRINKAGE = 1e-9

/** The oracle-approximating estimate of Chen, Wiesel, Eldar and Hero (2010), from tr(W²)/tr(W)². */
function estimateShrinkage(concentration: number, dimensions: number, degreesOfFreedom: number): number {
  const estimate =
    ((1 - 2 / dimensions) * concentration + 1) /
    ((degreesOfFreedom + 1 - 2 / dimensions) * (concentration - 1 / dimensions))
  return estimate > 0 && estimate < 1 ? estimate : 1
}

/** `residuals` is Y, the rows minus their class means, so that W = YᵀY / (n − C). `deviations` is M. */
export function computeDiscriminants(
  residuals: Operand,
  deviations: Matrix,
  requestedShrinkage: number | 'auto',
): Discriminants {
  const { rows, cols } = residuals.matrix
  const degreesOfFreedom = Math.max(1, rows - deviations.rows)
  const isWide = cols > rows
  return withWorkspace((workspace) => {
    const { matrix } = computeGram(workspace, { ...residuals, transposed: !isWide })
    const total = computeTrace(workspace, matrix)
    if (!Number.isFinite(total)) throwOverflowError()
    const variance = total / (degreesOfFreedom * cols) || MIN_SHRINKAGE

    const solve = (shrinkage: number): Discriminants => {
      const [weight, ridge] = [(1 - shrinkage) / degreesOfFreedom, shrinkage * variance]
      const solution = workspace.scope(() => {
        const factor =
          isWide && shrinkage < MIN_SHRINKAGE
            ? undefined
            : Cholesky.factorize(workspace, matrix, weight, ridge)
        return (
          factor &&
          (isWide
            ? solveInSampleSpace(residuals, deviations, factor, weight, ridge)
            : solveInColumnSpace(deviations, factor))
        )
      })
      if (solution) return { ...solution, shrinkage }
      return shrinkage < 1
        ? solve(Math.min(1, Math.max(MIN_SHRINKAGE, 100 * shrinkage)))
        : throwOverflowError()
    }
    if (requestedShrinkage !== 'auto') return solve(requestedShrinkage)

    // With n − C ≥ d, a direction with no within-class scatter is a property of the data, not of the sample
    // size. If the classes differ along it, shrinkage would weaken a perfect separation.
    if (degreesOfFreedom >= cols && !workspace.scope(() => Cholesky.factorize(workspace, matrix, 1, 0))) {
      const unshrunk = solve(MIN_SHRINKAGE)
      if (unshrunk.separations[0] > MIN_SHRINKAGE ** -0.5) return unshrunk
    }
    return solve(
      estimateShrinkage(computeSquaredNorm(workspace, matrix) / total ** 2, cols, degreesOfFreedom),
    )
  })
}

type Solution = Omit<Discriminants, 'shrinkage'>

/** Counts how many of the first `classCount` − 1 values exceed `tolerance` times the largest. */
const countSignificant = (values: Float64Array, tolerance: number, classCount: number): number =>
  values.subarray(0, classCount - 1).filter((value) => value > tolerance * values[0]).length

/** With Σ = UᵀU, the classes are isotropic in the coordinates U⁻ᵀx, so an SVD there gives the directions. */
function solveInColumnSpace(deviations: Matrix, factor: Cholesky): Solution {
  const { s, vt } = svd(factor.solveForward(deviations))
  const count = countSignificant(s, 1e-11, deviations.rows)
  return {
    directions: factor.solveBackward(vt.top(count)),
    separations: s.slice(0, count).map((value) => value * value),
  }
}

/** By Woodbury, ridge·Σ⁻¹ = I − weight·Yᵀ(weight·YYᵀ + ridge·I)⁻¹Y, which needs only an n×n factor. */
function solveInSampleSpace(
  residuals: Operand,
  deviations: Matrix,
  factor: Cholesky,
  weight: number,
  ridge: number,
): Solution {
  const coefficients = factor.solveBackward(factor.solveForward(multiply({ matrix: deviations }, residuals)))
  const solved = multiply({ matrix: coefficients }, { ...residuals, transposed: true })
  const { data } = solved
  for (let i = 0; i < data.length; i++) data[i] = (deviations.data[i] - weight * data[i]) / ridge

  // The directions are combinations of the rows of MΣ⁻¹, by the eigenvectors of the C×C matrix MΣ⁻¹Mᵀ.
  const reduced = multiply({ matrix: solved }, { matrix: deviations })
  const transposed = reduced.transpose().data
  const { values, vectors } = eigh({
    ...reduced,
    data: reduced.data.map((value, i) => (value + transposed[i]) / 2),
  })
  const separations = values.slice(0, countSignificant(values, 1e-13, deviations.rows))
  const combinations = {
    matrix: vectors,
    transposed: true,
    lines: separations.length,
    scale: values.map((value) => value ** -0.5),
  }
  return { directions: multiply(combinations, { matrix: solved, transposed: true }), separations }
}

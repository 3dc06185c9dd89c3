/** The fallback PCA solver, accurate at any condition number: the SVD of a factor of the scatter matrix. */
import { type Dense, findRightSingularVectors, Matrix } from '../linalg/index.ts'
import { getSafeDivisor, throwOverflowError } from './moments.ts'
import { createCountSelector, type PcaSolution, type SolverOptions } from './pca-options.ts'
import { type FactorState, ScatterFactor } from './scatter-factor.ts'

export function solveBySvd(x: Dense, options: SolverOptions): PcaSolution {
  const accumulator = new ScatterFactor(x.cols)
  accumulator.add(x)
  return solveFactorBySvd(accumulator, options)
}

function sumColumnSquares({ data, rows, cols }: Dense<Float64Array>): Float64Array {
  const squares = new Float64Array(cols)
  for (let i = 0; i < rows; i++) for (let j = 0; j < cols; j++) squares[j] += data[i * cols + j] ** 2
  return squares
}

/** Returns the divisors that scale each column to unit variance, or null unless `scale` is set. */
export function computeFactorDivisors(
  { samples, mean, factor }: FactorState,
  { scale }: SolverOptions,
): Float64Array | null {
  return scale
    ? sumColumnSquares(factor).map((sum, j) => getSafeDivisor(Math.sqrt(sum / (samples - 1)), mean[j]))
    : null
}

export function solveFactorBySvd(state: FactorState, options: SolverOptions): PcaSolution {
  const { samples, mean, factor } = state
  const { rows, cols } = factor
  const squares = sumColumnSquares(factor)
  if (!Number.isFinite(squares.reduce((sum, square) => sum + square))) throwOverflowError()
  const scale = computeFactorDivisors(state, options)
  const totalScatter = squares.reduce((sum, square, j) => sum + square / (scale ? scale[j] ** 2 : 1), 0)
  const common = { samples, mean: mean.slice(), scale, totalScatter }
  if (totalScatter === 0) return { ...common, scatter: new Float64Array(0), directions: new Matrix(0, cols) }

  const scaled = scale
    ? new Matrix(
        rows,
        cols,
        factor.data.map((value, i) => value / scale[i % cols]),
      )
    : factor
  const selectCount = createCountSelector(options, totalScatter, Math.min(rows, cols))
  const { values, vectors } = findRightSingularVectors(scaled, (s) =>
    selectCount(s.map((value) => value * value)),
  )

  // The rounding error of each column, from the decomposition and from the representation of the input
  // values.
  const noise = squares.map((square, j) => {
    const size = 10 * Math.sqrt((samples + cols) * square) + Math.sqrt(samples) * Math.abs(mean[j])
    return (Number.EPSILON * size) / (scale ? scale[j] : 1)
  })
  const significant = Array.from({ length: vectors.rows }, (_, k) => k).filter(
    (k) => values[k] ** 2 > vectors.row(k).reduce((sum, entry, j) => sum + (entry * noise[j]) ** 2, 0),
  )
  const directions = significant.length === vectors.rows ? vectors : new Matrix(significant.length, cols)
  if (directions !== vectors) significant.forEach((k, i) => directions.row(i).set(vectors.row(k)))
  return { ...common, scatter: Float64Array.from(significant, (k) => values[k] ** 2), directions }
}

/** Timed PCA fits, and the relative error of their variances. */
import type { Dense } from '../src/linalg/matrix.ts'
import { facespace } from './built.ts'
import { type Measurement, measureSync } from './harness.ts'
import { runPythonTask } from './peers.ts'

export interface TimedFit {
  readonly times: readonly number[]
  readonly variances: ArrayLike<number>
}

export function measurePcaFit(matrix: Dense, components: number): TimedFit {
  const fit = (): Float64Array => facespace.pca(matrix, { components }).variances
  return { ...measureSync(fit), variances: fit() }
}

export function computeExactVariances(matrix: Dense, components: number): number[] {
  return runPythonTask('NumPy', 'with_numpy.compute_exact_variances', matrix, components)
}

export function addVarianceError(
  { times, variances }: TimedFit,
  exact: readonly number[] | undefined,
): Measurement {
  if (!exact) return { times }
  const error = Math.max(...exact.map((value, index) => Math.abs(variances[index] / value - 1)))
  return { times, note: `variances within ${error.toExponential(1)} of NumPy's SVD, relative` }
}

import { InputError } from '../core/index.ts'
import {
  computeTrace,
  type Matrix,
  type MatrixInput,
  narrowToBytes,
  toDense,
  toMatrix,
  withWorkspace,
} from '../linalg/index.ts'
import { estimateMean, throwOverflowError } from './moments.ts'
import { computeCenteredScatter } from './scatter.ts'

/** The d×d covariance of the columns of an n×d matrix, with the divisor n − 1. */
export function covariance(input: MatrixInput): Matrix {
  const x = narrowToBytes(toDense(input))
  if (x.rows < 2) throw new InputError('A covariance needs at least 2 rows, but there is only 1.')
  // The mean of a sixteenth of the rows is close enough that the final centering loses at most four bits.
  const shift = estimateMean(x, Math.min(x.rows, 256 + Math.ceil(x.rows / 16)))
  return withWorkspace((workspace) => {
    const { matrix } = computeCenteredScatter(workspace, { matrix: x, shift })
    if (!Number.isFinite(computeTrace(workspace, matrix))) throwOverflowError(x)
    return toMatrix(workspace, matrix, x.rows - 1)
  })
}

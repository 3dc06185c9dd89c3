import { InputError } from '../core/index.ts'
import {
  checkFinite,
  type Dense,
  type DenseOptions,
  type Matrix,
  type MatrixInput,
  multiply,
  toDense,
} from '../linalg/index.ts'

export function toDenseOfWidth(input: MatrixInput, cols: number, options?: DenseOptions): Dense {
  return checkWidth(toDense(input, options), cols)
}

export function checkWidth<X extends { readonly cols: number }>(x: X, cols: number): X {
  if (x.cols !== cols)
    throw new InputError(`The model takes rows of ${cols} values here, but these have ${x.cols}.`)
  return x
}

/** ((x − mean)·scale)·directionsᵀ. A NaN or Infinity in a row shows in its first score. */
export function projectOnto(directions: Matrix, x: Dense, mean: Float64Array, scale?: Float64Array): Matrix {
  const scores = multiply({ matrix: x, shift: mean, scale }, { matrix: directions })
  let sum = 0
  for (let i = 0; i < x.rows; i++) sum += scores.get(i, 0)
  if (!Number.isFinite(sum)) checkFinite(x)
  return scores
}

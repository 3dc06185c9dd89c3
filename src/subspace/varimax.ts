import { checkOptionNames } from '../core/index.ts'
import {
  checkFinite,
  computeSquaredRowNorms,
  Matrix,
  type MatrixInput,
  multiply,
  normalizeRows,
  normalizeRowSigns,
  selectRows,
  toDense,
} from '../linalg/index.ts'

export interface VarimaxOptions {
  /** Kaiser's normalization, which gives every column the same weight. The default is true. */
  readonly normalize?: boolean
}

export interface VarimaxResult {
  /** k×d: `rotation` times the input, in descending order of the rows' sums of squares. */
  readonly loadings: Matrix
  /** k×k and orthogonal. */
  readonly rotation: Matrix
}

const MAX_SWEEPS = 1000
/** A pair of rows has converged when the criterion's slope is below this fraction of its size. */
const TOLERANCE = 1e-12

/** The angle in the plane of two rows that maximizes the variance of their squared entries (Kaiser, 1958). */
function findBestAngle(first: Float64Array, second: Float64Array): number {
  let [sumU, sumV, cosine, sine, magnitude] = [0, 0, 0, 0, 0]
  for (let j = 0; j < first.length; j++) {
    const u = first[j] ** 2 - second[j] ** 2
    const v = 2 * first[j] * second[j]
    sumU += u
    sumV += v
    cosine += u * u - v * v
    sine += 2 * u * v
    magnitude += u * u + v * v
  }
  sine -= (2 * sumU * sumV) / first.length
  cosine -= (sumU * sumU - sumV * sumV) / first.length
  const tolerance = TOLERANCE * magnitude
  return Math.abs(sine) <= tolerance && cosine >= -tolerance ? 0 : Math.atan2(sine, cosine) / 4
}

function rotateRows(first: Float64Array, second: Float64Array, angle: number): void {
  const [cosine, sine] = [Math.cos(angle), Math.sin(angle)]
  for (let j = 0; j < first.length; j++) {
    const value = first[j]
    first[j] = cosine * value + sine * second[j]
    second[j] = cosine * second[j] - sine * value
  }
}

/** Rotates k×d loadings, one component per row, so that each has a few large entries and many near zero. */
export function varimax(input: MatrixInput, options: VarimaxOptions = {}): VarimaxResult {
  checkOptionNames(options, ['normalize'])
  const x = toDense(input)
  checkFinite(x)
  const { rows, cols } = x
  const copy = new Matrix(rows, cols, Float64Array.from(x.data))
  const working = options.normalize === false ? copy : normalizeRows(copy.transpose()).transpose()
  const rotation = new Matrix(rows, rows)
  for (let i = 0; i < rows; i++) rotation.row(i)[i] = 1
  for (let sweep = 0, hasChanged = true; hasChanged && sweep < MAX_SWEEPS; sweep++) {
    hasChanged = false
    for (let a = 0; a < rows; a++) {
      for (let b = a + 1; b < rows; b++) {
        const angle = findBestAngle(working.row(a), working.row(b))
        if (angle === 0) continue
        hasChanged = true
        for (const matrix of [working, rotation]) rotateRows(matrix.row(a), matrix.row(b), angle)
      }
    }
  }
  const loadings = multiply({ matrix: rotation }, { matrix: x, transposed: true })
  normalizeRowSigns(loadings).forEach((sign, i) =>
    rotation.row(i).set(rotation.row(i).map((value) => sign * value)),
  )
  const sums = computeSquaredRowNorms(loadings)
  const order = [...sums.keys()].toSorted((a, b) => sums[b] - sums[a])
  const sortRows = (matrix: Matrix): Matrix => new Matrix(rows, matrix.cols, selectRows(matrix, order).data)
  return Object.freeze({ loadings: sortRows(loadings), rotation: sortRows(rotation) })
}

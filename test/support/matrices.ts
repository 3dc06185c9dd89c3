/**
 * Naive reference arithmetic, and factories for seeded matrices whose decompositions are known by
 * construction.
 */
import { expect } from 'vitest'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import { Matrix } from '../../src/linalg/matrix.ts'

export const buildMatrix = (rows, cols, entry) =>
  new Matrix(
    rows,
    cols,
    Float64Array.from({ length: rows * cols }, (_, k) => entry(Math.floor(k / cols), k % cols)),
  )

export const matrixFromRows = (rows) => buildMatrix(rows.length, rows[0].length, (i, j) => rows[i][j])

export function gaussianMatrix(rows, cols, seed) {
  const random = createSeededRandom(seed)
  return buildMatrix(rows, cols, () => sampleGaussian(random))
}

export function randomByteMatrix(rows, cols, seed) {
  const random = createSeededRandom(seed)
  return { rows, cols, data: Uint8Array.from({ length: rows * cols }, () => 256 * random()) }
}

/** Gaussian noise whose column scales decrease, so that its spectrum decays. */
export function decayingNoiseMatrix(rows, cols, seed) {
  const random = createSeededRandom(seed)
  return buildMatrix(rows, cols, (_, j) => sampleGaussian(random) / (1 + j / 4))
}

export const toByteMatrix = ({ data, rows, cols }, offset = 128, scale = 60) => ({
  data: Uint8ClampedArray.from(data, (value) => offset + scale * value),
  rows,
  cols,
})

export function dot(a, b) {
  let sum = 0
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i]
  return sum
}

export function multiplyNaive(a, b) {
  const columns = b.transpose()
  return buildMatrix(a.rows, b.cols, (i, j) => dot(a.row(i), columns.row(j)))
}

export const scaleColumns = (a, factors) => buildMatrix(a.rows, a.cols, (i, j) => a.get(i, j) * factors[j])

/** Orthonormal rows; with `centered`, each also sums to zero. */
export function orthonormalMatrix(rows, cols, seed, centered = false) {
  const q = gaussianMatrix(rows, cols, seed)
  const basis = centered ? [new Float64Array(cols).fill(cols ** -0.5)] : []
  for (let i = 0; i < rows; i++) {
    const v = q.row(i)
    for (const u of [...basis, ...basis]) {
      const coefficient = dot(u, v)
      for (let j = 0; j < cols; j++) v[j] -= coefficient * u[j]
    }
    const norm = Math.sqrt(dot(v, v))
    for (let j = 0; j < cols; j++) v[j] /= norm
    basis.push(v)
  }
  return q
}

/** A matrix with zero column means and the given singular values. */
export function matrixWithSingularValues(rows, cols, values, seed, centered = true) {
  const u = orthonormalMatrix(values.length, rows, seed, centered).transpose()
  return multiplyNaive(scaleColumns(u, values), orthonormalMatrix(values.length, cols, seed + 1))
}

export function matrixWithEigenvalues(values, seed) {
  const q = orthonormalMatrix(values.length, values.length, seed)
  return multiplyNaive(scaleColumns(q, values), q.transpose())
}

/** `count` values, evenly spaced on a log scale from 1 down to 1/condition. */
export const logSpace = (count, condition) =>
  Array.from({ length: count }, (_, i) => condition ** (-i / Math.max(1, count - 1)))

const flatten = (a) => (a.data ? a.data : Array.isArray(a) ? a.flat() : a)

function computeMaxError(actual, expected, computeError) {
  const [a, b] = [flatten(actual), flatten(expected)]
  expect(a.length).toBe(b.length)
  let largest = 0
  for (let i = 0; i < a.length; i++) largest = Math.max(largest, computeError(a[i], b[i]))
  return largest
}

export const expectClose = (actual, expected, tolerance) =>
  expect(computeMaxError(actual, expected, (a, b) => Math.abs(a - b))).toBeLessThanOrEqual(tolerance)

export const expectRelative = (actual, expected, tolerance) =>
  expect(computeMaxError(actual, expected, (a, b) => Math.abs(a / b - 1))).toBeLessThanOrEqual(tolerance)

export const expectOrthonormal = (rows, tolerance = 1e-10) =>
  expectClose(
    multiplyNaive(rows, rows.transpose()),
    buildMatrix(rows.rows, rows.rows, (i, j) => Number(i === j)),
    tolerance,
  )

export const TEN_POINTS = [2.5, 0.5, 2.2, 1.9, 3.1, 2.3, 2, 1, 1.5, 1.1].map((x, i) => [
  x,
  [2.4, 0.7, 2.9, 2.2, 3, 2.7, 1.6, 1.1, 1.6, 0.9][i],
])

/** Options for fast-check: `numRuns` cases with a fixed seed, or FUZZ times as many with a random seed. */
export const getRunOptions = (numRuns) =>
  process.env.FUZZ
    ? { numRuns: numRuns * Number(process.env.FUZZ), endOnFailure: true }
    : { numRuns, seed: 1 }

/** Upper triangles, as functions of i ≤ j, whose close or repeated values are hard for divide and conquer. */
export const STRUCTURED_MATRICES = {
  'a constant matrix': () => 1,
  'a Toeplitz band': (i, j) => [2, -1][j - i] ?? 0,
  'a band with a zero diagonal': (i, j) => Number(j === i + 1),
  'glued Wilkinson matrices': (i, j) => [Math.abs((i % 21) - 10) + 1, i % 21 === 20 ? 1e-9 : 1][j - i] ?? 0,
  'a barely coupled diagonal': (i, j) => [1 + 1e-15 * i, 1e-15 * (i % 5)][j - i] ?? 0,
  'a band with subnormal entries': (i, j) => [i % 3 ? 1 : 1e-320, i % 3 ? 3e-321 : 1][j - i] ?? 0,
  'a Hilbert matrix': (i, j) => 1 / (i + j + 1),
  'a steeply graded band': (i, j) => (j - i < 2 ? 0.01 ** i : 0),
}

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { estimateLeadingVectors } from '../../src/linalg/leading-vectors.ts'
import { isLanczosFaster } from '../../src/linalg/normal-operator.ts'
import { svd } from '../../src/subspace.ts'
import {
  buildMatrix,
  decayingNoiseMatrix,
  expectClose,
  expectOrthonormal,
  expectRelative,
  gaussianMatrix,
  getRunOptions,
  logSpace,
  matrixFromRows,
  matrixWithSingularValues,
  multiplyNaive,
  orthonormalMatrix,
  scaleColumns,
  STRUCTURED_MATRICES,
  TEN_POINTS,
  toByteMatrix,
} from '../support/matrices.ts'

function expectFactors(x) {
  const { u, s, vt } = svd(x)
  expectOrthonormal(u.transpose(), 1e-13)
  expectOrthonormal(vt, 1e-13)
  expectClose(multiplyNaive(scaleColumns(u, s), vt), x, 1e-13 * s[0])
  return s
}

function expectLeading(x, rank, values) {
  const { u, s, vt } = svd(x, { rank })
  const tolerance = 1e-15 * Math.max(x.rows, x.cols) * s[0]
  expectClose(s, values.slice(0, rank), tolerance)
  expectOrthonormal(u.transpose(), 1e-13)
  expectOrthonormal(vt, 1e-13)
  expectClose(multiplyNaive(x, vt.transpose()), scaleColumns(u, s), tolerance)
  expectClose(multiplyNaive(x.transpose(), u), scaleColumns(vt.transpose(), s), tolerance)
}

const sizeArbitrary = fc.integer({ min: 1, max: 60 })

describe('svd', () => {
  it('returns the singular values of the centered ten points, and of the first five', () => {
    const centerPoints = (points) =>
      points.map((point) => point.map((x, j) => x - points.reduce((sum, p) => sum + p[j], 0) / points.length))
    expectClose(svd(centerPoints(TEN_POINTS)).s, [3.3994484, 0.66464321], 1e-8)
    expectClose(svd(centerPoints(TEN_POINTS.slice(0, 5))).s, [2.63596193, 0.46444021], 1e-8)
  })

  it('returns finite orthonormal vectors for a matrix of rank 1 or 0', () => {
    expectClose(
      expectFactors(
        matrixFromRows([
          [3, 3],
          [4, 4],
        ]),
      ),
      [Math.sqrt(50), 0],
      1e-14,
    )
    expectClose(expectFactors(buildMatrix(4, 3, () => 0)), [0, 0, 0], 0)
  })

  it('is backward stable for any shape, rank and condition number', async () => {
    await fc.assert(
      fc.property(
        sizeArbitrary,
        sizeArbitrary,
        sizeArbitrary,
        fc.constantFrom(1, 1e3, 1e8, 1e16, 1e40),
        fc.nat(),
        (n, d, rank, condition, seed) => {
          const values = logSpace(Math.min(n, d, rank), condition)
          const padded = Array.from({ length: Math.min(n, d) }, (_, i) => values[i] ?? 0)
          expectClose(expectFactors(matrixWithSingularValues(n, d, values, seed, false)), padded, 2e-14)
        },
      ),
      getRunOptions(150),
    )
  })

  it('decomposes sparse matrices of small integers', async () => {
    await fc.assert(
      fc.property(
        sizeArbitrary,
        sizeArbitrary,
        fc.double({ min: 0.5, max: 3, noNaN: true }),
        fc.nat(),
        (n, d, divisor, seed) => {
          const x = gaussianMatrix(n, d, seed)
          expectFactors(buildMatrix(n, d, (i, j) => Math.trunc(x.get(i, j) / divisor)))
        },
      ),
      getRunOptions(100),
    )
  })

  it.each(Object.entries(STRUCTURED_MATRICES))('is backward stable on %s', (_, getEntry) => {
    for (const [rows, cols] of [
      [21, 21],
      [150, 150],
      [101, 70],
    ])
      expectFactors(buildMatrix(rows, cols, (i, j) => (j < i ? 0 : getEntry(i, j))))
    expectFactors(buildMatrix(130, 130, (i, j) => getEntry(Math.min(i, j), Math.max(i, j))))
  })

  it('keeps the small singular values of columns of very different scale', () => {
    const sizes = [1e-12, 1e9, 1, 1e-6, 1e4]
    const x = scaleColumns(orthonormalMatrix(5, 40, 1).transpose(), sizes)
    for (const matrix of [x, x.transpose()])
      expectRelative(
        svd(matrix).s,
        sizes.toSorted((a, b) => b - a),
        1e-12,
      )
  })

  it.each([1e-300, 1e300])('works on entries near %s', (size) => {
    expectRelative(
      expectFactors(matrixWithSingularValues(7, 4, [4 * size, 3 * size, 2 * size, size], 1)),
      [4 * size, 3 * size, 2 * size, size],
      1e-13,
    )
  })

  it('matches the leading part of the full SVD when truncated', () => {
    for (const x of [gaussianMatrix(230, 170, 1), gaussianMatrix(30, 700, 2)]) {
      expectFactors(x)
      const [full, truncated] = [svd(x), svd(x, { rank: 9 })]
      expectClose(truncated.s, full.s.slice(0, 9), 1e-12)
      expectClose(truncated.vt, full.vt.top(9), 1e-10)
      expectClose(truncated.u.transpose(), full.u.transpose().top(9), 1e-10)
    }
  })

  it('stays backward stable when truncated, for any shape, condition number and offset', async () => {
    const largeSizeArbitrary = fc.integer({ min: 32, max: 150 })
    await fc.assert(
      fc.property(
        largeSizeArbitrary,
        largeSizeArbitrary,
        fc.integer({ min: 1, max: 10 }),
        fc.constantFrom(1, 1e3, 1e20, 1e80),
        fc.constantFrom(0, 1, 1e6),
        fc.nat(),
        (n, d, rank, condition, offset, seed) => {
          const base = matrixWithSingularValues(n, d, logSpace(32, condition), seed, false)
          const x = buildMatrix(n, d, (i, j) => base.get(i, j) + offset)
          expectLeading(x, rank, svd(x).s)
        },
      ),
      getRunOptions(60),
    )
  })

  it('truncates large float64 and byte matrices without the full reduction', () => {
    for (const x of [decayingNoiseMatrix(420, 411, 1), toByteMatrix(decayingNoiseMatrix(801, 790, 2))]) {
      expect(isLanczosFaster(x, 3)).toBe(true)
      expect(estimateLeadingVectors(x, 3)).toBeDefined()
      const doubles = buildMatrix(x.rows, x.cols, (i, j) => x.data[i * x.cols + j])
      expectLeading(doubles, 3, svd(doubles).s)
    }
  })

  it('names an entry that is not finite', () => {
    const large = buildMatrix(500, 500, (i, j) => (i === 7 && j === 9 ? NaN : 0.5))
    expect(() => svd(large, { rank: 1 })).toThrow(/Row 7, column 9 .* NaN/)
    expect(() => svd(buildMatrix(2, 3, (i, j) => (i === 1 && j === 2 ? Infinity : 1)))).toThrow(
      /Row 1, column 2 .* Infinity/,
    )
  })
})

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { eigh } from '../../src/subspace.ts'
import {
  buildMatrix,
  expectClose,
  expectOrthonormal,
  gaussianMatrix,
  getRunOptions,
  logSpace,
  matrixWithEigenvalues,
  multiplyNaive,
  scaleColumns,
  STRUCTURED_MATRICES,
} from '../support/matrices.ts'

function expectEigenpairs(a, expected, top?) {
  const { values, vectors } = eigh(a, { top })
  const norm = Math.max(...expected.map(Math.abs))
  expectClose(values, expected.toSorted((x, y) => y - x).slice(0, top), 1e-13 * norm)
  expectOrthonormal(vectors.transpose(), 1e-13)
  expectClose(multiplyNaive(a, vectors), scaleColumns(vectors, values), (top ? 1e-11 : 1e-13) * norm)
}

const spectra = {
  decaying: (n) => logSpace(n, 1e8),
  'of both signs': (n) => [...gaussianMatrix(1, n, 5).data],
  negative: (n) => logSpace(n, 1e3).map((value) => -value),
  flat: (n) => logSpace(n, 1.5),
  'all equal': (n) => logSpace(n, 1),
  'in tight clusters': (n) => Array.from({ length: n }, (_, i) => 0.8 ** (i >> 2) * (1 + 1e-14 * i)),
  'with one value repeated': (n) => logSpace(n, 1e30).map((value, i, all) => (i === 3 ? all[2] : value)),
  'of low rank': (n) => Array.from({ length: n }, (_, i) => Math.max(0, 3 - i)),
  zero: (n) => Array.from({ length: n }, () => 0),
}

describe('eigh', () => {
  describe.each(Object.entries(spectra))('with a spectrum that is %s', (_, spectrum) => {
    it('decomposes the whole matrix', async () => {
      await fc.assert(
        fc.property(fc.integer({ min: 1, max: 70 }), fc.nat(), (n, seed) => {
          expectEigenpairs(matrixWithEigenvalues(spectrum(n), seed), spectrum(n))
        }),
        getRunOptions(15),
      )
    })

    it('returns the top k eigenpairs without missing any', () => {
      const a = matrixWithEigenvalues(spectrum(261), 7)
      for (const top of [1, 4, 10, 100]) expectEigenpairs(a, spectrum(261), top)
    })
  })

  it('finds both copies of each eigenvalue of a block-diagonal matrix', () => {
    const values = logSpace(150, 1e12)
    const block = matrixWithEigenvalues(values, 1)
    const a = buildMatrix(300, 300, (i, j) => (i < 150 === j < 150 ? block.get(i % 150, j % 150) : 0))
    expectEigenpairs(a, [...values, ...values], 6)
  })

  it.each([3, 5, 9])('finds all %i copies of a repeated eigenvalue', (copies) => {
    const values = logSpace(400, 1e60).map((value, i, all) => (i >= 1 && i <= copies ? all[1] : value))
    expectEigenpairs(matrixWithEigenvalues(values, 2), values, copies + 2)
  })

  it.each(Object.entries(STRUCTURED_MATRICES))('is backward stable on %s', (_, getEntry) => {
    for (const size of [21, 150]) {
      const a = buildMatrix(size, size, (i, j) => getEntry(Math.min(i, j), Math.max(i, j)))
      expectEigenpairs(a, [...eigh(a).values])
    }
  })

  it.each([1e-300, 1e300])('works on entries near %s', (magnitude) => {
    const values = [3, 2, -1].map((value) => value * magnitude)
    expectEigenpairs(matrixWithEigenvalues(values, 1), values)
  })

  it('returns the identity for the identity', () => {
    const identity = buildMatrix(5, 5, (i, j) => Number(i === j))
    expect(eigh(identity).vectors.toArray()).toEqual(identity.toArray())
  })

  it('rejects a matrix that is not symmetric, square or finite, and names the cause', () => {
    expect(() =>
      eigh([
        [1, 2],
        [3, 4],
      ]),
    ).toThrow(/row 0, column 1 is 2 and row 1, column 0 is 3/)
    expect(() => eigh([[1, 2]])).toThrow(/square matrix, not 1×2/)
    expect(() => eigh(buildMatrix(2, 2, (i, j) => (i > j ? NaN : 1)))).toThrow(/Row 1, column 0/)
  })
})

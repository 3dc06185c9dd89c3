import { describe, expect, it } from 'vitest'
import { createSeededRandom } from '../../src/core/index.ts'
import { lda, pca, svd } from '../../src/subspace.ts'
import { buildMatrix, expectClose, expectOrthonormal, expectRelative } from '../support/matrices.ts'

function toCsr(x) {
  const csr = { format: 'csr', data: [], indices: [], indptr: [0], rows: x.rows, cols: x.cols }
  for (let i = 0; i < x.rows; i++) {
    for (const [j, value] of x.row(i).entries()) {
      if (value === 0) continue
      csr.data.push(value)
      csr.indices.push(j)
    }
    csr.indptr.push(csr.data.length)
  }
  return csr
}

function createMostlyZero(rows, cols) {
  const random = createSeededRandom(rows)
  return buildMatrix(rows, cols, (_, j) => (random() < 0.1 ? random() * (1 + 20 / (j + 1)) : 0))
}

describe('a sparse matrix', () => {
  it.each([
    [500, 300, { components: 5 }],
    [300, 500, { components: 5, scale: true, whiten: true }],
    [90, 60, { variance: 0.9 }],
    [12, 40, {}],
  ])('of %i×%i has the PCA of its dense form with %o', (rows, cols, options) => {
    const x = createMostlyZero(rows, cols)
    const [actual, expected] = [pca(toCsr(x), options), pca(x, options)]
    expectRelative(actual.variances, expected.variances, 1e-10)
    expectRelative(actual.varianceRatios, expected.varianceRatios, 1e-10)
    expectClose(actual.project(toCsr(x)).data, expected.project(x).data, 1e-7)
    expect(actual.residuals(toCsr(x))[3]).toBeCloseTo(expected.residuals(x)[3], 5)
  })

  it.each([
    [300, 200],
    [200, 300],
  ])('of %i×%i has the SVD of its dense form', (rows, cols) => {
    const x = createMostlyZero(rows, cols)
    const [actual, expected] = [svd(toCsr(x), { rank: 4 }), svd(x, { rank: 4 })]
    expectRelative(actual.s, expected.s, 1e-11)
    expectClose(actual.u.data, expected.u.data, 1e-8)
    expectClose(actual.vt.data, expected.vt.data, 1e-8)
  })

  it.each([
    ['repeated variances', (i, j) => (i % 300 === j ? (j < 20 ? 2 : 1) : 0)],
    ['a variance that is repeated among the largest', (i, j) => (i % 300 === j ? (j < 5 ? 2 : 1 / j) : 0)],
    ['a lower rank than requested', (i, j) => (i % 3 === j ? j + 1 : 0)],
    [
      'a large offset and a constant column',
      (i, j) => (j === 0 ? 1e12 + (i % 7) : j === 1 ? 0.1 : i % 300 === j ? j : 0),
    ],
    ['no entries', () => 0],
  ])('is exact with %s', (_, getEntry) => {
    const x = buildMatrix(600, 300, getEntry)
    const options = { components: 6, scale: x.get(0, 0) > 1e9 }
    const model = pca(toCsr(x), options)
    expectRelative(model.variances, pca(x, options).variances, 1e-9)
    expectOrthonormal(model.components)
  })

  it.each([
    [70_000, 40_000],
    [40_000, 70_000],
  ])('of %i×%i has components that are eigenvectors of its covariance', (rows, cols) => {
    const random = createSeededRandom(1)
    const indices = Int32Array.from({ length: 2 * rows }, (_, p) =>
      Math.floor(((p % 2) + random() ** 9) * (cols / 2)),
    )
    indices.forEach((j, p) => (indices[p] = cols - 1 - j))
    const indptr = Int32Array.from({ length: rows + 1 }, (_, i) => 2 * i)
    const x = { format: 'csr', data: Float64Array.from(indices, random), indices, indptr, rows, cols }
    const model = pca(x, { components: 2 })
    const scores = model.project(x)
    for (const [k, variance] of model.variances.entries()) {
      const product = new Float64Array(cols)
      indices.forEach((j, p) => (product[j] += (x.data[p] * scores.get(p >> 1, k)) / (rows - 1) / variance))
      expectClose(product, model.components.row(k), 1e-10)
    }
  })

  it('is never made dense', () => {
    const size = 100_000
    const indptr = Int32Array.from({ length: size + 1 }, (_, i) => i)
    const data = Float64Array.from({ length: size }, (_, i) => 1 / (i + 1))
    const x = { format: 'csr', data, indices: indptr.subarray(0, size), indptr, rows: size, cols: size }
    expectRelative(svd(x, { rank: 2 }).s, [1, 0.5], 1e-12)
    expect(() => pca(x)).toThrow(/Ask for at most 1342/)
  })

  const VALID = {
    format: 'csr',
    data: [1, 2, 2, 4],
    indices: [1, 0, 1, 2],
    indptr: [0, 3, 4],
    rows: 2,
    cols: 3,
  }

  it('may have unsorted and repeated entries', () => expect([...pca(VALID).mean]).toEqual([1, 1.5, 2]))

  it.each([
    [{ format: 'csc' }, /format 'csr'/],
    [{ indices: [1, 0, 3, 2] }, /indices\[2\] is 3/],
    [{ indptr: [0, 4] }, /rows \+ 1 = 3/],
    [{ indptr: [0, 5, 4] }, /indices\[4\] is undefined/],
    [{ data: [1, 2, 2, NaN] }, /Row 1, column 2 .* NaN/],
  ])('is rejected with %o', (change, message) => expect(() => pca({ ...VALID, ...change })).toThrow(message))

  it('is rejected by lda', () => expect(() => lda(VALID, ['a', 'b'])).toThrow(/needs a dense matrix/))
})

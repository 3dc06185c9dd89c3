import { afterAll, describe, expect, it } from 'vitest'
import { covariance, eigh, pca, setThreads, svd } from '../../src/subspace.ts'
import { decayingNoiseMatrix, gaussianMatrix, randomByteMatrix, toByteMatrix } from '../support/matrices.ts'

afterAll(() => setThreads())

describe('threads', () => {
  it('give bit-identical results for any thread count', async () => {
    const [bytes, floats] = [randomByteMatrix(300, 4001, 1), gaussianMatrix(700, 333, 2)]
    const square = toByteMatrix(decayingNoiseMatrix(900, 900, 3))
    const indices = Int32Array.from({ length: 90_000 }, (_, p) => 20 * (p % 30) + ((p * 7919) % 19))
    const indptr = Int32Array.from({ length: 3001 }, (_, i) => 30 * i)
    const sparse = {
      format: 'csr',
      data: floats.data.subarray(0, 90_000),
      indices,
      indptr,
      rows: 3000,
      cols: 600,
    }
    const decaying = decayingNoiseMatrix(1100, 1000, 4)
    const computeResults = () =>
      [
        pca(bytes, { components: 9 }).components,
        pca(floats, { variance: 0.5 }).project(floats),
        eigh(covariance(floats)).vectors,
        svd(floats).u,
        pca(sparse, { components: 2 }).components,
        pca(decaying, { components: 2 }).components,
        svd(square, { rank: 2 }).u,
      ].map(({ data }) => Buffer.from(data.buffer))
    setThreads(1)
    const expected = computeResults()
    setThreads(4)
    for (let round = 0; round < 3; round++) {
      expect(computeResults().map((bits, i) => bits.equals(expected[i]))).toEqual(expected.map(() => true))
    }
  })

  it('reject a count of 0', () => {
    expect(() => setThreads(0)).toThrow(/from 1 to 64/)
  })
})

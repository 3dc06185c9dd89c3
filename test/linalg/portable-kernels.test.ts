import { expect, it, vi } from 'vitest'
import * as fused from '../../src/subspace.ts'
import { decayingNoiseMatrix, expectClose } from '../support/matrices.ts'

it('gives the same results on an engine without relaxed SIMD', async () => {
  const x = decayingNoiseMatrix(420, 411, 1)
  const computeResults = ({ covariance, eigh, pca, svd }) => [
    pca(x, { components: 3 }).components,
    eigh(covariance(x)).vectors.transpose().top(3),
    svd(x).vt.top(3),
  ]
  const expected = computeResults(fused)
  const validate = vi.spyOn(WebAssembly, 'validate').mockReturnValue(false)
  vi.resetModules()
  const actual = computeResults(await import('../../src/subspace.ts'))
  expect(validate).toHaveBeenCalledOnce()
  validate.mockRestore()
  actual.forEach((matrix, i) => expectClose(matrix, expected[i], 1e-10))
})

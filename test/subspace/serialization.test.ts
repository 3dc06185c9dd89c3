import { describe, expect, it } from 'vitest'
import { lda, Lda, pca, Pca } from '../../src/subspace.ts'
import { packContainer } from '../../src/subspace/container.ts'
import { gaussianMatrix } from '../support/matrices.ts'

const x = gaussianMatrix(12, 5, 1)
const labels = Array.from({ length: 12 }, (_, i) => ['a', 7, '7'][i % 3])

describe.each([
  ['pca', Pca, pca(x, { components: 3, whiten: true, scale: true })],
  ['pca', Pca, pca(x)],
  ['lda', Lda, lda(x, labels, { components: 1 })],
])('a fitted %s', (kind, Model, fitted) => {
  it('round-trips through its bytes and through a structured clone', () => {
    for (const source of [fitted.save(), fitted.save().buffer, structuredClone(fitted)]) {
      expect(Model.load(source)).toEqual(fitted)
      expect(Model.load(source).project(x)).toEqual(fitted.project(x))
    }
  })

  it('is rejected when truncated, of another kind, or inconsistent', () => {
    expect(() => Model.load(fitted.save().subarray(0, 99))).toThrow(/cut off/)
    expect(() => Model.load(packContainer('faces', {}))).toThrow(/is a "faces" model/)
    expect(() => Model.load(packContainer(kind, { ...fitted, mean: new Float64Array(4) }))).toThrow(/damaged/)
  })
})

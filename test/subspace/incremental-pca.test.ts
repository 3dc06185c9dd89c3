import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { IncrementalPca, pca } from '../../src/subspace.ts'
import {
  buildMatrix,
  expectClose,
  expectOrthonormal,
  expectRelative,
  gaussianMatrix,
  getRunOptions,
  logSpace,
  matrixWithSingularValues,
} from '../support/matrices.ts'

function addInBatches(stream, rows, batch) {
  for (let i = 0; i < rows.length; i += batch) stream.add(rows.slice(i, i + batch))
  return stream
}

describe('IncrementalPca', () => {
  it('equals batch PCA however the rows are batched, split and merged', async () => {
    const shape = fc.oneof(
      fc.tuple(fc.integer({ min: 2, max: 60 }), fc.integer({ min: 1, max: 60 })),
      fc.tuple(fc.integer({ min: 2000, max: 7000 }), fc.integer({ min: 1, max: 9 })),
    )
    const options = fc.constantFrom(
      {},
      { components: 3 },
      { variance: 0.9 },
      { whiten: true },
      { scale: true, components: 1 },
    )
    await fc.assert(
      fc.property(
        shape,
        options,
        fc.integer({ min: 1, max: 300 }),
        fc.nat(),
        ([n, d], options, batch, seed) => {
          const base = matrixWithSingularValues(n, d, logSpace(Math.min(n - 1, d), seed % 2 ? 30 : 1e5), seed)
          const rows = buildMatrix(n, d, (i, j) => base.get(i, j) + j).toArray()
          const splitIndex = seed % n
          const other = addInBatches(new IncrementalPca(options), rows.slice(splitIndex), batch)
          const stream = addInBatches(new IncrementalPca(options), rows.slice(0, splitIndex), batch).merge(
            seed % 3 ? other : other.save(),
          )
          const [actual, expected] = [stream.result(), pca(rows, options)]
          expect([stream.samples, stream.errorBound]).toEqual([n, 0])
          expectRelative(actual.variances, expected.variances, 1e-9)
          expectRelative(actual.varianceRatios, expected.varianceRatios, 1e-9)
          expectClose(actual.mean, expected.mean, 1e-12)
          if (!options.scale) expectClose(actual.components, expected.components, 1e-7)
        },
      ),
      getRunOptions(50),
    )
  })

  it('stays accurate with a large offset, one row at a time', () => {
    const rows = Array.from({ length: 20 }, (_, i) =>
      [
        [2, 0],
        [-2, 0],
        [0, 1],
        [0, -1],
      ][i % 4].map((x) => x + 1e8),
    )
    expectRelative(addInBatches(new IncrementalPca(), rows, 1).result().variances, [40 / 19, 10 / 19], 1e-14)
  })

  it('holds a state that does not grow with the rows', () => {
    const stream = new IncrementalPca()
    for (let i = 0; i < 30; i++)
      expect(stream.add(gaussianMatrix(1000, 5, i)).save().length).toBeLessThan(2100 * 5 * 8)
  })

  it('stays within its error bound on data too wide for its memory', () => {
    const x = matrixWithSingularValues(300, 400, logSpace(200, 1e3), 1)
    const stream = addInBatches(new IncrementalPca({ components: 5, memory: 8 * 400 * 60 }), x.toArray(), 37)
    const [actual, exact] = [IncrementalPca.load(stream.save()).result(), pca(x, { components: 5 })]
    expect(stream.errorBound).toBeGreaterThan(0)
    actual.variances.forEach((variance, k) => {
      expect(exact.variances[k] - variance).toBeGreaterThan(0)
      expect(exact.variances[k] - variance).toBeLessThan(stream.errorBound)
    })
    expectRelative(actual.variances, exact.variances, 0.03)
    expectRelative([actual.totalVariance], [exact.totalVariance], 1e-12)
    expectOrthonormal(actual.components)
  })

  it('is unchanged by an invalid batch, an empty batch, or a call of result', () => {
    const stream = new IncrementalPca().add([
      [1, 2],
      [3, 5],
    ])
    const before = stream.result()
    const bytes = stream.save()
    expect(() => stream.add([[1, 2, 3]])).toThrow(/3 columns, but the rows so far have 2/)
    expect(() => stream.add(buildMatrix(2, 2, (i) => (i ? NaN : 1)))).toThrow(/Row 1, column 0/)
    expect(stream.add([]).save()).toEqual(bytes)
    expect(stream.merge(stream).add([[9, 9]]).samples).toBe(5)
    expect([...before.mean]).toEqual([2, 3.5])
  })

  it('rejects result without rows, and scale without enough memory', () => {
    expect(() => new IncrementalPca().result()).toThrow(/no rows yet/)
    expect(() => new IncrementalPca({ scale: true, memory: 800 }).add(gaussianMatrix(50, 20, 1))).toThrow(
      /memory to 3200/,
    )
  })
})

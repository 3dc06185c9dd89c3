import { describe, expect, it } from 'vitest'
import { pca, Pca, varimax } from '../../src/subspace.ts'
import { computeFQuantile } from '../../src/subspace/distributions.ts'
import {
  expectClose,
  expectOrthonormal,
  expectRelative,
  gaussianMatrix,
  matrixFromRows,
  multiplyNaive,
  orthonormalMatrix,
  scaleColumns,
} from '../support/matrices.ts'

describe('outlier scores', () => {
  it("use SciPy's quantiles of the F distribution", () => {
    const actual = [
      [0.95, 2, 58],
      [0.99, 1.5, 3],
      [0.95, 300, 1e6],
      [0.999, 1, 1],
    ].map((args) => computeFQuantile(...args))
    expectRelative(
      actual,
      [3.1559319709004763, 32.02886516874883, 1.138008397068889, 405284.0679028482],
      1e-8,
    )
  })

  it('separate distance within the subspace from distance to it', () => {
    const model = pca(
      [
        [-3, -1],
        [-3, 1],
        [3, -1],
        [3, 1],
      ],
      { components: 1, whiten: true },
    )
    const { t2, q } = model.computeOutlierScores([
      [6, 0],
      [0, 5],
    ])
    expectClose([...t2, ...q], [3, 0, 0, 25], 1e-12)
    expect(() => model.computeOutlierScores([[1, 2]], { confidence: 95 })).toThrow(/such as 0.99/)
  })

  it.each([
    ['equal noise', 2000, 30, (j) => (j < 3 ? 10 : 1)],
    ['a decaying spectrum', 2000, 30, (j) => 0.7 ** j],
    ['more columns than rows', 150, 300, (j) => (j < 3 ? 30 : 1)],
  ])('exceed their limits in about 5%% of new rows with %s', (_, rows, cols, getDeviation) => {
    const deviations = Array.from({ length: cols }, (_value, j) => getDeviation(j))
    const model = pca(scaleColumns(gaussianMatrix(rows, cols, 1), deviations), { components: 3 })
    const samples = scaleColumns(gaussianMatrix(3000, cols, 2), deviations)
    const { t2, q, t2Limit, qLimit } = model.computeOutlierScores(samples)
    for (const [scores, limit] of [
      [t2, t2Limit],
      [q, qLimit],
    ])
      expect(Math.abs(scores.filter((score) => score > limit).length / 3000 - 0.05)).toBeLessThan(0.025)
    expect(Pca.load(model.save()).computeOutlierScores(samples.top(1)).qLimit).toBe(qLimit)
  })
})

it.each([true, false])('varimax recovers a simple structure with normalize: %s', (normalize) => {
  const simple = matrixFromRows([
    [0.9, 0.8, 0, 0, 0, 0],
    [0, 0, 0.7, -0.6, 0, 0],
    [0, 0, 0, 0, 0.5, 0.4],
  ])
  const mixed = multiplyNaive(orthonormalMatrix(3, 3, 1), simple)
  const { loadings, rotation } = varimax(mixed, { normalize })
  expectClose(loadings.data, simple.data, 1e-9)
  expectClose(multiplyNaive(rotation, mixed).data, simple.data, 1e-9)
  expectOrthonormal(rotation)
})

import { describe, expect, it } from 'vitest'
import { createSeededRandom } from '../../src/core/index.ts'
import { eigh, IncrementalPca, Matrix, pca, ppca, Ppca, svd } from '../../src/subspace.ts'
import {
  buildMatrix,
  dot,
  expectClose,
  expectRelative,
  gaussianMatrix,
  multiplyNaive,
} from '../support/matrices.ts'

/** Two strong components and pseudo-random noise. The reference values are scikit-learn's for this formula. */
const createWaves = (rows, cols) =>
  buildMatrix(
    rows,
    cols,
    (i, j) =>
      3 * Math.sin(i * 0.7) * Math.cos(j) +
      2 * Math.cos(i * 1.9) * Math.sin(2 * j + 1) +
      ((i * i * 31 + j * j * 17 + i * j * 13 + i * 7) % 101) / 101,
  )

function createPlanted(rows, cols, rank, noise, missingRate = 0.2) {
  const basis = gaussianMatrix(rank, cols, 1)
  const signal = multiplyNaive(gaussianMatrix(rows, rank, 2), basis)
  const errors = gaussianMatrix(rows, cols, 3)
  const complete = buildMatrix(rows, cols, (i, j) => 100 * j + signal.get(i, j) + noise * errors.get(i, j))
  const random = createSeededRandom(4)
  const incomplete = new Matrix(
    rows,
    cols,
    complete.data.map((value) => (random() < missingRate ? NaN : value)),
  )
  return { basis, complete, incomplete }
}

/** The normal log density of the observed values of `row`, from the explicit covariance matrix. */
function computeDensityNaive({ mean, components, variances, noiseVariance, scale }, row) {
  const observed = [...row.keys()].filter((j) => !Number.isNaN(row[j]))
  const getCovariance = (a, b) =>
    variances.reduce(
      (sum, variance, k) => sum + (variance - noiseVariance) * components.get(k, a) * components.get(k, b),
      a === b ? noiseVariance : 0,
    ) * (scale ? scale[a] * scale[b] : 1)
  const { values, vectors } = eigh(observed.map((a) => observed.map((b) => getCovariance(a, b))))
  const centered = observed.map((j) => row[j] - mean[j])
  const axes = vectors.transpose()
  return values.reduce(
    (sum, value, k) => sum - (Math.log(2 * Math.PI * value) + dot(axes.row(k), centered) ** 2 / value) / 2,
    0,
  )
}

describe('ppca of complete data', () => {
  it("has scikit-learn's noise variance and log-likelihoods on tall data", () => {
    const x = createWaves(60, 8)
    const model = ppca(x, { components: 2 })
    expect(model.noiseVariance).toBeCloseTo(0.07729253266699233, 12)
    expectClose(
      model.computeLogLikelihood(x.top(3)),
      [-4.57419634783175, -4.264053253345584, -6.660201140575389],
      1e-11,
    )
  })

  it('spreads the noise over all d − k directions of wide data', () => {
    const x = createWaves(10, 40)
    const model = ppca(x, { components: 2 })
    expect(model.noiseVariance).toBeCloseTo(
      pca(x)
        .variances.slice(2)
        .reduce((a, b) => a + b) / 38,
      12,
    )
    expect(model.computeLogLikelihood(x)[4]).toBeCloseTo(computeDensityNaive(model, x.row(4)), 9)
  })

  it("chooses scikit-learn's rank with 'mle', and the planted rank of wide data", () => {
    const shapes = [
      [60, 8],
      [12, 10],
      [30, 25],
      [200, 40],
      [500, 12],
    ]
    expect(
      shapes.map(([rows, cols]) => pca(createWaves(rows, cols), { components: 'mle' }).components.rows),
    ).toEqual([2, 2, 2, 2, 10])
    expect(ppca(createPlanted(30, 200, 4, 0.5).complete).components.rows).toBe(4)
    expect(() => new IncrementalPca({ components: 'mle' })).toThrow(/whole number/)
  })
})

describe('ppca with missing values', () => {
  it.each([
    [300, 20, 3, 0.3],
    [40, 150, 4, 0.3],
    [200, 12, 2, 0],
  ])('recovers the rank, subspace and values of %i×%i data', (rows, cols, rank, noise) => {
    const { basis, complete, incomplete } = createPlanted(rows, cols, rank, noise)
    const model = ppca(incomplete)
    expect(model.components.rows).toBe(rank)
    expect(svd(multiplyNaive(model.components, svd(basis).vt.transpose())).s.at(-1)).toBeGreaterThan(0.99)
    expect(Math.sqrt(model.noiseVariance)).toBeCloseTo(noise, 1)
    const computeError = (getValue) =>
      Math.hypot(
        ...complete.data.map((value, p) => (Number.isNaN(incomplete.data[p]) ? value - getValue(p) : 0)),
      )
    const imputed = model.impute(incomplete)
    const { mean } = pca(complete)
    expect(computeError((p) => imputed.data[p])).toBeLessThan(0.25 * computeError((p) => mean[p % cols]))
    expect(
      imputed.data.every((value, p) => value === incomplete.data[p] || Number.isNaN(incomplete.data[p])),
    ).toBe(true)
  })

  it.each([{ components: 2 }, { components: 2, scale: true }, { components: 7 }, { variance: 0.9 }])(
    'gives the marginal density with %o',
    (options) => {
      const { incomplete } = createPlanted(80, 7, 2, 0.5)
      const model = ppca(incomplete, options)
      expect(model.components.rows).toBe(options.components ?? 2)
      expectClose(
        model.computeLogLikelihood(incomplete),
        incomplete.toArray().map((row) => computeDensityNaive(model, row)),
        1e-9,
      )
    },
  )

  it('approaches the PCA of the complete data when one value is missing', () => {
    const x = createWaves(400, 8)
    const expected = pca(x, { components: 2 })
    x.data[5] = NaN
    const model = ppca(x.toArray(), { components: 2 })
    expectRelative(model.variances, expected.variances, 1e-3)
    expectClose(model.components.data, expected.components.data, 1e-3)
  })

  it('projects incomplete rows, also after saving and cloning', () => {
    const { incomplete } = createPlanted(50, 8, 2, 0.2)
    const model = ppca(incomplete, { components: 2 })
    expect(model.project(incomplete)).toEqual(model.project(model.impute(incomplete)))
    for (const source of [model.save(), structuredClone(model)])
      expect(Ppca.load(source).computeOutlierScores(incomplete)).toEqual(
        model.computeOutlierScores(incomplete),
      )
  })

  it.each([
    [
      [
        [1, NaN],
        [2, NaN],
        [4, NaN],
      ],
      /Column 1 .* has no value/,
    ],
    [
      [
        [1, 2],
        [NaN, NaN],
        [4, 3],
      ],
      /Row 1 .* has no value/,
    ],
    [
      [
        [1, NaN],
        [2, Infinity],
      ],
      /Row 1, column 1 .* Infinity/,
    ],
    [
      [
        [1, NaN],
        [1, 2],
      ],
      /No column varies/,
    ],
    [[[1, 2]], /at least 2 rows/],
  ])('rejects %j', (x, message) => expect(() => ppca(x)).toThrow(message))
})

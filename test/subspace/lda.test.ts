import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { covariance, lda, scatterMatrices } from '../../src/subspace.ts'
import {
  buildMatrix,
  expectClose,
  expectRelative,
  gaussianMatrix,
  getRunOptions,
  multiplyNaive,
  scaleColumns,
} from '../support/matrices.ts'

function createClusters(rows, cols, classCount, seed, spread = 1) {
  const [centers, jitter] = [gaussianMatrix(classCount, cols, seed), gaussianMatrix(rows, cols, seed + 1)]
  const x = buildMatrix(
    rows,
    cols,
    (i, j) => centers.get(i % classCount, j) + spread * (jitter.get(i, j) + jitter.get(i, 0)),
  )
  return { x, labels: Array.from({ length: rows }, (_, i) => i % classCount) }
}
const labels = [0, 0, 1, 1]

describe.each(['auto', 0])('lda with shrinkage %s on inputs that other libraries get wrong', (shrinkage) => {
  it('separates collinear classes', () => {
    expect(
      lda(
        [
          [0, 0],
          [1, 1],
          [4, 4],
          [5, 5],
        ],
        labels,
        { shrinkage },
      ).predict([
        [2, 2],
        [3, 3],
      ]),
    ).toEqual([0, 1])
  })

  it.each([
    ['with no scatter', [[0], [0], [1], [1]]],
    [
      'that differ only where the scatter is zero',
      [
        [0, 0],
        [0, 2],
        [1, 1],
        [1, 3],
      ],
    ],
    [
      'that do so along no single column',
      [
        [0, 0],
        [2, 2],
        [2, 0],
        [4, 2],
      ],
    ],
    [
      'that are wide',
      [
        [0, 0, 7, 0, 1],
        [0, 2, 7, 0, 1],
        [1, 1, 7, 0, 1],
        [1, 3, 7, 0, 1],
      ],
    ],
    ['with a large offset', [[1e12], [1e12 + 1], [1e12 + 3], [1e12 + 4]]],
  ])('separates classes %s', (_, x) => {
    expect(lda(x, labels, { shrinkage }).predict(x)).toEqual(labels)
  })

  it('works with one row per class', () => {
    expect(
      lda(
        [
          [0, 1],
          [5, 1],
          [0, 9],
        ],
        ['c', 'a', 'b'],
        { shrinkage },
      ).predict([
        [4, 2],
        [1, 8],
      ]),
    ).toEqual(['a', 'b'])
  })

  it('falls back on the priors when the class means are equal', () => {
    const l = lda([[1], [-1], [2], [-2], [0]], ['a', 'a', 'b', 'b', 'b'], { shrinkage })
    expect(l.directions.rows).toBe(0)
    expectClose(l.probabilities([[3]]), [0.4, 0.6], 1e-15)
  })
})

describe('lda', () => {
  it("matches scikit-learn's ratios and probabilities without shrinkage", () => {
    const x = Array.from({ length: 14 }, (_, i) => [
      ((i * 7) % 5) + (i % 3),
      ((i * i) % 7) - 2 * Number(i % 3 === 1),
      ((i * 3) % 4) + 0.5 * (i % 3),
    ])
    const l = lda(
      x,
      x.map((_, i) => i % 3),
      { shrinkage: 0 },
    )
    expectClose(l.varianceRatios, [0.86697673789, 0.13302326211], 1e-10)
    // scikit-learn 1.9 divides the scatter by n, and we by n − C, which rescales the evidence.
    const computeLogOdds = (p, weight) =>
      [1, 2].map((c) => weight * Math.log((p[c] / p[0]) * (l.priors[0] / l.priors[c])))
    expectClose(
      computeLogOdds(l.probabilities([x[0]]).data, 14),
      computeLogOdds([0.99132769622, 0.00119281303, 0.00747949075], 11),
      1e-6,
    )
  })

  it('points along (Σ₀ + Σ₁)⁻¹(μ₁ − μ₀) for two classes', () => {
    const { x, labels } = createClusters(40, 3, 2, 1)
    const l = lda(x, labels, { shrinkage: 0 })
    const [a, b] = [0, 1].map((c) => covariance(x.toArray().filter((_, i) => labels[i] === c)))
    const image = multiplyNaive(
      l.directions,
      buildMatrix(3, 3, (i, j) => a.get(i, j) + b.get(i, j)),
    ).data
    const ratios = image.map((value, j) => value / (l.means.get(1, j) - l.means.get(0, j)))
    expectRelative(ratios, [ratios[0], ratios[0], ratios[0]], 1e-12)
  })

  it('solves the generalized eigenproblem for tall and wide data', async () => {
    const size = fc.integer({ min: 1, max: 90 })
    await fc.assert(
      fc.property(
        size,
        size,
        fc.integer({ min: 2, max: 9 }),
        fc.constantFrom('auto', 0.001, 0.5, 1),
        fc.nat(),
        (extra, d, c, shrinkage, seed) => {
          const n = c + extra
          const { x, labels } = createClusters(n, d, c, seed)
          const l = lda(x, labels, { shrinkage, scale: false })
          const { within, between } = scatterMatrices(x, labels)
          expectClose(
            within.data.map((w, i) => (w + between.data[i]) / (n - 1)),
            covariance(x),
            1e-12,
          )
          const mean = within.toArray().reduce((sum, row, i) => sum + row[i], 0) / d
          const shrunk = buildMatrix(
            d,
            d,
            (i, j) => ((1 - l.shrinkage) * within.get(i, j) + l.shrinkage * mean * Number(i === j)) / extra,
          )
          const a = l.directions.transpose()
          const k = Math.min(c - 1, d)
          expectClose(
            multiplyNaive(l.directions, multiplyNaive(shrunk, a)),
            buildMatrix(k, k, (i, j) => Number(i === j)),
            1e-7,
          )
          const left = multiplyNaive(between, a)
          expectClose(
            left,
            scaleColumns(
              multiplyNaive(shrunk, a),
              l.separations.map((s) => s * n),
            ),
            1e-8 * Math.max(...left.data.map(Math.abs)),
          )
        },
      ),
      getRunOptions(80),
    )
  })

  it('does not depend on the units of the columns', () => {
    for (const d of [5, 70]) {
      const { x, labels } = createClusters(30, d, 3, 2, 3)
      const rescaled = scaleColumns(
        x,
        gaussianMatrix(1, d, 3).data.map((z) => 10 ** (4 * z)),
      )
      expectClose(lda(rescaled, labels).probabilities(rescaled), lda(x, labels).probabilities(x), 1e-9)
    }
  })

  it('handles far more columns than a d×d matrix could hold', () => {
    const { x, labels } = createClusters(24, 60_000, 3, 4, 2)
    const heldOut = x.toArray().slice(18)
    expect(lda(x.top(18), labels.slice(0, 18)).predict(heldOut)).toEqual(labels.slice(18))
  })

  it('weights classes by their priors, and predicts from all directions regardless of components', () => {
    const x = [[0], [2], [2], [4]]
    for (const priors of [[1, 3], { 0: 0.25, 1: 0.75 }])
      expectClose(lda(x, labels, { priors }).probabilities([[2]]), [0.25, 0.75], 1e-14)
    const many = createClusters(50, 6, 5, 5)
    const one = lda(many.x, many.labels, { components: 1 })
    expect(one.project(many.x).cols).toBe(1)
    expect(one.predict(many.x)).toEqual(lda(many.x, many.labels).predict(many.x))
  })

  it('rejects invalid input and names the cause', () => {
    const x = [[0], [1], [2], [3]]
    expect(() => lda(x, [0, 1])).toThrow(/4 rows but 2 labels/)
    expect(() => lda(x, [0, 0, NaN, 1])).toThrow(/label of row 2/)
    expect(() => lda(x, ['a', 'a', 'a', 'a'])).toThrow(/at least 2 classes/)
    expect(() => lda(x, labels, { shrinkage: 2 })).toThrow(/from 0 to 1/)
    expect(() => lda(x, labels, { priors: { 0: 1 } })).toThrow(/class "1"/)
    expect(() => lda(x, labels, { priors: [1, 1, 1] })).toThrow(/3 priors for 2 classes/)
    expect(() =>
      lda(
        buildMatrix(4, 2, (i, j) => (i === 3 && j === 1 ? NaN : i)),
        labels,
      ),
    ).toThrow(/Row 3, column 1/)
  })
})

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { covariance, eigh, pca } from '../../src/subspace.ts'
import { createPca } from '../../src/subspace/pca-model.ts'
import { solveBySvd } from '../../src/subspace/pca-svd-solver.ts'
import {
  buildMatrix,
  expectClose,
  expectRelative,
  getRunOptions,
  orthonormalMatrix,
  TEN_POINTS,
} from '../support/matrices.ts'

const AXIS_POINTS = [
  [2, 0],
  [-2, 0],
  [0, 1],
  [0, -1],
]
const RANK_ONE = [
  [1, 2],
  [2, 4],
  [3, 6],
]
const CONSTANT_COLUMN = [
  [5, 1],
  [5, 2],
  [5, 3],
]

describe('pca on the worked examples', () => {
  it('matches the ten points', () => {
    const p = pca(TEN_POINTS)
    expectClose(p.variances, [1.28402771, 0.0490833989], 1e-8)
    expectClose(eigh(covariance(TEN_POINTS)).values, p.variances, 1e-14)
    expectClose(p.components.row(0), [0.677873399, 0.735178656], 1e-9)
    expectClose(p.project(TEN_POINTS).row(0), [0.82797019, 0.17511531], 1e-8)
  })

  it('finds one component for points on a line', () => {
    const line = [1, 2, 4, 3, 5, 6].map((t) => [t, 2 * t, 3 * t])
    const p = pca(line)
    expectRelative(p.variances, [49], 1e-14)
    expectClose(p.reconstruct(p.project(line)), line, 1e-13)
  })
})

describe('pca on inputs that other libraries get wrong', () => {
  it('stays accurate with a large offset', () => {
    const x = [AXIS_POINTS, AXIS_POINTS, AXIS_POINTS, AXIS_POINTS, AXIS_POINTS]
      .flat()
      .map((row) => row.map((value) => value + 1e8))
    expectRelative(pca(x).variances, [40 / 19, 10 / 19], 1e-14)
  })

  it('gets the small variance of correlated columns of very different scale', async () => {
    await fc.assert(
      fc.property(fc.constantFrom(1e-4, 1e-12), fc.boolean(), fc.nat(), (small, swap, seed) => {
        const q = orthonormalMatrix(2, 50, seed, true)
        const x = buildMatrix(50, 2, (i, j) =>
          swap === (j === 0) ? 1e6 * q.get(0, i) : small * (0.8 * q.get(0, i) + 0.6 * q.get(1, i)),
        )
        expectRelative(pca(x).variances, [1e12 / 49, (0.6 * small) ** 2 / 49], 1e-12)
      }),
      getRunOptions(20),
    )
  })

  it('whitens data whose rank is below its width', () => {
    const p = pca(RANK_ONE, { whiten: true })
    expectRelative(p.variances, [5], 1e-14)
    expectClose(p.project([[2, 4.001]]), [0.0004], 1e-12)
  })

  it('does not depend on the order of the rows', () => {
    for (const x of [RANK_ONE, RANK_ONE.toReversed()]) expectClose(pca(x).components, [0.4472, 0.8944], 1e-4)
  })

  it('scales data that has a constant column', () => {
    for (const x of [CONSTANT_COLUMN, CONSTANT_COLUMN.map(([, y]) => [0.1, y])]) {
      const p = pca(x, { scale: true })
      expectRelative(p.variances, [1], 1e-14)
      expectClose(p.reconstruct(p.project(x)), x, 1e-14)
    }
  })

  it('keeps n − 1 components of wide data', () => {
    expectRelative(
      pca([
        [1, 0, 0, 0],
        [0, 2, 0, 0],
        [0, 0, 3, 0],
      ]).variances,
      [3.5, 7 / 6],
      1e-14,
    )
  })

  it('has no components when nothing varies', () => {
    const p = pca(
      Array.from({ length: 3 }, () => [1.5, 2]),
      { components: 1 },
    )
    expect(p.components.rows).toBe(0)
    expectClose(p.reconstruct(p.project([[4.5, 6]])), [1.5, 2], 0)
    expectClose(p.residuals([[4.5, 6]]), [5], 0)
  })

  it('rejects a single row', () => expect(() => pca([[1.5, 2]])).toThrow(/at least 2 rows/))

  it('stays accurate when the rows sampled for the initial mean estimate are outliers', () => {
    const x = buildMatrix(48_000, 2, (i, j) => (j ? (i % 2) * 0.5 : i % 2000 === 0 ? 1e3 : 0))
    expectRelative(pca(x).variances, createPca(solveBySvd(x, {}), {}).variances, 1e-9)
  })

  it.each([
    [
      [
        [1, 2],
        [3, NaN],
      ],
      /Row 1, column 1 .* NaN/,
    ],
    [
      buildMatrix(30, 40, (i, j) => (i === 7 && j === 33 ? -Infinity : i * j)),
      /Row 7, column 33 .* -Infinity/,
    ],
    [
      [
        [1, 2],
        [3, '4'],
      ],
      /Row 1, column 1 .* "4"/,
    ],
    [
      [
        [1, 2],
        [3, null],
      ],
      /Row 1, column 1 .* null/,
    ],
    [[[1, 2], [3]], /Row 1 has 1 columns, but row 0 has 2/],
    [[], /no rows/],
    [[1, 2], /Row 0 .* not an array/],
    [{ data: new Uint8Array(5), rows: 2, cols: 3 }, /needs 6 values/],
    [{ data: new Uint8Array(5), rows: 1e6, cols: 1e6 }, /past the limit/],
    [
      [
        [1e200, 0],
        [-1e200, 1],
      ],
      /overflows/,
    ],
  ])('rejects invalid input %#', (x, message) => {
    expect(() => pca(x)).toThrow(message)
  })

  it('rejects invalid options and samples', () => {
    expect(() => pca(RANK_ONE, { components: 0.9 })).toThrow(/variance: 0.9/)
    expect(() => pca(RANK_ONE, { variance: 90 })).toThrow(/0.9 for 90%/)
    expect(() => pca(RANK_ONE, { components: 1, variance: 0.5 })).toThrow(/not both/)
    expect(() => pca(RANK_ONE, { nComponents: 1 })).toThrow(/no option "nComponents"/)
    expect(() => pca(RANK_ONE).project([[1, 2, 3]])).toThrow(/rows of 2 values/)
    expect(() => pca(RANK_ONE).project(buildMatrix(2, 2, (i) => (i ? NaN : 0)))).toThrow(/Row 1, column 0/)
  })
})

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { covariance, pca } from '../../src/subspace.ts'
import { computeColumnDivisors } from '../../src/subspace/moments.ts'
import { solveByDeflation } from '../../src/subspace/pca-deflation-solver.ts'
import { createPca } from '../../src/subspace/pca-model.ts'
import {
  solveByGram,
  solveByLanczos,
  solveByProducts,
  solveByScatter,
} from '../../src/subspace/pca-product-solvers.ts'
import { solveBySvd } from '../../src/subspace/pca-svd-solver.ts'
import {
  buildMatrix,
  decayingNoiseMatrix,
  dot,
  expectClose,
  expectOrthonormal,
  expectRelative,
  gaussianMatrix,
  getRunOptions,
  logSpace,
  matrixWithSingularValues,
  randomByteMatrix,
  toByteMatrix,
} from '../support/matrices.ts'

describe('pca on any shape, rank and condition number', () => {
  const sizeArbitrary = fc.integer({ min: 2, max: 70 })

  it('recovers the known variances, with orthonormal components that reconstruct the data', async () => {
    await fc.assert(
      fc.property(
        sizeArbitrary,
        sizeArbitrary,
        sizeArbitrary,
        fc.constantFrom(1, 30, 450, 950, 1e5),
        fc.nat(),
        (n, d, rank, condition, seed) => {
          const values = logSpace(Math.min(n - 1, d, rank), condition)
          const x = matrixWithSingularValues(n, d, values, seed)
          const before = x.data.slice()
          const p = pca(x)
          expectRelative(
            p.variances,
            values.map((s) => (s * s) / (n - 1)),
            1e-9,
          )
          expectOrthonormal(p.components)
          expectClose(p.reconstruct(p.project(x)), x, 1e-10)
          expect(x.data).toEqual(before)
        },
      ),
      getRunOptions(200),
    )
  })

  it('finds the rank of columns that differ in scale and offset', async () => {
    await fc.assert(
      fc.property(
        sizeArbitrary,
        sizeArbitrary,
        fc.integer({ min: 1, max: 6 }),
        fc.boolean(),
        fc.nat(),
        (n, d, rank, offset, seed) => {
          const count = Math.min(n - 1, d, rank)
          const base = matrixWithSingularValues(n, d, logSpace(count, 3), seed)
          const sizes = gaussianMatrix(1, d, seed).data.map((z) => 10 ** (2 * z))
          const x = buildMatrix(n, d, (i, j) => (base.get(i, j) + (offset ? 100.1 : 0)) * sizes[j])
          expect(pca(x).components.rows).toBe(count)
        },
      ),
      getRunOptions(200),
    )
  })

  it('matches the SVD by deflation on steep spectra, constant columns and duplicates', async () => {
    const [short, long] = [fc.integer({ min: 20, max: 50 }), fc.integer({ min: 1000, max: 1500 })]
    await fc.assert(
      fc.property(
        short,
        long,
        fc.boolean(),
        fc.constantFrom(30, 5e4),
        fc.boolean(),
        fc.nat(),
        (a, b, tall, condition, scale, seed) => {
          const [n, d] = tall ? [b, a] : [a, b]
          const base = matrixWithSingularValues(n, d, logSpace(a - 8, condition), seed)
          const x = buildMatrix(n, d, (i, j) => (j === 3 ? 7 : base.get(i === 5 ? 0 : i, j === 9 ? 1 : j)))
          const options = { scale }
          const estimate = solveByProducts(x, scale ? computeColumnDivisors(x) : null, options)
          expect(estimate.accurateCount).toBeLessThan(estimate.scatter.length)
          const [p, reference] = [solveByDeflation(x, estimate, options), solveBySvd(x, options)].map(
            (solution) => createPca(solution, options),
          )
          expectRelative(p.variances, reference.variances, 1e-9)
          expectClose(p.components, reference.components, 1e-8)
          expectOrthonormal(p.components)
        },
      ),
      getRunOptions(20),
    )
  })

  it('keeps a column with a very small scale among many rows', () => {
    const base = gaussianMatrix(5000, 4, 1)
    const { variances } = pca(buildMatrix(5000, 4, (i, j) => base.get(i, j) * [1, 1e-4, 0, 1e-18][j]))
    expectRelative(variances, [1, 1e-8, 1e-36], 0.1)
  })

  it('returns the same result from every solver', async () => {
    await fc.assert(
      fc.property(sizeArbitrary, sizeArbitrary, fc.boolean(), fc.nat(), (rows, cols, scale, seed) => {
        const [n, d] = [rows + 230, cols + 230]
        const base = matrixWithSingularValues(n, d, logSpace(30, 1e3), seed)
        const x = buildMatrix(n, d, (i, j) => base.get(i, j) + j)
        const options = { components: 4, scale }
        const reference = createPca(solveBySvd(x, options), options)
        for (const solver of [solveByGram, solveByScatter, solveByLanczos]) {
          const p = createPca(solver(x, scale ? computeColumnDivisors(x) : null, options), options)
          expectRelative(p.variances, reference.variances, 1e-10)
          expectRelative(p.varianceRatios, reference.varianceRatios, 1e-10)
          expectClose(p.components, reference.components, 1e-9)
          expectClose(p.mean, reference.mean, 1e-12)
        }
      }),
      getRunOptions(6),
    )
  })

  it('matches the scatter solver with Lanczos on bytes, even when they barely vary', async () => {
    const long = fc.integer({ min: 200, max: 1100 })
    await fc.assert(
      fc.property(
        long,
        long,
        fc.constantFrom([128, 60], [254, 1], [128, 1e5]),
        fc.nat(),
        (n, d, [offset, scale], seed) => {
          const factors = decayingNoiseMatrix(n, 8, seed)
          const x = toByteMatrix(
            buildMatrix(n, d, (i, j) => factors.get(i, j % 8) + Math.sin(i * j) / 9),
            offset,
            scale,
          )
          const options = { components: 3 }
          const [p, reference] = [solveByLanczos, solveByScatter].map((solver) =>
            createPca(solver(x, null, options), options),
          )
          expectRelative(p.variances, reference.variances, 1e-12)
          expectRelative(p.varianceRatios, reference.varianceRatios, 1e-12)
          expectClose(p.components, reference.components, 1e-9)
          expectClose(p.mean, reference.mean, 1e-12)
        },
      ),
      getRunOptions(8),
    )
  })

  it('returns the same result for integer, float32 and float64 data', async () => {
    await fc.assert(
      fc.property(
        sizeArbitrary,
        fc.integer({ min: 1, max: 1100 }),
        fc.boolean(),
        fc.nat(),
        (a, b, tall, seed) => {
          const x = tall ? randomByteMatrix(b + 1, a, seed) : randomByteMatrix(a, b, seed)
          const { variances } = pca(x)
          for (const Type of [Float32Array, Float64Array, Int16Array]) {
            expectRelative(
              pca({ ...x, data: Type.from(x.data, (value) => value - 300) }).variances,
              variances,
              1e-9,
            )
          }
        },
      ),
      getRunOptions(20),
    )
  })

  it('keeps the fewest components that reach a fraction of the variance', () => {
    const x = matrixWithSingularValues(20, 4, [0.5, 0.25, 0.15, 0.1].map(Math.sqrt), 1)
    const counts = [1e-20, 0.5, 0.51, 0.75, 0.9, 0.91, 1].map(
      (variance) => pca(x, { variance }).components.rows,
    )
    expect(counts).toEqual([1, 1, 2, 2, 3, 4, 4])
  })

  it('whitens to unit variance, and splits each sample into a score and a residual', () => {
    const x = gaussianMatrix(60, 9, 3)
    const whitened = pca(x, { whiten: true, scale: true })
    expectClose(
      covariance(whitened.project(x)),
      buildMatrix(9, 9, (i, j) => Number(i === j)),
      1e-12,
    )
    expectClose(whitened.reconstruct(whitened.project(x)), x, 1e-12)
    const p = pca(x, { components: 3 })
    const reconstructed = p.reconstruct(p.project(x))
    const errors = buildMatrix(60, 9, (i, j) => x.get(i, j) - reconstructed.get(i, j)).toArray()
    expectClose(
      p.residuals(x),
      errors.map((row) => Math.sqrt(dot(row, row))),
      1e-12,
    )
  })
})

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import {
  combineDirections,
  computeSquaredLengths,
  createByteProjection,
  dequantizeDirections,
  projectBytes,
} from '../../src/linalg/byte-projection.ts'
import { computeSquaredDistances } from '../../src/linalg/distances.ts'
import { multiply } from '../../src/linalg/product.ts'
import { covariance } from '../../src/subspace.ts'
import {
  buildMatrix,
  dot,
  expectClose,
  expectRelative,
  gaussianMatrix,
  getRunOptions,
  multiplyNaive,
  randomByteMatrix,
  scaleColumns,
  TEN_POINTS,
} from '../support/matrices.ts'

const sizeArbitrary = fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 250, max: 600 }))
const smallSizeArbitrary = fc.integer({ min: 1, max: 19 })
const arrayTypeArbitrary = fc.constantFrom(Float64Array, Float32Array, Uint8Array, Int16Array)
const toFloat64Matrix = ({ data, rows, cols }) => buildMatrix(rows, cols, (i, j) => data[i * cols + j])

describe('multiply', () => {
  it('matches the naive product for any shape, type, orientation and alignment', async () => {
    const createOperand = (rows, cols, Type, transposed, seed) => {
      const bytes = transposed ? randomByteMatrix(cols, rows, seed) : randomByteMatrix(rows, cols, seed)
      const data = new Type(bytes.data.length + 3).subarray(seed & 3, bytes.data.length + (seed & 3))
      data.set(bytes.data)
      const [shift, scale] = [
        gaussianMatrix(1, bytes.cols, seed).data,
        gaussianMatrix(1, bytes.cols, seed + 1).data,
      ]
      const plain = buildMatrix(
        bytes.rows,
        bytes.cols,
        (i, j) => (data[i * bytes.cols + j] - shift[j]) * scale[j],
      )
      return {
        matrix: { ...bytes, data },
        transposed,
        shift,
        scale,
        plain: transposed ? plain.transpose() : plain,
      }
    }
    await fc.assert(
      fc.property(
        sizeArbitrary,
        smallSizeArbitrary,
        sizeArbitrary,
        arrayTypeArbitrary,
        fc.boolean(),
        fc.boolean(),
        fc.nat(),
        (m, n, k, Type, ta, tb, seed) => {
          const [a, b] = [
            createOperand(m, k, Type, ta, seed),
            createOperand(n, k, Float64Array, tb, seed + 2),
          ]
          const expected = multiplyNaive(a.plain, b.plain.transpose())
          // Terms reach 1e6, and each of the k additions rounds.
          expectClose(multiply(a, b), expected, 1e-9 * k)
          expectClose(multiply(b, a), expected.transpose(), 1e-9 * k)
        },
      ),
      getRunOptions(60),
    )
  })
})

describe('covariance', () => {
  it('gives the textbook values for ten points', () => {
    expectClose(covariance(TEN_POINTS), [0.616555556, 0.615444444, 0.615444444, 0.716555556], 1e-9)
  })

  it('is exact for bytes', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 2, max: 1200 }), smallSizeArbitrary, fc.nat(), (n, d, seed) => {
        const x = randomByteMatrix(n, d, seed)
        const columns = toFloat64Matrix(x).transpose()
        const sum = (j) => columns.row(j).reduce((a, b) => a + b)
        const exact = (i, j) => (n * dot(columns.row(i), columns.row(j)) - sum(i) * sum(j)) / (n * (n - 1))
        expectClose(covariance(x), buildMatrix(d, d, exact), 1e-11)
      }),
      getRunOptions(40),
    )
  })

  it('does not overflow its integers on a million extreme bytes', () => {
    const rows = 1e6
    const data = Uint8Array.from({ length: 2 * rows }, (_, k) =>
      k % 2 ? Number(k > 1) * 255 : (k & 2) * 127.5,
    )
    const c = covariance({ data, rows, cols: 2 })
    expectRelative([c.get(0, 0), c.get(1, 1)], [(127.5 ** 2 * rows) / (rows - 1), 255 ** 2 / rows], 1e-14)
  })

  it('rejects a single row', () => {
    expect(() => covariance([[1, 2]])).toThrow(/at least 2 rows/)
  })
})

describe('cached matrices', () => {
  it('project bytes exactly onto their quantized directions', async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 40 }),
        smallSizeArbitrary,
        fc.integer({ min: 1, max: 5000 }),
        fc.nat(),
        (n, k, d, seed) => {
          const x = randomByteMatrix(n, d, seed)
          const directions = gaussianMatrix(k, d, seed)
          const mean = gaussianMatrix(1, d, seed).data.map((value) => 128 + 9 * value)
          const projection = createByteProjection(directions, mean)
          expectClose(dequantizeDirections(projection), directions, 6 / 32766)
          const subtractCenter = (center) => buildMatrix(n, d, (i, j) => x.data[i * d + j] - center[j])
          expectClose(
            projectBytes(projection, x),
            multiplyNaive(subtractCenter(mean), dequantizeDirections(projection).transpose()),
            1e-7,
          )
          const coefficients = gaussianMatrix(n, k, seed + 1)
          const factors = gaussianMatrix(1, k, seed + 2).data
          expectClose(
            combineDirections(projection, coefficients, factors),
            multiplyNaive(scaleColumns(coefficients, factors), dequantizeDirections(projection)),
            1e-4,
          )
          const lengths = subtractCenter(projection.origin)
            .toArray()
            .map((row) => dot(row, row))
          const { fromOrigin, fromOwnMean } = computeSquaredLengths(x, projection.origin)
          expect([...fromOrigin]).toEqual(lengths)
          const scatters = toFloat64Matrix(x)
            .toArray()
            .map((row) => dot(row, row) - row.reduce((a, b) => a + b) ** 2 / d)
          expectClose(fromOwnMean, scatters, 1e-6)
        },
      ),
      getRunOptions(20),
    )
  })

  it('do not overflow on white pixels and equal weights', () => {
    const projection = createByteProjection(
      buildMatrix(1, 9000, () => 1),
      new Float64Array(9000),
    )
    expectRelative(
      projectBytes(projection, { data: new Uint8Array(9000).fill(255), rows: 1, cols: 9000 }),
      [255 * 9000],
      1e-14,
    )
  })

  it('give the distance to every point', async () => {
    await fc.assert(
      fc.property(sizeArbitrary, sizeArbitrary, fc.nat(), (n, d, seed) => {
        const [points, probe] = [gaussianMatrix(n, d, seed), gaussianMatrix(1, d, seed + 1).data]
        const expected = points
          .toArray()
          .map((row) => row.reduce((sum, x, j) => sum + (x - probe[j]) ** 2, 0))
        expectClose(
          computeSquaredDistances({ ...points, data: Float32Array.from(points.data) }, probe),
          expected,
          2e-6 * (d + 9),
        )
      }),
      getRunOptions(20),
    )
  })
})

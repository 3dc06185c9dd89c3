import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import {
  computeGradients,
  normalizeGradients,
  ORIENTATION_COUNT,
  poolOrientations,
  standardizeHistograms,
} from '../../src/image/orientations.ts'
import { buildMatrix, dot, expectClose, gaussianMatrix, getRunOptions } from '../support/matrices.ts'

const createTestPlane = (width, height, getLevel) => ({
  width,
  height,
  data: Float32Array.from(buildMatrix(height, width, (y, x) => getLevel(x, y)).data),
})
const createUniformField = (dx, dy, width = 1, height = 1) => ({
  width,
  height,
  dx: new Float32Array(width * height).fill(dx),
  dy: new Float32Array(width * height).fill(dy),
})
const poolSingleGradient = (dx, dy) => poolOrientations(createUniformField(dx, dy), { width: 1, height: 1 })
const UNIT_DIRECTIONS = [
  [1, 0],
  [1, 1],
  [0, 1],
  [-1, 1],
  [-1, 0],
  [-1, -1],
  [0, -1],
  [1, -1],
].map(([x, y]) => [x / Math.hypot(x, y), y / Math.hypot(x, y)])
const findBin = ([x, y]) => poolSingleGradient(x, y).findIndex((magnitude) => magnitude > 0.99)
const sum = (values) => values.reduce((a, b) => a + b, 0)

it('takes central differences, and one-sided ones at the edges', () => {
  const { dx, dy } = computeGradients(createTestPlane(3, 3, (x, y) => x - 10 * y))
  expect([...dx]).toEqual([1, 2, 1, 1, 2, 1, 1, 2, 1])
  expect([...dy]).toEqual([-10, -10, -10, -20, -20, -20, -10, -10, -10])
})

it('maps each of the eight directions to a distinct bin', () => {
  expect(UNIT_DIRECTIONS.map(findBin).toSorted()).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
})

it('decomposes any gradient into at most two directions that sum to it', async () => {
  const slope = fc.integer({ min: -50, max: 50 })
  const expectExactDecomposition = (dx, dy) => {
    const bins = poolSingleGradient(dx, dy)
    expect(bins.filter((magnitude) => magnitude !== 0).length).toBeLessThanOrEqual(2)
    expectClose(
      [0, 1].map((axis) => sum(UNIT_DIRECTIONS.map((unit) => unit[axis] * bins[findBin(unit)]))),
      [dx, dy],
      1e-4,
    )
  }
  await fc.assert(fc.property(slope, slope, expectExactDecomposition), getRunOptions(100))
})

it('preserves the total magnitude for any grid', async () => {
  const side = fc.integer({ min: 1, max: 12 })
  const expectTotalPreserved = (width, height, columns, rows) => {
    expect(
      sum(poolOrientations(createUniformField(1, 0, width, height), { width: columns, height: rows })),
    ).toBeCloseTo(width * height, 3)
  }
  await fc.assert(fc.property(side, side, side, side, expectTotalPreserved), getRunOptions(50))
})

it('assigns a gradient to the cell that contains it', () => {
  const field = createUniformField(0, 0, 8, 8)
  field.dx[7] = 1
  expect(poolOrientations(field, { width: 2, height: 2 })[ORIENTATION_COUNT + findBin([1, 0])]).toBe(1)
})

it('normalizes weak and strong edges to similar magnitudes', () => {
  const { dx } = normalizeGradients(
    computeGradients(createTestPlane(60, 4, (x) => Number(x >= 15) + 10 * Number(x >= 45))),
    1.5,
  )
  expect(dx[15] / dx[45]).toBeGreaterThan(0.8)
})

it('standardizes to unit norm and zero cell and orientation means, at any contrast', () => {
  const magnitudes = Float32Array.from(gaussianMatrix(6, ORIENTATION_COUNT, 1).data, Math.abs)
  const cells = standardizeHistograms(magnitudes.slice(), { width: 3, height: 2 })
  expect(dot(cells, cells)).toBeCloseTo(1, 5)
  expect(sum(cells.subarray(0, ORIENTATION_COUNT))).toBeCloseTo(0, 5)
  expect(sum(cells.filter((_, i) => i % ORIENTATION_COUNT === 3))).toBeCloseTo(0, 5)
  expectClose(
    standardizeHistograms(
      magnitudes.map((value) => 9 * value),
      { width: 3, height: 2 },
    ),
    cells,
    1e-6,
  )
})

it('returns zeros for a uniform image', () => {
  const cells = poolOrientations(normalizeGradients(computeGradients(createTestPlane(8, 8, () => 5)), 1), {
    width: 2,
    height: 2,
  })
  expectClose(
    standardizeHistograms(cells, { width: 2, height: 2 }),
    new Float32Array(4 * ORIENTATION_COUNT),
    0,
  )
})

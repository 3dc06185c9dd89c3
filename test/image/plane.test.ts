import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { blurPlane, createPlane, halvePlane } from '../../src/image/plane.ts'
import { buildMatrix, expectClose, gaussianMatrix, getRunOptions } from '../support/matrices.ts'

const toPlane = ({ rows, cols, data }) => ({ width: cols, height: rows, data: Float32Array.from(data) })

it('maps each level through the lookup table', () => {
  const image = { width: 2, height: 1, channels: 1, data: Uint8Array.of(0, 255) }
  expect([
    ...createPlane(
      image,
      Float32Array.from({ length: 256 }, (_, i) => 1 - i),
    ).data,
  ]).toEqual([1, -254])
})

it('matches direct convolution with replicated edges at any size', async () => {
  const side = fc.integer({ min: 1, max: 19 })
  const expectMatchesDirect = (rows, cols, sigma) => {
    const source = gaussianMatrix(rows, cols, 1)
    const radius = Math.round(2.5 * sigma)
    const expected = buildMatrix(rows, cols, (y, x) => {
      let [sum, total] = [0, 0]
      for (let v = -radius; v <= radius; v++) {
        for (let u = -radius; u <= radius; u++) {
          const weight = Math.exp(-(u * u + v * v) / (2 * sigma * sigma))
          sum +=
            weight *
            source.get(Math.min(rows - 1, Math.max(0, y + v)), Math.min(cols - 1, Math.max(0, x + u)))
          total += weight
        }
      }
      return sum / total
    })
    const blurred = blurPlane(toPlane(source), sigma)
    expect(blurred).toMatchObject({ width: cols, height: rows })
    expectClose(blurred, expected, 1e-5)
  }
  await fc.assert(
    fc.property(side, side, fc.constantFrom(0.5, 0.7, 1, 2), expectMatchesDirect),
    getRunOptions(30),
  )
})

it('averages 2×2 blocks, and drops an odd last row or column', () => {
  expect(halvePlane(toPlane(buildMatrix(3, 5, (y, x) => 10 * y + x)))).toEqual({
    width: 2,
    height: 1,
    data: Float32Array.of(5.5, 7.5),
  })
})

import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Picture } from '../../src/image/picture.ts'
import { downsample, transformPoint, warp, warpToTensor } from '../../src/image/warp.ts'

const createImage = (
  width: number,
  height: number,
  channels: 1 | 3,
  level: (x: number, y: number, c: number) => number,
): Picture => ({
  width,
  height,
  channels,
  data: Uint8Array.from({ length: width * height * channels }, (_, i) =>
    Math.round(level(Math.floor(i / channels) % width, Math.floor(i / channels / width), i % channels)),
  ),
})
const getNoiseLevel = (x: number, y: number, c: number) => (x * 7919 + y * y * 104_729 + c * 83) % 256
const side = fc.integer({ min: 1, max: 40 })
const images = fc
  .tuple(side, side, fc.constantFrom(1, 3))
  .map(([w, h, c]) => createImage(w, h, c, getNoiseLevel))
const doubleInRange = (min: number, max: number) => fc.double({ min, max, noNaN: true })
const IDENTITY = { a: 1, b: 0, x: 0, y: 0 }

describe('warp', () => {
  it('is exact for the identity and for a 90° rotation', async () => {
    await fc.assert(
      fc.property(images, (image) => {
        const { width, height, channels } = image
        expect(warp(image, IDENTITY, image)).toEqual(image)
        expect(warp(image, { a: 0, b: 1, x: width, y: 0 }, { width: height, height: width })).toEqual(
          createImage(height, width, channels, (u, v, c) => getNoiseLevel(width - 1 - v, u, c)),
        )
      }),
      { seed: 1 },
    )
  })

  it('introduces no offset at any scale and angle', async () => {
    const ramps = createImage(256, 256, 3, (x, y, c) => [x, y, 99][c])
    await fc.assert(
      fc.property(doubleInRange(0.2, 9), doubleInRange(-4, 4), doubleInRange(120, 136), (step, angle, x) => {
        const transform = { a: step * Math.cos(angle), b: step * Math.sin(angle), x, y: 128 }
        const expected = createImage(7, 5, 3, (u, v, c) => {
          const { x, y } = transformPoint(transform, u + 0.5, v + 0.5)
          return [x - 0.5, y - 0.5, 99][c]
        })
        const errors = warp(ramps, transform, expected).data.map((level, i) =>
          Math.abs(level - expected.data[i]),
        )
        expect(Math.max(...errors)).toBeLessThanOrEqual(1)
      }),
      { seed: 2 },
    )
  })

  it.each([1.9, 2, 2.5, 3.3, 7.7])('does not alias fine stripes when downscaling by %d', (step) => {
    const stripes = createImage(400, 400, 1, (x) => 255 * (x % 2))
    const { data } = warp(stripes, { a: step, b: 0.02, x: 20.3, y: 20 }, { width: 40, height: 40 })
    expect(Math.max(...data) - Math.min(...data)).toBeLessThan(100)
  })

  it('replicates the nearest edge outside the image', () => {
    const image = createImage(9, 9, 1, getNoiseLevel)
    expect([...warp(image, { ...IDENTITY, x: 500, y: 500 }, { width: 2, height: 1 }).data]).toEqual(
      Array(2).fill(getNoiseLevel(8, 8, 0)),
    )
  })
})

it('expands grayscale to an RGB tensor in the requested range, padded with black', () => {
  const tensor = warpToTensor(
    createImage(1, 1, 1, () => 255),
    IDENTITY,
    { width: 2, height: 1, range: [-1, 1], outside: 'black' },
  )
  expect([...tensor]).toEqual([1, 1, 1, -1, -1, -1].map((value) => expect.closeTo(value, 5)))
})

it('downsamples to block means, including a partial last block', async () => {
  await fc.assert(
    fc.property(images, fc.integer({ min: 2, max: 9 }), (image, factor) => {
      const getBlockIndices = (blockIndex: number, length: number) =>
        [...Array(length).keys()].slice(blockIndex * factor, (blockIndex + 1) * factor)
      const actual = downsample(image, factor)
      const expected = createImage(
        Math.ceil(image.width / factor),
        Math.ceil(image.height / factor),
        image.channels,
        (u, v, c) => {
          const levels = getBlockIndices(u, image.width).flatMap((x) =>
            getBlockIndices(v, image.height).map((y) => getNoiseLevel(x, y, c)),
          )
          return levels.reduce((a, b) => a + b) / levels.length
        },
      )
      expect(actual.data).toHaveLength(expected.data.length)
      expect(actual.data.every((level, i) => Math.abs(level - expected.data[i]) <= 1)).toBe(true)
    }),
    { seed: 3 },
  )
})

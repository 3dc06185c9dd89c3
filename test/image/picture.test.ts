import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { drawChart } from '../../src/image/chart.ts'
import { drawContactSheet, drawLevels, drawSigned } from '../../src/image/draw.ts'
import { toGrayscale } from '../../src/image/picture.ts'
import { limitPixelCount, resize } from '../../src/image/resize.ts'

const createImage = (width, values, channels = 1) => ({
  width,
  height: values.length / width / channels,
  channels,
  data: Uint8Array.from(values),
})
const size = fc.record({ width: fc.integer({ min: 1, max: 40 }), height: fc.integer({ min: 1, max: 40 }) })

describe('resize', () => {
  it('averages over the covered area when downsampling', () => {
    expect(resize(createImage(3, [0, 90, 180, 30, 120, 210]), { width: 2, height: 1 })).toEqual(
      createImage(2, [45, 165]),
    )
  })

  it('interpolates each channel linearly when upsampling', () => {
    expect(resize(createImage(2, [0, 8, 200, 100, 8, 0], 3), { width: 4, height: 1 })).toEqual(
      createImage(4, [0, 8, 200, 25, 8, 150, 75, 8, 50, 100, 8, 0], 3),
    )
  })

  it('keeps a uniform image uniform between any two sizes', async () => {
    const staysUniform = (from, to, level) => {
      const { data } = resize(createImage(from.width, Array(from.width * from.height).fill(level)), to)
      return data.length === to.width * to.height && data.every((value) => value === level)
    }
    await fc.assert(fc.property(size, size, fc.nat(255), staysUniform), { seed: 1 })
  })

  it('limits a size to a pixel count, and never enlarges it', () => {
    expect(limitPixelCount({ width: 400, height: 100 }, 100)).toEqual({ width: 20, height: 5 })
    expect(limitPixelCount({ width: 4, height: 3 }, 100)).toEqual({ width: 4, height: 3 })
  })
})

describe('drawing', () => {
  it('converts RGB to grayscale with BT.601 weights', () => {
    const colors = createImage(4, [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255], 3)
    expect(toGrayscale(colors)).toEqual(createImage(4, [76, 150, 29, 255]))
  })

  it('clamps levels, and centers signed values on mid-gray', () => {
    expect(drawLevels([-9, 7.6, 300], { width: 3, height: 1 })).toEqual(createImage(3, [0, 8, 255]))
    expect(drawSigned(Float64Array.of(-2, 0, 1), { width: 3, height: 1 })).toEqual(
      createImage(3, [0, 128, 191]),
    )
  })

  it('lays tiles out in rows', () => {
    const tiles = [1, 2, 3].map((level) => createImage(1, [level]))
    expect(drawContactSheet(tiles, 2, 1)).toEqual(createImage(3, [1, 255, 2, 255, 255, 255, 3, 255, 255]))
  })
})

describe('drawChart', () => {
  const renderChart = (series) => drawChart({ title: 'T', x: { label: 'x' }, y: { label: 'y' }, series })

  it('spans the plot with the data, and labels round ticks', () => {
    const svg = renderChart([{ points: [0, 0.7].map((x) => [x, x]) }])
    expect(svg).toContain('points="72.0,344.0 616.0,48.0"')
    expect(svg).toContain('>0.3<')
  })

  it('escapes series names', () => {
    const svg = renderChart([{ name: '<b>&\u0001', points: [[1, 1]], mark: 'dots' }])
    expect(svg).toContain('&#60;b&#62;&#38;\ufffd')
  })

  it('stays finite with one point or none', () => {
    expect(renderChart([{ points: [[3, 0]] }]) + renderChart([])).not.toMatch(/NaN|Infinity/)
  })
})

import { expect, it } from 'vitest'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { applyGamma, applyTanTriggs, LIGHTING_NORMALIZERS } from '../../src/image/lighting.ts'
import { dot, expectClose } from '../support/matrices.ts'

const [{ picture: face }] = syntheticFaces({ people: 1, pictures: 1, seed: 1 })
const createRowImage = (...levels) => ({
  width: levels.length,
  height: 1,
  channels: 1,
  data: Uint8Array.from(levels),
})
const normalizeLighting = (image) => applyTanTriggs(applyGamma(image), 1, 2).data

function computeCorrelation(...pair) {
  const [a, b] = pair.map((values) => {
    const mean = values.reduce((sum, value) => sum + value) / values.length
    return Float64Array.from(values, (value) => value - mean)
  })
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))
}

it('equalizes by rank to the range 0–255', () => {
  expect([...LIGHTING_NORMALIZERS.equalise(createRowImage(10, 11, 12, 13))]).toEqual([0, 85, 170, 255])
  expect([...LIGHTING_NORMALIZERS.equalise(createRowImage(200, 3, 90, 90))]).toEqual([255, 0, 170, 170])
})

it('removes an illumination gradient', () => {
  const shaded = {
    ...face,
    data: face.data.map((level, i) => level * (0.15 + (0.85 * (i % face.width)) / face.width)),
  }
  expect(computeCorrelation(face.data, shaded.data)).toBeLessThan(0.85)
  expect(computeCorrelation(normalizeLighting(face), normalizeLighting(shaded))).toBeGreaterThan(0.95)
})

it('keeps Tan–Triggs output within ±10 at any contrast', () => {
  const levels = applyGamma(face)
  const highContrast = applyTanTriggs({ ...levels, data: levels.data.map((value) => 4 * value) }, 1, 2).data
  expectClose(highContrast, normalizeLighting(face), 0.2)
  expect(Math.max(...highContrast.map(Math.abs))).toBeLessThanOrEqual(10)
})

it.each([0, 77, 255])('maps a uniform image of level %i to a uniform output', (level) => {
  const blank = { ...face, data: face.data.map(() => level) }
  expect(new Set(LIGHTING_NORMALIZERS['tan-triggs'](blank))).toEqual(new Set([128]))
  expect(new Set(LIGHTING_NORMALIZERS.equalise(blank)).size).toBe(1)
})

it.each(Object.keys(LIGHTING_NORMALIZERS))(
  '%s returns one level per pixel and does not modify its input',
  (name) => {
    const before = face.data.slice()
    expect(LIGHTING_NORMALIZERS[name](face)).toHaveLength(before.length)
    expect(face.data).toEqual(before)
  },
)

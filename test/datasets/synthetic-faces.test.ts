import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InputError } from '../../src/core/errors.ts'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'

const SMALL_SIZE = { width: 23, height: 28 }
const computeSquaredDistance = (a, b) =>
  a.picture.data.reduce((sum, v, i) => sum + (v - b.picture.data[i]) ** 2, 0)
const measureLeftBrightnessBias = ({ picture: { data, width } }) =>
  data.reduce((sum, value, i) => sum + (i % width < width / 2 ? value : -value), 0)

describe('syntheticFaces', () => {
  it('returns grayscale images with synthetic labels, grouped by person', () => {
    const faces = syntheticFaces({ people: 2, pictures: 2, seed: 1 })
    expect(faces.map((face) => face.label)).toEqual(['01', '01', '02', '02'].map((n) => `synthetic-${n}`))
    expect(faces[0]).toMatchObject({ expression: 'neutral', lighting: 'front' })
    expect(faces[0].picture).toMatchObject({ width: 92, height: 112, channels: 1 })
  })

  it('is deterministic for a seed at any size, independent of the face count', async () => {
    const side = fc.integer({ min: 1, max: 30 })
    const property = fc.property(fc.integer(), side, side, (seed, width, height) => {
      const few = syntheticFaces({ people: 2, pictures: 1, seed, width, height })
      const more = syntheticFaces({ people: 3, pictures: 2, seed, width, height })
      expect(few).toEqual([more[0], more[2]])
      expect(few[0].picture.data).toHaveLength(width * height)
    })
    await fc.assert(property, { seed: 1, numRuns: 20 })
  })

  it('generates no duplicate images within a seed or across seeds', () => {
    const faces = [1, 2].flatMap((seed) => syntheticFaces({ people: 3, pictures: 25, seed, ...SMALL_SIZE }))
    expect(new Set(faces.map((face) => face.picture.data.join())).size).toBe(150)
  })

  it('covers every combination of expression and lighting in twenty images', () => {
    const faces = syntheticFaces({ people: 1, pictures: 20, seed: 1, ...SMALL_SIZE })
    expect(new Set(faces.map((face) => `${face.expression} ${face.lighting}`)).size).toBe(20)
  })

  it('brightens the side that the light comes from', () => {
    const faces = syntheticFaces({ people: 8, pictures: 3, seed: 2 })
    const [left, right] = ['left', 'right'].map((side) => faces.filter((face) => face.lighting === side))
    expect(left).toHaveLength(8)
    left.forEach((face, i) =>
      expect(measureLeftBrightnessBias(face)).toBeGreaterThan(measureLeftBrightnessBias(right[i])),
    )
  })

  it('has smaller distances within a person than between people', () => {
    const faces = syntheticFaces({ people: 6, pictures: 5, seed: 3, ...SMALL_SIZE })
    const computeMeanDistance = (same) => {
      const pairs = faces.flatMap((a) =>
        faces
          .filter((b) => a !== b && (a.label === b.label) === same)
          .map((b) => computeSquaredDistance(a, b)),
      )
      return pairs.reduce((sum, value) => sum + value) / pairs.length
    }
    expect(computeMeanDistance(true)).toBeLessThan(computeMeanDistance(false) / 2)
  })

  it.each([
    { people: 0 },
    { pictures: 1.5 },
    { width: NaN },
    { seed: 0.5 },
    { people: 1e9 },
    { height: 1e6 },
  ])('rejects %o', (invalidOptions) => {
    expect(() => syntheticFaces({ people: 1, pictures: 1, seed: 1, ...invalidOptions })).toThrow(InputError)
  })
})

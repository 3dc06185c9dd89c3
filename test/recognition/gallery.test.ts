import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { Gallery } from '../../src/recognition/matching/gallery.ts'

const createLineGallery = (positions, labels) =>
  new Gallery({ data: Float64Array.from(positions), rows: positions.length, cols: 1 }, [...labels])
const gallery = createLineGallery([1, 21, 2, 3, 13, -4, 4], 'aabbbcc')

it('ranks people by their nearest image', () => {
  expect(gallery.rank([0], { match: 'nearest' }, 2)).toEqual([
    { label: 'a', distance: 1 },
    { label: 'b', distance: 2 },
  ])
})

it('ranks people by their mean', () => {
  expect(gallery.rank([0], { match: 'mean' }, 5)).toEqual([
    { label: 'c', distance: 0 },
    { label: 'b', distance: 6 },
    { label: 'a', distance: 11 },
  ])
})

it.each([
  [2, 'abc'],
  [3, 'bac'],
  [5, 'bca'],
  [99, 'bac'],
])('lets the %i nearest vote, and gives a tie to the nearer', (neighbours, order) => {
  const ranked = gallery.rank([0], { match: 'k-nearest', neighbours }, 3)
  expect(ranked.map(({ label }) => label).join('')).toBe(order)
})

it('agrees with a full sort', async () => {
  const positions = fc.array(fc.integer({ min: -99, max: 99 }), { minLength: 1, maxLength: 30 })
  const checkRanking = (values, count) => {
    const ranked = createLineGallery(values, Object.keys(values)).rank([0], { match: 'nearest' }, count)
    const sorted = values.map(Math.abs).toSorted((a, b) => a - b)
    expect(ranked.map(({ distance }) => distance)).toEqual(sorted.slice(0, count))
  }
  await fc.assert(fc.property(positions, fc.integer({ min: 1, max: 9 }), checkRanking), { seed: 1 })
})

it('ignores vector lengths under the cosine distance, and does not modify its input', () => {
  const data = Float32Array.of(5, 0, 0, 0.1, -2, 0)
  const cosineGallery = new Gallery({ data, rows: 3, cols: 2 }, [...'abc'], 'cosine')
  for (const match of ['nearest', 'mean'])
    expect([...cosineGallery.computeDistances([30, 0], match)]).toEqual([0, expect.closeTo(1), 2])
  expect(data).toEqual(Float32Array.of(5, 0, 0, 0.1, -2, 0))
})

it('gives the distance to every person, in the order of its people', () => {
  expect([...gallery.computeDistances([0], 'nearest')]).toEqual([1, 2, 4])
  expect([...gallery.computeDistances([0], 'mean')]).toEqual([11, 6, 0])
})

it('rejects vectors without one label each', () => {
  expect(() => createLineGallery([1, 2], 'a')).toThrow(/a label for each/)
})

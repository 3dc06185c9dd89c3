import { expect, it } from 'vitest'
import { brightenIfDark, formatCaption, sampleMistakes } from '../../src/evaluation/mistakes.ts'
import {
  drawConfusion,
  drawReport,
  evaluateMethods,
  planEvaluation,
  syntheticFaces,
} from '../../src/index.ts'

const createMistake = (index, match, distance) => ({ index, match: { index: match }, distance })

it('samples mistakes from all distances, without repeated images or reversed pairs', () => {
  const many = Array.from({ length: 100 }, (_, i) => createMistake(i, 500, 99 - i))
  expect(sampleMistakes(many, 4).map(({ distance }) => distance)).toEqual([0, 25, 50, 75])
  const repeated = [
    createMistake(1, 2, 1),
    createMistake(2, 1, 1),
    createMistake(1, 4, 2),
    createMistake(3, 1, 3),
  ]
  expect(sampleMistakes(repeated, 4)).toEqual([repeated[0], repeated[3]])
})

it('brightens a dark image despite highlights, and leaves a lit one unchanged', () => {
  const createImage = (getLevel) => ({
    width: 10,
    height: 10,
    channels: 1,
    data: Uint8Array.from({ length: 100 }, (_, i) => getLevel(i)),
  })
  expect(brightenIfDark(createImage((i) => (i === 0 ? 255 : i / 10))).data[50]).toBeGreaterThan(100)
  expect(brightenIfDark(createImage((i) => (i < 10 ? 255 : 16))).data[50]).toBeGreaterThan(60)
  expect(brightenIfDark(createImage(() => 0)).data[50]).toBe(0)
  const lit = createImage((i) => 2 * i)
  expect(brightenIfDark(lit)).toBe(lit)
})

it('captions an image with its file name, or its row in a matrix file', () => {
  expect(['data/YaleB.mat#2251', 'a/b/1.png', 'a\\2.png'].map(formatCaption)).toEqual([
    '#2251',
    '1.png',
    '2.png',
  ])
})

it('shades ten mistakes far more strongly than one, however long the row', () => {
  const cells = [1000, 1, 10].map((count, i) => ({ label: 'a', predicted: 'abc'[i], count }))
  const [, one, ten] = drawConfusion(cells)
    .match(/(?<=fill-opacity=")[\d.]+/g)
    .map(Number)
  expect(ten).toBeGreaterThan(5 * one)
})

it('draws the mean face and leading components of the pixel methods, and marks those dropped', async () => {
  const plan = planEvaluation(syntheticFaces({ people: 4, pictures: 4, seed: 2, width: 20, height: 24 }), {
    first: 3,
  })
  const results = evaluateMethods(plan, ['eigenfaces', 'fisherfaces', 'gradient'], {
    drop: 2,
    illustrate: true,
  })
  expect(results.map(({ basis }) => basis?.directions.length)).toEqual([7, 3, undefined])
  const page = await drawReport({ title: 'drawn', plan, results }, () => 'data:,')
  expect(page).toMatch(/the first eigenfaces.*the first Fisherfaces/s)
  expect(page.match(/<small>dropped/g)).toHaveLength(2)
})

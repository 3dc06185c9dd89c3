import { describe, expect, it } from 'vitest'
import {
  evaluate,
  evaluateMethods,
  Gallery,
  planEvaluation,
  readFaces,
  readIndices,
  readMat,
  splitFirst,
  summarise,
  syntheticFaces,
  train,
} from '../../src/index.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

it('splits each label in natural order', () => {
  const items = ['a/10', 'b/1', 'a/2', 'a/1'].map((name) => ({ name, label: name[0] }))
  const { training, test } = splitFirst(items, 2)
  expect(training.map(({ name }) => name)).toEqual(['a/1', 'a/2', 'b/1'])
  expect(test.map(({ name }) => name)).toEqual(['a/10'])
  expect(() => splitFirst(items, 3)).toThrow(/none is left to test/)
})

it('counts a label that is not in the training set as wrong, and lists the mistake', () => {
  const training = syntheticFaces({ people: 3, pictures: 2, seed: 2, width: 20, height: 24 })
  const result = evaluate({ training, test: [training[0], { ...training[5], label: 'stranger' }] })
  expect(result).toMatchObject({ accuracy: 0.5, correct: 1, total: 2, unseen: 1 })
  expect(result.mistakes).toMatchObject([{ index: 1, label: 'stranger', predicted: training[5].label }])
})

const smallDataset = syntheticFaces({ people: 6, pictures: 4, seed: 2, width: 20, height: 24 })

it('takes the size from the training images only', () => {
  const test = syntheticFaces({ people: 6, pictures: 6, seed: 2, width: 30, height: 36 })
  expect(evaluate({ training: smallDataset, test }, { method: 'eigenfaces' }).model).toMatchObject({
    width: 20,
    height: 24,
  })
})

it('counts duplicate images across a split', () => {
  expect(evaluate({ training: smallDataset.slice(1), test: smallDataset.slice(0, 3) }).duplicates).toBe(2)
})

it('passes an option to the methods that accept it, and rejects one that none accepts', () => {
  const plan = planEvaluation(smallDataset, { first: 3 })
  const [, second] = evaluateMethods(plan, ['gradient', 'eigenfaces'], { lighting: 'tan-triggs' })
  expect(second.model.lighting).toBe('tan-triggs')
  expect(() => evaluateMethods(plan, ['gradient'], { drop: 1 })).toThrow(/no option "drop"/)
})

it('gives rates that sum to one, and curves that agree with the accuracy', () => {
  const result = evaluate(planEvaluation(smallDataset, { first: 2 }), { method: 'eigenfaces', sweep: true })
  const { recognised, misnamed, unknown, notAFace } = result.rates
  expect(recognised + misnamed + unknown + notAFace).toBeCloseTo(1)
  expect([result.cmc[0], result.cmc[5]]).toEqual([result.accuracy, 1])
  expect(result.byComponents.at(-1)).toEqual([11, result.accuracy])
})

describe.skipIf(noSharedData)('published results', () => {
  it.each([
    [50, 177],
    [199, 180],
  ])('ORL, first 5 train, %i components: %i of 200', async (components, correct) => {
    const split = splitFirst(await readFaces(getSharedDataPath('orl')), 5)
    expect(evaluate(split, { method: 'eigenfaces', components })).toMatchObject({ correct, total: 200 })
  })

  it("the error of fisherfaces falls from 5 to 30 images per person on Deng Cai's splits", async () => {
    const faces = await readFaces(getSharedDataPath('mat', 'YaleB_32x32.mat'))
    let previousError = 1
    for (const imagesPerPerson of [5, 10, 20, 30]) {
      const splits = await readIndices(
        getSharedDataPath('mat', 'YaleB-splits', `${imagesPerPerson}Train`),
        faces.length,
      )
      const plan = planEvaluation(faces, { indices: splits.slice(0, 3) })
      const error = 1 - evaluate(plan, { method: 'fisherfaces', falseAccept: 1 }).bySplit.mean
      expect(error).toBeLessThan(previousError)
      previousError = error
    }
  }, 120_000)

  it('YaleB_32x32: 23 eigenfaces explain 90% of the variance', async () => {
    const faces = await readFaces(getSharedDataPath('mat', 'YaleB_32x32.mat'))
    expect(summarise(train(faces, { method: 'eigenfaces', variance: 0.9 })).components).toBe(23)
  })

  it.each([
    [5, '63.6'],
    [10, '46.4'],
  ])(
    "Deng Cai's 50 splits, %i images per person, nearest neighbor: %s percent error",
    async (imagesPerPerson, published) => {
      const data = await readMat(getSharedDataPath('mat', 'YaleB_32x32.mat'))
      const { data: pixels, cols } = data.get('fea')
      const faces = Array.from(data.get('gnd').data, (label, i) => {
        const row = Float32Array.from(pixels.subarray(i * cols, (i + 1) * cols))
        const length = Math.hypot(...row)
        return { label: String(label), row: row.map((value) => value / length) }
      })
      let error = 0
      for (let splitNumber = 1; splitNumber <= 50; splitNumber++) {
        const split = await readMat(
          getSharedDataPath('mat', 'YaleB-splits', `${imagesPerPerson}Train`, `${splitNumber}.mat`),
        )
        const [training, probes] = ['trainIdx', 'testIdx'].map((name) =>
          Array.from(split.get(name).data, (i) => faces[i - 1]),
        )
        const points = new Float32Array(training.length * cols)
        training.forEach(({ row }, i) => points.set(row, i * cols))
        const gallery = new Gallery(
          { data: points, rows: training.length, cols },
          training.map(({ label }) => label),
        )
        const wrong = probes.filter(
          ({ row, label }) => gallery.rank(row, { match: 'nearest' }, 1)[0].label !== label,
        )
        error += wrong.length / probes.length / 50
      }
      expect((100 * error).toFixed(1)).toBe(published)
    },
  )
})

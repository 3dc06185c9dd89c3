import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { parsePairs } from '../../src/datasets/pairs.ts'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { evaluate, evaluatePairs, planEvaluation } from '../../src/evaluation/index.ts'

const parseText = (text) => parsePairs(new TextEncoder().encode(text), 'pairs.txt')
const createPair = (fold, same, distance) => ({ fold, same, distance })

describe("LFW's protocol", () => {
  it('scores each fold at the threshold of the other folds', () => {
    const { folds, accuracy } = evaluatePairs([
      createPair(0, true, 1),
      createPair(0, false, 2),
      createPair(1, true, 3),
      createPair(1, false, 4),
    ])
    expect(folds.map(({ threshold }) => threshold)).toEqual([3.5, 1.5])
    expect(accuracy).toBe(0.5)
  })

  it('counts a missing face as wrong, even in a pair of different people', () => {
    const validPairs = [0, 1].flatMap((fold) => [createPair(fold, true, 1), createPair(fold, false, 2)])
    expect(evaluatePairs([...validPairs, createPair(0, false, null)])).toMatchObject({
      correct: 4,
      total: 5,
      wrong: [4],
    })
  })

  it('finds the most accurate threshold, ties included', async () => {
    const pairs = fc.array(fc.tuple(fc.boolean(), fc.nat(6)), { minLength: 1 })
    const property = fc.property(pairs, (others) => {
      const { folds } = evaluatePairs([
        createPair(0, true, 1),
        ...others.map(([same, d]) => createPair(1, same, d)),
      ])
      const countCorrect = (threshold) => others.filter(([same, d]) => same === d <= threshold).length
      expect(countCorrect(folds[0].threshold)).toBe(Math.max(...[-1, 0, 1, 2, 3, 4, 5, 6].map(countCorrect)))
    })
    await fc.assert(property, { seed: 1 })
  })
})

describe('a list of pairs', () => {
  const clean = '2\t1\na\t1\t2\na\t1\tb\t3\nb\t1\t3\nb\t1\tc\t1\n'
  const parseFields = (text) =>
    parseText(text).map(({ fold, same, images }) => [fold, same, images[1].number])

  it.each([
    clean,
    clean.replace('\n', '\nname\tfirst\tsecond\n').replaceAll('3', '3.0'),
    clean.replaceAll('\t', ' '),
    `\ufeff${clean.replaceAll('\t', ';').replaceAll('\n', '\r\n\r\n')}`,
    `Exported\t2024\nFolds\t2\n\n${clean}`,
    `Our pairs\n${clean.replaceAll('\t', ',')}`,
  ])('reads the same however it is saved: %j', (text) => {
    expect(parseFields(text)).toEqual([
      [0, true, 2],
      [0, false, 3],
      [1, true, 3],
      [1, false, 1],
    ])
  })

  it('rejects a truncated or malformed list', () => {
    expect(() => parseText(clean.slice(0, -8))).toThrow(/announcing 4 pairs.*has 3/)
    expect(() => parseText(clean.replace('b\t3', 'b\tx'))).toThrow(/line 3/)
    expect(() => parseText('')).toThrow(/no pairs/)
  })
})

it('counts an image with no detected face as wrong, only for the methods that missed it', () => {
  const faces = syntheticFaces({ people: 3, pictures: 3, seed: 3, width: 24, height: 28 })
  const undetected = { ...faces[0], missedBy: ['eigenfaces' as const] }
  const plan = planEvaluation([...faces, undetected], { test: [undetected, faces[4]] })
  const result = evaluate(plan, { method: 'eigenfaces', sweep: true })
  expect(result).toMatchObject({
    correct: 1,
    total: 2,
    notFound: 1,
    model: { pictures: 9 },
    rates: { notAFace: 0.5 },
  })
  expect([result.cmc.at(-1), result.byComponents.at(-1)![1]]).toEqual([0.5, 0.5])
  expect(evaluate(plan, { method: 'gradient' })).toMatchObject({ correct: 2, notFound: 0 })
})

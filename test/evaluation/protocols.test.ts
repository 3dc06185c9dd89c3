import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { computeRoc } from '../../src/evaluation/metrics.ts'
import {
  computeWilsonInterval,
  drawConfusion,
  planEvaluation,
  splitFirst,
  splitFolds,
} from '../../src/index.ts'

const picture = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) }
const createFaces = (counts) =>
  counts.flatMap((count, person) =>
    Array.from({ length: count }, (_, i) => ({ label: `p${person}`, name: `p${person}/${i}`, picture })),
  )
const counts = fc.array(fc.integer({ min: 2, max: 9 }), { minLength: 3, maxLength: 8 })

it('tests each image once, in stratified folds', async () => {
  await fc.assert(
    fc.property(counts, fc.integer({ min: 2, max: 6 }), fc.nat(), (sizes, k, seed) => {
      const faces = createFaces(sizes)
      const folds = splitFolds(faces, k, seed)
      expect(folds.flatMap(({ test }) => test.map(({ name }) => name)).toSorted()).toEqual(
        faces.map(({ name }) => name),
      )
      for (const { label } of faces) {
        const foldCounts = folds.map(({ test }) => test.filter((face) => face.label === label).length)
        expect(Math.max(...foldCounts) - Math.min(...foldCounts)).toBeLessThanOrEqual(1)
      }
    }),
    { seed: 1 },
  )
})

it('never trains on a test image, its group or an impostor', async () => {
  const protocols = fc.constantFrom({}, { folds: 2 }, { leaveOneOut: true })
  await fc.assert(
    fc.property(counts, protocols, fc.nat(), (sizes, protocol, seed) => {
      const faces = createFaces(sizes).map((face, i) => ({ ...face, group: `g${i % 4}` }))
      for (const { training, test, strangers } of planEvaluation(faces, { ...protocol, strangers: 1, seed })
        .rounds) {
        const trained = training().map((index) => faces[index])
        for (const index of test)
          expect(trained.some(({ group }) => group === faces[index].group)).toBe(false)
        for (const index of strangers)
          expect(trained.some(({ label }) => label === faces[index].label)).toBe(false)
      }
    }),
    { seed: 1, numRuns: 30 },
  )
})

it('keeps a label with one image in training, and throws when nothing can be tested', () => {
  expect(
    planEvaluation(createFaces([1, 2]))
      .rounds.flatMap(({ test }) => test)
      .toSorted(),
  ).toEqual([1, 2])
  expect(() => planEvaluation(createFaces([1, 1]))).toThrow(/second picture/)
  expect(() => planEvaluation(createFaces([2, 2]), { strangers: 2 })).toThrow(/nobody to enrol/)
})

it("gives Wilson's interval", () => {
  expect(computeWilsonInterval(0.9, 200).map((end) => end.toFixed(4))).toEqual(['0.8506', '0.9343'])
  expect(computeWilsonInterval(1, 10)).toEqual([expect.closeTo(0.7225, 4), 1])
})

it('rejects a tie with an impostor, and never accepts an infinite distance', () => {
  expect(computeRoc([1, 2, 3, Infinity], [2, 4])).toEqual([
    [0, 0.25],
    [0.5, 0.75],
    [1, 0.75],
  ])
})

it('limits the size of a confusion matrix with thousands of labels, and keeps its errors', () => {
  const correctCells = Array.from({ length: 5000 }, (_, i) => ({
    label: `p${i}`,
    predicted: `p${i}`,
    count: 1,
  }))
  const svg = drawConfusion([...correctCells, { label: 'p4999', predicted: 'p4000', count: 1 }])
  expect(svg).toContain('p4999 as p4000: 1 of 2')
  expect(svg.length).toBeLessThan(50_000)
})

it('splits two spellings of a label as one label', () => {
  const faces = createFaces([4, 4, 4]).map((face) => ({ ...face, label: `${face.label}é` }))
  const respelled = faces.map((face, i) =>
    i % 2 ? { ...face, label: `${face.label.normalize('NFD')} ` } : face,
  )
  const describePlan = ({ faces: planned, rounds }) => [
    planned,
    rounds.map(({ test, strangers }) => [test, strangers]),
  ]
  for (const protocol of [{ first: 1 }, { folds: 4 }, { strangers: 1 }])
    expect(describePlan(planEvaluation(respelled, protocol))).toEqual(
      describePlan(planEvaluation(faces, protocol)),
    )
  const listTestNames = (input) =>
    [splitFirst(input, 1), ...splitFolds(input, 4)].map(({ test }) => test.map(({ name }) => name))
  expect(listTestNames(respelled)).toEqual(listTestNames(faces))
})

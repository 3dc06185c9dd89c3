import { join } from 'node:path'
import { expect, it } from 'vitest'
import { openDataset, planEvaluation, readIndices, syntheticFaces } from '../../src/index.ts'
import { createMatFile, createTempDirectory } from '../support/files.ts'

const createSplitFile = (training, test) =>
  createMatFile({ trainIdx: training.map((number) => [number]), testIdx: [test] })

it('reads 1-based row or column vectors, and the files of a directory in natural order', async () => {
  const root = createTempDirectory({
    '10.mat': createSplitFile([3], [1]),
    '2.MAT': createSplitFile([1, 2], [4, 3]),
    '._2.mat': 'x',
    README: '',
  })
  expect(await readIndices(root, 4)).toEqual([
    { training: [0, 1], test: [3, 2] },
    { training: [2], test: [0] },
  ])
})

it.each([
  [createSplitFile([0, 1], [2]), /"trainIdx" has 0, but the pictures are numbered from 1 to 4/],
  [createSplitFile([1], [5]), /"testIdx" has 5/],
  [createSplitFile([1.5], [2]), /has 1.5/],
  [createSplitFile([1, 2], [2]), /has 2, which is listed already/],
  [createMatFile({ trainIdx: [[1]] }), /no list "testIdx"/],
  [
    createMatFile({
      trainIdx: [
        [1, 2],
        [3, 4],
      ],
    }),
    /no list "trainIdx"/,
  ],
])('rejects an invalid split (%#)', async (file, message) => {
  await expect(readIndices(join(createTempDirectory({ '1.mat': file }), '1.mat'), 4)).rejects.toThrow(message)
})

it('suggests a subdirectory, and suggests --indices for a split given as a data set', async () => {
  const root = createTempDirectory({ '5Train/1.mat': createSplitFile([1], [2]) })
  await expect(readIndices(root, 4)).rejects.toThrow(/such as .*5Train/)
  for (const path of ['5Train', '5Train/1.mat'])
    await expect(openDataset(join(root, path))).rejects.toThrow(/--indices/)
})

it.each([
  [[]],
  [[{ training: [0], test: [0] }]],
  [[{ training: [0], test: [4] }]],
  [[{ training: [], test: [1] }]],
])('rejects an evaluation plan with the indices %j', (indices) => {
  const faces = syntheticFaces({ people: 2, pictures: 2, seed: 1, width: 20, height: 24 })
  expect(() => planEvaluation(faces, { indices })).toThrow(/from 0 to 3/)
})

import { expect, it } from 'vitest'
import { dequantizeEmbedding, quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import { normalizeRows } from '../../src/linalg/row-operations.ts'
import { clusterFaces, groupFaces, suggestMatches } from '../../src/recognition/matching/clustering.ts'
import { groupFaces as groupFacesInNode } from '../../src/workflows/album.ts'
import { createEmbedding } from '../album/synthetic-album.ts'
import { gaussianMatrix } from '../support/matrices.ts'

/** An embedding at `angle` degrees in one plane. Two are 1 − cos(difference) apart: 60° is a match, and 75° is not. */
function createFace(angle: number, fields = {}) {
  const radians = (angle * Math.PI) / 180
  const embedding = quantizeEmbedding('espressif-mbf@1', [Math.cos(radians), Math.sin(radians), 0, 0])
  return { angle, embedding, imageKey: angle, ...fields }
}

const getAngles = (clusters) =>
  clusters
    .map((faces) => faces.map(({ angle }) => angle).toSorted((a, b) => a - b))
    .toSorted((a, b) => a[0] - b[0])
const isPoor = true

it('lets a poor face join a person, but not start a group or link two', () => {
  expect(getAngles(clusterFaces([createFace(0, { isPoor }), createFace(1, { isPoor })]))).toEqual([[0], [1]])
  const faces = [createFace(0), createFace(35, { isPoor }), createFace(36, { isPoor }), createFace(75)]
  expect(getAngles(clusterFaces(faces))).toEqual([[0, 35, 36], [75]])

  const blurred = [0, 1].map((shot) => ({
    ...dequantizeEmbedding(createEmbedding(1, shot)),
    quality: { problems: [{ code: 'blurred' }] },
  }))
  expect(groupFaces(blurred, [0, 1]).groups).toEqual([])
})

it('never merges confirmed groups, or a face into one that excludes it', () => {
  const faces = [
    createFace(0, { groupId: 1 }),
    createFace(10, { groupId: 2 }),
    createFace(1, { excludedGroupIds: [1] }),
  ]
  expect(getAngles(clusterFaces(faces, { confirmedIds: new Set([1, 2]) }))).toEqual([[0], [1, 10]])
})

it('has a stricter threshold for confirmed groups as they become more, and suggests the faces beyond it', () => {
  const faces = [createFace(0, { groupId: 1 }), createFace(69)]
  expect(clusterFaces(faces, { confirmedIds: new Set([1]) })).toHaveLength(1)
  expect(clusterFaces(faces, { confirmedIds: new Set(Array(1000).keys()) })).toHaveLength(2)
  const suggestions = suggestMatches([...faces, createFace(-65), createFace(100)], new Set([1]))
  expect(suggestions.map((suggestion) => suggestion.faces[0].angle)).toEqual([-65, 69])
})

it('groups more faces than an exhaustive search is used for', () => {
  const [personCount, faceCount, cols] = [4400, 13_200, 64]
  const centers = gaussianMatrix(personCount, cols, 1).data
  const noise = gaussianMatrix(faceCount, cols, 2).data
  // A large common component and small distances, as the bundled network has.
  const data = noise.map((value, i) => 2 + centers[i % centers.length] + 0.1 * value)
  const points = normalizeRows({ data, rows: faceCount, cols })
  const faces = Array.from({ length: faceCount }, (_, i) =>
    quantizeEmbedding('dlib-resnet@1', points.data.subarray(i * cols, (i + 1) * cols)),
  )
  const { groups } = groupFacesInNode(faces, [...faces.keys()])
  const exactGroups = groups.filter(
    (group) => group.length === 3 && group.every((i) => i % personCount === group[0]),
  )
  expect(exactGroups.length).toBeGreaterThan(0.98 * personCount)
})

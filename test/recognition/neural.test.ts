import { describe, expect, it } from 'vitest'
import { linkEmbedding, quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import {
  enroll,
  forget,
  identify,
  isInTrainingSet,
  packModel,
  summarise,
  train,
  unpackModel,
} from '../../src/index.ts'
import { findSimilarLabels } from '../../src/recognition/calibration/leave-one-out.ts'
import { groupFaces } from '../../src/recognition/matching/clustering.ts'
import { TrackIdentifier } from '../../src/recognition/tracking.ts'
import { compareFaces } from '../../src/recognition/verify.ts'
import { gaussianMatrix } from '../support/matrices.ts'

const thumbnail = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) }

/**
 * A synthetic embedding like dlib's: a large common component, and identities that differ in 30 dimensions.
 */
function createFace(person, photo, { separation = 1, descriptor = 'dlib-resnet@1' } = {}) {
  const [identity, variation] = [
    gaussianMatrix(1, 30, person + 1).data,
    gaussianMatrix(1, 128, 1e6 + 1000 * person + photo).data,
  ]
  const vector = variation.map((jitter, j) => 1 + 0.16 * jitter + 0.9 * separation * (identity[j] ?? 0))
  return linkEmbedding(thumbnail, { embedding: vector, embeddingModel: descriptor })
}
const range = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i)
const createLabelledFaces = (people, photos, options) =>
  people.flatMap((person) =>
    range(photos).map((photo) => ({ label: `p${person}`, picture: createFace(person, photo, options) })),
  )
const trainModel = (people, photos, options) =>
  train(createLabelledFaces(range(people), photos, options), { method: 'neural' })
const measureFalseAcceptRate = (model, options) =>
  identify(
    model,
    range(1500, 5000).map((person) => createFace(person, 0, options)),
  ).filter(({ label }) => label !== null).length / 1500

describe('the neural method', () => {
  it.each([1, 10, 400])(
    'recognizes new photos of %i people, with a false accept rate near the target',
    (people) => {
      const model = trainModel(people, 3)
      const results = identify(
        model,
        range(people).map((person) => createFace(person, 9)),
      )
      expect(results.filter(({ label }, person) => label === `p${person}`).length).toBeGreaterThanOrEqual(
        0.95 * people,
      )
      expect(measureFalseAcceptRate(model)).toBeLessThan(0.02)
    },
  )

  it('lowers its threshold for people who are more similar than usual', () => {
    const similar = { separation: 0.6 }
    expect(summarise(trainModel(200, 2, similar)).threshold).toBeLessThan(
      summarise(trainModel(200, 2)).threshold,
    )
    expect(measureFalseAcceptRate(trainModel(200, 2, similar), similar)).toBeLessThan(0.03)
  })

  it('keeps its threshold when one person in a small gallery is enrolled under a second label', () => {
    const model = trainModel(5, 1)
    const withDuplicate = enroll(model, [{ label: 'again', picture: createFace(2, 7) }])
    expect(summarise(withDuplicate).threshold).toBeGreaterThan(0.95 * summarise(model).threshold)
  })

  it('keeps its threshold with several wrong labels, and names them', () => {
    const model = trainModel(20, 3)
    const wrongLabels = range(4).flatMap((person) =>
      range(3, 7).map((photo) => ({ label: `again ${person}`, picture: createFace(person, photo) })),
    )
    const mislabeled = enroll(model, wrongLabels)
    expect(summarise(mislabeled).threshold).toBeGreaterThan(0.95 * summarise(model).threshold)
    expect(findSimilarLabels(model.gallery, model.descriptor)).toEqual([])
    const pairs = findSimilarLabels(mislabeled.gallery, model.descriptor)
    expect(pairs.map((pair) => pair.toSorted().join()).toSorted()).toEqual(
      range(4).map((i) => `again ${i},p${i}`),
    )
  })

  it('explains an invalid model argument, and rejects a threshold option', () => {
    const [model, probe] = [trainModel(2, 1), createFace(0, 1)]
    expect(() => identify(probe, model)).toThrow(/order of the arguments/)
    expect(() => identify(Promise.resolve(model), probe)).toThrow(/await/)
    expect(() => packModel({ model })).toThrow(/field "model"/)
    expect(() => forget('people.model', 'p0')).toThrow(/loadModel/)
    expect(() => summarise(structuredClone(model))).toThrow(/packModel/)
    expect(() => identify(model, probe, { threshold: 0.01 })).toThrow(/own thresholds/)
    expect(() => train('photos')).toThrow(/trainOnPhotos/)
  })

  it('is the same after enrolling as after training, and keeps nothing of a forgotten person', () => {
    const [small, large] = [trainModel(20, 2), trainModel(21, 2)]
    expect(summarise(enroll(small, createLabelledFaces([20], 2)))).toEqual(summarise(large))
    expect(packModel(forget(large, 'p20'))).toEqual(packModel(small))
    expect(isInTrainingSet(large, 'p20')).toBe(false)
    expect(identify(unpackModel(packModel(large)), createFace(3, 9))).toEqual(
      identify(large, createFace(3, 9)),
    )
  })

  it('rejects a face from another embedding model, or with no embedding', () => {
    const model = trainModel(2, 1)
    expect(() => identify(model, createFace(0, 0, { descriptor: 'other' }))).toThrow(/described by other/)
    expect(() => identify(model, thumbnail)).toThrow(/identifyPhoto/)
    expect(() => quantizeEmbedding('x', [0, NaN])).toThrow(/no direction/)
  })

  it('compares two faces', () => {
    expect([
      compareFaces(createFace(1, 0), createFace(1, 1)).same,
      compareFaces(createFace(1, 0), createFace(2, 0)).same,
    ]).toEqual([true, false])
  })
})

describe('clustering', () => {
  it('finds the people, largest group first, and leaves single faces out', () => {
    const faces = [
      createFace(7, 0),
      createFace(1, 0),
      createFace(2, 0),
      createFace(1, 1),
      createFace(2, 1),
      createFace(2, 2),
    ]
    expect(groupFaces(faces, range(6))).toEqual({
      groups: [
        [2, 4, 5],
        [1, 3],
      ],
      ungrouped: [0],
    })
    expect(groupFaces([], [])).toEqual({ groups: [], ungrouped: [] })
  })

  it('clusters hundreds of photos of each of a few people', () => {
    const faces = range(900).map((photo) => createFace(photo % 3, photo))
    const { groups } = groupFaces(faces, range(900))
    expect(groups).toEqual(range(3).map((person) => range(300).map((i) => 3 * i + person)))
  })

  it('never merges two faces of one photo', () => {
    expect(groupFaces([createFace(1, 0), createFace(1, 1)], [4, 4]).groups).toEqual([])
  })
})

describe('tracks', () => {
  const createObservation = (x, picture) => ({ box: { x, y: 0, width: 100, height: 100 }, picture })

  it('follow people who pass each other, and pool their frames', () => {
    const tracks = new TrackIdentifier(trainModel(5, 2))
    let last
    for (let frame = 0; frame < 9; frame++)
      last = tracks.update([
        createObservation(30 * frame, createFace(1, 10 + frame)),
        createObservation(240 - 30 * frame, createFace(99, frame)),
      ])
    expect(last).toMatchObject([
      { track: 1, frames: 9, label: 'p1' },
      { track: 2, frames: 9, verdict: 'unknown' },
    ])
  })

  it('do not pass a label to an impostor at the same position', () => {
    const tracks = new TrackIdentifier(trainModel(5, 2))
    for (let frame = 0; frame < 9; frame++) tracks.update([createObservation(0, createFace(1, 10 + frame))])
    expect(tracks.update([createObservation(0, createFace(99, 0))])).toMatchObject([
      { track: 2, frames: 1, label: null },
    ])
  })

  it('survive a short gap but not a long one', () => {
    const tracks = new TrackIdentifier(trainModel(5, 2))
    const getTrackAfterGap = (gap) => (
      range(gap).forEach(() => tracks.update([])),
      tracks.update([createObservation(0, createFace(1, 10 + gap))])[0].track
    )
    expect([getTrackAfterGap(0), getTrackAfterGap(3), getTrackAfterGap(9)]).toEqual([1, 1, 2])
  })
})

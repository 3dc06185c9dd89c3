import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import {
  drawFisherfaces,
  enroll,
  forget,
  identify,
  isInTrainingSet,
  packModel,
  resize,
  summarise,
  syntheticFaces,
  train,
  unpackModel,
} from '../../src/index.ts'
import { computeThreshold, fitImpostorDistribution } from '../../src/recognition/calibration/calibration.ts'
import { getRunOptions } from '../support/matrices.ts'

const faces = syntheticFaces({ people: 24, pictures: 8, seed: 3, width: 46, height: 56 })
const getPersonFaces = (personIndex) => faces.slice(8 * personIndex, 8 * personIndex + 8)
const getPeopleFaces = (from, to, imageCount = 8) =>
  Array.from({ length: to - from }, (_, i) => getPersonFaces(from + i).slice(0, imageCount)).flat()
const getImages = (list) => list.map((face) => face.picture)
const computeFraction = (results, predicate) => results.filter(predicate).length / results.length
const isKnown = ({ verdict }) => verdict === 'known'
const createFilledImage = (getLevel) => ({
  width: 46,
  height: 56,
  channels: 1,
  data: new Uint8Array(46 * 56).map(getLevel),
})

describe.each(['eigenfaces', 'fisherfaces', 'gradient'])('%s', (method) => {
  const model = train(getPeopleFaces(0, 16, 6), { method })

  it('identifies its training images, and gives the reason', () => {
    const training = getPeopleFaces(0, 16, 6)
    const results = identify(model, getImages(training))
    expect(results.map(({ label }) => label)).toEqual(training.map(({ label }) => label))
    expect(results[0].reason).toMatch(/synthetic-01.*within the threshold/)
  })

  it('rejects impostors, and still lists the nearest people', () => {
    const results = identify(model, getImages(getPeopleFaces(16, 24)))
    expect(computeFraction(results, isKnown)).toBeLessThanOrEqual(0.05)
    const impostor = results.find(({ verdict }) => verdict === 'unknown')
    expect(impostor).toMatchObject({ label: null, distance: impostor.candidates[0].distance })
    expect(impostor.distance).toBeGreaterThan(impostor.threshold)
  })

  it('gives noise and blank images the verdict not-a-face', () => {
    const random = createSeededRandom(1)
    const nonFaces = [
      createFilledImage(() => 0),
      createFilledImage(() => 128),
      createFilledImage(() => 255),
      createFilledImage(() => 256 * random()),
    ]
    expect(identify(model, nonFaces).map(({ verdict }) => verdict)).toEqual(nonFaces.map(() => 'not-a-face'))
  })

  it('gives the same answers from its file', () => {
    const changed = enroll(model, getPersonFaces(20))
    expect(identify(unpackModel(packModel(changed)), getImages(faces))).toEqual(
      identify(changed, getImages(faces)),
    )
  })

  it('enrolls and forgets without retraining, and adjusts its threshold to the gallery size', () => {
    const [{ label, picture }] = getPersonFaces(20)
    const larger = enroll(model, getPersonFaces(20))
    expect(identify(larger, picture).label).toBe(label)
    expect(identify(model, picture).label).toBeNull()
    expect(summarise(larger).threshold).toBeLessThan(summarise(model).threshold)
    expect([isInTrainingSet(larger, label), isInTrainingSet(larger, 'synthetic-01')]).toEqual([false, true])
    expect(packModel(forget(larger, label))).toEqual(packModel(model))

    const smaller = forget(model, 'synthetic-01')
    expect(Buffer.from(packModel(smaller)).includes('synthetic-01')).toBe(false)
    expect(computeFraction(identify(smaller, getImages(getPersonFaces(0))), isKnown)).toBe(0)
  })

  it('refuses to enroll a non-face, or to forget an unknown label', () => {
    expect(() =>
      enroll(model, [{ label: 'wall', name: 'wall.png', picture: createFilledImage(() => 90) }]),
    ).toThrow(/wall.png is too far/)
    expect(() => forget(model, 'SYNTHETIC-02')).toThrow(/Did you mean "synthetic-02"/)
  })

  it('labels every face when falseAccept is 1', () => {
    const unthresholded = train(getPeopleFaces(0, 16, 6), { method, falseAccept: 1 })
    expect(
      computeFraction(
        identify(unthresholded, getImages(getPeopleFaces(16, 24))),
        ({ verdict }) => verdict === 'unknown',
      ),
    ).toBe(0)
  })

  it('trains on duplicates, mixed sizes and unbalanced people', () => {
    const large = getPersonFaces(2).map((face) => ({
      ...face,
      picture: resize(face.picture, { width: 70, height: 90 }),
    }))
    const training = [
      ...getPersonFaces(0),
      ...getPersonFaces(0),
      getPersonFaces(1)[0],
      ...large,
      ...getPeopleFaces(3, 12, 2),
    ]
    const results = identify(train(training, { method }), getImages(training))
    expect(results.map(({ label }) => label)).toEqual(training.map(({ label }) => label))
  })
})

describe.each(['eigenfaces', 'gradient'])('%s with a minimal training set', (method) => {
  it.each([
    ['one picture', getPeopleFaces(0, 1, 1)],
    ['one picture twice', [faces[0], faces[0]]],
    ['one person', getPeopleFaces(0, 1)],
    ['two people', getPeopleFaces(0, 2)],
    ['one picture a person', getPeopleFaces(0, 12, 1)],
  ])('identifies %s, with a conservative threshold', (_, training) => {
    const model = unpackModel(packModel(train(training, { method })))
    expect(identify(model, getImages(training)).map(({ label }) => label)).toEqual(
      training.map(({ label }) => label),
    )
    // Synthetic people are far more similar than real ones. real-faces.test.ts checks these cases against the
    // target rate.
    expect(computeFraction(identify(model, getImages(getPeopleFaces(12, 24))), isKnown)).toBeLessThanOrEqual(
      0.2,
    )
  })
})

describe('small models', () => {
  it('can grow from one picture under the default method', () => {
    const model = enroll(train([faces[0]]), getPeopleFaces(1, 6, 6))
    const probes = getPeopleFaces(1, 6).filter((_, i) => i % 8 >= 6)
    const results = identify(model, getImages(probes))
    expect(
      computeFraction(results, ({ candidates }, i) => candidates[0].label === probes[i].label),
    ).toBeGreaterThanOrEqual(0.8)
  })

  it.each(['eigenfaces', 'fisherfaces'])(
    'do not give a forgotten person the name of another: %s',
    (method) => {
      const model = unpackModel(packModel(forget(train(getPeopleFaces(0, 4, 6), { method }), 'synthetic-01')))
      expect(computeFraction(identify(model, getImages(getPersonFaces(0))), isKnown)).toBe(0)
      expect(computeFraction(identify(model, getImages(getPeopleFaces(1, 4, 6))), isKnown)).toBe(1)
    },
  )

  it.each([1, 2])('scale the threshold of gradient to the genuine distances of %i people', (count) => {
    const model = train(getPeopleFaces(0, count, 6))
    expect(computeFraction(identify(model, getImages(getPeopleFaces(0, count))), isKnown)).toBeGreaterThan(
      0.9,
    )
    expect(computeFraction(identify(model, getImages(getPeopleFaces(4, 24))), isKnown)).toBeLessThanOrEqual(
      0.05,
    )
  })

  it('throw early for unsupported operations', () => {
    expect(() => train(getPersonFaces(0), { method: 'fisherfaces' })).toThrow(/only one person.*gradient/)
    expect(() => train(getPeopleFaces(0, 5, 1), { method: 'fisherfaces' })).toThrow(
      /second picture.*gradient/,
    )
    expect(() => enroll(train(getPeopleFaces(0, 2), { method: 'eigenfaces' }), getPersonFaces(3))).toThrow(
      /too few people/,
    )
    expect(() => forget(train(getPersonFaces(0)), 'synthetic-01')).toThrow(/only person/)
  })
})

describe('lighting and component options', () => {
  const training = getPeopleFaces(0, 12, 5)

  it('make a dimmed image match its original under histogram equalization', () => {
    const model = train(training, { method: 'eigenfaces', lighting: 'equalise', distance: 'cosine' })
    const { picture, label } = training[7]
    const result = identify(model, { ...picture, data: picture.data.map((level) => level * 0.6) })
    expect(result.label).toBe(label)
    expect(result.distance).toBeLessThan(0.01)
  })

  it('give one threshold for a variance cut and for its number of components', () => {
    const { components, threshold } = summarise(
      train(training, { method: 'eigenfaces', variance: 0.9, drop: 1 }),
    )
    const byCount = summarise(train(training, { method: 'eigenfaces', components, drop: 1 }))
    expect(byCount.threshold / threshold).toBeCloseTo(1, 6)
  })

  it('give C − 1 Fisherfaces, with or without shrinkage and dropping', () => {
    for (const options of [{}, { shrinkage: 0 }, { shrinkage: 0, drop: 3 }, { variance: 0.99 }]) {
      expect(
        drawFisherfaces(train(training, { method: 'fisherfaces', falseAccept: 1, ...options })),
      ).toHaveLength(11)
    }
  })

  it('are rejected by a method that does not support them', () => {
    expect(() => train(training, { drop: 3 })).toThrow(
      /gradient has no option "drop".*eigenfaces or fisherfaces/,
    )
    expect(() => train(training, { falseAccept: 5 })).toThrow(/0.01 for 1%/)
  })
})

describe('thresholds', () => {
  it('give about the target rate and never twice it, at any gallery size, for normally distributed distances', async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 3, max: 8 }),
        fc.integer({ min: 1, max: 50 }),
        fc.nat(),
        (deviation, size, seed) => {
          const random = createSeededRandom(seed)
          const sampleDistances = (length) =>
            Array.from({ length }, () => 100 + deviation * sampleGaussian(random))
          const threshold = computeThreshold(
            fitImpostorDistribution(sampleDistances(50_000), 1e5, { min: 1, typical: 5, max: 99 }),
            0.02,
            size,
          )
          const falseAcceptRate =
            (size * sampleDistances(300_000).filter((distance) => distance <= threshold).length) / 300_000
          expect(falseAcceptRate).toBeGreaterThan(0.008)
          expect(falseAcceptRate).toBeLessThan(0.04)
        },
      ),
      getRunOptions(5),
    )
  })
})

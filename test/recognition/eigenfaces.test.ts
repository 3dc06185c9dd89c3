import { describe, expect, it } from 'vitest'
import {
  identify,
  InputError,
  packModel,
  reconstruct,
  resize,
  splitFirst,
  summarise,
  syntheticFaces,
  train as trainBy,
  unpackModel,
} from '../../src/index.ts'
import { packContainer, unpackContainer } from '../../src/subspace/container.ts'

const train = (faces, options?) => trainBy(faces, { method: 'eigenfaces', ...options })

const faces = syntheticFaces({ people: 5, pictures: 6, seed: 1, width: 30, height: 36 })
const { training, test } = splitFirst(faces, 4)
const probes = test.map((face) => face.picture)
const model = train(training)

describe('train and identify', () => {
  it('keeps the distances between training faces when it keeps every component', () => {
    const { picture, label } = training[0]
    const computePixelDistance = (other) =>
      Math.hypot(...Array.from(picture.data, (level, i) => level - other.picture.data[i]))
    const { candidates, ...result } = identify(model, picture)
    expect(result).toMatchObject({ verdict: 'known', label, distance: 0 })
    expect(candidates).toHaveLength(5)
    for (const candidate of candidates.slice(1)) {
      const nearest = Math.min(
        ...training.filter((face) => face.label === candidate.label).map(computePixelDistance),
      )
      expect(candidate.distance / nearest).toBeCloseTo(1, 3)
    }
  })

  it('gives the same results in a batch as one at a time', () => {
    const individualResults = probes.map((probe) => identify(model, probe))
    expect(identify(model, Array(60).fill(probes).flat())).toEqual(Array(60).fill(individualResults).flat())
  })

  it('keeps components by count or by fraction of variance', () => {
    expect(summarise(model)).toMatchObject({ pictures: 20, people: 5, components: 19 })
    const { components, variance } = summarise(train(training, { variance: 0.9 }))
    expect(variance).toBeGreaterThanOrEqual(0.9)
    expect(summarise(train(training, { components: components - 1 })).variance).toBeLessThan(0.9)
  })

  it('uses the most frequent size, and accepts other sizes and color', () => {
    const large = { ...training[0], picture: resize(training[0].picture, { width: 90, height: 108 }) }
    expect(train([large, ...training]).size).toEqual({ width: 30, height: 36 })
    const data = Uint8Array.from([...large.picture.data].flatMap((level) => [level, level, level]))
    expect(identify(model, { ...large.picture, channels: 3, data }).candidates[0].label).toBe(large.label)
  })

  it.each([1, 3])('trains, saves and identifies with %i copies of one image', (copies) => {
    const singleImageModel = unpackModel(packModel(train(Array(copies).fill(training[0]))))
    expect(summarise(singleImageModel).components).toBe(0)
    expect(identify(singleImageModel, training[0].picture).label).toBe(training[0].label)
  })

  it('returns a frozen model', () => {
    for (const part of [model, model.size, model.learned, model.calibration, model.gallery.labels])
      expect(Object.isFrozen(part)).toBe(true)
  })

  it.each([
    [[], {}, /no faces to train on/],
    [[{ picture: probes[0] }], {}, /Picture 1 has no label/],
    [[test[0], { label: 'x', picture: { ...probes[0], width: 31 } }], {}, /Picture 2 has 1080 values/],
    [training, { method: 'toString' }, /Choose from: eigenfaces/],
    [training, { components: 2.5 }, /whole number/],
    [training, { variance: 90 }, /such as 0.9/],
    [training, { components: 2, variance: 0.5 }, /not both/],
    [training, { match: 'mean', neighbours: 2 }, /belongs to/],
    [training, { size: { width: 1e5, height: 1e5 } }, /"size"/],
    [Array(2000).fill(test[0]), { size: { width: 1000, height: 1000 } }, /smaller size/],
  ])('rejects bad input %#', (input, options, message) => {
    expect(() => train(input, options)).toThrow(message)
  })
})

describe('reconstruct', () => {
  it('has a lower error with more components, and reproduces a training face with all of them', () => {
    const { original, steps } = reconstruct(model, training[3].picture, [0, 3, 19])
    expect(steps[1].error).toBeLessThan(steps[0].error)
    expect(steps[2]).toMatchObject({ picture: original, bytes: 76, saved: 1 - 76 / 1080 })
    expect(steps[2].error).toBeLessThan(0.1)
  })

  it('rejects more components than the model has', () => {
    expect(() => reconstruct(model, probes[0], [20])).toThrow(/the model has 19/)
  })
})

describe('a packed model', () => {
  const fields = unpackContainer('faces', packModel(model))

  it('gives the same results as the original, under its own match rule', () => {
    const meanModel = train(training, { match: 'mean' })
    expect(identify(unpackModel(packModel(meanModel)), probes)).toEqual(
      identify(model, probes, { match: 'mean' }),
    )
  })

  it.each(Object.keys(fields))('is rejected when %s is missing or has the wrong shape', (name) => {
    const malformed = ArrayBuffer.isView(fields[name]) ? fields[name].subarray(1) : -1
    for (const value of [undefined, malformed]) {
      expect(() => unpackModel(packContainer('faces', { ...fields, [name]: value }))).toThrow(InputError)
    }
  })

  it('is rejected when a number is not finite, or the method is unknown', () => {
    expect(() =>
      unpackModel(packContainer('faces', { ...fields, points: fields.points.with(3, NaN) })),
    ).toThrow(/damaged/)
    expect(() => unpackModel(packContainer('faces', { ...fields, method: 'later' }))).toThrow(
      /Update facespace/,
    )
  })
})

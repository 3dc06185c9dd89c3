import { beforeAll, describe, expect, it } from 'vitest'
import {
  evaluate,
  findPictures,
  identify,
  planEvaluation,
  readFaces,
  readPicture,
  splitFirst,
  train,
} from '../../src/index.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const identifyAll = (model, faces) =>
  identify(
    model,
    faces.map((face) => face.picture),
  )
const countCorrect = (model, faces) =>
  identifyAll(model, faces).filter(({ candidates }, i) => candidates[0].label === faces[i].label).length
const countAccepted = (model, faces) =>
  identifyAll(model, faces).filter(({ verdict }) => verdict === 'known').length

describe.skipIf(noSharedData)('on ORL', () => {
  let faces, training, test
  beforeAll(async () => {
    faces = await readFaces(getSharedDataPath('orl'))
    ;({ training, test } = splitFirst(faces, 5))
  })

  it('textbook Fisherfaces get 163 of 200, and shrinkage 93% or more', () => {
    expect(countCorrect(train(training, { method: 'fisherfaces', shrinkage: 0 }), test)).toBe(163)
    expect(countCorrect(train(training, { method: 'fisherfaces' }), test)).toBeGreaterThanOrEqual(186)
  })

  it('the default gets 98.5% or more, and rejects scenes without faces', async () => {
    const model = train(training)
    expect(countCorrect(model, test)).toBeGreaterThanOrEqual(197)
    expect(
      identifyAll(model, test).filter(({ verdict }) => verdict === 'not-a-face').length,
    ).toBeLessThanOrEqual(2)
    const files = await findPictures([getSharedDataPath('no-faces')])
    const verdicts = identify(model, await Promise.all(files.map((file) => readPicture(file)))).map(
      ({ verdict }) => verdict,
    )
    expect(verdicts).not.toContain('known')
    expect(
      verdicts.filter((verdict) => verdict === 'not-a-face').length / files.length,
    ).toBeGreaterThanOrEqual(0.95)
  })

  it('the default accepts at most 3% of impostors in a gallery that has look-alikes outside it', () => {
    const model = train(splitFirst(faces.slice(0, 300), 5).training)
    expect(countAccepted(model, faces.slice(300))).toBeLessThanOrEqual(3)
  })

  it.each([
    ['one picture', 1, 1],
    ['one person', 1, 5],
    ['two people', 2, 5],
    ['one picture a person', 20, 1],
    ['thirty people', 30, 5],
  ])('the default, trained on %s, accepts at most 2% of impostors', (_, people, imagesPerPerson) => {
    // One pair of look-alikes can dominate one split, so the impostors are rotated.
    let falseAcceptRate = 0
    for (let rotation = 0; rotation < 4; rotation++) {
      const order = [...faces.slice(100 * rotation), ...faces.slice(0, 100 * rotation)]
      const model = train(splitFirst(order.slice(0, 10 * people), imagesPerPerson).training)
      falseAcceptRate += countAccepted(model, order.slice(10 * people)) / (400 - 10 * people) / 4
    }
    expect(falseAcceptRate).toBeLessThanOrEqual(0.02)
  })
})

it.skipIf(noSharedData)(
  'the default classifies six expressions of unseen people by their means',
  async () => {
    // Of each person's 11 images, these are happy, normal, sad, sleepy, surprised and winking.
    const expressionIndices = [2, 5, 7, 8, 9, 10]
    const faces = (await readFaces(getSharedDataPath('mat/Yale_32x32.mat'))).flatMap(
      ({ label, picture }, i) =>
        expressionIndices.includes(i % 11) ? [{ label: `${i % 11}`, group: label, picture }] : [],
    )
    const { model, accuracy } = evaluate(planEvaluation(faces, { folds: 15 }), { falseAccept: 1 })
    expect(model.match).toBe('mean')
    expect(accuracy).toBeGreaterThan(0.64)
  },
)

describe.skipIf(noSharedData)('under oblique light', () => {
  let frontal, oblique
  beforeAll(async () => {
    const size = { width: 80, height: 96 }
    frontal = await readFaces(getSharedDataPath('yaleb-frontal.csv'), { size })
    oblique = await readFaces(getSharedDataPath('yaleb-oblique.csv'), { size })
  })
  const measureAccuracy = (options, probes = oblique) =>
    countCorrect(train(frontal, { falseAccept: 1, ...options }), probes) / probes.length

  it('the default still gets 99%', () => expect(measureAccuracy({})).toBeGreaterThanOrEqual(0.99))

  it('each lighting option improves eigenfaces', () => {
    const sample = oblique.filter((_, i) => i % 5 === 0)
    const baseline = measureAccuracy({ method: 'eigenfaces' }, sample)
    for (const options of [
      { drop: 3 },
      { lighting: 'equalise' },
      { lighting: 'tan-triggs' },
      { distance: 'mahalanobis' },
      { distance: 'cosine' },
    ]) {
      expect(
        measureAccuracy({ method: 'eigenfaces', ...options }, sample),
        JSON.stringify(options),
      ).toBeGreaterThan(baseline)
    }
  })
})

import { beforeAll, describe, expect, it } from 'vitest'
import {
  evaluate,
  findPictures,
  identify,
  readFaces,
  readPicture,
  splitFirst,
  syntheticFaces,
  train,
} from '../../src/index.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const METHODS = ['eigenfaces', 'fisherfaces', 'gradient'] as const

const createImage = (getLevel) => ({
  width: 64,
  height: 64,
  channels: 1,
  data: new Uint8Array(64 * 64).map((_, i) => getLevel(i % 64, i >> 6)),
})
const RAMPS = [(x) => 4 * x, (_, y) => 4 * y, (_, y) => 255 - 4 * y, (x, y) => 2 * (x + y)].map(createImage)

const computeRejectionRate = (model, images) =>
  identify(model, images).filter(({ verdict }) => verdict === 'not-a-face').length / images.length

describe.each(METHODS)('the face test of %s', (method) => {
  const faces = syntheticFaces({ people: 10, pictures: 4, seed: 5, width: 23, height: 28 })

  it('does not depend on falseAccept', () => {
    const [strict, unthresholded] = [0.001, 1].map((falseAccept) =>
      identify(train(faces, { method, falseAccept }), [faces[0].picture, ...RAMPS]).map(
        ({ verdict, residual, residualThreshold }) => [verdict, residual, residualThreshold],
      ),
    )
    expect(unthresholded).toEqual(strict)
    expect(strict.map(([verdict]) => verdict)).toEqual(['known', ...RAMPS.map(() => 'not-a-face')])
  })

  it('applies in an evaluation', () => {
    const test = RAMPS.map((picture) => ({ label: faces[0].label, picture }))
    expect(evaluate({ training: faces, test }, { method }).rates.notAFace).toBe(1)
  })
})

describe.skipIf(noSharedData).each([
  ['orl', 5],
  ['mat/YaleB_32x32.mat', 8],
])('the face test, trained on %s', (path, imagesPerPerson) => {
  let scenes, training, probes
  beforeAll(async () => {
    const files = await findPictures([getSharedDataPath('no-faces')])
    scenes = await Promise.all(files.map((file) => readPicture(file, { grey: true })))
    const faces = await readFaces(getSharedDataPath(path))
    const split = splitFirst(
      faces.filter((_, i) => faces.length <= 400 || i % 4 === 0),
      imagesPerPerson,
    )
    training = split.training
    probes = split.test.map(({ picture }) => picture)
  })

  it.each(METHODS)('rejects 95% of scenes, every ramp and at most 1% of faces: %s', (method) => {
    const model = train(training, {
      method,
      falseAccept: 1,
      ...(method === 'eigenfaces' && { variance: 0.9 }),
    })
    expect(computeRejectionRate(model, scenes)).toBeGreaterThanOrEqual(0.95)
    expect(computeRejectionRate(model, RAMPS)).toBe(1)
    expect(computeRejectionRate(model, probes)).toBeLessThanOrEqual(0.01)
  })
})

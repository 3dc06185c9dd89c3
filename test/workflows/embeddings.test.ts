import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import {
  calibrateNetwork,
  computeDistance,
  createModel,
  embedFaces,
  enrollEmbeddings,
  forget,
  getThreshold,
  identifyEmbedding,
  identifyPhoto,
  installNetworks,
  packModel,
  PhotoPool,
  summarise,
  unpackModel,
} from '../../src/index.ts'
import { computeThreshold } from '../../src/recognition/calibration/calibration.ts'
import { measureProfile } from '../../src/recognition/calibration/network-profile.ts'
import { gaussianMatrix } from '../support/matrices.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const createVector = (person, photo = 0) => {
  const identity = gaussianMatrix(1, 128, person + 1).data
  return gaussianMatrix(1, 128, 1e6 + 100 * person + photo).data.map((noise, j) => identity[j] + 0.1 * noise)
}

describe('computeDistance', () => {
  it('is 1 − cosine, whatever the lengths of the vectors', () => {
    expect(
      [
        [2, 0],
        [0, 3],
        [-1, 0],
      ].map((vector) => computeDistance([1, 0], vector)),
    ).toEqual([0, 1, 2])
  })

  it('is unchanged by JSON, as an array, an object or text', async () => {
    const vector = fc.float32Array({ minLength: 12, maxLength: 12, min: 0.5, max: 2, noNaN: true })
    const property = fc.property(vector, vector, (a, b) => {
      for (const stored of [JSON.parse(JSON.stringify(a)), [...a], JSON.stringify([...a])])
        expect(computeDistance(stored, b)).toBe(computeDistance(a, b))
    })
    await fc.assert(property, { seed: 1 })
  })

  it.each([
    [[1, 2, 3], /2 and 3 values/],
    [[1, NaN], /NaN at index 1/],
    [[0, 0], /all zeros/],
    [{ embedding: [1, 2] }, /field "embedding"/],
    ['ann', /not a vector/],
    [undefined, /not a vector/],
  ])('rejects %j', (other, message) => expect(() => computeDistance([1, 2], other)).toThrow(message))
})

it('gives a stricter threshold for a larger gallery or a lower rate, and none for an unmeasured network', () => {
  const get = (falseAccept, gallerySize) => getThreshold({ embeddingModel: 'mbf', falseAccept, gallerySize })
  expect(get(0.001, 3000)).toBeLessThan(get(0.01, 3000))
  expect(get(0.01, 3000)).toBeLessThan(get(0.01, 1))
  expect(get(0.01, 0)).toBe(get(0.01, 1))
  expect(() => getThreshold({ embeddingModel: 'onnx@00' })).toThrow(/models calibrate/)
})

describe('a model of embeddings', () => {
  it('may be empty, also in a file and after its last person is forgotten', async () => {
    const empty = unpackModel(packModel(await createModel()))
    expect(summarise(empty)).toMatchObject({ people: 0, descriptor: 'dlib-resnet@1' })
    const enrolled = enrollEmbeddings(empty, 'ann', [createVector(0)])
    expect(identifyEmbedding(enrolled, createVector(0, 1)).label).toBe('ann')
    for (const model of [empty, forget(enrolled, 'ann')])
      expect(identifyEmbedding(model, createVector(0))).toMatchObject({
        verdict: 'unknown',
        label: null,
        candidates: [],
      })
  })

  it('grows one person at a time', async () => {
    let model = await createModel()
    for (let person = 0; person < 260; person++)
      model = enrollEmbeddings(model, `p${person}`, [createVector(person)])
    expect([0, 259, 999].map((person) => identifyEmbedding(model, createVector(person, 1)).label)).toEqual([
      'p0',
      'p259',
      null,
    ])
  })

  it('rejects an embedding of another network, and a vector in place of a list', async () => {
    const model = await createModel()
    expect(() => identifyEmbedding(model, Array(512).fill(1))).toThrow(/512 values.*gives 128/)
    expect(() => enrollEmbeddings(model, 'ann', createVector(0))).toThrow(/\[face.embedding\]/)
    expect(() => enrollEmbeddings(model, '', [createVector(0)])).toThrow(/label/)
  })
})

it('measures a profile whose threshold holds for other people, despite a wrong label', () => {
  const createFace = (person, photo, label = `p${person}`) => ({
    label,
    embedding: createVector(person, photo),
    embeddingModel: 'x',
  })
  const faces = Array.from({ length: 400 }, (_, i) => createFace(i >> 1, i & 1))
  const { impostorDistribution } = measureProfile([...faces, createFace(0, 2, 'again')])
  const threshold = computeThreshold(impostorDistribution, 0.002, 1)
  const others = Array.from({ length: 200 }, (_, i) => createVector(1000 + i))
  const distances = others.flatMap((a, i) => others.slice(0, i).map((b) => computeDistance(a, b)))
  const rate = distances.filter((distance) => distance <= threshold).length / distances.length
  expect(rate).toBeGreaterThan(0.0005)
  expect(rate).toBeLessThan(0.004)
  expect(() => measureProfile(faces.slice(0, 20))).toThrow(/10 people.*at least 50/)
})

describe.skipIf(noSharedData)('embedFaces', () => {
  it('gives unit vectors from a path, a Blob or an ArrayBuffer, also through a pool', async () => {
    const path = getPortraitPath('001')
    const bytes = Uint8Array.from(readFileSync(path))
    const [face] = await embedFaces(path)
    expect(face).toMatchObject({ embeddingModel: 'dlib-resnet@1', embedding: expect.any(Float32Array) })
    expect(Math.hypot(...face.embedding)).toBeCloseTo(1, 5)
    const pool = new PhotoPool({ size: 1 })
    for (const photo of [new Blob([bytes]), bytes.buffer])
      for (const options of [{}, { pool }])
        expect((await embedFaces(photo, options))[0].embedding).toEqual(face.embedding)
    await pool.close()
    const model = enrollEmbeddings(await createModel(), 'ann', [face.embedding])
    expect((await identifyPhoto(model, getPortraitPath('001', 'smiling')))[0].label).toBe('ann')
  })

  it("calibrates a user's own network, which then has a threshold", async () => {
    using models = useModelsDirectory()
    await installNetworks(['mfn', 'yunet'], { from: WEIGHT_MIRROR })
    const path = join(models.path, 'mfn.onnx')
    const { embeddingModel, people } = await calibrateNetwork(path, getSharedDataPath('london'), {
      search: 'near',
      mirror: false,
    })
    expect(people).toBe(102)
    const threshold = getThreshold({ embeddingModel, falseAccept: 0.001 })
    const embed = async (...portrait) =>
      (await embedFaces(getPortraitPath(...portrait), { descriptor: path }))[0].embedding
    expect(computeDistance(await embed('001'), await embed('001', 'smiling'))).toBeLessThan(threshold)
    expect(computeDistance(await embed('001'), await embed('002'))).toBeGreaterThan(threshold)
  })
})

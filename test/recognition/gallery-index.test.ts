import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import { dequantizeEmbedding, quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import { computeThreshold } from '../../src/recognition/calibration/calibration.ts'
import { identify } from '../../src/recognition/identify.ts'
import { GalleryIndex } from '../../src/recognition/matching/gallery-index.ts'
import { createGalleryEntry } from '../../src/recognition/matching/gallery-shard.ts'
import { computeMeanEmbedding } from '../../src/recognition/matching/mean-embedding.ts'
import { train } from '../../src/recognition/train.ts'

const DESCRIPTOR = 'dlib-resnet@1'

/** Like dlib's embeddings: a large common component, with identities that differ in 30 dimensions. */
function createEmbedding(person, photo = 0, separation = 0.53) {
  const [identity, variation] = [person + 1, 1e6 + 100 * person + photo].map((seed) =>
    createSeededRandom(seed),
  )
  const values = Array.from(
    { length: 128 },
    (_, j) => 1 + (j < 30 ? separation * sampleGaussian(identity) : 0) + 0.1 * sampleGaussian(variation),
  )
  return quantizeEmbedding(DESCRIPTOR, values)
}
const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i)
const createProbe = (person, separation?) => computeMeanEmbedding([createEmbedding(person, 9, separation)])
const createChange = (personId, embedding, groups = []) =>
  [personId, createGalleryEntry({ personId, templateId: 't', groups }, [embedding])] as const
const createChanges = (people, separation?) =>
  people.map((person) =>
    createChange(`p${person}`, createEmbedding(person, 0, separation), [`g${person % 2}`]),
  )
const empty = GalleryIndex.createEmpty(DESCRIPTOR)
const buildIndex = (people, separation?) => empty.withChanges(new Map(createChanges(people, separation)))

describe('the gallery index', () => {
  it('keeps every entry when it splits into shards, and leaves the previous index unchanged', async () => {
    const small = await buildIndex(range(0, 900))
    const large = await small.withChanges(new Map([...createChanges(range(900, 2200)), ['p7', null]]))
    expect([small.count(), large.count(), large.count(['g1'])]).toEqual([900, 2199, 1099])
    for (const person of [0, 450, 899, 2199])
      expect(large.search(createProbe(person), 'everyone')[0][0].personId).toBe(`p${person}`)
    expect(large.compare(createProbe(7), 'p7')).toBeUndefined()
    expect(small.compare(createProbe(7), 'p7')).toMatchObject({ personId: 'p7' })
  })

  it('holds exactly the people that any sequence of changes leaves', async () => {
    const batches = fc.array(fc.array(fc.tuple(fc.nat(12), fc.boolean())), { maxLength: 4 })
    const property = fc.asyncProperty(batches, async (sequence) => {
      const expected = new Set()
      let index = empty
      for (const batch of sequence) {
        const changes = new Map(
          batch.map(([person, isAdded]) => (isAdded ? createChanges([person])[0] : [`p${person}`, null])),
        )
        index = await index.withChanges(changes)
        for (const [personId, entry] of changes) expected[entry ? 'add' : 'delete'](personId)
      }
      expect(index.entries.map(({ personId }) => personId).toSorted()).toEqual([...expected].toSorted())
    })
    await fc.assert(property, { seed: 1, numRuns: 30 })
  })

  it('searches only the given groups, and matches no probe from another embedding model', async () => {
    const index = await buildIndex(range(0, 20))
    const [even, odd] = index.search(createProbe(4), ['g0'], ['g1'])
    expect(even[0].personId).toBe('p4')
    expect(odd.map(({ personId }) => Number(personId.slice(1)) % 2)).toEqual(Array(8).fill(1))
    const foreign = { ...createProbe(4), descriptor: 'other' }
    expect([index.search(foreign, 'everyone'), index.compare(foreign, 'p4')]).toEqual([[[]], undefined])
  })

  it('gives the same scores as a model of the same people', async () => {
    const picture = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) }
    const index = await buildIndex(range(0, 200))
    const faces = index.entries.map(({ personId, sample }) => ({
      label: personId,
      picture,
      ...dequantizeEmbedding(sample),
    }))
    const { candidates } = identify(train(faces, { method: 'neural' }), {
      picture,
      ...dequantizeEmbedding(createEmbedding(3, 9)),
    })
    expect(index.search(createProbe(3), 'everyone')[0].slice(0, 3)).toMatchObject(
      candidates
        .slice(0, 3)
        .map(({ label, distance }) => ({ personId: label, distance: expect.closeTo(distance, 5) })),
    )
  })

  // At 0.3 impostors are about four times nearer than the prior, whose remaining weight keeps the rate above the target.
  it.each([
    [0.53, 6e-3],
    [0.3, 0.015],
  ])(
    'adapts to identities that differ by %d: a target rate of 0.003 gives under %d',
    async (separation, maxRate) => {
      const index = await buildIndex(range(0, 100), separation)
      const threshold = computeThreshold(index.impostorDistribution, 3e-3, 1)
      const distances = range(5000, 5400)
        .map((person) => createProbe(person, separation))
        .flatMap((probe) => index.entries.map(({ personId }) => index.compare(probe, personId).distance))
      const falseMatchRate = distances.filter((distance) => distance <= threshold).length / distances.length
      expect(falseMatchRate).toBeGreaterThan(1e-3)
      expect(falseMatchRate).toBeLessThan(maxRate)
    },
  )

  it('keeps its threshold when one person in a small gallery is enrolled under a second id', async () => {
    const index = await buildIndex(range(0, 5))
    const duplicated = await index.withChanges(new Map([createChange('again', createEmbedding(2, 1))]))
    expect(duplicated.impostorDistribution.distance).toBeGreaterThan(
      0.9 * index.impostorDistribution.distance,
    )
  })

  it('yields to the event loop while it loads and calibrates', async () => {
    let turnCount = 0
    const timer = setInterval(() => turnCount++)
    await buildIndex(range(0, 400))
    clearInterval(timer)
    expect(turnCount).toBeGreaterThan(5)
  })
})

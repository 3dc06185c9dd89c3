import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, inject, it } from 'vitest'
import {
  authenticateApiKey,
  backupSite,
  createApiKey,
  deleteCollection,
  openSite,
  restoreSite,
  revokeApiKey,
} from '../../src/access-control/index.ts'
import * as collections from '../../src/collections/index.ts'
import { computeSimilarity } from '../../src/collections/similarity.ts'
import { VectorTable } from '../../src/collections/vector-table.ts'
import { createSeededRandom, sampleGaussian } from '../../src/core/index.ts'
import { computeDistance, dequantizeEmbedding, quantizeEmbedding } from '../../src/face/index.ts'
import { createTestSite, system } from '../support/site.ts'

const DESCRIPTOR = 'espressif-mbf@1'
const random = createSeededRandom(1)
const createEmbedding = (length = 512) =>
  quantizeEmbedding(
    DESCRIPTOR,
    Array.from({ length }, () => sampleGaussian(random)),
  )

async function createCollection(site) {
  const { key, id: keyId } = await createApiKey(site, system, { collection: crypto.randomUUID() })
  return { key, keyId, id: (await authenticateApiKey(site, key, 'collection-key')).collectionId }
}

it("keeps another server's index in step with any sequence of changes", async () => {
  const site = await createTestSite()
  const names = fc.constantFrom('a', 'b', 'c')
  const changes = fc.array(
    fc.tuple(fc.constantFrom('add', 'add', 'rename', 'delete', 'clear'), names, names, fc.boolean()),
  )
  const property = fc.asyncProperty(changes, async (steps) => {
    const { id } = await createCollection(site)
    const index = new collections.CollectionIndex(site, id)
    const probe = createEmbedding()
    for (const [kind, name, otherName, isSearched] of steps) {
      const change = {
        add: () => collections.addExample(site, id, name, createEmbedding()),
        rename: () => collections.renameSubject(site, id, name, otherName),
        delete: () => collections.deleteSubject(site, id, name),
        clear: () => collections.deleteExamples(site, id, { subject: name }),
      }[kind]
      await change().catch((error) => expect(error.code).toBe('not-found'))
      if (isSearched) await index.search(probe, 1)
    }
    const { items, totalCount } = await collections.listExamples(site, id, { page: 0, size: 100 })
    const matches = await index.search(probe, 10)
    expect(totalCount).toBe(items.length)
    expect(new Set(matches.map(({ subject }) => subject))).toEqual(
      new Set(items.map(({ subject }) => subject)),
    )
    expect(matches).toEqual(await new collections.CollectionIndex(site, id).search(probe, 10))
  })
  await fc.assert(property, { seed: 1, numRuns: 15 })
})

it('searches across chunks as a plain scan does, after deletions', async () => {
  const table = new VectorTable(16)
  const embeddings = new Map(Array.from({ length: 70_000 }, (_, i) => [`${i}`, createEmbedding(16)]))
  for (const [key, { vector }] of embeddings) table.set(key, vector)
  for (let i = 0; i < 70_000; i += 99) {
    table.delete(`${i}`)
    embeddings.delete(`${i}`)
  }
  const probe = embeddings.get('67000')
  const probeVector = dequantizeEmbedding(probe).embedding
  const expected = [...embeddings]
    .map(([key, embedding]) => [key, computeDistance(probeVector, dequantizeEmbedding(embedding).embedding)])
    .toSorted((a, b) => a[1] - b[1])
  expect(await table.search(probe.vector, 5)).toEqual(expected.slice(0, 5).map(([key]) => key))
})

it('maps the threshold to 0.5, and a typical true match to more than 0.9', () => {
  for (const threshold of [0.5, 0.6, 0.68]) {
    const getSimilarity = (distance) => computeSimilarity(DESCRIPTOR, distance, threshold)
    expect(getSimilarity(threshold)).toEqual({ similarity: 0.5, verdict: 'known' })
    expect(getSimilarity(threshold + 1e-9).verdict).toBe('unknown')
    expect(getSimilarity(0.44).similarity).toBeGreaterThan(0.9)
    expect(getSimilarity(0.95).similarity).toBeLessThan(0.1)
  }
})

it('deletes a collection with its keys and subjects', async () => {
  const site = await createTestSite()
  const { id, key } = await createCollection(site)
  await collections.addExample(site, id, 'ann', createEmbedding())
  await deleteCollection(site, system, id)
  expect(await authenticateApiKey(site, key, 'collection-key')).toBeUndefined()
  for (const table of ['collections', 'subjects', 'examples'])
    expect(await site.db.selectFrom(table).selectAll().execute()).toEqual([])
})

// The other project runs this on SQLite, whose files can be searched.
if (!inject('postgres'))
  it('stores no plain embedding, and neither a restore nor a replaced database keeps what is erased', async () => {
    const site = await createTestSite()
    const [options, backup] = [{ data: site.data }, join(site.data, 'copy.backup')]
    const { id, key, keyId } = await createCollection(site)
    const embedding = createEmbedding()
    for (const name of ['Erased Before', 'Erased After', 'Kept'])
      await collections.addExample(site, id, name, embedding)
    await backupSite(options, backup)
    await collections.deleteSubject(site, id, 'Erased Before')
    await revokeApiKey(site, system, keyId)
    await site.stop()
    await restoreSite(options, backup)
    await using restored = await openSite(options)
    await collections.deleteSubject(restored, id, 'Erased After')
    expect(await authenticateApiKey(restored, key, 'collection-key')).toBeUndefined()
    expect(await new collections.CollectionIndex(restored, id).search(embedding, 5)).toMatchObject([
      { subject: 'Kept' },
    ])
    const files = readdirSync(site.data).filter((name) => /\.db(-wal)?$/.test(name))
    const bytes = Buffer.concat(files.map((name) => readFileSync(join(site.data, name))))
    expect(['Kept', 'Erased', embedding.vector].map((needle) => bytes.includes(needle))).toEqual([
      true,
      false,
      false,
    ])
  })

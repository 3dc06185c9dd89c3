/** The recognition API: throughput against the library, and search in a large collection. */
import { readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { openSite } from '../../src/access-control/index.ts'
import { encryptExample } from '../../src/collections/examples.ts'
import type { CollectionStore } from '../../src/collections/index.ts'
import { createSeededRandom, sampleGaussian } from '../../src/core/index.ts'
import { splitIntoBatches } from '../../src/database/index.ts'
import { dequantizeEmbedding, type Embedding, quantizeEmbedding } from '../../src/face/index.ts'
import { mapInOrder } from '../../src/platform/node/index.ts'
import { spawnServer } from '../access-control/server-process.ts'
import { cliPath, facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { type Contenders, getScratchPath, measureAsync, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'

const createKey = (data: string): string =>
  runProgram(process.execPath, cliPath, 'api-key', 'create', '--collection', 'bench', '--data', data).trim()

async function callApi<Result>(
  url: string,
  key: string,
  path: string,
  body: FormData | object,
): Promise<Result> {
  const isForm = body instanceof FormData
  const response = await fetch(`${url}/api/v1/recognition/${path}`, {
    method: 'POST',
    headers: { 'x-api-key': key, ...(!isForm && { 'content-type': 'application/json' }) },
    body: isForm ? body : JSON.stringify(body),
  })
  if (!response.ok) throw new Error(await response.text())
  return response.json() as Promise<Result>
}

function createForm(bytes: Uint8Array<ArrayBuffer>): FormData {
  const form = new FormData()
  form.append('file', new Blob([bytes]), 'photo.jpg')
  return form
}

async function createThroughputContenders(): Promise<Contenders> {
  const { samples } = await facespace.openDataset(getDatasetPath('london'))
  const photos = samples.map(({ name, label }) => ({ label, photo: readFileSync(name) }))
  const [examples, probes] = [0, 1].map((parity) => photos.filter((_, i) => i % 2 === parity))
  const runAll = (
    items: typeof photos,
    work: (item: (typeof photos)[number]) => Promise<unknown>,
  ): Promise<unknown> => Array.fromAsync(mapInOrder(items, work, { concurrency: 4 * availableParallelism() }))
  return {
    async 'facespace, HTTP'() {
      const data = getScratchPath('throughput')
      const key = createKey(data)
      await using stack = new AsyncDisposableStack()
      const server = stack.adopt(await spawnServer({ data }), async ({ stop }) => void (await stop()))
      await runAll(examples, ({ label, photo }) =>
        callApi(server.url, key, `faces?subject=${label}`, createForm(photo)),
      )
      return await measureAsync(() =>
        runAll(probes, ({ photo }) => callApi(server.url, key, 'recognize', createForm(photo))),
      )
    },
    async 'facespace, identifyPhoto with a pool'() {
      await using stack = new AsyncDisposableStack()
      const pool = stack.adopt(new facespace.PhotoPool(), (opened) => opened.close())
      const { model } = await facespace.trainOnPhotos(examples, { pool })
      return await measureAsync(() =>
        runAll(probes, ({ photo }) => facespace.identifyPhoto(model, photo, { pool })),
      )
    },
  }
}

const DESCRIPTOR = 'espressif-mbf@1'
const DIMENSIONS = 512
const PROBE_COUNT = 100
const random = createSeededRandom(1)
/** Drawing from a table is much faster than drawing each of half a billion values. */
const GAUSSIAN_TABLE = Float32Array.from({ length: 2 ** 16 }, () => sampleGaussian(random))

function createRandomEmbedding(): Embedding {
  const indices = crypto.getRandomValues(new Uint16Array(DIMENSIONS))
  return quantizeEmbedding(
    DESCRIPTOR,
    new Float32Array(indices).map((index) => GAUSSIAN_TABLE[index]),
  )
}

/** Writes `count` subjects with one random example each, and returns their embeddings. */
async function seedCollection(data: string, count: number): Promise<Embedding[]> {
  await using site = await openSite({ data })
  const embeddings = Array.from({ length: count }, createRandomEmbedding)
  await site.write(async (trx) => {
    const update = trx
      .updateTable('collections')
      .set({ descriptor: DESCRIPTOR, exampleCount: count, revision: 1 })
    const { id: collectionId } = await update.returning('id').executeTakeFirstOrThrow()
    for (const batch of splitIntoBatches([...embeddings.keys()])) {
      const rows = batch.map((i) => ({ i, id: `${i}`.padStart(36, '0') }))
      const subjects = rows.map(({ i, id }) => ({ id, collectionId, name: `${i}`, revision: 1 }))
      const examples = rows.map(({ i, id }) => {
        const sealed = encryptExample(site as unknown as CollectionStore, id, embeddings[i])
        return { id, collectionId, subjectId: id, sealed, createdAt: 0 }
      })
      await trx.insertInto('subjects').values(subjects).execute()
      await trx.insertInto('examples').values(examples).execute()
    }
  })
  return embeddings
}

/** The index of each probe's nearest embedding, by the library's floating-point search. */
function searchExactly(embeddings: readonly Embedding[], probes: readonly number[][]): string[] {
  const best = probes.map(() => ({ label: '', distance: Infinity }))
  const probeMatrix = { data: Float32Array.from(probes.flat()), rows: probes.length, cols: DIMENSIONS }
  for (const batch of splitIntoBatches([...embeddings.keys()], 20_000)) {
    const data = new Float32Array(batch.length * DIMENSIONS)
    batch.forEach((i, row) => data.set(dequantizeEmbedding(embeddings[i]).embedding, row * DIMENSIONS))
    const gallery = new facespace.Gallery(
      { data, rows: batch.length, cols: DIMENSIONS },
      batch.map(String),
      'cosine',
    )
    for (const [i, result] of gallery.search(probeMatrix, 'nearest').entries()) {
      const [nearest] = result.rank(1, 1)
      if (nearest.distance < best[i].distance) best[i] = nearest
    }
  }
  return best.map(({ label }) => label)
}

async function createSearchContenders(): Promise<Contenders> {
  const data = getScratchPath('search')
  const key = createKey(data)
  const embeddings = await seedCollection(data, options.quick ? 100_000 : 1_000_000)
  // Half of the probes are noisy copies of an example, and half are strangers, whose nearest subject is hardest to find.
  const probes = Array.from({ length: PROBE_COUNT }, (_, i) => {
    const [source, noise] = [embeddings[97 * i], createRandomEmbedding()].map(
      (each) => dequantizeEmbedding(each).embedding,
    )
    return Array.from(noise, (value, j) => value + (i % 2) * source[j])
  })
  const expected = searchExactly(embeddings, probes)
  return {
    async 'facespace, HTTP'() {
      await using stack = new AsyncDisposableStack()
      const server = stack.adopt(await spawnServer({ data }), async ({ stop }) => void (await stop()))
      const search = async (probe: number[]): Promise<{ subject: string; time: number }> => {
        const start = performance.now()
        type Reply = { result: { similarities: { subject: string }[] }[] }
        const { result } = await callApi<Reply>(server.url, key, 'embeddings/recognize', {
          embeddings: [probe],
        })
        return { subject: result[0].similarities[0].subject, time: performance.now() - start }
      }
      const getMemory = async (): Promise<number> =>
        Number(
          /^process_resident_memory_bytes (\d+)/m.exec(
            await (await fetch(`${server.url}/metrics`)).text(),
          )?.[1],
        )
      const idleBytes = await getMemory()
      const { time: loadTime } = await search(probes[0])
      const results = await Array.fromAsync(probes, search)
      const agreementCount = results.filter(({ subject }, i) => subject === expected[i]).length
      const addedMegabytes = Math.round(((await getMemory()) - idleBytes) / 2 ** 20)
      return {
        times: results.map(({ time }) => time),
        note: `${agreementCount}/${PROBE_COUNT} agree with exact search; loads in ${Math.round(loadTime / 1000)} s; adds ${addedMegabytes} MB`,
      }
    },
  }
}

export const recognitionServiceSuite: Suite = {
  'throughput, 102 portraits among 102 subjects': createThroughputContenders,
  'search among 1,000,000 subjects (100,000 with --quick)': createSearchContenders,
}

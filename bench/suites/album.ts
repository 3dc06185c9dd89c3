/** Grouping, rescanning and browsing a large album, on synthetic embeddings. */
import { mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import sharp from 'sharp'
import { getStatKey } from '../../src/album/scan/listing.ts'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import { type Embedding, quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import { MBF } from '../../src/face/embedding/espressif.ts'
import { launchChromium } from '../../test/support/browser.ts'
import { formatGroupingScore } from '../accuracy/albums.ts'
import { cliPath, facespace } from '../built.ts'
import {
  type Contenders,
  getScratchPath,
  measureAsync,
  type Measurement,
  measureOnce,
  measureSync,
  runProgram,
  type Suite,
} from '../harness.ts'
import { options } from '../options.ts'

const FACES_PER_PERSON = 5
const NOISE_POOL_SIZE = 2 ** 22
const NAMED_COUNT = 200

/**
 * Imitates the spectrum and the genuine distances of `mbf`. A few people have thousands of faces, and most have one to
 * five. The order is random, which is the worst case: a real album has a person's photos close together.
 */
function generateFaces(count: number): (Embedding & { label: string })[] {
  const random = createSeededRandom(1)
  const pool = Float32Array.from({ length: NOISE_POOL_SIZE }, () => sampleGaussian(random))
  const sampleVector = (): Float32Array =>
    pool.subarray(Math.floor(random() * (NOISE_POOL_SIZE - MBF.dimensions)))
  const scales = Float32Array.from({ length: MBF.dimensions }, (_, j) => Math.exp(-j / 300))
  const centers = Array.from({ length: count / FACES_PER_PERSON }, sampleVector)
  const vector = new Float32Array(MBF.dimensions)
  return Array.from({ length: count }, () => {
    const person = Math.floor(centers.length * random() ** 3)
    const [center, noise, spread] = [centers[person], sampleVector(), 0.7 + 0.35 * random()]
    for (let j = 0; j < vector.length; j++) vector[j] = scales[j] * (center[j] + spread * noise[j])
    return { ...quantizeEmbedding(MBF.id, vector), label: String(person) }
  })
}

async function createGroupingContenders(count: number): Promise<Contenders> {
  const faces = generateFaces(count)
  const labels = faces.map(({ label }) => label)
  const expectedCount = [...Map.groupBy(labels, (label) => label).values()].filter(
    ({ length }) => length > 1,
  ).length
  return {
    facespace() {
      let groups: number[][] = []
      const { times } = measureOnce(() => ({ groups } = facespace.groupFaces(faces, [...faces.keys()])))
      return {
        times,
        note: `${formatGroupingScore(groups, labels)}; ${groups.length} of ${expectedCount} groups`,
      }
    },
  }
}

/** Writes the rows that a scan of `fileCount` photos with two faces each would, and the first `writtenCount` photos. */
async function seedIndex(
  fileCount: number,
  writtenCount: number,
): Promise<{ directory: string; indexPath: string }> {
  const indexPath = getScratchPath(`${fileCount}.album`)
  await (await facespace.openAlbumIndex(indexPath)).close()
  const directory = `${realpathSync(indexPath)}.photos`
  const noise = { type: 'gaussian', mean: 128, sigma: 10 } as const
  const jpeg = await sharp({ create: { width: 128, height: 128, channels: 3, background: 'gray', noise } })
    .jpeg()
    .toBuffer()
  using database = new DatabaseSync(indexPath)
  database.exec('begin')
  const sql = database.createTagStore()
  void sql.run`update settings set embedding_model = ${MBF.id}, detector = 'yunet', search = 'all', revision = 1`
  for (let id = 1; id <= fileCount; id++) {
    const path = join(directory, String(id % 100), `${id}.jpg`)
    if (id <= 100) mkdirSync(join(path, '..'), { recursive: true })
    if (id <= writtenCount) writeFileSync(path, jpeg)
    const stats = statSync(path, { throwIfNoEntry: false })
    void sql.run`insert into files values
      (${id}, ${Buffer.from(path)}, 0, ${getStatKey(stats)}, 1, ${String(stats?.dev)}, ${String(id)}, null, 1, 128, 128, ${id}, '')`
  }
  for (const [i, { label, vector }] of generateFaces(2 * fileCount).entries()) {
    const personId = Number(label) + 1
    const name = personId <= NAMED_COUNT ? `person ${personId}` : null
    void sql.run`insert or ignore into people values (${personId}, ${name}, ${name}, ${name ? 1 : 0}, 0)`
    void sql.run`insert into faces (id, file_id, x, y, width, height, is_poor, person_id, is_compared)
      values (${i + 1}, ${(i >> 1) + 1}, 0, 0, 64, 64, 0, ${personId}, 1)`
    void sql.run`insert into embeddings values (${i + 1}, ${vector})`
    void sql.run`insert into thumbnails values (${i + 1}, ${jpeg})`
  }
  database.exec('commit')
  return { directory, indexPath }
}

async function createRescanContenders(): Promise<Contenders> {
  const { directory, indexPath } = await seedIndex(10_000, 10_000)
  const rescan = (): string =>
    runProgram(process.execPath, cliPath, 'album', directory, '--index', indexPath, '--json')
  return {
    'facespace album': () => ({ ...measureSync(rescan), note: `${JSON.parse(rescan()).processed} decoded` }),
  }
}

async function createPageContenders(): Promise<Contenders> {
  const { indexPath } = await seedIndex(50_000, 0)
  /** Times loading `route` until `selector` appears or, with `key`, that command on the first tile until it disappears. */
  async function measurePage(route: string, selector: string, key?: string): Promise<Measurement> {
    await using index = await facespace.openAlbumIndex(indexPath)
    await using stack = new AsyncDisposableStack()
    const { url } = stack.adopt(await facespace.serveAlbum(index), (server) => server.close())
    const page = await stack.use(await launchChromium()).newPage()
    await page.goto(url)
    await page.locator('.tiles li').first().waitFor()
    const loadPage = async (): Promise<void> => {
      await page.goto('about:blank')
      await page.goto(new URL(`#/${route}`, url).href)
      await page.locator(selector).first().waitFor()
    }
    if (!key) return await measureAsync(loadPage)
    await loadPage()
    return await measureAsync(async () => {
      const label = await page.locator(selector).first().getAttribute('aria-label')
      await page.locator(selector).first().check()
      await page.keyboard.press(key)
      await page.getByLabel(label!, { exact: true }).waitFor({ state: 'detached' })
    })
  }
  return {
    'facespace, the people': () => measurePage('people', '.tiles input'),
    'facespace, the largest person': () => measurePage('person/1', '.tiles input'),
    'facespace, rejecting one of their faces': () => measurePage('person/1', '.tiles input', 'x'),
    'facespace, the review': () => measurePage('review', '.comparison, .empty'),
  }
}

export const albumSuite: Suite = {
  'grouping 10,000 faces': () => createGroupingContenders(10_000),
  ...(!options.quick && {
    'grouping 100,000 faces': () => createGroupingContenders(100_000),
    'the page, with 100,000 faces in the index': createPageContenders,
  }),
  'a second scan of 10,000 photos': createRescanContenders,
}

/** The built browser library, on the files that `exportNetworks` writes. */
import { cpSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import sharp from 'sharp'
import { beforeAll, describe, expect, it } from 'vitest'
import * as facespace from '../../src/index.ts'
import { ISOLATION_HEADERS, noChromium, serveDirectory } from '../support/browser.ts'
import { noClips } from '../support/clips.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { openTestPage } from '../support/pages.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath } from '../support/shared.ts'
import { createUserProject, repositoryRoot } from '../support/user-project.ts'

const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="module">
  import * as library from './library.js'
  Object.assign(globalThis, library, {
    fetchBlob: async (url) => (await fetch(url)).blob(),
    getFailure: (promise) => promise.then(() => 'no error', (error) => error.name + ': ' + error.message),
  })
</script>`

describe.skipIf(noChromium || noClips)('facespace in Chromium', () => {
  const { directory } = createUserProject()
  const getPath = (name) => join(directory, name)
  let url

  beforeAll(async () => {
    const models = useModelsDirectory()
    await facespace.installNetworks([], { from: WEIGHT_MIRROR })
    await facespace.exportNetworks(getPath('facespace'), { networks: ['mbf', 'minifasnet'], heic: true })
    const entryPoints = [join(repositoryRoot, 'dist/browser/index.js')]
    buildSync({ entryPoints, bundle: true, format: 'esm', outfile: getPath('library.js') })
    writeFileSync(getPath('index.html'), PAGE)
    const portrait = await sharp(getPortraitPath('001')).resize(320).toBuffer()
    await sharp(portrait).toFile(getPath('ann.png'))
    await sharp(portrait)
      .rotate(270)
      .withMetadata({ orientation: 6 })
      .withIccProfile('p3')
      .toFile(getPath('phone.jpg'))
    cpSync(getSharedDataPath('formats/heic/arrow.heic'), getPath('arrow.heic'))
    cpSync(getSharedDataPath('video/webcam/cap13_edit2.mp4'), getPath('clip.mp4'))
    for (const kind of ['bona-fide', 'print']) {
      const source = getSharedDataPath('nuaa', kind, '0001')
      cpSync(join(source, readdirSync(source)[0]), getPath(`${kind}.jpg`))
    }
    const server = await serveDirectory(directory, ISOLATION_HEADERS)
    url = server.url
    return async () => {
      await server[Symbol.asyncDispose]()
      models[Symbol.dispose]()
    }
  })

  async function openPage() {
    const { page, expectedErrors } = await openTestPage(url)
    await page.goto('/')
    return { page, expectedErrors, run: (body) => page.evaluate(`(async () => { ${body} })()`) }
  }

  it('gives the results of Node.js for every kind of input, and loads only the networks in use', async () => {
    const { page, run } = await openPage()
    const fileNames = new Set()
    page.on('request', (request) => fileNames.add(/\/facespace\/(.*)/.exec(request.url())?.[1]))
    const boxes = await run(`
      const blob = await fetchBlob('ann.png')
      const bitmap = await createImageBitmap(blob)
      const image = Object.assign(new Image(50, 50), { src: 'ann.png' })
      const canvas = Object.assign(document.createElement('canvas'), { width: bitmap.width, height: bitmap.height })
      const context = canvas.getContext('2d')
      context.drawImage(bitmap, 0, 0)
      const pixels = context.getImageData(0, 0, bitmap.width, bitmap.height)
      const frame = new VideoFrame(bitmap, { timestamp: 0 })
      const inputs = [image, blob, await blob.bytes(), bitmap, canvas, pixels, frame]
      const detections = inputs.map(async (input) => (await detect(input)).map(({ box }) => box.x))
      return Promise.all(detections).finally(() => frame.close())`)
    const [expected] = await facespace.embedFaces(getPath('ann.png'))
    expect(boxes).toEqual(Array(7).fill([expect.closeTo(expected.box.x, 1)]))
    expect([...fileNames].filter((name) => /\.(onnx|wasm)$/.test(name)).toSorted()).toEqual([
      'face-mesh.onnx',
      'onnxruntime-wasm.wasm',
      'yunet.onnx',
    ])

    const results = await run(`
      const embed = async (url) => [...(await embedFaces(await fetchBlob(url)))[0].embedding]
      const { width, height } = await readPhoto(await fetchBlob('arrow.heic'), { search: 'near' })
      const { faces } = await readPhoto(await fetchBlob('ann.png'), { thumbnails: true })
      return {
        png: await embed('ann.png'),
        phone: await embed('phone.jpg'),
        heicSize: { width, height },
        thumbnailWidth: (await createImageBitmap(new Blob([faces[0].thumbnail]))).width,
        same: (await verify(await fetchBlob('ann.png'), await fetchBlob('phone.jpg'))).same,
        live: [await checkLiveness(await fetchBlob('bona-fide.jpg')), await checkLiveness(await fetchBlob('print.jpg'))],
      }`)
    expect(facespace.computeDistance(results.png, expected.embedding)).toBeLessThan(1e-4)
    const [phone] = await facespace.embedFaces(getPath('phone.jpg'))
    expect(facespace.computeDistance(results.phone, phone.embedding)).toBeLessThan(0.005)
    expect(await facespace.readPicture(getPath('arrow.heic'))).toMatchObject(results.heicSize)
    expect(results).toMatchObject({
      thumbnailWidth: 128,
      same: true,
      live: [{ live: true }, { live: false }],
    })
  })

  it('tracks a video element and frames that are closed at once, with a model that Node.js then reads', async () => {
    const { run } = await openPage()
    const { faces, model } = await run(`
      const video = Object.assign(document.createElement('video'), { src: 'clip.mp4', muted: true })
      await video.play()
      const { model } = await trainOnPhotos([{ label: 'bo', photo: video }, { label: 'ann', photo: await fetchBlob('ann.png') }])
      const tracker = new FaceTracker(model)
      const frame = new VideoFrame(video)
      const calls = [tracker.next(video), tracker.next(frame)]
      frame.close()
      const faces = (await Promise.all(calls)).flat().map(({ track, frames, label }) => [track, frames, label])
      return { faces, model: packModel(model).toBase64() }`)
    expect(faces).toEqual([
      [1, 1, 'bo'],
      [1, 2, 'bo'],
    ])
    const unpacked = facespace.unpackModel(Uint8Array.fromBase64(model))
    expect(await facespace.identifyPhoto(unpacked, getPortraitPath('001', 'smiling'))).toMatchObject([
      { label: 'ann' },
    ])
  })

  it('names the cause of each failure, and retries a download that failed', async () => {
    const { page, run, expectedErrors } = await openPage()
    expectedErrors.push('404', 'ERR_FAILED')
    const detectPortrait = `return getFailure(detect(await fetchBlob('ann.png')))`
    await page.route(
      '**/facespace.json',
      (route) => route.fulfill({ contentType: 'text/html', body: PAGE }),
      { times: 1 },
    )
    expect(await run(detectPortrait)).toMatch(/^InputError: .*an HTML page.*facespace models export/)
    await page.route('**/*.wasm', (route) => route.abort(), { times: 1 })
    expect(await run(detectPortrait)).toMatch(/onnxruntime-wasm.wasm.*Check the connection/)
    expect(await run(detectPortrait)).toBe('no error')
    const messages = await run(`
      const blob = await fetchBlob('ann.png')
      const closed = new VideoFrame(await createImageBitmap(blob), { timestamp: 0 })
      closed.close()
      const inputs = ['ann.png', {}, new File(['text'], 'notes.jpg'), document.createElement('video'), new Image(), closed]
      return Promise.all([
        ...inputs.map((input) => detect(input)),
        embedFaces(blob, { descriptor: 'dlib' }),
        Promise.try(configureBrowser, { baseUrl: '/other/' }),
      ].map(getFailure))`)
    const causes = [
      'the path "ann.png"',
      'A photo is a Blob',
      '"notes.jpg"',
      'no frame yet',
      'failed to load',
      'is closed',
      'dlib is not among',
      'already loaded',
    ]
    expect(messages).toEqual(causes.map((cause) => expect.stringMatching(`^InputError: .*${cause}`)))
  })

  it('runs the exported explorer as a static site below a path', async () => {
    const { exportExplorer } = await import('../../src/workflows/index.ts')
    await exportExplorer(getPath('static/site'))
    await using server = await serveDirectory(getPath('static'))
    const { page } = await openTestPage(server.url)
    await page.goto('/site/#/recognise')
    await page.getByRole('heading', { name: 'Known: synthetic-01' }).waitFor()
    await page.getByLabel('Choose a photo').setInputFiles(getPath('bona-fide.jpg'))
    await page.getByRole('img', { name: 'The photo, with its faces marked' }).waitFor()
    expect(await page.getByText('Entry system').count()).toBe(0)
  })
})

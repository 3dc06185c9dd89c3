import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import sharp from 'sharp'
import { describe, expect, it, onTestFinished } from 'vitest'
import {
  computeDistance,
  detect,
  embedFaces,
  findPictures,
  identifyPhoto,
  installNetworks,
  listNetworks,
  removeNetworks,
  trainOnPhotos,
} from '../../src/index.ts'
import { nodeRuntime } from '../../src/platform/node/inference-runtime.ts'
import { runCli } from '../cli/run-cli.ts'
import { createTempDirectory } from '../support/files.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

/** Serves the mirror on loopback. `respond` receives the bytes of each file that exists. */
async function serveMirror(respond = (response, bytes, _path) => response.end(bytes)) {
  const server = createServer(({ url }, response) => {
    try {
      respond(response, readFileSync(join(WEIGHT_MIRROR, url)), url)
    } catch {
      response.writeHead(404).end()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return { server, url: `http://127.0.0.1:${server.address().port}/` }
}

const listDefaults = () => listNetworks().flatMap(({ name, isDefault }) => (isDefault ? name : []))
const listPhotos = (people) => people.map((label) => ({ label, photo: getPortraitPath(label) }))

it('rejects an unknown or bundled network, and says how to get a missing one', async () => {
  await expect(installNetworks(['vgg'], { from: 'unused' })).rejects.toThrow(/no network named "vgg".*mbf/)
  await expect(removeNetworks(['dlib'])).rejects.toThrow(/part of the package/)
  const image = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) }
  await expect(detect(image, { detector: 'yunet' })).rejects.toThrow(/facespace models install yunet/)
  await expect(detect(image, { detector: 'mbf' })).rejects.toThrow(/no detection network named "mbf"/)
})

describe.skipIf(noSharedData)('installing networks', () => {
  it('says how to repair a damaged file', async () => {
    using models = useModelsDirectory()
    writeFileSync(join(models.path, 'mfn.onnx'), 'damaged')
    await expect(embedFaces(getPortraitPath('001'), { descriptor: 'mfn' })).rejects.toThrow(
      /Install it again/,
    )
  })

  it('downloads the recommended set with progress, and makes it the default', async () => {
    using _models = useModelsDirectory()
    expect(listDefaults()).toEqual(['blazeface', 'dlib'])
    const progress = []
    await installNetworks([], {
      from: (await serveMirror()).url,
      onProgress: (done, total) => progress.push(done / total),
    })
    expect(progress.at(-1)).toBe(1)
    expect(listDefaults()).toEqual(['yunet', 'mbf', 'minifasnet'])
  })

  it.each([
    ['minifasnet-v2', 2.7],
    ['minifasnet-v1se', 4],
  ])('converts %s to a network that tells a live face from a print', async (fileName, cropScale) => {
    using _models = useModelsDirectory()
    await installNetworks(['minifasnet'], { from: WEIGHT_MIRROR })
    const session = await nodeRuntime.getSession(fileName)
    const isLive = async (kind) => {
      const [path] = await findPictures([getSharedDataPath('nuaa', kind, '0001')])
      const [{ box }] = await detect(path)
      const side = Math.min(480, Math.round(cropScale * box.width))
      const getStart = (center, length) => Math.max(0, Math.min(length - side, Math.round(center - side / 2)))
      const crop = {
        left: getStart(box.x + box.width / 2, 640),
        top: getStart(box.y + box.height / 2, 480),
        width: side,
        height: side,
      }
      const rgb = await sharp(path).extract(crop).resize(80).raw().toBuffer()
      const planarBgr = Float32Array.from(rgb, (_, i) => rgb[3 * (i % 6400) + 2 - Math.floor(i / 6400)])
      const logits = (await session.run(planarBgr, [1, 3, 80, 80])).get('logits')
      return logits[1] > Math.max(logits[0], logits[2])
    }
    expect([await isLive('bona-fide'), await isLive('print')]).toEqual([true, false])
  })

  it.each([
    ['a wrong hash', (response, bytes) => response.end(bytes.fill(0, 100, 104)), /SHA-256/],
    ['a short file', (response, bytes) => response.end(bytes.subarray(0, 1000)), /ended after 1000 of/],
    ['a long file', (response, bytes) => response.end(Buffer.concat([bytes, bytes])), /longer than/],
    [
      'a cut connection',
      (response, bytes) => response.write(bytes.subarray(0, 1000), () => response.destroy()),
      /Cannot get/,
    ],
    ['a server error', (response) => response.writeHead(503).end(), /answered 503/],
  ])('leaves nothing behind after %s in the second download', async (_, respond, message) => {
    using models = useModelsDirectory()
    const { url } = await serveMirror((response, bytes, path) =>
      path.includes('yunet') ? response.end(bytes) : respond(response, bytes),
    )
    const error = await installNetworks([], { from: url }).catch((reason) => reason)
    expect(error.message).toMatch(message)
    expect(error.message).toMatch(/Nothing was installed.*--from/)
    expect(readdirSync(models.path)).toEqual([])
  })

  it('explains an unreachable server and an empty directory', async () => {
    const { server, url } = await serveMirror()
    await once(server.close(), 'close')
    await expect(installNetworks([], { from: url })).rejects.toThrow(/ECONNREFUSED/)
    await expect(installNetworks([], { from: createTempDirectory({}) })).rejects.toThrow(/no such file/)
  })

  it.each(['mbf', 'mfn'])('converts %s to a network that tells people apart', async (descriptor) => {
    using _models = useModelsDirectory()
    await installNetworks([descriptor], { from: WEIGHT_MIRROR })
    const [first, same, other] = await Array.fromAsync(
      [getPortraitPath('001'), getPortraitPath('001', 'smiling'), getPortraitPath('002')],
      async (photo) => (await embedFaces(photo))[0].embedding,
    )
    expect(first).toHaveLength(512)
    expect(computeDistance(first, same)).toBeLessThan(0.3)
    expect(computeDistance(first, other)).toBeGreaterThan(0.9)
  })

  it('keeps each model on the network that made it', async () => {
    using _models = useModelsDirectory()
    const probe = getPortraitPath('002', 'smiling')
    const { model: before } = await trainOnPhotos(listPhotos(['001', '002']))
    await installNetworks([], { from: WEIGHT_MIRROR })
    const { model: after } = await trainOnPhotos(listPhotos(['001', '002']))
    expect([before.descriptor, after.descriptor]).toEqual(['dlib-resnet@1', 'espressif-mbf@1'])
    for (const model of [before, after]) expect((await identifyPhoto(model, probe))[0].label).toBe('002')
    await removeNetworks(['mbf'])
    await expect(identifyPhoto(after, probe)).rejects.toThrow(/facespace models install mbf/)
  })

  it('shows the terms, and advises installing only until it is done', async () => {
    using _models = useModelsDirectory()
    const photo = readFileSync(getPortraitPath('001'))
    const cwd = createTempDirectory({
      'photos/ann/1.jpg': photo,
      'photos/anne/1.jpg': readFileSync(getPortraitPath('001', 'smiling')),
    })
    const before = await runCli(cwd, 'train photos -o a.model')
    expect(before.stdout).toContain('facespace models install')
    expect(before.stderr).toMatch(/look like one person[^]*"anne?" and "anne?"/)
    expect((await runCli(cwd, 'models install --from', WEIGHT_MIRROR)).stderr).toMatch(
      /mbf.*MIT.*not disclosed/,
    )
    expect((await runCli(cwd, 'train photos -o b.model')).stdout).not.toContain('models install')
    const [summary] = (
      await runCli(cwd, 'train photos -o c.model --descriptor dlib --detector blazeface --json')
    ).parseJsonLines()
    expect(summary.descriptor).toBe('dlib-resnet@1')
  })
})

import { createRequire } from 'node:module'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { readBlazeFace, readFaceMesh } from '../../scripts/networks/sources.ts'
import { runNetwork } from '../../src/face/runtime.ts'
import { nodeRuntime } from '../../src/platform/node/inference-runtime.ts'
import { launchChromium, noChromium, serveFiles } from '../support/browser.ts'

/** Sinusoids and edges at several scales, different in each channel and along each axis. */
const createTestPattern = (side: number, low: number, high: number, phase = 0) =>
  Float32Array.from({ length: side * side * 3 }, (_, i) => {
    const [c, x, y] = [i % 3, Math.floor(i / 3) % side, Math.floor(i / 3 / side)]
    const wave =
      Math.sin(x / (9 + c) + phase) * Math.cos(y / (13 - c)) + Math.sign(Math.sin((x * y) / 700 + c))
    return low + ((high - low) * (wave + 2)) / 4
  })

function expectClose(actual: Float32Array, expected: ArrayLike<number>) {
  expect(actual.length).toBe(expected.length)
  const maxMagnitude = Array.from(expected).reduce((max, value) => Math.max(max, Math.abs(value)), 0)
  const error = actual.reduce((max, value, i) => Math.max(max, Math.abs(value - expected[i])), 0)
  expect(error / maxMagnitude).toBeLessThan(1e-4)
}

describe.skipIf(noChromium)("MediaPipe's networks", () => {
  let browser, server, page

  beforeAll(async () => {
    const { build } = await import('esbuild')
    const bundle = await build({
      entryPoints: ['@litertjs/core'],
      bundle: true,
      globalName: 'lite',
      write: false,
    })
    server = await serveFiles({
      '/': '<script src="lite.js"></script>',
      '/lite.js': bundle.outputFiles[0].text,
    })
    browser = await launchChromium()
    page = await browser.newPage()
    await page.route('**/wasm/*', (route) =>
      route.fulfill({ path: `node_modules/@litertjs/core${new URL(route.request().url()).pathname}` }),
    )
    await page.goto(server.url)
    await page.evaluate("lite.loadLiteRt('/wasm/').then(() => {})")
  })

  afterAll(async () => {
    await browser?.close()
    server?.close()
  })

  const runOriginal = (file: Buffer, input: Float32Array, side: number) =>
    page.evaluate(
      async ([model, pixels, shape]) => {
        const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0))
        const network = await lite.loadAndCompile(decode(model), { accelerator: 'wasm' })
        const outputs = await network.run([new lite.Tensor(new Float32Array(decode(pixels).buffer), shape)])
        return outputs.map((output) => output.toTypedArray().join())
      },
      [file.toString('base64'), Buffer.from(input.buffer).toString('base64'), [1, side, side, 3]],
    )

  it.each([
    ['blazeface-short', () => readBlazeFace('short'), 128, -1, ['boxes', 'scores']],
    ['blazeface-full', () => readBlazeFace('full'), 192, -1, ['boxes', 'scores']],
    ['face-mesh', readFaceMesh, 192, 0, ['points', 'flag']],
  ] as const)('%s agrees with the original on TensorFlow Lite', async (name, file, side, low, outputs) => {
    const input = createTestPattern(side, low, 1)
    const expected = await runOriginal(file(), input, side)
    const actual = await runNetwork(nodeRuntime, name, input, { width: side, height: side })
    expect(Object.keys(actual)).toEqual(outputs)
    outputs.forEach((output, i) => expectClose(actual[output], expected[i].split(',').map(Number)))
  })
})

describe("dlib's network", () => {
  const SIZE = { width: 150, height: 150 }

  it('agrees with face-api', async () => {
    const faceApi = createRequire(import.meta.url)('@vladmandic/face-api/dist/face-api.node-wasm.js')
    await faceApi.tf.setBackend('wasm')
    await faceApi.nets.faceRecognitionNet.loadFromDisk('node_modules/@vladmandic/face-api/model')
    for (const picture of [createTestPattern(150, 0, 255), createTestPattern(150, 30, 200, 2)]) {
      const { vector } = await runNetwork(nodeRuntime, 'descriptor', picture, SIZE)
      const expected = await faceApi.computeFaceDescriptor(faceApi.tf.tensor3d(picture, [150, 150, 3]))
      expectClose(vector, expected)
    }
  })

  it('rejects an input whose length does not match its shape', async () => {
    await expect(runNetwork(nodeRuntime, 'descriptor', new Float32Array(100), SIZE)).rejects.toThrow(/size/)
  })

  it('yields to the event loop between runs', async () => {
    const run = () => runNetwork(nodeRuntime, 'descriptor', createTestPattern(150, 0, 255), SIZE)
    await run()
    const order = []
    setImmediate(() => order.push('other work'))
    await run().then(() => order.push('network'))
    expect(order).toEqual(['other work', 'network'])
  })
})

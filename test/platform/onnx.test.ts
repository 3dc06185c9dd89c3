import { execFile } from 'node:child_process'
import { mkdtempDisposableSync, readdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, it } from 'vitest'

const MODULE_URL = new URL('../../src/platform/node/onnx.ts', import.meta.url).href
const MODEL_PATH = join(import.meta.dirname, '../../assets/networks/face-mesh.onnx')

/** Defines `runModel()`, and `runInWorker(code)`, which evaluates `code` on a worker thread that then ends. */
const RUN_MODEL = `
  async function runModel(model = ${JSON.stringify(MODEL_PATH)}) {
    const session = await (await import('${MODULE_URL}')).openOnnxSession(model)
    const input = Float32Array.from({ length: 192 * 192 * 3 }, (_, i) => (i % 251) / 251)
    return [...(await session.run(input, session.inputShape)).get('points').subarray(0, 6)]
  }`
const PRELUDE = `${RUN_MODEL}
  import { once } from 'node:events'
  import { Worker } from 'node:worker_threads'
  async function runInWorker(code) {
    const program = ${JSON.stringify(RUN_MODEL)} + "; (await import('node:worker_threads')).parentPort.postMessage(await " + code + ')'
    const worker = new Worker(new URL('data:text/javascript,' + encodeURIComponent(program)), { execArgv: [] })
    const [[result]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')])
    return result
  }
  const isNativeLoaded = () => process.report.getReport().sharedObjects.some((path) => path.includes('onnxruntime'))`

/** Evaluates `expression` in a new process with an empty home directory, and lists what was written there. */
async function evaluate(expression, setup = '') {
  using home = mkdtempDisposableSync(join(tmpdir(), 'facespace-home-'))
  const program = `${PRELUDE}\n${setup}\nconsole.log(JSON.stringify(${expression}))`
  // ONNX Runtime disables its telemetry by itself when it sees a variable such as CI.
  const env = { HOME: home.path, PATH: process.env.PATH }
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    env,
  })
  return { result: JSON.parse(stdout), homeFiles: readdirSync(home.path) }
}

describe('ONNX Runtime', () => {
  it('gives the same outputs before, on and after worker threads that end', async () => {
    const { result } = await evaluate(
      `[await runInWorker('runModel()'), await runModel(), await runInWorker('runModel()'), await runModel()]`,
    )
    expect(result[0]).toHaveLength(6)
    expect(result).toEqual(Array(4).fill(result[0]))
  })

  it('starts no telemetry on the main thread, which would store a device identifier', async () => {
    const { result, homeFiles } = await evaluate('[(await runModel()).length, isNativeLoaded()]')
    expect(result).toEqual([6, true])
    expect(homeFiles).toEqual([])
  })

  it('starts no telemetry from a worker thread', async () => {
    const { result, homeFiles } = await evaluate(
      `[(await runInWorker('runModel()')).length, isNativeLoaded()]`,
    )
    expect(result).toEqual([6, false])
    expect(homeFiles).toEqual([])
  })

  it("reports a model's error to a worker thread", async () => {
    const { result } = await evaluate(
      `await runInWorker('runModel(new Uint8Array([1, 2, 3])).catch((error) => error.message)')`,
    )
    expect(result).toMatch(/protobuf/)
  })

  it('runs as WebAssembly on an Intel Mac, which has no native build', async () => {
    const { result: expected } = await evaluate('await runModel()')
    const { result } = await evaluate(
      '[await runModel(), isNativeLoaded()]',
      `Object.defineProperties(process, { platform: { value: 'darwin' }, arch: { value: 'x64' } })`,
    )
    expect(result).toEqual([expected.map((value) => expect.closeTo(value, 2)), false])
  })
})

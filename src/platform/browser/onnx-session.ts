/** ONNX Runtime Web sessions. Each back end's build is loaded from the exported files with its first session. */
import { Mutex } from 'async-mutex'
import type * as Onnx from 'onnxruntime-common'
import { type InferenceSession, RuntimeLoadError } from '../../face/index.ts'
import { fetchExportedFile, getExportedFileUrl } from './exported-files.ts'
import { getBrowserOptions } from './runtime-options.ts'

export type Backend = 'wasm' | 'webgpu'

export interface ReleasableSession extends InferenceSession {
  release(): Promise<void>
}

interface Runtime {
  readonly onnx: typeof Onnx
  /** A build cannot start a call while another is suspended. */
  readonly mutex: Mutex
}

const runtimesByBackend: Map<Backend, Promise<Runtime>> = new Map()

async function loadRuntime(backend: Backend): Promise<Runtime> {
  const url = getExportedFileUrl(`onnxruntime-${backend}.js`)
  // The binary is fetched here, because the runtime never recovers from a failure of its own request.
  const wasmBinary = await fetchExportedFile(`onnxruntime-${backend}.wasm`)
  const onnx: typeof Onnx = await import(/* @vite-ignore */ /* webpackIgnore: true */ url)
  onnx.env.wasm.wasmBinary = wasmBinary
  onnx.env.wasm.numThreads = backend === 'wasm' ? getBrowserOptions().threads : 1
  onnx.env.logLevel = 'fatal'
  return { onnx, mutex: new Mutex() }
}

const getRuntime = (backend: Backend): Promise<Runtime> =>
  runtimesByBackend.getOrInsertComputed(backend, () =>
    loadRuntime(backend).catch((cause: Error) => {
      runtimesByBackend.delete(backend)
      throw new RuntimeLoadError(`Cannot load ONNX Runtime. ${cause.message}`, { cause })
    }),
  )

/** The runtime and `model` are downloaded concurrently. */
export async function openWebSession(
  model: Uint8Array | Promise<Uint8Array>,
  backend: Backend,
): Promise<ReleasableSession> {
  const [{ onnx, mutex }, bytes] = await Promise.all([getRuntime(backend), model])
  const session = await mutex.runExclusive(() =>
    onnx.InferenceSession.create(bytes, { executionProviders: [backend], logSeverityLevel: 4 }),
  )
  const [metadata] = session.inputMetadata
  return {
    inputShape: metadata?.isTensor ? metadata.shape : [],
    async run(input, shape) {
      const feeds = { [session.inputNames[0]]: new onnx.Tensor('float32', input, shape) }
      const outputs = await mutex.runExclusive(() => session.run(feeds))
      return new Map(session.outputNames.map((name) => [name, outputs[name].data as Float32Array]))
    },
    release: () => mutex.runExclusive(() => session.release()),
  }
}

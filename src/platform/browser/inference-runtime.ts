import { type InferenceRuntime, type InferenceSession, RuntimeLoadError } from '../../face/index.ts'
import { createAdaptiveSession } from './adaptive-session.ts'
import { fetchExportedFile } from './exported-files.ts'
import { openWebSession } from './onnx-session.ts'
import { getBrowserOptions } from './runtime-options.ts'

const sessionsByName: Map<string, Promise<InferenceSession>> = new Map()

/** The WebGPU build of the runtime also needs JavaScript Promise Integration. */
const requestGpuAdapter = async (): Promise<GPUAdapter | null | undefined> =>
  'Suspending' in WebAssembly ? navigator.gpu?.requestAdapter() : undefined

async function openSession(loadModel: () => Promise<Uint8Array>): Promise<InferenceSession> {
  const { backend } = getBrowserOptions()
  if (backend === 'webgpu' && !(await requestGpuAdapter())) {
    throw new RuntimeLoadError(
      'backend is "webgpu", but this browser lacks WebGPU or JavaScript Promise Integration. Give "auto".',
    )
  }
  if (backend !== 'auto') return openWebSession(loadModel(), backend)
  return createAdaptiveSession(await openWebSession(loadModel(), 'wasm'), async () => {
    // A fallback adapter is a software renderer.
    if ((await requestGpuAdapter())?.info.isFallbackAdapter !== false) throw new Error('There is no GPU.')
    return openWebSession(loadModel(), 'webgpu')
  })
}

/** Runs networks on ONNX Runtime Web. A failed load is retried on the next call. */
export const browserRuntime: InferenceRuntime = {
  createSession: (model) => openSession(async () => model),
  getSession: (name) =>
    sessionsByName.getOrInsertComputed(name, () =>
      openSession(() => fetchExportedFile(`${name}.onnx`)).catch((error: unknown) => {
        sessionsByName.delete(name)
        throw error
      }),
    ),
}

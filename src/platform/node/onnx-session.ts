/** ONNX Runtime sessions on the calling thread. The runtime is loaded with the first session. */
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import type * as Onnx from 'onnxruntime-common'
import { type InferenceSession, RuntimeLoadError } from '../../face/index.ts'

/** Threads shorten one photo's latency. A child process is one of several that each have a core, so it uses one. */
const THREAD_COUNT = process.send ? 1 : Math.min(4, availableParallelism())

let runtime: Promise<typeof Onnx> | undefined

/** Loads the native build, or the slower WebAssembly build on a platform that has none, such as an Intel Mac. */
async function loadRuntime(): Promise<typeof Onnx> {
  // Native code reads this variable, so the assignment works only on the main thread.
  process.env.ORT_DISABLE_TELEMETRY = '1'
  const root = new URL('.', import.meta.resolve('#assets/onnxruntime/package.json'))
  try {
    if (existsSync(fileURLToPath(new URL(`bin/napi-v6/${process.platform}/${process.arch}`, root)))) {
      return createRequire(root)('./dist/index.js')
    }
    const wasmRuntime: typeof Onnx = await import(new URL('wasm/ort.node.min.mjs', root).href)
    const { gunzipSync } = await import('node:zlib')
    wasmRuntime.env.wasm.wasmBinary = gunzipSync(
      readFileSync(new URL('wasm/ort-wasm-simd-threaded.wasm.gz', root)),
    )
    wasmRuntime.env.wasm.numThreads = 1
    return wasmRuntime
  } catch (cause) {
    throw new RuntimeLoadError(
      `Cannot load ONNX Runtime (${(cause as Error).message.split('\n')[0]}). On Linux it needs glibc 2.28 or later ` +
        '(so not Alpine), and on Windows the Visual C++ runtime.',
      { cause },
    )
  }
}

/** `model` is a file path, which loads faster, or the file's bytes. Call this on a main thread only. */
export async function openLocalSession(model: string | Uint8Array): Promise<InferenceSession> {
  const onnx = await (runtime ??= loadRuntime())
  const session = await onnx.InferenceSession.create(model as string, {
    intraOpNumThreads: THREAD_COUNT,
    // Idle threads would otherwise spin between frames.
    extra: { session: { intra_op: { allow_spinning: '0' } } },
    interOpNumThreads: 1,
    // Failures are thrown, so the log would only repeat them.
    logSeverityLevel: 4,
  })
  const [metadata] = session.inputMetadata
  return {
    inputShape: metadata?.isTensor ? metadata.shape : [],
    async run(input, shape) {
      // `session.run` blocks this thread, so pending timers and sockets get a turn first.
      await new Promise(setImmediate)
      const outputs = await session.run({ [session.inputNames[0]]: new onnx.Tensor('float32', input, shape) })
      return new Map(session.outputNames.map((name) => [name, outputs[name].data as Float32Array]))
    },
  }
}

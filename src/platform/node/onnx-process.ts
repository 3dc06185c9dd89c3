/** The child process that runs ONNX Runtime for a worker thread. It exits when the thread ends. */
import { type InferenceSession, RuntimeLoadError } from '../../face/index.ts'
import { openLocalSession } from './onnx-session.ts'

export type OnnxRequest =
  | { readonly model: string | Uint8Array }
  | { readonly sessionIndex: number; readonly input: Float32Array; readonly shape: readonly number[] }

export type OnnxReply =
  { readonly value: unknown } | { readonly message: string; readonly isLoadError: boolean }

export const ONNX_PROCESS_FILE: string = import.meta.filename

const sessions: InferenceSession[] = []

async function handleRequest(request: OnnxRequest): Promise<unknown> {
  if ('input' in request) return sessions[request.sessionIndex].run(request.input, request.shape)
  const session = await openLocalSession(request.model)
  return { sessionIndex: sessions.push(session) - 1, inputShape: session.inputShape }
}

if (import.meta.main) {
  process.on('message', async (request: OnnxRequest) => {
    const reply: OnnxReply = await handleRequest(request).then(
      (value) => ({ value }),
      (error: Error) => ({ message: error.message, isLoadError: error instanceof RuntimeLoadError }),
    )
    // Sending fails only when the thread has ended.
    process.send!(reply, () => {})
  })
}

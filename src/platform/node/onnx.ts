/**
 * Opens ONNX models from any thread. ONNX Runtime's telemetry is disabled by an environment variable that a worker
 * thread cannot set for native code, so a worker thread's sessions run in a child process.
 */
import { type ChildProcess, fork } from 'node:child_process'
import { isMainThread } from 'node:worker_threads'
import { Mutex } from 'async-mutex'
import { type InferenceSession, RuntimeLoadError } from '../../face/index.ts'
import type { OnnxReply, OnnxRequest } from './onnx-process.ts'
import { openLocalSession } from './onnx-session.ts'

const requestMutex = new Mutex()
let child: ChildProcess | undefined

async function sendRequest<Value>(request: OnnxRequest): Promise<Value> {
  const { ONNX_PROCESS_FILE } = await import('./onnx-process.ts')
  // The parent's flags, such as --inspect, do not apply to the child.
  const target = (child ??= fork(ONNX_PROCESS_FILE, { serialization: 'advanced', execArgv: [] }))
  const { promise, resolve, reject } = Promise.withResolvers<OnnxReply>()
  const handleExit = (): void => reject(new Error('The ONNX Runtime process exited.'))
  target.on('message', resolve).on('error', reject).on('disconnect', handleExit).unref()
  target.channel?.ref()
  target.send(request)
  const reply = await promise.finally(() =>
    target.off('message', resolve).off('error', reject).off('disconnect', handleExit).channel?.unref(),
  )
  if ('value' in reply) return reply.value as Value
  throw new (reply.isLoadError ? RuntimeLoadError : Error)(reply.message)
}

/** `model` is a file path, which loads faster, or the file's bytes. */
export async function openOnnxSession(model: string | Uint8Array): Promise<InferenceSession> {
  if (isMainThread) return openLocalSession(model)
  const { sessionIndex, inputShape } = await requestMutex.runExclusive(() =>
    sendRequest<{ sessionIndex: number } & Pick<InferenceSession, 'inputShape'>>({ model }),
  )
  return {
    inputShape,
    run: (input, shape) => requestMutex.runExclusive(() => sendRequest({ sessionIndex, input, shape })),
  }
}

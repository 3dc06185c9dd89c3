/** Detects faces in a Worker. No image leaves the page. */
import { type Remote, wrap } from 'comlink'
import { UnreadableError } from '../../../src/core/index.ts'
import type { DetectionOptions, DetectionResult, FindFaces } from './worker.ts'

let running: { worker: Worker; callFindFaces: Remote<FindFaces> } | undefined

function startWorker(): NonNullable<typeof running> {
  const worker = new Worker('explorer/photos/worker.js', { type: 'module' })
  worker.addEventListener('error', () => {
    worker.terminate()
    running = undefined
  })
  return { worker, callFindFaces: wrap<FindFaces>(worker) }
}

/** Throws an `UnreadableError` if the failure is specific to `photo`. */
export async function findFaces(
  photo: Blob,
  options: DetectionOptions,
  signal?: AbortSignal,
): Promise<DetectionResult> {
  signal?.throwIfAborted()
  const { worker, callFindFaces } = (running ??= startWorker())
  const listeners = new AbortController()
  const result = await new Promise<Awaited<ReturnType<FindFaces>>>((resolve, reject) => {
    const crashMessage = 'The face detector stopped. Check the connection, and try again.'
    worker.addEventListener('error', () => reject(new Error(crashMessage)), { signal: listeners.signal })
    signal?.addEventListener('abort', () => reject(signal.reason), { signal: listeners.signal })
    callFindFaces(photo, options).then(resolve, reject)
  }).finally(() => listeners.abort())
  if ('faces' in result) return result
  throw new UnreadableError(photo instanceof File ? photo.name : undefined, result.unreadableReason)
}

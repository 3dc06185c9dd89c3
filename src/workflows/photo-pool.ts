import { availableParallelism } from 'node:os'
import { checkCount, InputError, UnreadableError } from '../core/index.ts'
import type { FrameRequest, FrameResult } from '../face/index.ts'
import { ProcessPool, WorkerFailureError } from '../platform/node/index.ts'
import { linkFaceEmbedding } from './extract-faces.ts'
import type { PhotoReply, PhotoRequest } from './photo-pool-worker.ts'
import { type Photo, type PhotoFaces, type PhotoOptions, WorkerCrashError } from './read-photo.ts'

export interface PoolOptions {
  /** The maximum number of processes. Defaults to the number of cores. */
  readonly size?: number
  /** The timeout for one photo in milliseconds, excluding time in the queue. Defaults to 60,000. */
  readonly timeLimit?: number
}

let workerFile: Promise<string> | undefined
const getWorkerFile = (): Promise<string> =>
  (workerFile ??= import('./photo-pool-worker.ts').then((module) => module.WORKER_FILE))

/**
 * Reads photos in parallel, off the calling thread. The workers are processes, so a crash or hang in a native decoder
 * affects only one photo. They start on demand, and an idle pool does not keep the program alive.
 */
export class PhotoPool extends ProcessPool<PhotoRequest, PhotoReply> {
  constructor({ size = availableParallelism(), timeLimit = 60_000 }: PoolOptions = {}) {
    checkCount('size', size)
    checkCount('timeLimit', timeLimit)
    super(getWorkerFile, size, timeLimit)
  }

  /** Runs `readPhoto` in a worker process. */
  async read(photo: Photo, options: PhotoOptions = {}): Promise<PhotoFaces> {
    // A Blob cannot be sent to another process.
    if (photo instanceof Blob) photo = await photo.bytes()
    const result = await this.#request<PhotoFaces>({ photo, options })
    return { ...result, faces: result.faces.map(linkFaceEmbedding) }
  }

  /** Advances a door's liveness session by one frame, in a worker process. */
  evaluateFrame(frame: Uint8Array, frameRequest: FrameRequest): Promise<FrameResult> {
    return this.#request({ photo: frame, frameRequest })
  }

  async #request<Result>(request: PhotoRequest): Promise<Result> {
    const path = typeof request.photo === 'string' ? request.photo : undefined
    const reply = await this.run(request).catch((error: unknown) => {
      if (!(error instanceof WorkerFailureError)) throw error
      throw new WorkerCrashError(path, `reading it failed twice, with ${error.message}`)
    })
    if (reply.kind === 'result') return reply.result as Result
    if (reply.kind === 'unreadable') throw new UnreadableError(path, reply.message)
    throw reply.kind === 'invalid-input' ? new InputError(reply.message) : new Error(reply.message)
  }
}

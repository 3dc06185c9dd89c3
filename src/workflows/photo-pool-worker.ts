/** The entry point of a `PhotoPool` process. */
import { InputError, UnreadableError } from '../core/index.ts'
import type { FrameRequest, FrameResult } from '../face/index.ts'
import { serveRequests } from '../platform/node/index.ts'
import { evaluateFrame } from './liveness-frame.ts'
import { type Photo, type PhotoFaces, type PhotoOptions, readPhoto } from './read-photo.ts'

export type PhotoRequest = { readonly photo: Photo } & (
  { readonly options: PhotoOptions } | { readonly frameRequest: FrameRequest }
)

/** Errors are sent by kind, because their classes do not survive serialization. */
export type PhotoReply =
  | { readonly kind: 'result'; readonly result: PhotoFaces | FrameResult }
  | { readonly kind: 'unreadable' | 'invalid-input' | 'internal-error'; readonly message: string }

/** The path of this module after bundling. Import the module only dynamically, so that it remains a separate file. */
export const WORKER_FILE: string = import.meta.filename

async function handleRequest(request: PhotoRequest): Promise<PhotoReply> {
  try {
    const result = await ('options' in request
      ? readPhoto(request.photo, request.options)
      : evaluateFrame(request.photo, request.frameRequest))
    return { kind: 'result', result }
  } catch (error) {
    if (error instanceof UnreadableError) return { kind: 'unreadable', message: error.reason }
    if (error instanceof InputError) return { kind: 'invalid-input', message: error.message }
    return { kind: 'internal-error', message: (error as Error).stack ?? String(error) }
  }
}

if (process.send && import.meta.main) serveRequests(handleRequest)

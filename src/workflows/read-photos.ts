/** Reads many photos in order, with bounded memory. */
import { UnreadableError } from '../core/index.ts'
import type { PhotoPool } from './photo-pool.ts'
import { mapInOrder } from './platform.ts'
import { type Photo, type PhotoFaces, type PhotoOptions, readPhoto } from './read-photo.ts'
import { createTemporaryPool } from './temporary-pool.ts'

export interface ExecutionOptions {
  /** The pool to use, which is left open. Without it, a long list uses a temporary pool. */
  readonly pool?: PhotoPool
  readonly onProgress?: (done: number, total: number) => void
}

export type PhotoResult = (PhotoFaces & { error?: undefined }) | { error: UnreadableError; faces?: undefined }

/** Results buffered behind a slow photo, so that the other processes keep working. */
const BUFFERED_RESULTS_PER_PROCESS = 8

/** Reads `photo` in `pool`, or on the calling thread if there is none. */
export async function dispatchPhoto(
  photo: Photo,
  options: PhotoOptions,
  pool?: PhotoPool,
): Promise<PhotoFaces> {
  return pool ? pool.read(photo, options) : readPhoto(photo, options)
}

/** Yields each photo's faces, or its read error, in input order. */
export async function* readPhotos(
  photos: readonly Photo[],
  { pool: callerPool, onProgress, ...options }: PhotoOptions & ExecutionOptions = {},
): AsyncGenerator<PhotoResult> {
  const temporaryPool = callerPool ? undefined : createTemporaryPool(photos.length)
  const pool = callerPool ?? temporaryPool
  const readOrReport = (photo: Photo): Promise<PhotoResult> =>
    dispatchPhoto(photo, options, pool).catch((error: unknown) => {
      if (error instanceof UnreadableError) return { error }
      throw error
    })
  try {
    let doneCount = 0
    for await (const result of mapInOrder(photos, readOrReport, {
      concurrency: pool ? BUFFERED_RESULTS_PER_PROCESS * pool.size : 1,
    })) {
      yield result
      onProgress?.(++doneCount, photos.length)
    }
  } finally {
    await temporaryPool?.close()
  }
}

/** The name of a photo in reports: its path, or its position in the list. */
export const getPhotoName = (photo: Photo, index: number): string =>
  typeof photo === 'string' ? photo : `Photo ${index + 1}`

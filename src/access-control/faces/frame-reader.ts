/** Detects and embeds the faces in camera frames and photos. No image is retained. */
import { Mutex } from 'async-mutex'
import sharp from 'sharp'
import { InputError, ServiceError } from '../../core/index.ts'
import type { Embedding, FrameRequest, FrameResult } from '../../face/index.ts'
import { detectImageFormat } from '../../image/index.ts'
import type { AlignedFace, PhotoPool } from '../../workflows/index.ts'

export const MAX_FRAME_BYTES = 1_000_000
export const MAX_FRAME_PIXELS = 1920 * 1080
/** With more queued images per worker process than this, a result would arrive too late to be useful. */
const MAX_QUEUED_PER_WORKER = 50
/** A preview frame is dropped if this many enrollment images are queued before it. */
const MAX_QUEUED_ENROLLMENT_IMAGES = 16

/** The faces in an image, largest first. Bystanders are not embedded. */
export interface EmbeddedImage {
  readonly faces: readonly AlignedFace[]
  /** The largest face's embedding from each requested model, in the same order. Empty if there is no face. */
  readonly embeddings: readonly Embedding[]
}

/** Each method throws `InputError` for an invalid image. `descriptors` are ids of embedding models. */
export interface FrameReader {
  /** Advances a door's liveness session by one frame. */
  evaluateFrame(frame: Uint8Array, request: FrameRequest): Promise<FrameResult>
  /** Detects the faces in an enrollment preview, largest first. */
  detectFaces(frame: Uint8Array): Promise<readonly AlignedFace[]>
  /** Detects the faces of any size in a photo of any format, and embeds the largest. */
  embedPhoto(photo: Uint8Array, descriptors: readonly string[]): Promise<EmbeddedImage>
}

/** Reads only the header, so that a small file cannot decompress into a huge image. */
async function checkFrame(frame: Uint8Array): Promise<void> {
  if (frame.length > MAX_FRAME_BYTES)
    throw new InputError(`The frame has ${frame.length} bytes. Send at most ${MAX_FRAME_BYTES}.`)
  if (detectImageFormat(frame) !== 'JPEG') throw new InputError('The frame is not a JPEG picture.')
  const { width, height } = await sharp(frame)
    .metadata()
    .catch(() => Promise.reject(new InputError('The frame is a damaged JPEG picture.')))
  if (width * height > MAX_FRAME_PIXELS)
    throw new InputError(`The frame is ${width}×${height}. Send at most 1920×1080 pixels.`)
}

export function createFrameReader(pool: PhotoPool): FrameReader {
  const createBusyError = (): ServiceError =>
    new ServiceError('throttled', 'The server is busy. Try again in a moment.', 1)
  const checkCapacity = (): void => {
    if (pool.waiting > MAX_QUEUED_PER_WORKER * pool.size) throw createBusyError()
  }
  const readFaces = async (
    bytes: Uint8Array,
    search: 'near' | 'all',
    descriptors: readonly string[] = [],
  ): Promise<EmbeddedImage> => {
    checkCapacity()
    if (search === 'near') await checkFrame(bytes)
    const { faces } = await pool.read(bytes, { search, embedLargestWith: descriptors })
    return { faces, embeddings: faces[0]?.embeddings ?? [] }
  }
  // Enrollment images are processed one at a time, so that they cannot fill the pool's queue ahead of door
  // frames.
  const enrollmentMutex = new Mutex()
  let queuedCount = 0
  const enqueue = (task: () => Promise<EmbeddedImage>): Promise<EmbeddedImage> => {
    queuedCount++
    return enrollmentMutex.runExclusive(task).finally(() => queuedCount--)
  }
  return {
    async evaluateFrame(frame, request) {
      checkCapacity()
      await checkFrame(frame)
      return pool.evaluateFrame(frame, request)
    },
    async detectFaces(frame) {
      if (queuedCount >= MAX_QUEUED_ENROLLMENT_IMAGES) throw createBusyError()
      return (await enqueue(() => readFaces(frame, 'near'))).faces
    },
    embedPhoto: (photo, descriptors) => enqueue(() => readFaces(photo, 'all', descriptors)),
  }
}

/** Decodes one photo and extracts its faces. The commands, the pool and the server all use this. */
import { InputError, UnreadableError } from '../core/index.ts'
import { type Box, type Embedding, requireEmbedding } from '../face/index.ts'
import { checkPicture, type Picture, type ReadImageOptions, type Size } from '../image/index.ts'
import { type AlignedFace, embedFace, extractFaces, type FaceOptions } from './extract-faces.ts'
import { decodeImage, encodeThumbnail, PHOTO_KINDS } from './platform.ts'

/** An image, canvas or video element, an `ImageBitmap`, `ImageData` or a `VideoFrame`, if the DOM's types are loaded. */
type BrowserImage = typeof globalThis extends {
  createImageBitmap(image: infer Source, ...rest: never[]): unknown
}
  ? Source
  : never

/**
 * The bytes of an image file, or a decoded image. In Node.js it can also be a path, or a row of a MATLAB file such as
 * `faces.mat#17`, and in a browser anything that a canvas can draw.
 */
export type Photo = string | Uint8Array | ArrayBuffer | Blob | Picture | BrowserImage

export interface PhotoOptions extends FaceOptions {
  /** Adds to each face a small JPEG of its unaligned crop. */
  readonly thumbnails?: boolean
  /** Embedding models, as for `descriptor`. Adds to the largest face its `embeddings`, one from each. */
  readonly embedLargestWith?: readonly string[]
}

export interface PhotoFace extends AlignedFace {
  readonly thumbnail?: Uint8Array
  readonly embeddings?: readonly Embedding[]
}

/** The photo's size after EXIF rotation, and its faces in those coordinates, largest first. */
export interface PhotoFaces extends Size {
  readonly faces: PhotoFace[]
}

/** Two processes crashed or timed out on this photo, so it must not be decoded in the current one. */
export class WorkerCrashError extends UnreadableError {}

const THUMBNAIL_SIDE = 128
const THUMBNAIL_QUALITY = 75

/**
 * Decodes at full resolution: small faces need it, and decoding a 12-megapixel JPEG at half size is slower.
 */
export async function decodePhoto(photo: Photo, options?: ReadImageOptions): Promise<Picture> {
  const image = await decodeImage(photo, options)
  if (image) return image
  const picture = photo as Picture
  if (!picture?.data) throw new InputError(`A photo is ${PHOTO_KINDS}.`)
  checkPicture(picture, 'The photo')
  return picture
}

/** A small square JPEG of the face in `box`. */
export function createThumbnail(image: Picture, box: Box): Promise<Uint8Array> {
  const side = Math.min(image.width, image.height, Math.ceil(1.5 * Math.max(box.width, box.height)))
  const getCropStart = (center: number, length: number): number =>
    Math.max(0, Math.min(length - side, Math.round(center - side / 2)))
  const x = getCropStart(box.x + box.width / 2, image.width)
  const y = getCropStart(box.y + box.height * 0.45, image.height)
  return encodeThumbnail(image, { x, y, width: side, height: side }, THUMBNAIL_SIDE, THUMBNAIL_QUALITY)
}

/** Detects, aligns and optionally embeds the faces of `photo` on the calling thread. */
export async function readPhoto(photo: Photo, options: PhotoOptions = {}): Promise<PhotoFaces> {
  const image = await decodePhoto(photo)
  const faces: PhotoFace[] = []
  for (const face of await extractFaces(image, options)) {
    faces.push(options.thumbnails ? { ...face, thumbnail: await createThumbnail(image, face.box) } : face)
  }
  if (faces.length > 0 && options.embedLargestWith?.length) {
    const embeddings = await Array.fromAsync(options.embedLargestWith, async (descriptor) =>
      requireEmbedding(await embedFace(image, faces[0], { ...options, descriptor })),
    )
    faces[0] = { ...faces[0], embeddings }
  }
  return { width: image.width, height: image.height, faces }
}

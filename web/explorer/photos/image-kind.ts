/** Decides whether images are photographs or cropped faces, by the fraction of each that its face covers. */
import { UnreadableError } from '../../../src/core/index.ts'
import { limitPixelCount, type Size } from '../../../src/image/index.ts'
import { sampleEvenly } from '../../../src/linalg/index.ts'
import { DEFAULT_FACE_PIXELS } from '../../../src/recognition/index.ts'
import type { ExplorerDataset } from '../state.ts'
import { findFaces } from './find-faces.ts'

export type ImageKind = 'photographs' | 'cropped'

const SAMPLE_SIZE = 5
/** A face covers more than this fraction of a crop, and about a quarter of a head-and-shoulders portrait. */
const MIN_CROP_FACE_FRACTION = 0.5
/** In pixels. An image with no larger side is too small to be a photograph, and needs no detector. */
const MAX_THUMBNAIL_SIDE = 128
/** In pixels. An image without a detectable face counts as a photograph if it has a larger side. */
const MAX_UNDETECTED_CROP_SIDE = 256
/** Enough for a Netpbm header with a comment. */
const NETPBM_HEADER_BYTES = 256

/** Undefined for a format that the browser itself cannot decode, such as HEIC, and for a damaged file. */
async function readImageSize(file: Blob): Promise<Size | undefined> {
  const header = (await file.slice(0, NETPBM_HEADER_BYTES).text()).replaceAll(/#.*/g, '')
  const [, width, height] = /^P[1-6]\s+(\d+)\s+(\d+)/.exec(header) ?? []
  if (height) return { width: Number(width), height: Number(height) }
  const bitmap = await createImageBitmap(file).catch(() => undefined)
  const size = bitmap && { width: bitmap.width, height: bitmap.height }
  bitmap?.close()
  return size
}

const getLongerSide = ({ width, height }: Size): number => Math.max(width, height)

/** Undefined if the image cannot be decoded. */
async function classifyImage(file: Blob, signal?: AbortSignal): Promise<ImageKind | undefined> {
  const size = await readImageSize(file).catch(() => undefined)
  if (size && getLongerSide(size) <= MAX_THUMBNAIL_SIDE) return 'cropped'
  const classifyBySize = (imageSize: Size): ImageKind =>
    getLongerSide(imageSize) > MAX_UNDETECTED_CROP_SIDE ? 'photographs' : 'cropped'
  try {
    const { faces, ...image } = await findFaces(file, { describe: false }, signal)
    if (faces.length > 0) {
      const { width, height } = faces[0].box
      return width * height >= MIN_CROP_FACE_FRACTION * image.width * image.height ? 'cropped' : 'photographs'
    }
    // The detector can miss a tight crop unless it is padded.
    const padded = await findFaces(file, { describe: false, cropped: true }, signal)
    return padded.faces.length > 0 ? 'cropped' : classifyBySize(image)
  } catch (error) {
    signal?.throwIfAborted()
    // Cropped faces must load even if the networks cannot be downloaded.
    return size && !(error instanceof UnreadableError) ? classifyBySize(size) : undefined
  }
}

/** The kind of most images in a sample of `files`. */
export async function classifyImages(files: readonly Blob[], signal?: AbortSignal): Promise<ImageKind> {
  const kinds = await Array.fromAsync(sampleEvenly(files, SAMPLE_SIZE), (file) => classifyImage(file, signal))
  const countKind = (expected: ImageKind): number => kinds.filter((kind) => kind === expected).length
  return countKind('photographs') > countKind('cropped') ? 'photographs' : 'cropped'
}

/**
 * A probe is treated as the data set's images were. The exception is a photograph, such as a portrait, whose size
 * differs from that of every cropped face.
 */
export async function isCroppedProbe(file: Blob, { cropped, faces }: ExplorerDataset): Promise<boolean> {
  if (!cropped) return false
  const size = await readImageSize(file).catch(() => undefined)
  const { width, height }: Partial<Size> = size ? limitPixelCount(size, DEFAULT_FACE_PIXELS) : {}
  const hasDatasetSize = faces.some(({ picture }) => picture.width === width && picture.height === height)
  return hasDatasetSize || (await classifyImage(file)) !== 'photographs'
}

/** Reads files within the explorer's size limit. */
import { InputError, UnreadableError } from '../../../src/core/index.ts'
import { limitPixelCount, type Picture, resize } from '../../../src/image/index.ts'
import { decodeImageInBrowser } from '../../../src/platform/browser/index.ts'
import { DEFAULT_FACE_PIXELS } from '../../../src/recognition/index.ts'
import { MAX_FILE_BYTES, TooLargeError } from '../limits.ts'

function checkFileSize(file: File): void {
  if (file.size > MAX_FILE_BYTES)
    throw new TooLargeError(`"${file.name}" is larger than the browser's limit of ${MAX_FILE_BYTES / 1e6} MB`)
}

export async function readFileBytes(file: File): Promise<Uint8Array> {
  checkFileSize(file)
  const buffer = await file.arrayBuffer().catch(() => {
    throw new UnreadableError(file.name, 'it has been moved or changed: choose it again')
  })
  return new Uint8Array(buffer)
}

/** Runs `parse`, and rethrows an `InputError` with the name of `file`. */
export async function parseNamedFile<T>(file: File, parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse()
  } catch (error) {
    throw error instanceof InputError ? new UnreadableError(file.name, error.message) : error
  }
}

/** Reads a cropped face as grayscale, downscaled if it is large. */
export async function readCroppedFace(file: File): Promise<Picture> {
  checkFileSize(file)
  const image = (await decodeImageInBrowser(file, { grey: true }))!
  return resize(image, limitPixelCount(image, DEFAULT_FACE_PIXELS))
}

import { InputError, UnreadableError } from '../../core/index.ts'
import {
  createImageFromRgba,
  decodeBmp,
  decodePnm,
  detectImageFormat,
  type ImageFormat,
  type Picture,
  type ReadImageOptions,
  toGrayscale,
} from '../../image/index.ts'
import { getClassName, isDrawable, readDrawable } from './canvas.ts'
import { decodeHeic } from './heic.ts'

async function decodeNatively(file: Blob, format: ImageFormat, useProfile: boolean): Promise<Picture> {
  const colorSpaceConversion = useProfile ? 'default' : 'none'
  const bitmap = await createImageBitmap(file, { colorSpaceConversion }).catch(() => {
    throw new InputError(
      format === 'TIFF' || format === 'HEIC'
        ? `this browser cannot open ${format}: save it as JPEG or PNG`
        : `the ${format} file is damaged or cut off: copy it again`,
    )
  })
  try {
    return readDrawable(bitmap)
  } finally {
    bitmap.close()
  }
}

async function decodeBytes(bytes: Uint8Array, expectGray: boolean): Promise<Picture> {
  if (bytes.length === 0) throw new InputError('the file is empty: copy it again')
  const format = detectImageFormat(bytes)
  if (!format) throw new InputError('its content is not a picture: save it as JPEG or PNG')
  if (format === 'PNM') return decodePnm(bytes)
  if (format === 'BMP') return decodeBmp(bytes)
  const heicImage = format === 'HEIC' && (await decodeHeic(bytes))
  if (heicImage) return heicImage
  const file = new Blob([bytes as Uint8Array<ArrayBuffer>])
  // As in Node.js, color is converted to sRGB, and a grayscale file keeps its values whatever its profile.
  const image = await decodeNatively(file, format, !expectGray)
  return (image.channels === 1) === expectGray ? image : decodeNatively(file, format, expectGray)
}

async function decodeSource(source: unknown, expectGray: boolean): Promise<Picture | undefined> {
  if (source instanceof Uint8Array) return decodeBytes(source, expectGray)
  if (source instanceof ArrayBuffer) return decodeBytes(new Uint8Array(source), expectGray)
  if (source instanceof Blob) {
    const bytes = await source.bytes().catch(() => {
      throw new InputError('it has been moved or changed: choose it again')
    })
    return decodeBytes(bytes, expectGray)
  }
  if (getClassName(source) === 'ImageData') {
    const { width, height, data } = source as ImageData
    return createImageFromRgba(width, height, data)
  }
  if (!isDrawable(source)) return undefined
  if ('decode' in source) await waitForImage(source)
  return readDrawable(source)
}

const waitForImage = (image: HTMLImageElement): Promise<void> =>
  image.decode().catch(() => {
    throw new InputError('the image element failed to load')
  })

/**
 * Decodes a file's bytes, or copies the pixels of a drawable object. A video's or canvas's pixels are copied before
 * this returns. Resolves to undefined if `source` is of neither kind.
 */
export async function decodeImageInBrowser(
  source: unknown,
  { grey = false }: Pick<ReadImageOptions, 'grey'> = {},
): Promise<Picture | undefined> {
  try {
    const image = await decodeSource(source, grey)
    return image && grey ? toGrayscale(image) : image
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    throw new UnreadableError(source instanceof File ? source.name : undefined, error.message)
  }
}

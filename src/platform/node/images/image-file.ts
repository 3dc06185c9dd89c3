import { InputError, UnreadableError } from '../../../core/index.ts'
import type { Box } from '../../../face/index.ts'
import {
  CAMERA_RAW_REASON,
  decodeBmp,
  decodePnm,
  detectImageFormat,
  hasCameraRawExtension,
  IMAGE_FORMAT_NAMES,
  type ImageFormat,
  type Picture,
  type ReadImageOptions,
  toGrayscale,
} from '../../../image/index.ts'
import { readBytes } from '../files.ts'
import { writeOutput } from '../output-file.ts'

/** Memoizes a dynamic import, because even a repeated `import()` resolves the specifier again. */
function memoizeImport<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loaded: Promise<Module> | undefined
  return () => (loaded ??= load())
}

const loadSharp = memoizeImport(() => import('./sharp.ts'))
const loadGrayPng = memoizeImport(() => import('./gray-png.ts'))

type Decoder = (bytes: Uint8Array, maxSide?: number) => Picture | Promise<Picture>

async function loadDecoder(format: ImageFormat): Promise<Decoder> {
  if (format === 'PNM') return decodePnm
  if (format === 'BMP') return decodeBmp
  if (format === 'HEIC') return (await import('./heic.ts')).decodeHeic
  return (await loadSharp()).decodeWithSharp
}

/**
 * Decodes an image from a path or from encoded bytes: upright, 8 bits per channel, with transparency
 * composited over white.
 */
export async function readPicture(
  source: string | Uint8Array,
  options: ReadImageOptions = {},
): Promise<Picture> {
  const { grey, maxSide } = options
  if (maxSide !== undefined && !(Number.isInteger(maxSide) && maxSide >= 1)) {
    throw new InputError(`maxSide is ${maxSide}, but must be a whole number of pixels, 1 or more.`)
  }
  const path = typeof source === 'string' ? source : undefined
  const bytes = typeof source === 'string' ? await readBytes(source) : source
  if (bytes.length === 0) throw new UnreadableError(path, 'the file is empty')
  const format = detectImageFormat(bytes)
  // A JPEG that was saved under a raw file's name is still a JPEG.
  if ((!format || format === 'TIFF') && hasCameraRawExtension(path ?? ''))
    throw new UnreadableError(path, CAMERA_RAW_REASON)
  if (!format) throw new UnreadableError(path, `its content is not ${IMAGE_FORMAT_NAMES}`)

  let image = format === 'PNG' ? await (await loadGrayPng()).decodeGrayPng(bytes) : undefined
  if (!image) {
    const decode = await loadDecoder(format)
    try {
      image = await decode(bytes, maxSide)
    } catch (error) {
      if (error instanceof InputError) throw new UnreadableError(path, error.message)
      const detail = (error instanceof Error ? error.message : String(error)).split('\n')[0].trim()
      throw new UnreadableError(path, `the ${format} file is damaged or cut off: ${detail}`)
    }
  }
  if (maxSide && Math.max(image.width, image.height) > maxSide) {
    image = await (await loadSharp()).downscaleImage(image, maxSide)
  }
  return grey ? toGrayscale(image) : image
}

/** Encodes `image` as a grayscale or color PNG, according to its channels. */
export async function encodePng(image: Picture): Promise<Uint8Array> {
  return (await loadSharp()).createPipeline(image).png().toBuffer()
}

/** Encodes `image` as a JPEG with a `quality` from 1 to 100. */
export async function encodeJpeg(image: Picture, quality: number): Promise<Uint8Array> {
  return (await loadSharp()).createPipeline(image).jpeg({ quality }).toBuffer()
}

/** Encodes the region `crop` of `image` as a square JPEG of `side` pixels. `quality` is from 1 to 100. */
export async function encodeThumbnail(
  image: Picture,
  crop: Box,
  side: number,
  quality: number,
): Promise<Uint8Array> {
  const region = { left: crop.x, top: crop.y, width: crop.width, height: crop.height }
  const pipeline = (await loadSharp()).createPipeline(image).extract(region).resize(side, side)
  return new Uint8Array(await pipeline.jpeg({ quality }).toBuffer())
}

/** Writes atomically, for the owner only. Throws if `path` holds a file that is not a PNG. */
export async function writePng(path: string, image: Picture): Promise<void> {
  await writeOutput(path, 'png', await encodePng(image))
}

/**
 * Writes an image that a command generated, as JPEG or PNG according to the extension. Its metadata names
 * facespace as the creator, and only an image with that metadata is replaced.
 */
export async function writeDrawing(path: string, image: Picture): Promise<void> {
  const pipeline = (await loadSharp()).createPipeline(image).withExif({ IFD0: { Software: 'facespace' } })
  const encoder = /\.jpe?g$/i.test(path) ? pipeline.jpeg({ quality: 90 }) : pipeline.png()
  await writeOutput(path, 'drawing', await encoder.toBuffer())
}

import sharp, { type Sharp } from 'sharp'
import { InputError } from '../../../core/index.ts'
import { checkImageDimensions, detectImageFormat, type Picture } from '../../../image/index.ts'
import { appendEndOfImage } from './jpeg-repair.ts'
import { findFullTiffImage } from './tiff-pages.ts'

// No image is decoded twice, so the operation cache would only retain memory.
sharp.cache(false)

/** Warnings about files that many phones, webcams and scanners write, and that every viewer displays correctly. */
const IGNORABLE_WARNINGS = [
  /extraneous bytes before marker 0x(?!d[0-7])|Invalid SOS parameters|unknown JFIF revision/,
  /tags are not sorted|Unknown field with tag|ASCII value for tag|tag (ignored|trimmed)|Defining non-color channels/,
]

export function createPipeline({ width, height, channels, data }: Picture): Sharp {
  const pipeline = sharp(data, { raw: { width, height, channels } })
  return channels === 1 ? pipeline.toColourspace('b-w') : pipeline
}

async function readPixels(pipeline: Sharp, maxSide?: number): Promise<Picture> {
  if (maxSide) pipeline.resize(maxSide, maxSide, { fit: 'inside', withoutEnlargement: true })
  const { data, info } = await pipeline.raw().toBuffer({ resolveWithObject: true })
  return {
    width: info.width,
    height: info.height,
    channels: info.channels === 1 ? 1 : 3,
    data: new Uint8Array(data.buffer, data.byteOffset, data.length),
  }
}

/** Decodes JPEG, PNG, WebP, TIFF, GIF or AVIF on the thread pool. The caller has checked the signature. */
export async function decodeWithSharp(bytes: Uint8Array, maxSide?: number): Promise<Picture> {
  const location = detectImageFormat(bytes) === 'TIFF' ? findFullTiffImage(bytes) : {}
  const header = await sharp(bytes, { ...location, limitInputPixels: false, failOn: 'error' }).metadata()
  checkImageDimensions(header.width, header.height)
  const isLab = header.space.startsWith('lab')
  if (!isLab && header.depth !== 'uchar' && header.depth !== 'ushort') {
    throw new InputError(
      'its pixels are signed, floating-point or 32-bit numbers, so black and white are not known: save it with 8 or 16 bits',
    )
  }
  const isGray = header.channels <= 2
  const decode = (file: Uint8Array, failOn: 'warning' | 'error'): Promise<Picture> => {
    // A grayscale file keeps its values, whatever its ICC profile. Color is converted to sRGB.
    const pipeline = sharp(file, {
      ...location,
      autoOrient: true,
      ignoreIcc: isGray,
      limitInputPixels: false,
      failOn,
    })
    if (isLab) pipeline.pipelineColourspace('srgb')
    if (header.hasAlpha) pipeline.flatten({ background: 'white' })
    // Setting the pipeline's color space disables JPEG shrink-on-load.
    if (isGray && header.format !== 'jpeg') pipeline.pipelineColourspace('b-w')
    if (isGray) pipeline.toColourspace('b-w')
    // By default, sharp outputs 16-bit color that has a profile in Display P3.
    else if (header.hasProfile && header.space === 'rgb16') pipeline.withIccProfile('srgb')
    return readPixels(pipeline, maxSide)
  }
  const completed = header.format === 'jpeg' && appendEndOfImage(bytes)
  if (completed) return decode(completed, 'warning')
  // libjpeg also reports missing pixel data as a warning, so not every warning can be ignored.
  return decode(bytes, 'warning').catch((error: Error) =>
    IGNORABLE_WARNINGS.some((pattern) => pattern.test(error.message))
      ? decode(bytes, 'error')
      : Promise.reject(error),
  )
}

export function downscaleImage(image: Picture, maxSide: number): Promise<Picture> {
  return readPixels(createPipeline(image), maxSide)
}

import { InputError } from '../../core/index.ts'

export type ImageFormat = 'JPEG' | 'PNG' | 'WebP' | 'TIFF' | 'GIF' | 'PNM' | 'BMP' | 'HEIC' | 'AVIF'

export interface ReadImageOptions {
  /** Convert color to one channel. A grayscale file has one channel either way. */
  readonly grey?: boolean
  /** Downscale the image, preserving its aspect ratio, until neither side exceeds this many pixels. */
  readonly maxSide?: number
}

export const IMAGE_FORMAT_NAMES = 'JPEG, PNG, WebP, TIFF, GIF, PGM, PPM, BMP, HEIC or AVIF'

/** Above the 200 megapixels of the largest phone cameras. */
export const MAX_IMAGE_PIXELS = 250_000_000

/* oxlint-disable no-control-regex -- signatures are binary */
const SIGNATURES: readonly (readonly [ImageFormat, RegExp])[] = [
  ['PNM', /^P[2356]\s*(#|\s\d+\s+[\d#])/],
  ['JPEG', /^\xff\xd8\xff/],
  ['PNG', /^\x89PNG\r\n\x1a\n/],
  ['WebP', /^RIFF.{4}WEBP/s],
  ['TIFF', /^(II[*+]\0|MM\0[*+])/],
  ['GIF', /^GIF8[79]a/],
  ['BMP', /^BM.{13}\0\0\0/s],
  ['HEIC', /^.{4}ftyp(hei[cx]|hev[cx]|m[is]f1(?!.*avif))/s],
  ['AVIF', /^.{4}ftyp(avi[fs]|m[is]f1)/s],
]
/* oxlint-enable no-control-regex */

/** Detects the format from the signature at the start of `bytes`. */
export function detectImageFormat(bytes: Uint8Array): ImageFormat | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 32))
  return SIGNATURES.find(([, signature]) => signature.test(head))?.[0]
}

export function hasImageExtension(name: string): boolean {
  return /\.(jpe?g|jpe|jfif|png|webp|tiff?|gif|p[gpn]m|bmp|hei[cf]|hif|avif)$/i.test(name)
}

export const CAMERA_RAW_REASON = 'a camera raw file: export it as JPEG'

/** Many of these formats have a TIFF signature, but hold sensor data behind a thumbnail. */
export function hasCameraRawExtension(name: string): boolean {
  return /\.(3fr|arw|cr[23w]|dcr|dng|erf|fff|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|rw[2l]|sr[2fw]|x3f)$/i.test(
    name,
  )
}

/** Validates the dimensions in a header. Call it before allocating the pixels. */
export function checkImageDimensions(width: number, height: number): void {
  if (!(width >= 1 && height >= 1)) throw new InputError(`its size is given as ${width}×${height} pixels`)
  if (width * height > MAX_IMAGE_PIXELS) {
    throw new InputError(
      `it has ${width}×${height} pixels, and the limit is ${MAX_IMAGE_PIXELS / 1e6} megapixels: save a smaller copy`,
    )
  }
}

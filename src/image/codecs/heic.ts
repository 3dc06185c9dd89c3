/** Decodes HEIC with libheif, which each platform loads itself. */
import { InputError } from '../../core/index.ts'
import type { Picture, Size } from '../picture.ts'
import { MAX_IMAGE_PIXELS } from './formats.ts'
import { createImageFromRgb, createImageFromRgba } from './pixels.ts'

/** An error, or an opaque pointer to pass back to libheif. */
interface LibheifResult {
  readonly code?: unknown
  readonly message?: string
}

interface DecodedImage extends LibheifResult {
  readonly image: unknown
  readonly channels: readonly (Size & { readonly stride: number; readonly data: Uint8Array })[]
}

/** The part of libheif's C interface that is used here. The package publishes no types for this entry. */
export interface Libheif {
  readonly heif_error_code: Record<'heif_error_Ok', unknown>
  readonly heif_colorspace: Record<'heif_colorspace_RGB', unknown>
  readonly heif_chroma: Record<`heif_chroma_interleaved_${'RGB' | 'RGBA'}`, unknown>
  heif_context_alloc(): unknown
  heif_context_free(context: unknown): void
  heif_context_read_from_memory(context: unknown, bytes: Uint8Array): LibheifResult
  heif_js_context_get_primary_image_handle(context: unknown): LibheifResult
  heif_image_handle_get_width(handle: unknown): number
  heif_image_handle_get_height(handle: unknown): number
  heif_image_handle_has_alpha_channel(handle: unknown): number
  heif_image_handle_release(handle: unknown): void
  heif_js_decode_image2(
    handle: unknown,
    space: unknown,
    chroma: unknown,
  ): DecodedImage | Promise<DecodedImage>
  heif_image_release(image: unknown): void
}

/** Throws if the file is truncated, since libheif would silently leave the missing tiles blank. */
export function checkHeicNotTruncated(bytes: Uint8Array): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  for (let offset = 0; offset + 16 <= bytes.length;) {
    const type = String.fromCharCode(...bytes.subarray(offset + 4, offset + 8))
    const size32 = view.getUint32(offset)
    const size = size32 === 1 ? Number(view.getBigUint64(offset + 8)) : size32 || bytes.length - offset
    if (size < 8 || offset + size > bytes.length) break
    if (type === 'mdat') return
    offset += size
  }
  throw new InputError('the HEIC file is cut off: copy it again')
}

function throwOnError<Result extends LibheifResult>(heif: Libheif, result: Result): Result {
  if (result.code && result.code !== heif.heif_error_code.heif_error_Ok) throw new Error(result.message)
  return result
}

async function decodeHandle(heif: Libheif, handle: unknown): Promise<Picture> {
  const hasAlpha = heif.heif_image_handle_has_alpha_channel(handle)
  const chroma = heif.heif_chroma[`heif_chroma_interleaved_${hasAlpha ? 'RGBA' : 'RGB'}`]
  const { image, channels } = throwOnError(
    heif,
    await heif.heif_js_decode_image2(handle, heif.heif_colorspace.heif_colorspace_RGB, chroma),
  )
  try {
    const [{ width, height, stride, data: padded }] = channels
    const rowBytes = width * (hasAlpha ? 4 : 3)
    const data = new Uint8Array(rowBytes * height)
    for (let y = 0; y < height; y++)
      data.set(padded.subarray(y * stride, y * stride + rowBytes), y * rowBytes)
    return (hasAlpha ? createImageFromRgba : createImageFromRgb)(width, height, data)
  } finally {
    heif.heif_image_release(image)
  }
}

/** Decodes the file's primary image, upright. For an image above the pixel limit, returns only its size. */
export async function decodeWithLibheif(heif: Libheif, bytes: Uint8Array): Promise<Picture | Size> {
  const context = heif.heif_context_alloc()
  let handle: LibheifResult | undefined
  try {
    throwOnError(heif, heif.heif_context_read_from_memory(context, bytes))
    handle = throwOnError(heif, heif.heif_js_context_get_primary_image_handle(context))
    const width = heif.heif_image_handle_get_width(handle)
    const height = heif.heif_image_handle_get_height(handle)
    return width * height > MAX_IMAGE_PIXELS ? { width, height } : await decodeHandle(heif, handle)
  } finally {
    if (handle) heif.heif_image_handle_release(handle)
    heif.heif_context_free(context)
  }
}

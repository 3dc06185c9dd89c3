/** Reads a photo's orientation, time and XMP, without decoding its pixels. */
import { isUtf8 } from 'node:buffer'
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { InputError, UnreadableError } from '../../core/index.ts'
import { readBytes } from '../../platform/node/index.ts'
import type { XmpDocument } from './document.ts'

const MAX_SIDECAR_BYTES = 16 * 2 ** 20

export interface PhotoMetadata {
  /** The Exif orientation, from 1 to 8. */
  readonly orientation: number
  readonly takenAt?: number
  readonly embedded?: XmpDocument
  readonly sidecar?: XmpDocument
  /** Why the sidecar could not be read. */
  readonly sidecarError?: string
}

async function parseXmp(bytes: Uint8Array): Promise<XmpDocument> {
  if (!getBOMEncoding(bytes)?.startsWith('utf-16') && !isUtf8(bytes))
    throw new InputError('its text is neither UTF-8 nor UTF-16')
  const { XmpDocument } = await import('./document.ts')
  return new XmpDocument(legacyHookDecode(bytes))
}

async function readSidecar(path: string): Promise<Pick<PhotoMetadata, 'sidecar' | 'sidecarError'>> {
  try {
    return { sidecar: await parseXmp(await readBytes(path, MAX_SIDECAR_BYTES)) }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    const { message } = error instanceof UnreadableError ? error : new UnreadableError(path, error.message)
    return { sidecarError: message }
  }
}

/** Damaged metadata inside a photo is ignored, since the user cannot be asked to repair it. */
export async function readMetadata(path: string, sidecarPath: string | undefined): Promise<PhotoMetadata> {
  const [{ default: sharp }, { default: parseExif }] = await Promise.all([
    import('sharp'),
    import('exif-reader'),
  ])
  // sharp does not read BMP or PNM, which have no metadata.
  const header = await sharp(await readBytes(path), { limitInputPixels: false, failOn: 'none' })
    .metadata()
    .catch(() => undefined)
  const exif = await Promise.try(() => header?.exif && parseExif(header.exif)).catch(() => undefined)
  // The HEIF decoder rotates the image itself and reports no orientation, but the Exif tag records that rotation.
  const orientation = (header?.format === 'heif' ? exif?.Image?.Orientation : header?.orientation) ?? 1
  return {
    orientation: orientation >= 1 && orientation <= 8 ? orientation : 1,
    takenAt: Number(exif?.Photo?.DateTimeOriginal) || undefined,
    embedded: header?.xmp?.includes('metadataworkinggroup')
      ? await parseXmp(header.xmp).catch(() => undefined)
      : undefined,
    ...(sidecarPath && (await readSidecar(sidecarPath))),
  }
}

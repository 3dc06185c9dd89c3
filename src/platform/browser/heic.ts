import { InputError } from '../../core/index.ts'
import {
  checkHeicNotTruncated,
  checkImageDimensions,
  decodeWithLibheif,
  type Libheif,
  type Picture,
} from '../../image/index.ts'
import { getExportedFileUrl, isHeicDecoderExported } from './exported-files.ts'

export const HEIC_DECODER_FILE = 'libheif.js'

let heif: Libheif | undefined

/** Decodes with libheif. Resolves to undefined if the site does not serve it. */
export async function decodeHeic(bytes: Uint8Array): Promise<Picture | undefined> {
  if (!(await isHeicDecoderExported())) return undefined
  checkHeicNotTruncated(bytes)
  const url = getExportedFileUrl(HEIC_DECODER_FILE)
  heif ??= await (await import(/* @vite-ignore */ /* webpackIgnore: true */ url)).default()
  const image = await decodeWithLibheif(heif!, bytes).catch(() => {
    throw new InputError('the HEIC file is damaged or cut off: copy it again')
  })
  checkImageDimensions(image.width, image.height)
  return image as Picture
}

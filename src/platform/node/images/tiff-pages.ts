/** Finds the full image in a TIFF container, whose first image may be a thumbnail. */
import { InputError } from '../../../core/index.ts'
import { CAMERA_RAW_REASON } from '../../../image/index.ts'

const TAG = { newSubfileType: 254, subfileType: 255, photometric: 262, subIfds: 330, dngVersion: 50_706 }
/** The photometric interpretations of sensor data: a color filter array, and linear raw. */
const RAW_PHOTOMETRICS = [32_803, 34_892]
const SHORT_TYPE = 3
const MAX_DIRECTORIES = 64
const CLASSIC_TIFF_VERSION = 42

interface ImageDirectory {
  readonly isThumbnail: boolean
  readonly isRaw: boolean
  readonly subIfdOffsets: number[]
  readonly nextOffset: number
}

export interface TiffLocation {
  readonly page?: number
  readonly tiff?: { readonly subifd: number }
}

/** Throws a RangeError if the directory is outside `view`. */
function readDirectory(view: DataView, offset: number): ImageDirectory {
  const littleEndian = view.getUint8(0) === 0x49
  const end = offset + 2 + 12 * view.getUint16(offset, littleEndian)
  const values = new Map<number, number>()
  let subIfdOffsets: number[] = []
  for (let entry = offset + 2; entry < end; entry += 12) {
    const tag = view.getUint16(entry, littleEndian)
    const isShort = view.getUint16(entry + 2, littleEndian) === SHORT_TYPE
    const value = isShort ? view.getUint16(entry + 8, littleEndian) : view.getUint32(entry + 8, littleEndian)
    values.set(tag, value)
    if (tag !== TAG.subIfds) continue
    const length = Math.min(MAX_DIRECTORIES, view.getUint32(entry + 4, littleEndian))
    subIfdOffsets =
      length === 1 ? [value] : Array.from({ length }, (_, i) => view.getUint32(value + 4 * i, littleEndian))
  }
  return {
    isThumbnail: (values.get(TAG.newSubfileType) ?? 0) % 2 === 1 || values.get(TAG.subfileType) === 2,
    isRaw: values.has(TAG.dngVersion) || RAW_PHOTOMETRICS.includes(values.get(TAG.photometric) ?? 0),
    subIfdOffsets,
    nextOffset: view.getUint32(end, littleEndian),
  }
}

/** The first pages and the first page's sub-images, up to any corrupt directory, which the decoder reports. */
function listDirectories(bytes: Uint8Array): (ImageDirectory & { location: TiffLocation })[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  const littleEndian = bytes[0] === 0x49
  const directories: ReturnType<typeof listDirectories> = []
  try {
    if (view.getUint16(2, littleEndian) !== CLASSIC_TIFF_VERSION) return []
    for (
      let page = 0, offset = view.getUint32(4, littleEndian);
      offset > 0 && page < MAX_DIRECTORIES;
      page++
    ) {
      const directory = readDirectory(view, offset)
      directories.push({ ...directory, location: { page } })
      for (const [subifd, subIfdOffset] of page === 0 ? directory.subIfdOffsets.entries() : [])
        directories.push({ ...readDirectory(view, subIfdOffset), location: { tiff: { subifd } } })
      offset = directory.nextOffset
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
  }
  return directories
}

/** The location of the first image that is not a thumbnail. Throws for a camera raw file. */
export function findFullTiffImage(bytes: Uint8Array): TiffLocation {
  const directories = listDirectories(bytes)
  const isCanonRaw = String.fromCharCode(...bytes.subarray(8, 11)) === 'CR\x02'
  if (isCanonRaw || directories.some(({ isRaw }) => isRaw)) throw new InputError(CAMERA_RAW_REASON)
  if (directories.length === 0) return {}
  const fullImage = directories.find(({ isThumbnail }) => !isThumbnail)
  if (!fullImage)
    throw new InputError('it holds only a thumbnail that can be decoded: export the full image as JPEG')
  return fullImage.location
}

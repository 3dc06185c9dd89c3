/**
 * Fast path for small 8-bit grayscale PNGs, the usual format of cropped face data sets. Setting up a sharp
 * pipeline costs more than decoding such an image with zlib.
 */
import { promisify } from 'node:util'
import { inflate } from 'node:zlib'
import type { Picture } from '../../../image/index.ts'

/** Above this pixel count, sharp's setup cost is negligible, and it does not block the main thread. */
const MAX_PIXELS = 512 * 512
/** Chunks that change neither the pixels nor their orientation. */
const IGNORABLE_CHUNK = /^(IHDR|pHYs|tIME|tEXt|bKGD|gAMA|cHRM|sRGB)$/

const inflateAsync = promisify(inflate)

/**
 * The concatenated IDAT chunks, or undefined if the file is truncated or has a chunk that needs a full
 * decoder.
 */
function readImageData(file: Buffer): Buffer | undefined {
  const parts: Buffer[] = []
  for (let offset = 8; offset + 12 <= file.length; offset += 12 + file.readUInt32BE(offset)) {
    const type = file.toString('latin1', offset + 4, offset + 8)
    if (type === 'IEND') return Buffer.concat(parts)
    if (type === 'IDAT') parts.push(file.subarray(offset + 8, offset + 8 + file.readUInt32BE(offset)))
    else if (!IGNORABLE_CHUNK.test(type)) break
  }
  return undefined
}

/**
 * The Paeth predictor: the neighbor nearest to left + up − corner. Branchless, since branches on noisy pixels
 * mispredict.
 */
function predictPaeth(left: number, up: number, corner: number): number {
  const threshold = 3 * corner - left - up
  const swap = (up - left) & ((up - left) >> 31)
  const low = left + swap
  const high = up - swap
  const notHigh = corner + ((low - corner) & ((high - threshold - 1) >> 31))
  return notHigh + ((high - notHigh) & ((threshold - low - 1) >> 31))
}

/**
 * Reverses PNG filtering. Each scanline holds its filter type, then the differences from that filter's
 * prediction.
 */
function unfilterScanlines(scanlines: Uint8Array, width: number, height: number): Uint8Array | undefined {
  const data = new Uint8Array(width * height)
  let previousRow = new Uint8Array(width)
  for (let y = 0; y < height; y++) {
    const filter = scanlines[y * (width + 1)]
    const row = data.subarray(y * width, (y + 1) * width)
    row.set(scanlines.subarray(y * (width + 1) + 1, (y + 1) * (width + 1)))
    let left = 0
    if (filter === 1) for (let x = 0; x < width; x++) row[x] = left = (row[x] + left) & 255
    else if (filter === 2) for (let x = 0; x < width; x++) row[x] += previousRow[x]
    else if (filter === 3)
      for (let x = 0; x < width; x++) row[x] = left = (row[x] + ((left + previousRow[x]) >> 1)) & 255
    else if (filter === 4) {
      for (let x = 0, corner = 0; x < width; corner = previousRow[x++]) {
        row[x] = left = (row[x] + predictPaeth(left, previousRow[x], corner)) & 255
      }
    } else if (filter !== 0) return undefined
    previousRow = row
  }
  return data
}

/**
 * Decodes a small 8-bit grayscale PNG. Returns undefined for any other file, including a corrupt one, which
 * sharp then handles.
 */
export async function decodeGrayPng(bytes: Uint8Array): Promise<Picture | undefined> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  // Bit depth 8, grayscale, standard compression and filtering, not interlaced.
  if (file.toString('latin1', 24, 29) !== '\x08\0\0\0\0') return undefined
  const [width, height] = [file.readUInt32BE(16), file.readUInt32BE(20)]
  const stream = width * height > 0 && width * height <= MAX_PIXELS && readImageData(file)
  if (!stream) return undefined
  const size = (width + 1) * height
  // With spare room in the output chunk, zlib finishes in one thread pool round trip.
  const scanlines = await inflateAsync(stream, { chunkSize: size + 64, maxOutputLength: size }).catch(
    () => undefined,
  )
  const data = scanlines?.length === size && unfilterScanlines(scanlines, width, height)
  return data ? { width, height, channels: 1, data } : undefined
}

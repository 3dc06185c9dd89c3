/** Completes a JPEG that has all of its scans but no end-of-image marker, as some phones write. */

const MARKER = { progressiveFrame: 0xc2, startOfScan: 0xda, endOfImage: 0xd9 }
const COEFFICIENTS_PER_BLOCK = 64

const MIN_PADDING_BYTES = 4

const isFrameMarker = (marker: number): boolean => marker >= 0xc0 && marker <= 0xc2
/** A stuffed zero, a fill byte or a restart marker, none of which starts a segment. */
const isInsideScan = (marker: number): boolean => marker === 0 || marker === 0xff || (marker & 0xf8) === 0xd0

/** Removes trailing zeros, such as an interrupted copy leaves, because they would be decoded as pixels. */
function trimPadding(bytes: Uint8Array): Uint8Array {
  const lastIndex = bytes.findLastIndex((byte) => byte !== 0)
  const length = lastIndex + (bytes[lastIndex] === 0xff ? 2 : 1)
  return bytes.length - length >= MIN_PADDING_BYTES ? bytes.subarray(0, length) : bytes
}

/**
 * Returns a copy of `original` with the marker appended, or undefined if it has one or if a scan is missing. The
 * decoder detects a truncated scan, but accepts a progressive file that ends between two scans.
 */
export function appendEndOfImage(original: Uint8Array): Uint8Array | undefined {
  const bytes = trimPadding(original)
  if (bytes.at(-2) === 0xff && bytes.at(-1) === MARKER.endOfImage) return undefined
  const file = Buffer.concat([bytes, Buffer.of(0xff, MARKER.endOfImage)])
  let isProgressive = false
  let missingCoefficientCount = Number.NaN
  for (let offset = 2; (offset = file.indexOf(0xff, offset)) >= 0;) {
    const marker = file[++offset]
    if (isInsideScan(marker)) continue
    if (marker === MARKER.endOfImage)
      return offset >= bytes.length && missingCoefficientCount === 0 ? file : undefined
    const start = offset + 1
    offset = start + file.readUInt16BE(start)
    if (offset > bytes.length) return undefined
    if (isFrameMarker(marker)) {
      isProgressive = marker === MARKER.progressiveFrame
      missingCoefficientCount = COEFFICIENTS_PER_BLOCK * file[start + 7]
    } else if (marker === MARKER.startOfScan) {
      // Phones write invalid values here in sequential files. The decoder reports only its first warning, so a
      // warning about them would hide one about truncation.
      if (!isProgressive) file.set([0, COEFFICIENTS_PER_BLOCK - 1, 0], offset - 3)
      const [firstIndex, lastIndex, approximation] = file.subarray(offset - 3, offset)
      const isFinalPass = (approximation & 0x0f) === 0
      if (isFinalPass) missingCoefficientCount -= file[start + 2] * (lastIndex - firstIndex + 1)
    }
  }
  return undefined
}

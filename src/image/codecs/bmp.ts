/**
 * Decoder for Windows and OS/2 bitmaps, which sharp does not read. bmp-ts is not used: it is several times
 * slower, darkens 16-bit color, and returns a black image when a newer header leaves its masks unused.
 */
import { InputError } from '../../core/index.ts'
import type { Picture } from '../picture.ts'
import { type Bitmap, parseBmpHeader } from './bmp-header.ts'
import { checkImageDimensions } from './formats.ts'
import { createImageFromRgb, createImageFromRgba } from './pixels.ts'

const MAX_SKIPPED_PIXELS = 1 << 22

const createTruncatedError = (): InputError => new InputError('the BMP file is cut off: copy it again')
const getStride = ({ width, bitsPerPixel }: Bitmap): number => 4 * Math.ceil((width * bitsPerPixel) / 32)
const getStoredRow = ({ height, topDown }: Bitmap, y: number): number => (topDown ? y : height - 1 - y)

/** Reads value `index` of a sequence of `bits`-bit values (1, 2, 4 or 8) that starts at byte `offset`. */
const readPackedValue = (bytes: Uint8Array, offset: number, index: number, bits: number): number =>
  (bytes[offset + ((index * bits) >> 3)] >> (8 - bits - ((index * bits) & 7))) & ((1 << bits) - 1)

function readUncompressedIndices(bitmap: Bitmap): Uint8Array {
  const { width, height, bitsPerPixel, body } = bitmap
  const indices = new Uint8Array(width * height)
  for (let y = 0; y < height; y++) {
    const sourceOffset = getStoredRow(bitmap, y) * getStride(bitmap)
    if (bitsPerPixel === 8) indices.set(body.subarray(sourceOffset, sourceOffset + width), y * width)
    else
      for (let x = 0; x < width; x++)
        indices[y * width + x] = readPackedValue(body, sourceOffset, x, bitsPerPixel)
  }
  return indices
}

/** Each code is a count and a value to repeat, or a zero and then an escape or a count of literal values. */
function readRunLengthIndices(bitmap: Bitmap): Uint8Array {
  const { width, height, bitsPerPixel, body } = bitmap
  const [END_OF_LINE, END_OF_BITMAP, DELTA] = [0, 1, 2]
  // Two bytes encode at most 255 pixels. Delta codes may skip more, but a tiny file must not cause a huge
  // allocation.
  if (width * height > MAX_SKIPPED_PIXELS + 128 * body.length) throw createTruncatedError()
  const indices = new Uint8Array(width * height)
  for (let offset = 0, x = 0, y = 0; y < height;) {
    const [count, value] = [body[offset++], body[offset++]]
    const isLiteral = count === 0 && value > DELTA
    const operandBytes = isLiteral
      ? 2 * Math.ceil((value * bitsPerPixel) / 16)
      : count === 0 && value === DELTA
        ? 2
        : 0
    if (offset + operandBytes > body.length) throw createTruncatedError()
    if (count > 0 || isLiteral) {
      for (let i = 0; i < (count || value) && x < width; i++, x++) {
        const index = isLiteral
          ? readPackedValue(body, offset, i, bitsPerPixel)
          : readPackedValue(body, offset - 1, i % (8 / bitsPerPixel), bitsPerPixel)
        indices[getStoredRow(bitmap, y) * width + x] = index
      }
    } else if (value === END_OF_BITMAP) break
    else if (value === END_OF_LINE) [x, y] = [0, y + 1]
    else [x, y] = [x + body[offset], y + body[offset + 1]]
    offset += operandBytes
  }
  return indices
}

function applyPalette({ width, height, palette }: Bitmap, indices: Uint8Array): Picture {
  const paletteImage = createImageFromRgb(256, 1, palette)
  if (paletteImage.channels === 1) {
    for (let i = 0; i < indices.length; i++) indices[i] = paletteImage.data[indices[i]]
    return { width, height, channels: 1, data: indices }
  }
  const data = new Uint8Array(3 * indices.length)
  for (let i = 0; i < indices.length; i++) {
    for (let c = 0; c < 3; c++) data[3 * i + c] = palette[3 * indices[i] + c]
  }
  return createImageFromRgb(width, height, data)
}

function decodeBgr(bitmap: Bitmap): Picture {
  const { width, height, body } = bitmap
  const bytesPerPixel = bitmap.bitsPerPixel >> 3
  const data = new Uint8Array(3 * width * height)
  for (let y = 0, targetOffset = 0; y < height; y++) {
    let sourceOffset = getStoredRow(bitmap, y) * getStride(bitmap)
    for (
      const end = targetOffset + 3 * width;
      targetOffset < end;
      sourceOffset += bytesPerPixel, targetOffset += 3
    ) {
      data[targetOffset] = body[sourceOffset + 2]
      data[targetOffset + 1] = body[sourceOffset + 1]
      data[targetOffset + 2] = body[sourceOffset]
    }
  }
  return createImageFromRgb(width, height, data)
}

/** Decodes 16- or 32-bit pixels, in which each of `masks` selects one channel's bits. */
function decodeBitFields(bitmap: Bitmap, masks: readonly number[]): Picture {
  const { width, height, bitsPerPixel, body } = bitmap
  const view = new DataView(body.buffer, body.byteOffset, body.length)
  const rgba = new Uint8Array(4 * width * height)
  for (const [channel, mask] of masks.entries()) {
    const scale = 255 / mask
    let usedBits = 0
    for (let y = 0, targetOffset = channel; y < height; y++) {
      const sourceOffset = getStoredRow(bitmap, y) * getStride(bitmap)
      for (let x = 0; x < width; x++, targetOffset += 4) {
        const pixel =
          bitsPerPixel === 16
            ? view.getUint16(sourceOffset + 2 * x, true)
            : view.getUint32(sourceOffset + 4 * x, true)
        rgba[targetOffset] = ((pixel & mask) >>> 0) * scale + 0.5
        usedBits |= pixel & mask
      }
    }
    // Encoders without alpha support leave the channel at zero, which then means opaque.
    if (channel === 3 && !usedBits)
      for (let targetOffset = 3; targetOffset < rgba.length; targetOffset += 4) rgba[targetOffset] = 255
  }
  return createImageFromRgba(width, height, rgba)
}

export function decodeBmp(bytes: Uint8Array): Picture {
  const bitmap = parseBmpHeader(bytes)
  const { width, height, bitsPerPixel, body, masks } = bitmap
  checkImageDimensions(width, height)
  if (bitmap.runLength) return applyPalette(bitmap, readRunLengthIndices(bitmap))
  // The last row may lack its padding.
  if (body.length < getStride(bitmap) * (height - 1) + Math.ceil((width * bitsPerPixel) / 8))
    throw createTruncatedError()
  if (bitsPerPixel <= 8) return applyPalette(bitmap, readUncompressedIndices(bitmap))
  return masks ? decodeBitFields(bitmap, masks) : decodeBgr(bitmap)
}

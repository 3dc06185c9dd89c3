import { InputError } from '../../core/index.ts'
import type { Picture } from '../picture.ts'
import { checkImageDimensions } from './formats.ts'

const [HASH, ZERO, LF, CR] = [35, 48, 10, 13]
const TRUNCATED_MESSAGE = 'the PGM or PPM file is cut off: copy it again'

const isSpace = (byte: number): boolean => byte === 32 || (byte >= 9 && byte <= 13)
const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9

/** Reads the decimal numbers of a header or a plain raster, skipping whitespace and comments. */
class Scanner {
  offset = 2
  readonly bytes: Uint8Array

  constructor(bytes: Uint8Array) {
    this.bytes = bytes
  }

  skipComment(): void {
    const { bytes } = this
    if (bytes[this.offset] !== HASH) return
    while (this.offset < bytes.length && bytes[this.offset] !== LF && bytes[this.offset] !== CR) this.offset++
  }

  readNumber(): number {
    const { bytes } = this
    for (this.skipComment(); isSpace(bytes[this.offset]); this.skipComment()) this.offset++
    if (this.offset >= bytes.length) throw new InputError(TRUNCATED_MESSAGE)
    if (!isDigit(bytes[this.offset])) throw new InputError(`a number is expected at byte ${this.offset}`)
    let value = 0
    while (isDigit(bytes[this.offset])) value = value * 10 + bytes[this.offset++] - ZERO
    return value
  }

  /**
   * Reads `size` bytes of binary raster. Exactly one whitespace byte precedes it; further ones are pixels.
   */
  readRaster(size: number): Uint8Array {
    const { bytes } = this
    this.skipComment()
    // A header written on Windows ends in CR LF. Only the file's length distinguishes that LF from a pixel.
    const crlf =
      bytes[this.offset] === CR && bytes[this.offset + 1] === LF && bytes.length >= this.offset + 2 + size
    const start = this.offset + (crlf ? 2 : 1)
    if (start + size > bytes.length) throw new InputError(TRUNCATED_MESSAGE)
    return bytes.subarray(start, start + size)
  }
}

/** Decodes a plain or binary PGM or PPM image, scaling its maximum value to 255. */
export function decodePnm(bytes: Uint8Array): Picture {
  const magicNumber = String.fromCharCode(...bytes.subarray(0, 2))
  if (!/^P[2356]$/.test(magicNumber)) throw new InputError('it is not a PGM or PPM picture')
  const scanner = new Scanner(bytes)
  const [width, height, maxValue] = [scanner.readNumber(), scanner.readNumber(), scanner.readNumber()]
  checkImageDimensions(width, height)
  if (maxValue < 1 || maxValue > 65535) throw new InputError(`its white is ${maxValue}, outside 1 to 65535`)
  const channels = magicNumber === 'P2' || magicNumber === 'P5' ? 1 : 3
  const sampleCount = width * height * channels
  if (sampleCount > bytes.length) throw new InputError(TRUNCATED_MESSAGE)

  let readSample = (_index: number): number => scanner.readNumber()
  if (magicNumber === 'P5' || magicNumber === 'P6') {
    const raster = scanner.readRaster(maxValue > 255 ? 2 * sampleCount : sampleCount)
    if (maxValue === 255) return { width, height, channels, data: new Uint8Array(raster) }
    readSample = maxValue > 255 ? (i) => raster[2 * i] * 256 + raster[2 * i + 1] : (i) => raster[i]
  }
  const data = new Uint8Array(sampleCount)
  for (let i = 0; i < sampleCount; i++) {
    const value = readSample(i)
    if (value > maxValue) throw new InputError(`a pixel is ${value}, above the file's white of ${maxValue}`)
    data[i] = Math.round((value * 255) / maxValue)
  }
  return { width, height, channels, data }
}

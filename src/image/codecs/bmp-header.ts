import { InputError } from '../../core/index.ts'

export interface Bitmap {
  readonly width: number
  readonly height: number
  readonly topDown: boolean
  readonly bitsPerPixel: number
  readonly runLength: boolean
  /**
   * Red, green, blue and alpha bit masks. Without them, a pixel of 24 or 32 bits starts with blue, green and
   * red.
   */
  readonly masks?: readonly number[]
  /** 256 RGB colors. Entries that the file omits are black. */
  readonly palette: Uint8Array
  readonly body: Uint8Array
}

const [FILE_HEADER_BYTES, OS2_HEADER_BYTES, WINDOWS_HEADER_BYTES, ALPHA_HEADER_BYTES] = [14, 12, 40, 56]
const [BI_RGB, BI_RLE8, BI_RLE4, BI_BITFIELDS, BI_ALPHABITFIELDS] = [0, 1, 2, 3, 6]
/** The bit depths that each compression method allows. */
const BIT_DEPTHS: Record<number, number[] | undefined> = {
  [BI_RGB]: [1, 2, 4, 8, 16, 24, 32],
  [BI_RLE8]: [8],
  [BI_RLE4]: [4],
  [BI_BITFIELDS]: [16, 32],
  [BI_ALPHABITFIELDS]: [16, 32],
}

export function parseBmpHeader(bytes: Uint8Array): Bitmap {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  const createError = (problem: string): InputError => new InputError(`the BMP file ${problem}`)
  const readUint = (size: 2 | 4, offset: number): number => {
    if (offset + size > bytes.length) throw createError('is cut off: copy it again')
    return size === 2 ? view.getUint16(offset, true) : view.getUint32(offset, true)
  }
  const [pixelOffset, headerSize] = [readUint(4, 10), readUint(4, FILE_HEADER_BYTES)]
  const isOs2 = headerSize === OS2_HEADER_BYTES
  const [width, height, bitsPerPixel] = isOs2
    ? [readUint(2, 18), readUint(2, 20), readUint(2, 24)]
    : [readUint(4, 18) | 0, readUint(4, 22) | 0, readUint(2, 28)]
  const compression = headerSize < WINDOWS_HEADER_BYTES ? BI_RGB : readUint(4, 30)
  if (headerSize < OS2_HEADER_BYTES || pixelOffset < FILE_HEADER_BYTES + headerSize)
    throw createError('is damaged: copy it again')
  if (!BIT_DEPTHS[compression]?.includes(bitsPerPixel)) {
    throw createError(
      `has compression ${compression} at ${bitsPerPixel} bits a pixel, which is not supported: save it as PNG`,
    )
  }

  let masks = bitsPerPixel === 16 ? [0x7c00, 0x3e0, 0x1f, 0] : undefined
  if (compression === BI_BITFIELDS || compression === BI_ALPHABITFIELDS) {
    const hasAlpha = compression === BI_ALPHABITFIELDS || headerSize >= ALPHA_HEADER_BYTES
    masks = [readUint(4, 54), readUint(4, 58), readUint(4, 62), hasAlpha ? readUint(4, 66) : 0]
  }
  const colorTable = bytes.subarray(FILE_HEADER_BYTES + headerSize, bitsPerPixel <= 8 ? pixelOffset : 0)
  const entryBytes = isOs2 ? 3 : 4
  const palette = new Uint8Array(3 * 256)
  for (let i = 0; i < Math.min(2 ** bitsPerPixel, Math.floor(colorTable.length / entryBytes)); i++) {
    for (let c = 0; c < 3; c++) palette[3 * i + c] = colorTable[entryBytes * i + 2 - c]
  }
  const runLength = compression === BI_RLE8 || compression === BI_RLE4
  const body = bytes.subarray(pixelOffset)
  return {
    width,
    height: Math.abs(height),
    topDown: height < 0,
    bitsPerPixel,
    runLength,
    masks,
    palette,
    body,
  }
}

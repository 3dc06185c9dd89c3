/**
 * Parser for NumPy's .npy files. npyjs is not used: it rejects big-endian files, and leaves Fortran order to
 * its caller.
 */
import { UnreadableError } from '../../core/index.ts'
import type { Dense } from '../../linalg/index.ts'
import { decodeBinaryMatrix, getElementSize, isElementType } from './matrix.ts'

const decodeLatin1 = (bytes: Uint8Array): string => new TextDecoder('latin1').decode(bytes)

export const isNpy = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x93 && decodeLatin1(bytes.subarray(1, 6)) === 'NUMPY'

/** Parses an array of one or two dimensions into a row-major matrix, and takes ownership of `bytes`. */
export function parseNpy(bytes: Uint8Array, path: string): Dense {
  const createCorruptFileError = (): Error =>
    new UnreadableError(path, 'the NumPy file is damaged or cut off: save it again')
  if (bytes.length < 12) throw createCorruptFileError()
  const view = new DataView(bytes.buffer, bytes.byteOffset)
  const start = bytes[6] === 1 ? 10 + view.getUint16(8, true) : 12 + view.getUint32(8, true)
  const header = decodeLatin1(bytes.subarray(10, Math.min(start, 2 ** 16)))
  const shape = /'shape':\s*\(([\d\s,L]*)\)/.exec(header)?.[1]
  if (shape === undefined) throw createCorruptFileError()
  const [, byteOrder, type = ''] = /'descr':\s*'([<>|=])(\w\d+)'/.exec(header) ?? []
  if (!isElementType(type))
    throw new UnreadableError(path, 'it does not hold real numbers of up to 64 bits: save x.astype(float)')
  const dimensions = shape.match(/\d+/g)?.map(Number) ?? []
  if (!dimensions.every(Number.isSafeInteger)) throw createCorruptFileError()
  if (dimensions.length > 2) {
    throw new UnreadableError(
      path,
      `its shape is ${dimensions.join('×')}: save x.reshape(len(x), -1), one sample a row`,
    )
  }
  const [rows = 1, cols = 1] = dimensions
  const end = start + rows * cols * getElementSize(type)
  if (end > bytes.length) throw createCorruptFileError()
  const columnMajor = /'fortran_order':\s*True/.test(header)
  return decodeBinaryMatrix(bytes.subarray(start, end), {
    type,
    littleEndian: byteOrder !== '>',
    columnMajor,
    rows,
    cols,
  })
}

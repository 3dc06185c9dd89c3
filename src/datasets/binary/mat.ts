/**
 * Parser for MATLAB version 5 files: a header, then one tagged and optionally deflated element per variable.
 */
import { InputError, UnreadableError } from '../../core/index.ts'
import { type Dense, type Sparse, toSparse, transposeSparse } from '../../linalg/index.ts'
import { decodeBinaryMatrix, type ElementType, getElementSize } from './matrix.ts'

/**
 * Inflates a zlib stream, and throws if it is corrupt or yields more than `limit` bytes. With `partial`,
 * `bytes` is only a prefix of the stream, and the result is as much as it decodes to.
 */
export type Inflate = (bytes: Uint8Array, limit: number, partial: boolean) => Uint8Array

/** A sparse matrix that is decoded on request, since a small file can declare billions of rows. */
export interface SparseVariable {
  readonly rows: number
  readonly cols: number
  read(): Sparse
}

export interface MatFile {
  /** The real, two-dimensional numeric variables, in the element type in which they were stored. */
  readonly matrices: Map<string, Dense>
  /** The other variables, each with a description of its type, such as "a cell array". */
  readonly skipped: Map<string, string>
  /** The real sparse variables, which only tables can use. */
  readonly sparse?: Map<string, SparseVariable>
}

/** The maximum total size of a file's inflated matrices. */
const MAX_MAT_BYTES = 2 ** 30

const HEADER_BYTES = 128
const [MATRIX, COMPRESSED] = [14, 15]
const COMPLEX_FLAG = 0x800
const LOGICAL_FLAG = 0x200
const [SPARSE_CLASS, OPAQUE_CLASS] = [5, 17]
/** Deflate expands by at most this factor. */
const MAX_EXPANSION = 1032
/** A compressed prefix of this length always covers a variable's class, shape and name. */
const PEEK_BYTES = 1024

const UNSUPPORTED_CLASSES: Record<number, string> = {
  1: 'a cell array',
  2: 'a structure',
  4: 'text',
  5: 'a sparse matrix',
  16: 'a function',
}

const ELEMENT_TYPES: Record<number, ElementType | undefined> = {
  1: 'i1',
  2: 'u1',
  3: 'i2',
  4: 'u2',
  5: 'i4',
  6: 'u4',
  7: 'f4',
  9: 'f8',
  12: 'i8',
  13: 'u8',
}

const createCorruptFileError = (): InputError =>
  new InputError('the MATLAB file is damaged or cut off: copy or save it again')
const createDataView = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length)

/** A bounds-checked reader of tagged data elements. */
class ElementReader {
  offset = 0
  readonly bytes: Uint8Array
  readonly littleEndian: boolean

  constructor(bytes: Uint8Array, littleEndian: boolean) {
    this.bytes = bytes
    this.littleEndian = littleEndian
  }

  readUint32(offset: number): number {
    if (offset + 4 > this.bytes.length) throw createCorruptFileError()
    return createDataView(this.bytes).getUint32(offset, this.littleEndian)
  }

  readElement(): { type: number; body: Uint8Array } {
    // An element of up to four bytes packs its size into the upper half of its type.
    const tag = this.readUint32(this.offset)
    const isSmall = tag > 0xffff
    const type = tag & 0xffff
    const size = isSmall ? tag >>> 16 : this.readUint32(this.offset + 4)
    const start = this.offset + (isSmall ? 4 : 8)
    if (start + size > this.bytes.length || (isSmall && size > 4)) throw createCorruptFileError()
    this.offset = isSmall ? start + 4 : start + (type === COMPRESSED ? size : Math.ceil(size / 8) * 8)
    return { type, body: this.bytes.subarray(start, start + size) }
  }

  readUint32Array(): number[] {
    const { body } = this.readElement()
    if (body.length < 8 || body.length > 1024) throw createCorruptFileError()
    const bodyReader = new ElementReader(body, this.littleEndian)
    return Array.from({ length: body.length >> 2 }, (_, index) => bodyReader.readUint32(4 * index))
  }
}

function isLittleEndian(bytes: Uint8Array): boolean {
  const advice = "in MATLAB, load it and save it again with save('faces.mat', '-v7')"
  const endianIndicator = String.fromCharCode(...bytes.subarray(126, HEADER_BYTES))
  // Version 4 starts with a small integer, where later versions have text.
  if (bytes.length >= 20 && bytes.subarray(0, 4).filter((byte) => byte === 0).length >= 2) {
    throw new InputError(`it looks like a MATLAB version 4 file: ${advice}`)
  }
  if (endianIndicator !== 'IM' && endianIndicator !== 'MI') {
    if (String.fromCharCode(...bytes.subarray(0, 6)) === 'MATLAB') throw createCorruptFileError()
    throw new InputError(`it is not a MATLAB version 5 file: ${advice}`)
  }
  if (createDataView(bytes).getUint16(124, endianIndicator === 'IM') === 0x200) {
    throw new InputError(`it is a MATLAB 7.3 file, which is HDF5: ${advice}`)
  }
  return endianIndicator === 'IM'
}

/** Reads a variable's class, shape and name. `unsupported` describes its type unless it is a real matrix. */
function readVariableHeader(reader: ElementReader): {
  name: string
  rows: number
  cols: number
  flags: number
  unsupported?: string
} {
  const [flags] = reader.readUint32Array()
  const arrayClass = flags & 0xff
  const [rows = 0, cols = 0, ...extraDimensions] = arrayClass === OPAQUE_CLASS ? [] : reader.readUint32Array()
  // Dimensions are signed, and a negative one paired with a zero would pass the length check.
  if ((rows | cols) < 0) throw createCorruptFileError()
  const name = String.fromCharCode(...reader.readElement().body.subarray(0, 256))
  let unsupported: string | undefined
  if (arrayClass < 6 || arrayClass > 15) unsupported = UNSUPPORTED_CLASSES[arrayClass] ?? 'an object'
  else if (flags & COMPLEX_FLAG) unsupported = 'complex'
  else if (extraDimensions.some((size) => size !== 1))
    unsupported = `an array of ${extraDimensions.length + 2} dimensions`
  return { name, rows, cols, flags, unsupported }
}

/** MATLAB stores values in column-major order, often in a narrower type than the variable's class. */
function readValues(reader: ElementReader, rows: number, cols: number): Dense {
  const { type: code, body } = reader.readElement()
  const type = ELEMENT_TYPES[code]
  if (!type || body.length !== rows * cols * getElementSize(type)) throw createCorruptFileError()
  return decodeBinaryMatrix(body, { type, littleEndian: reader.littleEndian, columnMajor: true, rows, cols })
}

/** MATLAB stores a sparse matrix by column, which is its transpose in CSR. Its arrays may have spare capacity. */
function readSparseValues(reader: ElementReader, rows: number, cols: number, isLogical: boolean): Sparse {
  const readArray = (): Dense['data'] => {
    const { type: code, body } = reader.readElement()
    const type = ELEMENT_TYPES[code]
    if (!type || body.length % getElementSize(type) !== 0) throw createCorruptFileError()
    const length = body.length / getElementSize(type)
    return decodeBinaryMatrix(new Uint8Array(body), {
      type,
      littleEndian: reader.littleEndian,
      columnMajor: false,
      rows: 1,
      cols: length,
    }).data
  }
  const [allIndices, indptr] = [readArray(), readArray()]
  const indices = allIndices.subarray(0, indptr[cols])
  const data = isLogical ? new Uint8Array(indices.length).fill(1) : readArray().subarray(0, indices.length)
  if (data.some((value) => !Number.isFinite(value)))
    throw new InputError('its sparse matrix holds NaN or Inf: replace them, or save it as a full matrix')
  return transposeSparse(toSparse({ format: 'csr', data, indices, indptr, rows: cols, cols: rows }))
}

/** Each error message is a clause to follow the file's name. */
function readVariables(bytes: Uint8Array, path: string, inflate: Inflate): MatFile {
  const littleEndian = isLittleEndian(bytes)
  const file: Required<MatFile> = { matrices: new Map(), skipped: new Map(), sparse: new Map() }
  let totalBytes = 0
  const reserveBytes = (size: number): void => {
    totalBytes += size
    if (totalBytes <= MAX_MAT_BYTES) return
    throw new InputError(
      `its matrices take more than the limit of ${MAX_MAT_BYTES / 2 ** 30} GiB: save pixels as uint8, or fewer of them`,
    )
  }
  const inflateOrThrow: Inflate = (...parameters) => {
    try {
      return inflate(...parameters)
    } catch {
      throw createCorruptFileError()
    }
  }

  const variables = new ElementReader(bytes.subarray(HEADER_BYTES), littleEndian)
  while (variables.offset < variables.bytes.length) {
    const { type, body } = variables.readElement()
    if (type !== MATRIX && type !== COMPRESSED) throw createCorruptFileError()
    // The header alone determines whether the values are needed, and their maximum size.
    const prefix =
      type === COMPRESSED && inflateOrThrow(body.subarray(0, PEEK_BYTES), PEEK_BYTES * MAX_EXPANSION, true)
    const size = prefix ? new ElementReader(prefix, littleEndian).readUint32(4) : body.length
    if (size === 0) continue
    const reader = new ElementReader(prefix ? prefix.subarray(8) : body, littleEndian)
    const { name, rows, cols, flags, unsupported } = readVariableHeader(reader)
    const openValues = (): ElementReader => {
      const element = prefix
        ? inflateOrThrow(body, Math.min(size + 16, body.length * MAX_EXPANSION), false).subarray(8)
        : body
      return new ElementReader(element.subarray(reader.offset), littleEndian)
    }
    if (name && (flags & (0xff | COMPLEX_FLAG)) === SPARSE_CLASS) {
      const read = (): Sparse =>
        addPathToErrors(path, () => {
          reserveBytes(size)
          return readSparseValues(openValues(), rows, cols, (flags & LOGICAL_FLAG) !== 0)
        })
      file.sparse.set(name, { rows, cols, read })
    }
    // The unnamed variable holds MATLAB's internal records of functions and objects.
    if (unsupported || !name) {
      if (prefix) reserveBytes(prefix.length)
      if (unsupported && name) file.skipped.set(name, unsupported)
      continue
    }
    reserveBytes(Math.max(size, rows * cols))
    if (size > reader.offset + 16 + 8 * rows * cols) throw createCorruptFileError()
    file.matrices.set(name, readValues(openValues(), rows, cols))
  }
  return file
}

/**
 * Matches by signature or by extension, so that an older version gets an error that explains how to convert
 * it.
 */
export const isMatFile = (path: string, head: Uint8Array): boolean =>
  /\.mat$/i.test(path) || /^MATLAB \d\.\d MAT-file/.test(String.fromCharCode(...head.subarray(0, 32)))

/** Parses a MATLAB file saved with -v6 or -v7, and takes ownership of `bytes`. `name` is used in errors. */
export function parseMat(bytes: Uint8Array, name: string, inflate: Inflate): MatFile {
  return addPathToErrors(name, () => readVariables(bytes, name, inflate))
}

function addPathToErrors<T>(path: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw error instanceof InputError ? new UnreadableError(path, error.message) : error
  }
}

/** The binary container format of every saved model. docs/reference/model-file.md specifies the layout. */
import { InputError } from '../core/index.ts'

/** JSON values, infinite numbers and typed arrays, nested in any way. */
export type Fields = Readonly<Record<string, unknown>>

export const FORMAT_VERSION = 1

/** As in PNG, the high first byte and the line endings detect a file that was transferred as text. */
const MAGIC = [0x89, 0x46, 0x53, 0x50, 0x0d, 0x0a, 0x1a, 0x0a]
const OFFSETS = { version: 8, headerLength: 12, fileLength: 16, bodyCrc: 24, preambleCrc: 28, body: 32 }
const ALIGNMENT = 16
const ARRAY_TYPES = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  f32: Float32Array,
  f64: Float64Array,
}

const alignOffset = (offset: number): number => Math.ceil(offset / ALIGNMENT) * ALIGNMENT

/** Creates the error for a file that fails its checksum or whose fields are inconsistent. */
export const createCorruptModelError = (detail: string): InputError =>
  new InputError(`The model is damaged (${detail}). Restore it from a copy, or train it again.`)

/** Serializes `fields` into one checksummed buffer. `kind` identifies the model type, such as "pca". */
export function packContainer(kind: string, fields: object): Uint8Array {
  const arrays: { offset: number; bytes: Uint8Array }[] = []
  let arraysLength = 0
  const json = JSON.stringify({ kind, fields }, function (this: Fields, key: string, value: unknown) {
    // `value` has already been through toJSON, which turns a Node Buffer into a list.
    const field = this[key]
    if (typeof field === 'number' && !Number.isFinite(field)) return { $number: String(field) }
    if (!ArrayBuffer.isView(field)) return value
    const entry = Object.entries(ARRAY_TYPES).find(([, type]) => field instanceof type)
    if (!entry) throw new InputError(`Cannot save "${key}": a model holds no ${field.constructor.name}.`)
    const offset = alignOffset(arraysLength)
    arrays.push({ offset, bytes: new Uint8Array(field.buffer, field.byteOffset, field.byteLength) })
    arraysLength = offset + field.byteLength
    return { $array: entry[0], offset, length: field.byteLength / entry[1].BYTES_PER_ELEMENT }
  })
  const header = new TextEncoder().encode(json)
  const arraysStart = alignOffset(OFFSETS.body + header.length)

  const file = new Uint8Array(arraysStart + arraysLength)
  file.set(MAGIC)
  file.set(header, OFFSETS.body)
  for (const { offset, bytes } of arrays) file.set(bytes, arraysStart + offset)
  const view = new DataView(file.buffer)
  view.setUint32(OFFSETS.version, FORMAT_VERSION, true)
  view.setUint32(OFFSETS.headerLength, header.length, true)
  view.setBigUint64(OFFSETS.fileLength, BigInt(file.length), true)
  view.setUint32(OFFSETS.bodyCrc, crc32(file.subarray(OFFSETS.body)), true)
  view.setUint32(OFFSETS.preambleCrc, crc32(file.subarray(0, OFFSETS.preambleCrc)), true)
  return file
}

/**
 * Deserializes the output of `packContainer`. Arrays are views of `bytes`, which must not be modified
 * afterwards. This verifies the checksums only; the caller must validate the fields.
 */
export function readContainer(bytes: Uint8Array): { kind: string; fields: Fields } {
  const file = bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes)
  const headerEnd = OFFSETS.body + verifyContainer(file).getUint32(OFFSETS.headerLength, true)
  const arrays = file.subarray(alignOffset(headerEnd))
  let header: { kind?: unknown; fields?: unknown } | null
  try {
    const json = new TextDecoder().decode(file.subarray(OFFSETS.body, headerEnd))
    header = JSON.parse(json, (_key, value) => reviveValue(value, arrays))
  } catch (error) {
    throw error instanceof InputError ? error : createCorruptModelError('its header cannot be read')
  }
  if (typeof header?.kind !== 'string' || typeof header.fields !== 'object' || !header.fields) {
    throw createCorruptModelError('its header has no kind or no fields')
  }
  return { kind: header.kind, fields: header.fields as Fields }
}

/** The fields of `readContainer`, for a model that must be of `kind`. */
export function unpackContainer(kind: string, bytes: Uint8Array): Fields {
  const header = readContainer(bytes)
  if (header.kind !== kind) {
    throw new InputError(`This is a ${JSON.stringify(header.kind)} model, but a "${kind}" model is needed.`)
  }
  return header.fields
}

/** Throws a specific error for a foreign, truncated, corrupt or newer file. Returns a view of a valid one. */
function verifyContainer(file: Uint8Array): DataView {
  const createTruncatedError = (detail: string): InputError =>
    new InputError(`The model is cut off (${detail}). Copy it again, or train it again.`)
  if (file.subarray(0, MAGIC.length).some((byte, i) => byte !== MAGIC[i])) {
    throw new InputError('This is not a facespace model. Give a file that facespace saved.')
  }
  if (file.length < OFFSETS.body)
    throw createTruncatedError(file.length ? `only ${file.length} bytes` : 'the file is empty')

  // The preamble has its own checksum, so that a flipped bit is not reported as a newer or truncated file.
  const view = new DataView(file.buffer, file.byteOffset, file.length)
  if (view.getUint32(OFFSETS.preambleCrc, true) !== crc32(file.subarray(0, OFFSETS.preambleCrc))) {
    throw createCorruptModelError('its first bytes do not match their checksum')
  }
  const version = view.getUint32(OFFSETS.version, true)
  if (version > FORMAT_VERSION) {
    throw new InputError(
      `The model is from a newer facespace (format ${version}; this one reads ${FORMAT_VERSION}). Update facespace.`,
    )
  }
  const length = Number(view.getBigUint64(OFFSETS.fileLength, true))
  if (file.length < length) throw createTruncatedError(`${file.length} of ${length} bytes`)
  if (file.length > length) throw createCorruptModelError(`${file.length} bytes where ${length} were saved`)
  if (view.getUint32(OFFSETS.bodyCrc, true) !== crc32(file.subarray(OFFSETS.body))) {
    throw createCorruptModelError('its content does not match its checksum')
  }
  return view
}

function reviveValue(value: unknown, arrays: Uint8Array): unknown {
  if (typeof value !== 'object' || value === null) return value
  if ('$number' in value) return Number(value.$number)
  if (!('$array' in value)) return value
  const { $array, offset, length } = value as {
    $array: keyof typeof ARRAY_TYPES
    offset: number
    length: number
  }
  if (!Object.hasOwn(ARRAY_TYPES, $array)) throw createCorruptModelError('an array has an unknown type')
  const type = ARRAY_TYPES[$array]
  const isValidRange = [offset, length].every((count) => Number.isInteger(count) && count >= 0)
  if (!isValidRange || offset + length * type.BYTES_PER_ELEMENT > arrays.length) {
    throw createCorruptModelError('an array lies outside the file')
  }
  return new type(arrays.buffer as ArrayBuffer, arrays.byteOffset + offset, length)
}

let crcTables: Int32Array | undefined

/** Entry `256·k + b` is the CRC of byte b followed by k zero bytes. */
function createCrcTables(): Int32Array {
  const tables = new Int32Array(8 * 256)
  for (let byte = 0; byte < 256; byte++) {
    let crc = byte
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0)
    tables[byte] = crc
  }
  for (let i = 256; i < tables.length; i++) {
    tables[i] = (tables[i - 256] >>> 8) ^ tables[tables[i - 256] & 255]
  }
  return tables
}

/** The CRC-32 of zip and PNG, by the slicing-by-8 algorithm. */
export function crc32(bytes: Uint8Array): number {
  const table = (crcTables ??= createCrcTables())
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let crc = -1
  let i = 0
  for (const last = bytes.length - 8; i <= last; i += 8) {
    const low = crc ^ view.getInt32(i, true)
    const high = view.getInt32(i + 4, true)
    crc = table[1792 + (low & 255)] ^ table[1536 + ((low >>> 8) & 255)]
    crc ^= table[1280 + ((low >>> 16) & 255)] ^ table[1024 + (low >>> 24)]
    crc ^= table[768 + (high & 255)] ^ table[512 + ((high >>> 8) & 255)]
    crc ^= table[256 + ((high >>> 16) & 255)] ^ table[high >>> 24]
  }
  for (; i < bytes.length; i++) crc = (crc >>> 8) ^ table[(crc ^ bytes[i]) & 255]
  return ~crc >>> 0
}

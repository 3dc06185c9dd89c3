/** Writes NumPy's .npz archives, which `numpy.load` reads without pickle. */

export interface NamedArray {
  readonly data: Float32Array | Float64Array | Int32Array | readonly string[]
  /** Row-major. An empty shape is a scalar. */
  readonly shape: readonly number[]
}

const MAGIC = '\x93NUMPY\x01\x00'
const HEADER_ALIGNMENT = 64

/** NumPy stores text as fixed-length UTF-32. */
function encodeStrings(strings: readonly string[]): { descriptor: string; values: Uint32Array } {
  const codePoints = strings.map((text) => Array.from(text, (character) => character.codePointAt(0)!))
  const maxLength = codePoints.reduce((max, { length }) => Math.max(max, length), 1)
  const values = new Uint32Array(strings.length * maxLength)
  codePoints.forEach((row, index) => values.set(row, index * maxLength))
  return { descriptor: `<U${maxLength}`, values }
}

function encodeNpy({ data, shape }: NamedArray): Uint8Array {
  const { descriptor, values } =
    'BYTES_PER_ELEMENT' in data
      ? { descriptor: `<${data instanceof Int32Array ? 'i' : 'f'}${data.BYTES_PER_ELEMENT}`, values: data }
      : encodeStrings(data)
  const dimensions = shape.map((length) => `${length},`).join('')
  const dictionary = `{'descr': '${descriptor}', 'fortran_order': False, 'shape': (${dimensions})}`
  const prefixLength = MAGIC.length + 2
  const dataOffset = Math.ceil((prefixLength + dictionary.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT
  const headerLength = dataOffset - prefixLength
  const header = `${MAGIC}${String.fromCharCode(headerLength & 255, headerLength >> 8)}${dictionary.padEnd(headerLength - 1)}\n`
  const file = new Uint8Array(dataOffset + values.byteLength)
  file.set(Array.from(header, (character) => character.charCodeAt(0)))
  file.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), dataOffset)
  return file
}

export async function encodeNpz(arrays: Readonly<Record<string, NamedArray>>): Promise<Uint8Array> {
  const { zipSync } = await import('fflate')
  const entries = Object.entries(arrays).map(([name, array]) => [`${name}.npy`, encodeNpy(array)])
  return zipSync(Object.fromEntries(entries), { level: 0 })
}

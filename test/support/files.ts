import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { onTestFinished } from 'vitest'

/** Creates a temporary directory that holds `files`, and removes it after the test. */
export function createTempDirectory(files) {
  const root = mkdtempSync(join(tmpdir(), 'facespace-io-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  return root
}

/** Creates a one-pixel PGM file. */
export const createPgm = (value = 0) => Buffer.from([...Buffer.from('P5 1 1 255\n'), value])

export const MAT_STORAGE_TYPES = {
  Int8: 1,
  Uint8: 2,
  Int16: 3,
  Uint16: 4,
  Int32: 5,
  Uint32: 6,
  Float32: 7,
  Float64: 9,
  BigInt64: 12,
  BigUint64: 13,
}

/**
 * Creates a MATLAB version 5 file. Each variable is an array of rows; `shape` overrides its declared size.
 */
export function createMatFile(
  variables,
  { little = true, compress = false, type = 'Float64', kind = 6, shape } = {},
) {
  const encodeValues = (elementType, values) => {
    const size = globalThis[`${elementType}Array`].BYTES_PER_ELEMENT
    const view = new DataView(new ArrayBuffer(size * values.length))
    values.forEach((value, i) =>
      view[`set${elementType}`](i * size, elementType.startsWith('Big') ? BigInt(value) : value, little),
    )
    return Buffer.from(view.buffer)
  }
  const encodeElement = (tag, body) =>
    Buffer.concat([
      encodeValues('Uint32', [tag, body.length]),
      body,
      Buffer.alloc(tag === 15 ? 0 : -body.length & 7),
    ])
  const elements = Object.entries(variables).map(([name, rows]) => {
    const matrix = encodeElement(
      14,
      Buffer.concat([
        encodeElement(6, encodeValues('Uint32', [kind, 0])),
        encodeElement(5, encodeValues('Int32', shape ?? [rows.length, rows[0].length])),
        encodeElement(1, Buffer.from(name)),
        encodeElement(
          MAT_STORAGE_TYPES[type],
          encodeValues(
            type,
            rows[0].flatMap((_, j) => rows.map((row) => row[j])),
          ),
        ),
      ]),
    )
    return compress ? encodeElement(15, deflateSync(matrix)) : matrix
  })
  return Buffer.concat([
    Buffer.from('MATLAB 5.0 MAT-file'.padEnd(124)),
    encodeValues('Uint16', [0x100, 0x4d49]),
    ...elements,
  ])
}

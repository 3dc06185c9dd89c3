import { crc32 as zlibCrc32 } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { crc32, packContainer, unpackContainer } from '../../src/subspace/container.ts'

const fields = {
  name: '名前 é',
  threshold: Infinity,
  bytes: Uint8Array.of(1, 2, 3),
  nested: { values: Float64Array.of(0.1, -2), list: [Int16Array.of(-5), new Float32Array(0), null] },
}
const file = packContainer('test', fields)

/** Returns a copy of `file` with `edit` applied and both checksums recomputed. */
function editWithValidChecksums(edit) {
  const copy = Buffer.from(file)
  edit(copy)
  copy.writeUInt32LE(crc32(copy.subarray(32)), 24)
  copy.writeUInt32LE(crc32(copy.subarray(0, 28)), 28)
  return copy
}

it('returns what was packed, with arrays as views of the file', () => {
  const loaded = unpackContainer('test', file)
  expect(loaded).toEqual(fields)
  expect(loaded.nested.values.buffer).toBe(file.buffer)
})

it('reads a file at any offset in its buffer', () => {
  const shifted = Buffer.concat([Buffer.alloc(3), file]).subarray(3)
  expect(unpackContainer('test', shifted)).toEqual(fields)
})

it('packs a Buffer as bytes', () => {
  expect(unpackContainer('test', packContainer('test', { bytes: Buffer.from([7, 8]) }))).toEqual({
    bytes: Uint8Array.of(7, 8),
  })
})

it('computes the same CRC-32 as zlib', async () => {
  const matchesZlib = (bytes) => crc32(bytes) === zlibCrc32(bytes)
  await fc.assert(fc.property(fc.uint8Array({ maxLength: 200, size: 'max' }), matchesZlib), { seed: 1 })
})

it('reports a truncated file at every length', () => {
  for (let length = 0; length < file.length; length++) {
    expect(() => unpackContainer('test', file.subarray(0, length))).toThrow(/cut off/)
  }
})

it('reports a corrupt file if any byte after the magic number changes, or bytes are appended', () => {
  for (let index = 8; index < file.length; index++) {
    expect(() => unpackContainer('test', file.with(index, file[index] ^ 4))).toThrow(/damaged/)
  }
  expect(() => unpackContainer('test', Uint8Array.of(...file, 0))).toThrow(/damaged/)
})

it('distinguishes foreign files, newer formats and other kinds', () => {
  expect(() => unpackContainer('test', Buffer.from('%YAML:1.0'))).toThrow(/not a facespace model/)
  const newer = editWithValidChecksums((copy) => copy.writeUInt32LE(2, 8))
  expect(() => unpackContainer('test', newer)).toThrow(/newer facespace/)
  expect(() => unpackContainer('pca', file)).toThrow(/"test" model, but a "pca" model/)
})

it.each([
  ['"length":2', '"length":9', /outside the file/],
  ['"f64"', '"f65"', /unknown type/],
  ['{"kind"', '["kind"', /header cannot be read/],
])('rejects a header in which %s is replaced by %s', (before, after, message) => {
  const corrupt = editWithValidChecksums((copy) => copy.write(after, copy.indexOf(before)))
  expect(() => unpackContainer('test', corrupt)).toThrow(message)
})

import { ok } from 'node:assert'
import { parseMat } from '../../src/datasets/binary/mat.ts'
import { parseNpy } from '../../src/datasets/binary/npy.ts'
import { extractMatFaces } from '../../src/datasets/mat-faces.ts'
import type { Dense } from '../../src/linalg/matrix.ts'
import { inflateWithZlib } from '../../src/platform/node/datasets/mat.ts'
import { assertValidImage, deflate } from './images.ts'
import type { FuzzTarget } from './mutator.ts'

function assertValidShape({ data, rows, cols }: Dense, maxDimension: number): true {
  ok(data.length === rows * cols, 'the matrix does not fill its shape')
  ok(Math.max(rows, cols) <= maxDimension, 'the matrix has a side that its format does not allow')
  return true
}

/** MATLAB's storage types, each with its size in bytes. */
const STORAGE_TYPES = Object.entries({ 1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8 })

export const mat: FuzzTarget = {
  createMutant(mutator) {
    const [littleEndian, compress, rows] = [
      mutator.nextBoolean(0.7),
      mutator.nextBoolean(0.4),
      mutator.nextInteger(4),
    ]
    const encodeWords = (...values: number[]): Buffer =>
      Buffer.concat(values.map((value) => mutator.encodeUint32(value, littleEndian)))
    const encodeElement = (type: number, body: Buffer): Buffer => {
      const size = mutator.nextBoolean(0.3) ? mutator.mutateField(body.length) : body.length
      const small = body.length > 0 && body.length <= 4
      const tag = small ? encodeWords((size << 16) | type) : encodeWords(type, size)
      return Buffer.concat([tag, body, Buffer.alloc(type === 15 ? 0 : -(tag.length + body.length) & 7)])
    }
    const encodeVariable = (name: string, cols: number): Buffer => {
      const [type, size] = mutator.pick(STORAGE_TYPES)
      const parts = [
        encodeElement(
          6,
          encodeWords(mutator.nextBoolean(0.9) ? 6 : mutator.nextInteger(19) | mutator.pick([0, 0x800]), 0),
        ),
        encodeElement(
          5,
          encodeWords(
            mutator.mutateField(rows),
            mutator.mutateField(cols),
            ...(mutator.nextBoolean(0.1) ? [mutator.nextInteger(3)] : []),
          ),
        ),
        encodeElement(1, Buffer.from(name)),
        encodeElement(Number(type), mutator.nextBytes(rows * cols * size)),
      ]
      const matrix = encodeElement(14, mutator.corruptBytes(Buffer.concat(parts), 0.25))
      return compress ? encodeElement(15, mutator.corruptBytes(deflate(matrix), 0.1)) : matrix
    }
    const header = Buffer.from('MATLAB 5.0 MAT-file'.padEnd(124) + (littleEndian ? '\0\x01IM' : '\x01\0MI'))
    return mutator.corruptBytes(
      Buffer.concat([header, encodeVariable('fea', mutator.pick([1, 4, 4, 0])), encodeVariable('gnd', 1)]),
      0.25,
    )
  },
  read(bytes) {
    const file = parseMat(bytes, 'mutant.mat', inflateWithZlib)
    for (const matrix of file.matrices.values()) assertValidShape(matrix, 2 ** 31 - 1)
    return extractMatFaces(file, 'mutant.mat').every((face) => assertValidImage(face.getImage()))
  },
}

export const npy: FuzzTarget = {
  createMutant(mutator) {
    const type = mutator.pick(['b1', 'u1', 'i1', 'u2', 'i2', 'u4', 'i4', 'u8', 'i8', 'f2', 'f4', 'f8'])
    const dimensions = Array.from({ length: mutator.pick([0, 1, 2, 2, 2, 3]) }, () => mutator.nextInteger(4))
    const shape = dimensions.map((dimension) => mutator.mutateDecimal(dimension)).join(', ')
    const text = `{'descr': '${mutator.pick(['<', '>', '|'])}${type}', 'fortran_order': ${mutator.pick(['True', 'False'])}, 'shape': (${shape}), }\n`
    const [header, version] = [mutator.corruptBytes(Buffer.from(text), 0.3), mutator.pick([1, 1, 2, 3])]
    const file = Buffer.concat([
      Buffer.from(`\x93NUMPY${String.fromCharCode(version)}\0`, 'latin1'),
      mutator.encodeUint32(mutator.mutateField(header.length), true).subarray(0, version === 1 ? 2 : 4),
      header,
      mutator.nextBytes(dimensions.reduce((size, dimension) => size * dimension, Number(type[1]))),
    ])
    return mutator.corruptBytes(file, 0.6)
  },
  read: (bytes) => assertValidShape(parseNpy(bytes, 'mutant.npy'), Number.MAX_SAFE_INTEGER),
}

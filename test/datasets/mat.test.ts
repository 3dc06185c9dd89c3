import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InputError } from '../../src/core/errors.ts'
import { parseMat } from '../../src/datasets/binary/mat.ts'
import { inflateWithZlib, readMat } from '../../src/platform/node/datasets/mat.ts'
import { openDataset } from '../../src/platform/node/datasets/open.ts'
import { createMatFile, createTempDirectory, MAT_STORAGE_TYPES } from '../support/files.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const writeMatFile = (bytes) => join(createTempDirectory({ 'faces.mat': bytes }), 'faces.mat')
const x = [
  [1, 2, 3],
  [4, 5, 6],
]

describe('the MATLAB reader', () => {
  it.each(Object.keys(MAT_STORAGE_TYPES))(
    'reads %s in either byte order, compressed or not',
    async (type) => {
      const data = globalThis[`${type.startsWith('Big') ? 'Float64' : type}Array`].from(x.flat())
      for (const littleEndian of [true, false]) {
        for (const compress of [true, false]) {
          const matrices = await readMat(
            writeMatFile(createMatFile({ first: [[9]], x }, { little: littleEndian, compress, type })),
          )
          expect(matrices.get('x')).toEqual({ data, rows: 2, cols: 3 })
        }
      }
    },
  )

  it.each([
    [[2, 4], /damaged/],
    [[1, 1], /damaged/],
    [[100000, 100000], /limit of 1 GiB/],
  ])('rejects six values declared as %j', (shape, message) =>
    expect(readMat(writeMatFile(createMatFile({ x }, { shape, compress: true })))).rejects.toThrow(message),
  )

  it('stops inflating a variable that is larger than its shape allows', () => {
    const file = createMatFile(
      { x: [Array.from({ length: 300000 }, () => 0)] },
      { shape: [1, 1], compress: true },
    )
    const requests = []
    const recordingInflate = (bytes, limit, partial) => (
      requests.push(partial),
      inflateWithZlib(bytes, limit, partial)
    )
    expect(() => parseMat(file, 'x.mat', recordingInflate)).toThrow(/damaged/)
    expect(requests).toEqual([true])
  })

  it('returns matrices of the declared shape or throws an InputError for any corruption', async () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 })
    await fc.assert(
      fc.property(fc.boolean(), edits, fc.nat(20), (compress, changes, truncatedBytes) => {
        const file = createMatFile({ x, y: x }, { compress })
        for (const [offset, value] of changes) file[124 + (offset % (file.length - 124))] = value
        try {
          const { matrices } = parseMat(
            file.subarray(0, file.length - (truncatedBytes > 10 ? 0 : truncatedBytes)),
            'x.mat',
            inflateWithZlib,
          )
          return [...matrices.values()].every(({ data, rows, cols }) => data.length === rows * cols)
        } catch (error) {
          return error instanceof InputError
        }
      }),
      { seed: 1, numRuns: 1000 },
    )
  })
})

describe('a MATLAB data set', () => {
  it.each([1, 1 / 255, 257, 16, 1 / 5000])('reads column-major pixels scaled by %d', async (scale) => {
    const fea = [
      [0, 10, 20, 30],
      [255, 0, 0, 0],
    ].map((row) => row.map((value) => value * scale))
    const path = writeMatFile(createMatFile({ fea, gnd: [[7], [8]] }))
    const { samples, cropped } = await openDataset(path)
    expect([cropped, samples[1].name, samples[1].label]).toEqual([true, `${path}#2`, '8'])
    expect(await samples[0].read()).toEqual({
      width: 2,
      height: 2,
      channels: 1,
      data: Uint8Array.of(0, 20, 10, 30),
    })
  })

  it.each([
    [{ fea: x, gnd: [[1, 2]] }, {}, /3 values, which is not a square/],
    [{ fea: x, gnd: [[1, 2, 3]] }, {}, /Transpose/],
    [{ x }, {}, /no "fea"; the file holds x \(2×3\)/],
    [{ fea: x }, { kind: 1 }, /"fea" is a cell array/],
    [{ fea: [[1], [NaN]], gnd: [[1, 2]] }, {}, /NaN at row 2, column 1/],
  ])('rejects an invalid file with the cause (%#)', (variables, options, message) =>
    expect(openDataset(writeMatFile(createMatFile(variables, options)))).rejects.toThrow(message),
  )
})

describe.skipIf(noSharedData)('files saved by MATLAB', () => {
  const getSciPyFile = (name) => getSharedDataPath('formats', 'mat-scipy', `${name}.mat`)

  it.each(['6.1_SOL2', '6.5.1_GLNX86', '7.1_GLNX86', '7.4_GLNX86'])('reads version %s', async (version) => {
    const { data, rows } = (await readMat(getSciPyFile(`testmatrix_${version}`))).get('testmatrix')
    expect([rows, ...data]).toEqual([3, 1, 2, 3, 4, 5, 2, 0, 0, 0, 0, 3, 0, 0, 0, 0])
  })

  it.each([
    ['testhdf5_7.4_GLNX86', /7\.3 file.*'-v7'/],
    ['testmatrix_4.2c_SOL2', /version 4 file.*'-v7'/],
  ])('explains how to convert %s', (name, message) =>
    expect(readMat(getSciPyFile(name))).rejects.toThrow(message),
  )
})

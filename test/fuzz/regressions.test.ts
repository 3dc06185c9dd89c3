import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { unzipSync, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { parseMat } from '../../src/datasets/binary/mat.ts'
import { parseNpy } from '../../src/datasets/binary/npy.ts'
import { extractMatFaces } from '../../src/datasets/mat-faces.ts'
import { readTable } from '../../src/platform/node/datasets/table.ts'
import { unpackModel } from '../../src/recognition/model/serialization.ts'
import { packContainer, unpackContainer } from '../../src/subspace/container.ts'
import { readFixture } from '../fixtures/models.ts'
import { createMatFile, createTempDirectory } from '../support/files.ts'

function createNpyFile(shape, body = Buffer.alloc(0)) {
  const header = `{'descr': '|u1', 'fortran_order': False, 'shape': (${shape}), }\n`
  const length = Buffer.from(Uint16Array.of(header.length).buffer)
  return Buffer.concat([Buffer.from('\x93NUMPY\x01\0', 'latin1'), length, Buffer.from(header), body])
}

describe('an empty matrix', () => {
  const readMatShape = (shape) =>
    parseMat(createMatFile({ x: [[]] }, { shape }), 'x.mat', null).matrices.get('x')
  const readNpyShape = (shape) => parseNpy(createNpyFile(shape), 'x.npy')

  it('may have one large dimension', () => {
    for (const read of [readMatShape, readNpyShape])
      expect(read([1e9, 0])).toMatchObject({ rows: 1e9, cols: 0 })
  })

  it('is rejected if its other dimension is invalid', () => {
    for (const shape of [
      [-1, 0],
      [0, -1],
    ])
      expect(() => readMatShape(shape)).toThrow(/damaged/)
    for (const digits of [20, 400]) expect(() => readNpyShape([0, '9'.repeat(digits)])).toThrow(/damaged/)
  })
})

describe('a matrix with too many rows or columns', () => {
  it('is rejected as a face data set', () => {
    const column = { data: new Uint8Array(2_000_001), rows: 2_000_001, cols: 1 }
    const matrices = new Map(Object.entries({ fea: column, gnd: column }))
    expect(() => extractMatFaces({ matrices, skipped: new Map() }, 'x.mat')).toThrow(
      /limit of 2000000 pictures/,
    )
  })

  it('is rejected as a table', async () => {
    const directory = createTempDirectory({
      'x.npy': createNpyFile([1, 10_000_001], Buffer.alloc(10_000_001)),
    })
    await expect(readTable(join(directory, 'x.npy'))).rejects.toThrow(/10000001 columns, more than the limit/)
  })
})

describe('a model with a valid checksum', () => {
  it.each([
    ['calibration.falseAccept', 0],
    ['calibration.falseAccept', Number.MIN_VALUE],
    ['calibration.nearest.picturesEach', 0],
    ['calibration.mean.picturesEach', 1e-320],
    ['calibration.nearest.trained.rate', 0],
    ['calibration.nearest.added.steepness', 0],
    ['learned.space.totalVariance', 0],
    ['learned.space.variances.0', -1],
  ])('is rejected if %s is %d', (path, value) => {
    const fields = unpackContainer('faces', readFixture('eigenfaces.model'))
    const keys = path.split('.')
    keys.slice(0, -1).reduce((group, key) => group[key], fields)[keys.at(-1)] = value
    expect(() => unpackModel(packContainer('faces', fields))).toThrow(/damaged/)
  })
})

describe('a workbook with one distant cell', () => {
  function readWorkbook(lastRow) {
    const members = unzipSync(readFileSync(new URL('../fixtures/tables/workbook.xlsx', import.meta.url)))
    const rows = [1, 2].map((r) => `<row r="${r}"><c r="A${r}"><v>${r}</v></c></row>`).join('')
    for (const name of Object.keys(members).filter((member) => member.startsWith('xl/worksheets/sheet')))
      members[name] = Buffer.from(`<worksheet><sheetData>${rows}${lastRow}</sheetData></worksheet>`)
    return readTable(join(createTempDirectory({ 'x.xlsx': zipSync(members) }), 'x.xlsx'))
  }

  it('is rejected if that cell has a value, or is past the last row of Excel', async () => {
    await expect(readWorkbook('<row r="9999"><c s="0" r="XFD9999"><v>1</v></c></row>')).rejects.toThrow(
      /A1:XFD9999/,
    )
    await expect(readWorkbook('<row r="999999999"/>')).rejects.toThrow(/row 999999999/)
  })

  it('is read if that cell only has a style', async () => {
    const { matrix } = await readWorkbook(
      '<row r="9999"><c r="XFC9999" s="0"></c><c r="XFD9999" s="0"/></row>',
    )
    expect([...matrix.data]).toEqual([1, 2])
  })
})

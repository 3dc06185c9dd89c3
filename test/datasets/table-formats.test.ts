/** The files in test/fixtures/tables were written by openpyxl, PyArrow, NumPy and SciPy. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { Matrix } from '../../src/linalg/index.ts'
import { readSparseTable, readTable } from '../../src/platform/node/datasets/table.ts'
import { createTempDirectory } from '../support/files.ts'

const getFixturePath = (name) => join(import.meta.dirname, '../fixtures/tables', name)
const readContent = (content, options = {}) =>
  readTable(join(createTempDirectory({ table: content }), 'table'), options)
const readRows = async (content, options = {}) => (await readContent(content, options)).matrix.toArray()
const MOSTLY_ZERO = [
  [0, 1.5, 0, 0],
  [2, 0, 0, -3],
  [0, 0, 0, 4],
]

describe('a table format', () => {
  it.each(['workbook.xlsx', 'snappy.parquet', 'zstd.parquet'])(
    '%s keeps numbers, dates, booleans and empty cells',
    async (name) => {
      const { matrix, columns, text } = await readTable(getFixturePath(name), {
        allowMissing: true,
        categorical: ['ok'],
      })
      expect(columns).toEqual(['x', 'y', 'ok'])
      expect(matrix).toEqual(new Matrix(3, 3, Float64Array.of(1.234, 3, 1, NaN, -4, 0, 7, 9, 1)))
      expect(text.map(({ values }) => values[0])).toEqual(['Ann', '2024-01-01'])
    },
  )

  it('reads the requested sheet, and says when it chose one', async () => {
    const readSheet = (sheet) => readTable(getFixturePath('workbook.xlsx'), { sheet, allowMissing: true })
    expect((await readSheet(undefined)).notes[0]).toMatch(/sheet "Data".*"Other"/)
    expect([...(await readSheet('other')).matrix.data]).toEqual([1, NaN, 2, NaN, 3, 5])
    await expect(readSheet('third')).rejects.toThrow(/no sheet "third"/)
  })

  it.each(['arrays.npz', 'csr.npz', 'csc.npz', 'sparse.mat', 'sparse.mtx'])(
    '%s gives a Matrix',
    async (name) => {
      expect((await readTable(getFixturePath(name))).matrix.toArray()).toEqual(MOSTLY_ZERO)
    },
  )

  it('stays sparse with labels and selected columns', async () => {
    const { matrix, labels } = await readSparseTable(getFixturePath('sparse.mat'), { columns: ['2-4'] })
    expect([[...matrix.data], [...matrix.indices], [...matrix.indptr], labels.values]).toEqual([
      [1.5, -3, 4],
      [0, 2, 2],
      [0, 1, 2, 3],
      ['7', '8', '7'],
    ])
  })

  it.each([
    [
      'coordinate pattern symmetric\r\n% note\r\n\r\n2 2 2\r\n2 1\r\n2 2\r\n',
      [
        [0, 1],
        [1, 1],
      ],
    ],
    [
      'coordinate integer skew-symmetric\n2 2 1\n2 1 3',
      [
        [0, -3],
        [3, 0],
      ],
    ],
    [
      'array real general\n2 2\n1\n2\n3\n4e0\n',
      [
        [1, 3],
        [2, 4],
      ],
    ],
    [
      'array real symmetric\n2 2\n1\n2\n3\n',
      [
        [1, 2],
        [2, 3],
      ],
    ],
  ])('reads Matrix Market %j', async (body, expected) =>
    expect(await readRows(`%%MatrixMarket matrix ${body}`)).toEqual(expected),
  )

  it.each([
    ['2 2 2\n1 1 5', /cut off after 1 of 2/],
    ['2 2 1\n0 1 5', /line 3: expected a row from 1 to 2/],
    ['2 2 1\n1 1 x', /line 3: expected 3 finite/],
    ['999999999 2 0', /more than the limit/],
    ['1000000 1000000 0', /would be a dense/],
  ])('rejects the Matrix Market body %j', (body, message) =>
    expect(readRows(`%%MatrixMarket matrix coordinate real general\n${body}`)).rejects.toThrow(message),
  )

  it('is decompressed from gzip', async () => {
    const file = gzipSync('a,b\n1,5\n3,2\n')
    expect(await readRows(file)).toEqual([
      [1, 5],
      [3, 2],
    ])
    await expect(readRows(file.subarray(0, -9))).rejects.toThrow(/gzip file is damaged/)
  })

  it.each(['workbook.xlsx', 'snappy.parquet', 'csr.npz', 'sparse.mat'])(
    '%s is rejected when cut off',
    (name) =>
      expect(readRows(readFileSync(getFixturePath(name)).subarray(0, -40))).rejects.toThrow(
        /damaged or cut off/,
      ),
  )
})

describe('missing values', () => {
  it('are NaN on request, and count as nothing in a total', async () => {
    const content = 'name,x,y\nAnn,NA,3\nBo,2,\nCy,5,-\nDi,#N/A,4\nTotal,7,7'
    expect(await readRows(content, { allowMissing: true })).toEqual([
      [NaN, 3],
      [2, NaN],
      [5, NaN],
      [NaN, 4],
    ])
  })

  it('may fill the start of a column', async () => {
    const rows = await readRows(`a,b\n${'1,\n'.repeat(300)}2,3`, { allowMissing: true })
    expect([rows[0], rows[300]]).toEqual([
      [1, NaN],
      [2, 3],
    ])
  })

  it.each([
    ['a b c\n1 5 3\n4 6\n7 1 9', /row 3, column 3 .* ends after 2/],
    ['a,b\n1,5\n2,oops\n3,1', /"oops" is not a finite number/],
  ])('do not excuse %j', (content, message) =>
    expect(readRows(content, { allowMissing: true })).rejects.toThrow(message),
  )
})

describe('categories', () => {
  const CONTENT = 'x,color,ok\n1,red,Yes\n2,None,no\n4,Red,YES'
  const OPTIONS = { categorical: ['color,ok'] }

  it('are encoded on request', async () => {
    const { columns, matrix } = await readContent(CONTENT, OPTIONS)
    expect(columns).toEqual(['x', 'color=None', 'color=red', 'ok'])
    expect(matrix.toArray()).toEqual([
      [1, 0, 1, 1],
      [2, 1, 0, 0],
      [4, 0, 1, 1],
    ])
    expect(await readRows('a,b\nu,true\nv,false', { categorical: ['1-2'] })).toEqual([
      [1, 0, 1],
      [0, 1, 0],
    ])
  })

  it('keep their encoding in another file', async () => {
    const { schema } = await readContent(CONTENT, OPTIONS)
    expect(await readRows('OK,extra,color,X\ntrue,9,RED,5', { schema })).toEqual([[5, 0, 1, 1]])
    await expect(readRows('x,color,ok\n1,blue,no', { schema })).rejects.toThrow(
      /row 2, column "color": "blue" is not one of/,
    )
  })
})

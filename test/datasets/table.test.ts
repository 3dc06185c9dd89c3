import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { parseFormattedNumber, parsePlainNumber } from '../../src/datasets/tables/cells.ts'
import { parseTableRows } from '../../src/datasets/tables/text-table.ts'
import { createRowSource } from '../../src/datasets/text/typed-rows.ts'
import { readTable } from '../../src/platform/node/datasets/table.ts'
import { createMatFile, createTempDirectory } from '../support/files.ts'

const readContent = (content, options = {}, name = 'table') =>
  readTable(join(createTempDirectory({ [name]: content }), name), options)
const readValues = async (content, options = {}) => [...(await readContent(content, options)).matrix.data]
const BODY = 'Ann,1200.5,3\nBo,0.25,-4\nCy,7,9\n'
const CLEAN = `name,x,y\n${BODY}`
const NUMBERS = [1200.5, 3, 0.25, -4, 7, 9]

describe('a text table', () => {
  it.each([
    ['no quirks', CLEAN],
    ['decimal commas', 'name;x;y\r\nAnn;1.200,5;3\r\nBo;0,25;-4\r\nCy;7;9'],
    ['currency and percent', 'name\tx\ty\nAnn\t$1,200.50\t300%\nBo\t$0.25\t(400%)\nCy\t$7\t900%'],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
    ['old Mac line breaks', CLEAN.replaceAll('\n', '\r')],
    ['quotes and CR LF', 'sep=,\r\n"name","x","y"\r\n"Ann","1200.5","3"\r\nBo,.25,"-4"\r\nCy,+7,9.\r\n'],
    ['a title', `Survey,,\nYear,2024,\n,,\n${CLEAN}`],
    ['empty rows and columns', ',name,x,,y,\n,Ann,1200.5,,3,\n,,,,,\n,Bo,0.25,,-4,\n,Cy,7,,9,'],
    ['units', `name,x,y\n,kg,$\n${BODY}`],
    ['totals and a remark', `${CLEAN}Total,1207.75,\nSource: us,,`],
    ['aligned columns', 'name     x   y\n Ann 1200.5  3\n  Bo   0.25 -4\n  Cy      7  9'],
  ])('gives the same table with %s', async (_, content) => {
    const { matrix, columns, text } = await readContent(content)
    expect([[...matrix.data], matrix.rows, columns]).toEqual([NUMBERS, 3, ['x', 'y']])
    expect(text).toEqual([{ name: 'name', values: ['Ann', 'Bo', 'Cy'] }])
  })

  it('keeps the first row when there is no header', async () => {
    expect(await readValues(BODY)).toEqual(NUMBERS)
    expect(await readValues('# a b\n1e0 5\n3 2\n')).toEqual([1, 5, 3, 2])
  })

  it.each(['', 'NA', 'NaN', '#N/A', 'oops', '0x10', '0b1', '0O7', 'Infinity', '1e999', '1,5'])(
    'reports "%s" in any row',
    async (cell) => {
      for (const row of [2, 3, 400]) {
        const lines = ['name\tx\ty', ...Array.from({ length: 399 }, (_, i) => `n\t${i}.5\t${i % 7}.5`)]
        lines[row - 1] = `n\t1.5\t${cell}`
        await expect(readContent(lines.join('\n'))).rejects.toThrow(`row ${row}, column 3 ("y")`)
      }
    },
  )

  it.each([
    [`${CLEAN}Di,,`, /row 5, column 2/],
    [`name,x,y\nDi,NA,NA\n${BODY}`, /row 2, column 2/],
    [`name,x,y\nDi,a,b\nEd,c,d\n${BODY}`, /row 2, column 2/],
    [`Di,NA,NA\n${BODY}`, /row 1, column 2/],
    [`${CLEAN}Di,1,5,2`, /row 5 has 4 cells/],
    [`a,b\n${'1,\n'.repeat(300)}2,3`, /row 2, column 2/],
    ['a,b\n$1,2\n€3,4', /one unit/],
    ['a,b\n', /no numbers/],
    ['PK\x03\x04', /workbook/],
  ])('rejects a table that it would misread (%#)', async (content, message) => {
    await expect(readContent(content)).rejects.toThrow(message)
  })

  it.each([
    ['a;b\n1.234;2\n5;6', /--decimal/, { decimal: ',' }, [1234, 2, 5, 6]],
    ['a\tb\n1,234\t2\n5\t6', /--decimal/, { decimal: ',' }, [1.234, 2, 5, 6]],
    ['land,2019,2020\nA,5,1\nB,2,3', /--header-line 1/, { header: 1 }, [5, 1, 2, 3]],
    ['1,2,3\n9,1,4', /--no-header/, { header: false }, [1, 2, 3, 9, 1, 4]],
    [`${CLEAN}Total,1,1`, /--last-line/, { lastLine: 5 }, [...NUMBERS, 1, 1]],
    [`${CLEAN},1207.75,8`, /--last-line 4/, { lastLine: 4 }, NUMBERS],
  ])(
    'rejects an ambiguous table until an option resolves it (%#)',
    async (content, message, options, expected) => {
      await expect(readContent(content)).rejects.toThrow(message)
      expect(await readValues(content, options)).toEqual(expected)
    },
  )

  it('treats ID and date columns as text, unless they are selected', async () => {
    const content = 'id,date,day,x,kind\n1,45306,01.02.2024,5,01\n2,45307,02.02.2024,3,02'
    expect((await readContent(content)).columns).toEqual(['x', 'kind'])
    expect((await readContent(content, { columns: ['ID,4-5'], exclude: ['x'] })).columns).toEqual([
      'id',
      'kind',
    ])
    expect((await readContent(content, { labelColumn: 'kind' })).labels.values).toEqual(['01', '02'])
    await expect(readContent(content, { exclude: ['z'] })).rejects.toThrow(/no column "z"/)
  })

  it.each(['1.0;2.0', '1,0;2,0', '1E+00;2E+00'])('recognizes IDs written as %s', async (ids) => {
    const [one, two] = ids.split(';')
    expect((await readContent(`id;x\n${one};5\n${two};3`)).columns).toEqual(['x'])
  })

  it('merges equivalent labels, and notes similar ones', async () => {
    const content = 'x,kind\n1,São João\n2,Sa\u0303o\u00a0Joa\u0303o\u200b\n3,AA\n4,Aa'
    const { labels, notes } = await readContent(content, { labelColumn: 'kind' })
    expect(labels.values).toEqual(['São João', 'São João', 'AA', 'Aa'])
    expect(notes.join()).toMatch(/"AA" \(row 4\) and "Aa" \(row 5\) count as two/)
  })

  it('stays UTF-8 when a cell holds the replacement character', async () => {
    expect((await readContent('name,x\nZoë,1\n\ufffd,2')).text[0].values).toEqual(['Zoë', '\ufffd'])
  })

  it.each(
    [
      [`1${'\n'.repeat(20_000_001)}`, /limit of 20000000 lines/],
      [`x\n${'1,'.repeat(2_000_000)}`, /line 2 has more than the limit of 2000000 cells/],
    ].map(([content, message]) => ({ content, message })),
  )('is rejected above a limit: $message', ({ content, message }) =>
    expect(readContent(content)).rejects.toThrow(message),
  )

  it('round-trips any double at full precision', async () => {
    const property = fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
      for (const cell of [String(value), value.toExponential(18)]) {
        expect(parsePlainNumber(cell, '.')).toBe(Number(cell))
        expect(parsePlainNumber(cell.replace('.', ','), ',')).toBe(Number(cell))
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 500 })
  })

  it('rounds decimals exactly as JavaScript does', async () => {
    const property = fc.property(fc.stringMatching(/^-?\d{1,10}\.\d{1,10}$/), (cell) => {
      expect(parsePlainNumber(cell, '.')).toBe(Number(cell))
    })
    await fc.assert(property, { seed: 1, numRuns: 2000 })
  })

  it('parses the number formats of several locales', async () => {
    const locales = fc.constantFrom(
      ['en-US', '.'],
      ['en-IN', '.'],
      ['de-CH', '.'],
      ['de-DE', ','],
      ['fr-FR', ','],
      ['sv-SE', ','],
    )
    const styles = fc.constantFrom({}, { style: 'currency', currency: 'EUR' })
    const property = fc.property(fc.integer(), locales, styles, (cents, [locale, mark], style) => {
      expect(parseFormattedNumber((cents / 100).toLocaleString(locale, style), mark)).toBe(cents / 100)
    })
    await fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

function createNpyFile(descr, shape, body, fortran = 'False') {
  const header = `{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': (${shape}), }`.padEnd(118)
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}`, 'latin1'), Buffer.from(body, 'hex')])
}

describe('a binary table', () => {
  it('is read from NumPy in either byte order and either axis order', async () => {
    expect(await readValues(createNpyFile('<i2', '2, 2', '01000200fdff0400'))).toEqual([1, 2, -3, 4])
    expect(await readValues(createNpyFile('>i2', '2, 3', '000100040002000500030006', 'True'))).toEqual([
      1, 2, 3, 4, 5, 6,
    ])
    expect(await readValues(createNpyFile('<f2', '2,', '003e00c0'))).toEqual([1.5, -2])
  })

  it('rounds 64-bit integers as a BigInt does', async () => {
    const integers = await fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 1, numRuns: 200 })
    for (const [descr, stored] of [
      ['<i8', BigInt64Array.from(integers)],
      ['<u8', BigUint64Array.from(integers)],
    ]) {
      const file = createNpyFile(descr, '200,', Buffer.from(stored.buffer).toString('hex'))
      expect(await readValues(file)).toEqual(Array.from(stored, Number))
    }
  })

  it('is rejected above the row limit, before its labels are allocated', async () => {
    const file = Buffer.concat([createNpyFile('|u1', '20000001, 2', ''), Buffer.alloc(40_000_002)])
    await expect(readContent(file, { labelColumn: '2' })).rejects.toThrow(
      /20000001 rows, more than the limit/,
    )
  })

  it('is rejected when truncated, not real, or not finite', async () => {
    await expect(readContent(createNpyFile('<f8', '99999, 99999', '00'))).rejects.toThrow(/cut off/)
    await expect(readContent(createNpyFile('|O', '1,', '00'))).rejects.toThrow(/real numbers/)
    await expect(readContent(createNpyFile('<f2', '1, 2', '003e007e'))).rejects.toThrow(
      /row 1, column 2: NaN/,
    )
  })

  it('is read from fea and gnd, or from the requested variable', async () => {
    const createSquareMatrix = (first) => [
      [first, 2],
      [3, 4],
    ]
    const table = await readContent(
      createMatFile({ fea: createSquareMatrix(1), gnd: [[7], [8]], other: createSquareMatrix(5) }),
    )
    expect([[...table.matrix.data], table.labels.values]).toEqual([
      [1, 2, 3, 4],
      ['7', '8'],
    ])
    const two = createMatFile({ a: createSquareMatrix(1), b: createSquareMatrix(5) })
    await expect(readContent(two)).rejects.toThrow(/"a", "b" with --variable/)
    expect(await readValues(two, { variable: 'b', labelColumn: '2' })).toEqual([5, 3])
  })
})

it('does not analyze integer identifiers, unless `columns` selects them', async () => {
  const content = 'Patient ID,site_id,PassengerId,lipid,ACID,pipe ID\n7,1,3,4,5,0.5\n9,1,2,6,7,1.5\n'
  expect((await readContent(content)).columns).toEqual(['lipid', 'ACID', 'pipe ID'])
  expect((await readContent(content, { columns: ['site_id'] })).columns).toEqual(['site_id'])
})

it('does not take the decimal mark of text cells from the typed numbers of a worksheet', () => {
  const readCells = (cells, decimal) => [
    ...parseTableRows(
      createRowSource([['x'], [0.5], ...cells.map((cell) => [cell])], decimal ?? '.'),
      'x.xlsx',
      { decimal },
    ).matrix.data,
  ]
  expect(() => readCells(['1,234'])).toThrow(/may be 1234 or 1.234/)
  expect(() => readCells(['1,234', '2,5'])).toThrow(/--decimal comma/)
  expect(readCells(['1,234', '2,5'], ',')).toEqual([0.5, 1.234, 2.5])
  expect(readCells(['1,234', '2,000.5'])).toEqual([0.5, 1234, 2000.5])
})

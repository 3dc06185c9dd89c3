import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { createSeededRandom } from '../../src/core/index.ts'
import { scanDecimal } from '../../src/datasets/tables/decimal-scanner.ts'
import { parseTableRows } from '../../src/datasets/tables/text-table.ts'
import { openDelimited } from '../../src/datasets/text/delimited.ts'
import { getRunOptions } from '../support/matrices.ts'

describe('scanDecimal', () => {
  const output = new Float64Array(1)
  const scan = (text) =>
    scanDecimal(Buffer.from(`${text},`), 0, 46, output, 0) === text.length ? output[0] : NaN

  it('converts the formats of spreadsheets, pandas and NumPy exactly as Number does', () => {
    const random = createSeededRandom(1)
    const values = Array.from({ length: 30_000 }, () => (random() + 1) * 10 ** (12 * random() - 3))
    const texts = values.flatMap((x) => [String(x), (-x).toFixed(5), x.toExponential(18), x.toPrecision(16)])
    expect(texts.filter((text) => scan(text) !== Number(text))).toEqual([])
  })

  it.each(['9007199254740993', '4503599627370497.5', '1e23', '1e-400', `0.${'1'.repeat(40)}`])(
    'declines %s, which it could round wrongly',
    (text) => expect(scan(text)).toBeNaN(),
  )

  it.each(['', '-', '.', '-.', 'e5', '1e', '1e+'])('finds no number in "%s"', (text) =>
    expect(scan(text)).toBeNaN(),
  )
})

const ODD_CELLS = [
  ...[
    '',
    ' ',
    'NA',
    '-',
    '-0',
    '+1',
    '1,5',
    '1.5',
    '1.234',
    ' 7 ',
    '"8"',
    ' "9"',
    '1e3',
    '1E-400',
    '1e999',
    '5%',
  ],
  ...[
    '0x10',
    '1.2.3',
    'Total',
    '# note',
    'a',
    'b',
    'Zoë 李',
    '１',
    '2001',
    '"x,y"',
    '"x\ny"',
    '"x""y"',
    '"x"y',
    '"',
    '\ufeff3',
  ],
]

function tryParse(source, options) {
  try {
    return parseTableRows(source, 'table.csv', options)
  } catch (error) {
    return error.message
  }
}

describe('the reader of plain lines', () => {
  it('gives the table or the error that the row parser gives', async () => {
    const index = fc.nat(11)
    await fc.assert(
      fc.property(
        fc.record({
          separator: fc.constantFrom(',', ';', '\t', ' '),
          newline: fc.constantFrom('\n', '\r\n'),
          fraction: fc.constantFrom('', '.25', ',25'),
          header: fc.constantFrom([], ['name', 'a', 'b'], ['name', '2000', '2001']),
          edits: fc.array(fc.tuple(index, fc.nat(3), fc.constantFrom(...ODD_CELLS)), { maxLength: 3 }),
          insertions: fc.array(fc.tuple(index, fc.constantFrom('header', '', 'Source: a b c d')), {
            maxLength: 1,
          }),
          allowMissing: fc.boolean(),
          lastLine: fc.constantFrom(undefined, 9),
        }),
        ({ separator, newline, fraction, header, edits, insertions, allowMissing, lastLine }) => {
          const rows = Array.from({ length: 12 }, (_, i) => [
            `s${i}`,
            `${(i * 7) % 5}${fraction}`,
            `-${i * i}`,
          ])
          for (const [i, j, cell] of edits) rows[i][j] = cell
          for (const [i, line] of insertions) rows.splice(i, 0, line === 'header' ? header : [line])
          const text = [header, ...rows].map((cells) => cells.join(separator)).join(newline)
          const source = openDelimited(new TextEncoder().encode(text), 'table.csv', { allowSpaces: true })
          const rowsOnly = { ...source, forEachRow: (visit) => source.forEachRow(visit) }
          const options = { allowMissing, lastLine, header: header[1] === '2000' ? 1 : undefined }
          expect(tryParse(source, options)).toEqual(tryParse(rowsOnly, options))
        },
      ),
      getRunOptions(1000),
    )
  })
})

/** Table files, through the same entry point as `readTable`. */
import { ok } from 'node:assert'
import { readFileSync } from 'node:fs'
import { gzipSync, inflateSync } from 'node:zlib'
import { unzipSync, zipSync } from 'fflate'
import { isSparse } from '../../src/linalg/index.ts'
import { parseStoredTable } from '../../src/platform/node/datasets/table.ts'
import type { FuzzTarget, Mutator } from './mutator.ts'

const readSeed = (name: string): Buffer =>
  readFileSync(new URL(`../fixtures/tables/${name}`, import.meta.url))

async function readValidTable(bytes: Buffer): Promise<true> {
  const options = { allowMissing: true, categorical: bytes.includes('smoker') ? ['smoker'] : undefined }
  const { matrix, columns, text } = await parseStoredTable(new Uint8Array(bytes), 'mutant', options)
  const { data, rows, cols } = matrix
  ok(columns.length === cols, 'the number of names is not the number of columns')
  ok(
    text.every(({ values }) => values.length === rows),
    'a text column is incomplete',
  )
  ok(!data.some((value) => Math.abs(value) === Infinity), 'a value is infinite')
  if (isSparse(matrix)) {
    const { indices, indptr } = matrix
    ok(indptr.length === rows + 1 && indptr[rows] === data.length, 'indptr does not match the entries')
    ok(
      indices.every((index) => index >= 0 && index < cols),
      'a column index is out of range',
    )
  } else ok(data.length === rows * cols, 'the matrix does not fill its shape')
  return true
}

export function encodeDelimited(rows: readonly (readonly string[])[], mutator: Mutator): Buffer {
  const separator = mutator.pick([',', ';', '\t', '|', ' '])
  const title = mutator.pick(['', '', '', '\ufeff', 'Title\n\n', '# note\n', `sep=${separator}\n`])
  const text = title + rows.map((row) => row.join(separator) + '\n').join('')
  const saved = text.replaceAll('\n', mutator.pick(['\n', '\r\n', '\r']))
  return mutator.corruptBytes(
    mutator.nextBoolean(0.1) ? Buffer.from(`\ufeff${saved}`, 'utf16le') : Buffer.from(saved),
    0.6,
  )
}

const UNUSUAL_CELLS = [
  '',
  'NA',
  '"1,234"',
  '1.234',
  '12%',
  '$3',
  '(4)',
  '1e999',
  '"a\nb"',
  '"',
  'Total',
  '2024-01-02',
  '__proto__',
  'kg',
]

export const csv: FuzzTarget = {
  createMutant(mutator) {
    const createCell = (): string =>
      mutator.nextBoolean(0.06)
        ? mutator.pick(UNUSUAL_CELLS)
        : mutator.mutateDecimal(mutator.nextInteger(99) / 4)
    const header = [mutator.pick(['name', 'id', '']), 'a', 'b', mutator.pick(['smoker', 'site'])]
    const body = Array.from({ length: mutator.nextInteger(7) }, (_, i) => [
      `P${i}`,
      createCell(),
      createCell(),
      mutator.pick(['yes', 'no', 'ex']),
    ])
    const file = encodeDelimited(mutator.nextBoolean(0.8) ? [header, ...body] : body, mutator)
    return mutator.nextBoolean(0.03) ? mutator.corruptBytes(gzipSync(file), 0.5) : file
  },
  read: readValidTable,
}

export const mtx: FuzzTarget = {
  createMutant(mutator) {
    const [layout, field] = [
      mutator.pick(['coordinate', 'array']),
      mutator.pick(['real', 'integer', 'pattern']),
    ]
    const symmetry = mutator.pick(['general', 'symmetric', 'skew-symmetric'])
    const side = 1 + mutator.nextInteger(3)
    const count =
      symmetry === 'general' ? side * side : (side * (side + (symmetry === 'symmetric' ? 1 : -1))) / 2
    const createIndex = (): number => 1 + mutator.nextInteger(side)
    const createEntry = (): number[] =>
      layout === 'array'
        ? [createIndex()]
        : [createIndex(), createIndex(), ...(field === 'pattern' ? [] : [0.5])]
    const lines = [
      layout === 'array' ? [side, side] : [side, side, count],
      ...Array.from({ length: count }, createEntry),
    ]
    const body = lines.map((line) => line.map((value) => mutator.mutateDecimal(value)).join(' ')).join('\n')
    return mutator.corruptBytes(
      Buffer.from(`%%MatrixMarket matrix ${layout} ${field} ${symmetry}\n% note\n${body}\n`),
      0.4,
    )
  },
  read: readValidTable,
}

/** Replaces one aligned 32-bit word from `start` on, so that lengths stay valid and sizes and indices do not. */
function mutateWord(original: Uint8Array, start: number, mutator: Mutator): Buffer {
  const bytes = Buffer.from(original)
  if (bytes.length < start + 4) return bytes
  const offset = start + 4 * mutator.nextInteger((bytes.length - start) >> 2)
  bytes.writeUInt32LE(mutator.perturbNumber(bytes.readUInt32LE(offset)) >>> 0, offset)
  return bytes
}

/** The length of the header in the seeds, both of NumPy and of MATLAB. */
const HEADER_BYTES = 128
const archives = ['arrays', 'csr', 'csc'].map((name) => unzipSync(readSeed(`${name}.npz`)))

export const npz: FuzzTarget = {
  createMutant(mutator) {
    const members = Object.entries(mutator.pick(archives))
      .filter(() => mutator.nextBoolean(0.97))
      .map(([name, bytes]) => [
        name,
        mutator.nextBoolean(0.2)
          ? mutateWord(bytes, HEADER_BYTES, mutator)
          : mutator.corruptBytes(Buffer.from(bytes), 0.1),
      ])
    const options = { level: mutator.pick([0, 0, 0, 1] as const), mtime: '2020-01-01' }
    return mutator.corruptBytes(Buffer.from(zipSync(Object.fromEntries(members), options)), 0.3)
  },
  read: readValidTable,
}

const matSeed = readSeed('sparse.mat')
const COMPRESSED = 15
const uncompressedMat =
  matSeed.readUInt32LE(HEADER_BYTES) === COMPRESSED
    ? Buffer.concat([matSeed.subarray(0, HEADER_BYTES), inflateSync(matSeed.subarray(HEADER_BYTES + 8))])
    : matSeed

export const sparseMat: FuzzTarget = {
  createMutant: (mutator) => mutator.corruptBytes(mutateWord(uncompressedMat, HEADER_BYTES, mutator), 0.2),
  read: readValidTable,
}

const workbook = unzipSync(readSeed('workbook.xlsx'))

export const xlsx: FuzzTarget = {
  createMutant(mutator) {
    const mutateReference = (reference: string): string =>
      mutator.nextBoolean(0.97)
        ? reference
        : reference
            .replace(/[A-Z]+/, mutator.pick(['$&', 'XFD', 'ZZZZZZZ']))
            .replace(/\d+/, (row) => String(mutator.perturbNumber(Number(row))))
    const members = Object.entries(workbook).map(([name, bytes]) => [
      name,
      mutator.corruptBytes(
        Buffer.from(
          Buffer.from(bytes)
            .toString()
            .replaceAll(/ r="\w+"/g, mutateReference),
        ),
        0.05,
      ),
    ])
    return Buffer.from(zipSync(Object.fromEntries(members), { level: 0, mtime: '2020-01-01' }))
  },
  read: readValidTable,
}

const parquetSeeds = ['snappy', 'zstd'].map((name) => readSeed(`${name}.parquet`))

export const parquet: FuzzTarget = {
  createMutant: (mutator) => mutator.corruptBytes(mutator.pick(parquetSeeds), 0.9),
  read: readValidTable,
}

/** The table formats that a library decodes. Each library is loaded when a file needs it. */
import { gunzipSync } from 'node:zlib'
import { escapeControlCharacters, InputError, quote, UnreadableError } from '../../../core/index.ts'
import {
  createRowSource,
  createTableFromMat,
  formatNameList,
  parseNpz,
  parseTableRows,
  readWorksheets,
  type StoredTable,
  type TableOptions,
} from '../../../datasets/index.ts'

/** Just under V8's maximum string length. */
export const MAX_TEXT_BYTES: number = 500 * 2 ** 20
const MAX_NPZ_BYTES = 2 ** 31
/** Each cell is a JavaScript value until it is copied to the matrix. */
const MAX_PARQUET_CELLS = 50_000_000

/** Runs a library's decoder, and reports its failure as a damaged file. */
async function decode<T>(path: string, format: string, decoder: () => T | Promise<T>): Promise<T> {
  try {
    return await decoder()
  } catch (error) {
    if (error instanceof InputError) throw error
    const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
    throw isTooLarge
      ? createSizeError(path, MAX_TEXT_BYTES)
      : new UnreadableError(path, `the ${format} is damaged or cut off: ${(error as Error).message}`)
  }
}

export const createSizeError = (path: string, maxBytes: number): InputError =>
  new UnreadableError(path, `its content is larger than the limit of ${maxBytes / 2 ** 20} MiB`)

export const decompressGzip = (bytes: Uint8Array, path: string): Promise<Uint8Array> =>
  decode(path, 'gzip file', () => {
    const { buffer, byteOffset, length } = gunzipSync(bytes, { maxOutputLength: MAX_TEXT_BYTES })
    return new Uint8Array(buffer, byteOffset, length)
  })

function parseTypedRows(
  rows: readonly (readonly unknown[])[],
  path: string,
  options: TableOptions,
): StoredTable {
  return parseTableRows(createRowSource(rows, options.decimal ?? '.'), path, options)
}

async function parseWorkbook(bytes: Uint8Array, path: string, options: TableOptions): Promise<StoredTable> {
  const sheets = await readWorksheets(bytes, path, options.decimal)
  const names = formatNameList(sheets.map(({ sheet }) => sheet))
  const selected = sheets.find(({ sheet }) => sheet.toLowerCase() === (options.sheet ?? sheet).toLowerCase())
  if (sheets.length === 0) throw new UnreadableError(path, 'every sheet is empty')
  if (!selected)
    throw new InputError(
      `${escapeControlCharacters(path)} has no sheet ${quote(options.sheet!)}. Choose one of ${names} with --sheet.`,
    )
  if (sheets.length === 1 || options.sheet !== undefined) return parseTypedRows(selected.data, path, options)
  const advice = `--sheet can choose one of ${names}.`
  try {
    const table = parseTypedRows(selected.data, path, options)
    return { ...table, notes: [`Read the sheet ${quote(selected.sheet)}. ${advice}`, ...table.notes] }
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`${error.message} That is the sheet ${quote(selected.sheet)}; ${advice}`)
      : error
  }
}

/** Parses an Excel workbook or a NumPy .npz archive. */
export async function parseZipTable(
  bytes: Uint8Array,
  path: string,
  options: TableOptions,
): Promise<StoredTable> {
  const { unzipSync } = await import('fflate')
  let [totalBytes, isWorkbook] = [0, false]
  const arrays = await decode(path, 'workbook or archive', () =>
    unzipSync(bytes, {
      filter({ name, originalSize }) {
        isWorkbook ||= name === 'xl/workbook.xml'
        if ((totalBytes += originalSize) > MAX_NPZ_BYTES) throw createSizeError(path, MAX_NPZ_BYTES)
        return name.endsWith('.npy')
      },
    }),
  )
  if (isWorkbook) return parseWorkbook(bytes, path, options)
  if (Object.keys(arrays).length > 0) return createTableFromMat(parseNpz(arrays, path), path, options)
  throw new UnreadableError(
    path,
    'it is an archive, but not .xlsx or .npz: unpack it, or save one sheet as .xlsx',
  )
}

export async function parseParquetTable(
  bytes: Uint8Array,
  path: string,
  options: TableOptions,
): Promise<StoredTable> {
  const { parquetMetadata, parquetRead, parquetSchema } = await import('hyparquet')
  const { compressors } = await import('hyparquet-compressors')
  const rows = await decode(path, 'Parquet file', async () => {
    const file = bytes.slice().buffer
    const metadata = parquetMetadata(file)
    const names = parquetSchema(metadata).children.map(({ element }) => element.name)
    const cellCount = Number(metadata.num_rows) * names.length
    if (cellCount > MAX_PARQUET_CELLS)
      throw new UnreadableError(path, `it has ${cellCount} cells, and the limit is ${MAX_PARQUET_CELLS}`)
    let body: unknown[][] = []
    await parquetRead({ file, metadata, compressors, onComplete: (values: unknown[][]) => (body = values) })
    return [names, ...body]
  })
  return parseTypedRows(rows, path, { ...options, header: 1, lastLine: options.lastLine ?? rows.length })
}

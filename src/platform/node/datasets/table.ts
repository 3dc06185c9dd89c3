import { UnreadableError } from '../../../core/index.ts'
import {
  createTableFromMat,
  createTableFromMatrix,
  encodeCategories,
  isMatFile,
  isMatrixMarket,
  isNpy,
  isZipFile,
  parseMat,
  parseMatrixMarket,
  parseNpy,
  parseTextTable,
  type StoredTable,
  type Table,
  type TableOptions,
  toDenseTable,
} from '../../../datasets/index.ts'
import { isSparse, Matrix, type Sparse } from '../../../linalg/index.ts'
import { readBytes, readFileHead, statFile } from '../files.ts'
import { inflateWithZlib } from './mat.ts'
import {
  createSizeError,
  decompressGzip,
  MAX_TEXT_BYTES,
  parseParquetTable,
  parseZipTable,
} from './table-formats.ts'

type TableParser = (
  bytes: Uint8Array,
  path: string,
  options: TableOptions,
) => StoredTable | Promise<StoredTable>

const hasSignature = (head: Uint8Array, signature: string): boolean =>
  String.fromCharCode(...head.subarray(0, signature.length)) === signature

function findBinaryParser(head: Uint8Array, name: string): TableParser | undefined {
  if (isNpy(head))
    return (bytes, path, options) => createTableFromMatrix(parseNpy(bytes, path), path, options)
  if (isMatFile(name, head))
    return (bytes, path, options) => createTableFromMat(parseMat(bytes, path, inflateWithZlib), path, options)
  if (isZipFile(head)) return parseZipTable
  // A text table may start with a column named PAR1.
  if (hasSignature(head, 'PAR1\x15')) return parseParquetTable
  return undefined
}

async function readStandardInput(path: string): Promise<Uint8Array> {
  if (process.stdin.isTTY)
    throw new UnreadableError(path, 'standard input is a terminal: pipe a table in, or give a file')
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of process.stdin) {
    if ((length += chunk.length) > MAX_TEXT_BYTES) throw createSizeError(path, MAX_TEXT_BYTES)
    chunks.push(chunk)
  }
  const bytes = Buffer.concat(chunks)
  return new Uint8Array(bytes.buffer, bytes.byteOffset, length)
}

function readTableFile(path: string): Promise<Uint8Array> {
  statFile(path)
  return readBytes(path, findBinaryParser(readFileHead(path), path) ? undefined : MAX_TEXT_BYTES)
}

/** Reads a table in the file's own element type, and keeps a sparse one sparse. The path `-` is standard input. */
export async function readStoredTable(path: string, options: TableOptions): Promise<StoredTable> {
  return parseStoredTable(await (path === '-' ? readStandardInput(path) : readTableFile(path)), path, options)
}

/** Parses a table of any format, and takes ownership of `raw`. */
export async function parseStoredTable(
  raw: Uint8Array,
  path: string,
  options: TableOptions,
): Promise<StoredTable> {
  const bytes = hasSignature(raw, '\x1f\x8b') ? await decompressGzip(raw, path) : raw
  const table = isMatrixMarket(bytes)
    ? createTableFromMatrix(parseMatrixMarket(bytes, path), path, options)
    : await (findBinaryParser(bytes, path) ?? parseTextTable)(bytes, path, options)
  return encodeCategories(table, path, options)
}

/** Reads a table from a text, Excel, Parquet, NumPy, MATLAB or Matrix Market file. */
export async function readTable(path: string, options: TableOptions = {}): Promise<Table> {
  const table = toDenseTable(await readStoredTable(path, options), path)
  const { data, rows, cols } = table.matrix
  return {
    ...table,
    matrix: new Matrix(rows, cols, data instanceof Float64Array ? data : new Float64Array(data)),
  }
}

/** Reads a sparse matrix from a Matrix Market, MATLAB or SciPy file, without making it dense. */
export async function readSparseTable(path: string, options: TableOptions = {}): Promise<Table<Sparse>> {
  const { matrix, ...table } = await readStoredTable(path, options)
  if (!isSparse(matrix)) throw new UnreadableError(path, 'its table is not sparse: use readTable')
  return { ...table, matrix }
}

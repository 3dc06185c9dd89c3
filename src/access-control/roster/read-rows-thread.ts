/** The worker thread that turns a roster's bytes into rows. */
import { InputError, quote } from '../../core/index.ts'
import { splitIntoBatches } from '../../database/index.ts'
import { isZipFile, openDelimited, readWorkbookRows, type Row } from '../../datasets/index.ts'

export interface ReadRequest {
  readonly bytes: Uint8Array
  readonly encoding?: string
  /** Reading stops after this many rows. */
  readonly maxRows: number
  readonly maxColumns: number
}

/** Each batch is the JSON of some rows, so that the receiver can parse a little at a time. */
export type ReadReply = { readonly batches: string[] } | { readonly inputError: string }

export const THREAD_FILE: string = import.meta.url
const NAME = 'The roster'

function convertToUtf8(bytes: Uint8Array, encoding: string): Uint8Array {
  try {
    return Buffer.from(new TextDecoder(encoding, { fatal: true }).decode(bytes))
  } catch (cause) {
    throw new InputError(`The roster cannot be read in the encoding ${quote(encoding)}. Choose another.`, {
      cause,
    })
  }
}

async function readRows({ bytes, encoding, maxRows, maxColumns }: ReadRequest): Promise<Row[]> {
  const rows: Row[] = []
  const addRow = (row: Row): boolean => {
    if (row.cells.length > maxColumns)
      throw new InputError(`Line ${row.line} has over ${maxColumns} columns. Remove those not needed.`)
    return rows.push(row) < maxRows
  }
  if (isZipFile(bytes)) (await readWorkbookRows(bytes, NAME)).every(addRow)
  else
    openDelimited(encoding ? convertToUtf8(bytes, encoding) : bytes, NAME, {
      encodingAdvice: 'Choose its encoding, or save it as "CSV UTF-8".',
    }).forEachRow(addRow)
  return rows
}

export default async function handleRequest(request: ReadRequest): Promise<ReadReply> {
  try {
    return { batches: Array.from(splitIntoBatches(await readRows(request)), (rows) => JSON.stringify(rows)) }
  } catch (error) {
    if (error instanceof InputError) return { inputError: error.message }
    throw error
  }
}

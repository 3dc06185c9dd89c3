/** Reads an Excel workbook (.xlsx) as the rows that a delimited file would give. */
import { InputError, quote } from '../../core/index.ts'
import type { Row } from './delimited.ts'
import { checkSheetExtents } from './sheet-extent.ts'
import { formatTypedRows } from './typed-rows.ts'

const MAX_UNCOMPRESSED_BYTES = 2 ** 29
const ZIP_SIGNATURE = [0x50, 0x4b, 0x03, 0x04]

export const isZipFile = (bytes: Uint8Array): boolean => ZIP_SIGNATURE.every((byte, i) => bytes[i] === byte)

export interface Worksheet {
  readonly sheet: string
  /** The cell values, from row 1 and column A on. */
  readonly data: readonly (readonly unknown[])[]
}

/** The non-empty rows of the first sheet that has any. Dates are ISO 8601, and a row's `line` is its number in Excel. */
export async function readWorkbookRows(bytes: Uint8Array, name: string): Promise<Row[]> {
  const [first] = await readWorksheets(bytes, name)
  return [...formatTypedRows(first?.data ?? [])]
}

/** The sheets that have any rows. Numbers are text with `decimalMark`, so that long ones keep their digits. */
export async function readWorksheets(
  bytes: Uint8Array,
  name: string,
  decimalMark: string = '.',
): Promise<Worksheet[]> {
  const [{ unzipSync }, { default: readWorkbook }] = await Promise.all([
    import('fflate'),
    import('read-excel-file/universal'),
  ])
  try {
    let byteCount = 0
    unzipSync(bytes, { filter: ({ originalSize }) => (byteCount += originalSize) < 0 })
    if (byteCount > MAX_UNCOMPRESSED_BYTES)
      throw new RangeError(`it unpacks to over ${MAX_UNCOMPRESSED_BYTES / 2 ** 20} MiB`)
    checkSheetExtents(Object.values(unzipSync(bytes, { filter: (member) => /\.xml$/i.test(member.name) })))
    const sheets = await readWorkbook(bytes, {
      parseNumber: (text: string) => text.replace('.', decimalMark),
    })
    return sheets.filter(({ data }) => data.length > 0)
  } catch (cause) {
    throw new InputError(
      `${quote(name)} cannot be read as an Excel workbook (${(cause as Error).message}). Save it as .xlsx or as "CSV UTF-8".`,
      { cause },
    )
  }
}

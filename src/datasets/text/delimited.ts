import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import Papa from 'papaparse'
import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'

export interface Row {
  /** The 1-based line on which the row starts. */
  readonly line: number
  /** Trimmed, without trailing empty cells. */
  readonly cells: readonly string[]
  /** The number of cells as written, empty ones included. */
  readonly width: number
}

/**
 * Reads the `text` of one line without the cost of a `Row`. Returns false, with no effect, unless the line is one
 * whole row that it understands.
 */
export type LineReader = (text: string, line: number) => boolean

/** The rows of a file. Each iteration parses the text again, so the rows are never all in memory. */
export interface RowSource {
  readonly separator: string
  /** Whether numbers were stored as such. They then have a decimal point, whatever mark the text cells use. */
  readonly hasTypedNumbers?: boolean
  /** Counts over the whole text, which bound the size of the table. */
  readonly lineCount: number
  readonly characterCount: number
  /** Calls `visit` for each non-empty row, until it returns false. `readLine` may consume some rows instead. */
  forEachRow(visit: (row: Row) => boolean | void, readLine?: LineReader): void
}

export interface DelimitedOptions {
  /** Split on spaces if the file has no other separator. */
  readonly allowSpaces?: boolean
  readonly maxLines?: number
  /** The last sentence of the error for text that is not UTF-8. */
  readonly encodingAdvice?: string
}

const MAX_LINES = 5_000_000
const MAX_CELLS_PER_LINE = 2_000_000

/** In order of precedence: commas come last because names and decimal numbers contain them too. */
const SEPARATORS = ['\t', ';', '|', ',']

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    return true
  } catch {
    return false
  }
}

function decodeText(
  bytes: Uint8Array,
  name: string,
  encodingAdvice: string = 'Save the file as "CSV UTF-8".',
): string {
  // UTF-8, unless a byte order mark specifies another encoding.
  const text = legacyHookDecode(bytes)
  if (text.includes('\0')) {
    throw new InputError(`${quote(name)} is not a text file. If it is a spreadsheet, save it as "CSV UTF-8".`)
  }
  const invalidIndex = text.indexOf('\ufffd')
  if (invalidIndex >= 0 && !isUtf8(bytes)) {
    const line = text.slice(0, invalidIndex).split(/\r\n?|\n/).length
    throw new InputError(
      `${escapeControlCharacters(name)} line ${line} has a character that is not UTF-8, and each older encoding would read it as ` +
        `another letter. ${encodingAdvice}`,
    )
  }
  // Papa Parse accepts one kind of line break. CR LF can stay, since the CR is trimmed from a row's last
  // cell.
  return text.includes('\r') && /\r(?!\n)/.test(text)
    ? text.replace(/\r+\n?/g, (run) => (run.endsWith('\n') ? '\n' : '\n'.repeat(run.length)))
    : text
}

/** The separator that gives the most rows the same width. Papa Parse's own detection fails on a title row. */
function findSeparator(text: string): string | undefined {
  const start = text.slice(0, 2 ** 20)
  const scores = SEPARATORS.map((delimiter) => {
    const rowCountByWidth = new Map<number, number>()
    for (const cells of Papa.parse<string[]>(start, { delimiter, newline: '\n', preview: 200 }).data) {
      if (cells.length > 1) rowCountByWidth.set(cells.length, (rowCountByWidth.get(cells.length) ?? 0) + 1)
    }
    return Math.max(0, ...rowCountByWidth.values())
  })
  const best = Math.max(...scores)
  return best > 0 ? SEPARATORS[scores.indexOf(best)] : undefined
}

/** Counts the lines, and rejects too many or too wide lines before the parser allocates their cells. */
function countLines(text: string, separator: string, name: string, maxLines: number): number {
  let lines = 0
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    if (++lines > maxLines) {
      throw new InputError(
        `${escapeControlCharacters(name)} has more than the limit of ${maxLines} lines. Give fewer.`,
      )
    }
    end = text.indexOf('\n', start)
    if (end < 0) end = text.length
    if (end - start < MAX_CELLS_PER_LINE) continue
    for (let index = start, cells = 1; index < end; index++) {
      if (text[index] !== separator || ++cells <= MAX_CELLS_PER_LINE) continue
      throw new InputError(
        `${escapeControlCharacters(name)} line ${lines} has more than the limit of ${MAX_CELLS_PER_LINE} cells. Give one record a line.`,
      )
    }
  }
  return lines
}

const isVisibleAscii = (code: number): boolean => code > 32 && code < 127

function trimCell(cell: string): string {
  if (isVisibleAscii(cell.charCodeAt(0)) && isVisibleAscii(cell.charCodeAt(cell.length - 1))) return cell
  const trimmed = cell.trim()
  // Papa Parse keeps quotes that follow a space, as in `a, "b"`, in the cell.
  return trimmed.length < cell.length && /^\s+"[^"]*"\s*$/.test(cell) ? trimmed.slice(1, -1).trim() : trimmed
}

/** Matches the Markdown code fence around a table copied from a chat or a README. */
const isCodeFence = (cells: readonly string[]): boolean => cells.length === 1 && /^```\w*$/.test(cells[0])

function parseRows(
  text: string,
  delimiter: string,
  name: string,
  visit: (row: Row) => boolean | void,
  readLine?: LineReader,
): void {
  let line = 1
  let start = 0
  const findLineEnd = (from: number): number => (text.indexOf('\n', from) + 1 || text.length + 1) - 1

  /** Parses the rows from `start` up to `end`, except one that continues past it. Returns false if `visit` does. */
  function parseRange(end: number): boolean {
    // The preceding line break keeps Papa Parse from dropping a byte order mark, which would shift its cursor.
    const offset = Math.max(0, start - 1)
    let shouldContinue = true
    Papa.parse<string[]>(text.slice(offset, end), {
      delimiter,
      newline: '\n',
      // Fast mode splits the whole text at once, which uses far more memory than stepping through it.
      fastMode: false,
      step({ data: cells, errors, meta }, parser) {
        if (errors.length > 0) {
          if (end < text.length) return parser.abort()
          throw new InputError(
            `${escapeControlCharacters(name)} line ${line}: a quotation mark is not closed where its cell ends. ` +
              'Put the whole cell in quotes, and double any quotes inside it.',
          )
        }
        const width = cells.length
        for (let j = 0; j < width; j++) cells[j] = trimCell(cells[j])
        while (cells.at(-1) === '') cells.pop()
        if (cells.length > 0 && !isCodeFence(cells)) shouldContinue = visit({ line, cells, width }) !== false
        if (!shouldContinue) parser.abort()
        // Quoted cells may hold line breaks.
        for (; start < offset + meta.cursor; line++) start = findLineEnd(start) + 1
      },
    })
    return shouldContinue
  }

  // The range doubles while `readLine` declines, so that few calls parse a file of which it reads nothing.
  for (let rangeLength = readLine ? 0 : text.length; start < text.length;) {
    const end = findLineEnd(start + rangeLength)
    const lineEnd = rangeLength === 0 ? end : findLineEnd(start)
    if (readLine?.(text.slice(start, lineEnd), line)) {
      start = lineEnd + 1
      line++
      rangeLength = 0
    } else {
      rangeLength = 2 * (end + 1 - start)
      if (!parseRange(end + 1)) return
    }
  }
}

/** Decodes `bytes` and detects the separator. `name` is used in error messages. */
export function openDelimited(bytes: Uint8Array, name: string, options: DelimitedOptions = {}): RowSource {
  const { allowSpaces = false, maxLines = MAX_LINES } = options
  // Papa Parse would drop a second byte order mark itself, and its cursor would then be off by one.
  const decoded = decodeText(bytes, name, options.encodingAdvice).replace(/^\ufeff+/, '')
  // Excel's `sep=` directive. Its line break stays, so that line numbers are unchanged.
  const declared = /^"?sep=([^"\r\n\ufeff])"?(?=\r?\n)/i.exec(decoded)
  const body = decoded.slice(declared?.[0].length)
  const separator = declared?.[1] ?? findSeparator(body) ?? (allowSpaces ? ' ' : ',')
  const text = separator === ' ' ? body.replace(/ {2,}/g, ' ').replace(/^(# | )/gm, '') : body
  const lines = countLines(text, separator, name, maxLines)
  return {
    separator,
    lineCount: lines,
    characterCount: text.length,
    forEachRow: (visit, readLine) => parseRows(text, separator, name, visit, readLine),
  }
}

/** All non-empty rows of a delimited text file. */
export function readRows(bytes: Uint8Array, name: string, options?: DelimitedOptions): Row[] {
  const rows: Row[] = []
  openDelimited(bytes, name, options).forEachRow((row) => void rows.push(row))
  return rows
}

/** Parses numbers as spreadsheets format them. */
export type DecimalMark = '.' | ','

const MISSING_VALUE =
  /^(|-+|[–—?.]|n\/?a|n\.a\.?|<na>|[+-]?nan|null|none|nil|missing|\\n|#+|#n\/?[av]|#\S+[!?])$/i
const UNIT = String.raw`(?:%|[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)`
const FORMATTED_NUMBER = new RegExp(
  String.raw`^(?<sign>[-+(]?)\s?(?<before>${UNIT})?\s*(?<inner>[-(]?)(?<digits>[\d.,](?:[\d.,'’\s]*\d)?\.?)(?<exponent>[eE][-+]?\d+)?(?<end>[-)]?)\s?(?<after>${UNIT})?(?<close>\)?)$`,
  'u',
)
const SIGNS = new Map([
  ['', 1],
  ['+', 1],
  ['-', -1],
  ['()', -1],
])

/** Digit groups have three digits, or two before the last group in the Indian system. */
const createDigitsPattern = (mark: string, group: string): RegExp =>
  new RegExp(
    String.raw`^(\d*|[1-9]\d{0,2}([${group}'’\s]\d{3})+|[1-9]\d?(${group}\d\d)+${group}\d{3})(${mark}\d*)?$`,
  )
const DIGIT_PATTERNS = { '.': createDigitsPattern('\\.', ','), ',': createDigitsPattern(',', '\\.') }

export const isMissing = (cell: string): boolean => MISSING_VALUE.test(cell)

function splitFormattedNumber(cell: string): Record<string, string> | undefined {
  if (cell.length > 100) return undefined
  const ascii = cell.replace(/[−–]/g, '-').replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
  // Spreadsheets store a number as text with '12 or ="12".
  return FORMATTED_NUMBER.exec(ascii.replace(/^'|^="(.*)"$/, '$1'))?.groups
}

/**
 * Parses a trimmed `cell` with no currency, percent or grouping characters. Returns NaN unless the value is
 * finite.
 */
export function parsePlainNumber(cell: string, mark: DecimalMark): number {
  if (cell === '') return NaN
  // `Number` would also accept 0x10, 0b10 and 0o10.
  const secondCharCode = cell.charCodeAt(1) | 32
  if (
    secondCharCode === 120 ||
    secondCharCode === 98 ||
    secondCharCode === 111 ||
    (mark === ',' && cell.includes('.'))
  )
    return NaN
  const value = Number(mark === '.' ? cell : cell.replace(',', '.'))
  return Number.isFinite(value) ? value : NaN
}

/** Parses a formatted `cell`, or returns NaN. 12% is 0.12, and the accounting format (12) is −12. */
export function parseFormattedNumber(cell: string, mark: DecimalMark): number {
  const plain = parsePlainNumber(cell, mark)
  const parts = Number.isNaN(plain) && splitFormattedNumber(cell)
  if (!parts || !DIGIT_PATTERNS[mark].test(parts.digits)) return plain
  const sign = SIGNS.get(parts.sign + parts.inner + parts.end + parts.close) ?? NaN
  const digits = parts.digits.replace(mark === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.')
  const power = Number(parts.exponent?.slice(1) ?? 0) - ((parts.before ?? parts.after) === '%' ? 2 : 0)
  return sign * Number(`${digits}e${power}`)
}

/** The percent or currency sign, if any. */
export function getUnit(cell: string): string | undefined {
  const parts = splitFormattedNumber(cell)
  return parts?.before ?? parts?.after
}

export function isNumber(cell: string): boolean {
  if (!Number.isNaN(parsePlainNumber(cell, '.')) || !Number.isNaN(parsePlainNumber(cell, ','))) return true
  return (
    !!splitFormattedNumber(cell) &&
    !(Number.isNaN(parseFormattedNumber(cell, '.')) && Number.isNaN(parseFormattedNumber(cell, ',')))
  )
}

export const isText = (cell: string): boolean => !isNumber(cell) && !isMissing(cell)

/** The decimal mark, if only one of the two makes the cell a number. */
export function inferDecimalMark(cell: string): DecimalMark | undefined {
  if (/^-?(\d*|[1-9]\d{0,2}[.,]\d{3})$/.test(cell)) return undefined
  const invalidWithPoint = Number.isNaN(parseFormattedNumber(cell, '.'))
  if (invalidWithPoint === Number.isNaN(parseFormattedNumber(cell, ','))) return undefined
  return invalidWithPoint ? ',' : '.'
}

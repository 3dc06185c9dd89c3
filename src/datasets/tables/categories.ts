/** Encodes categorical and true/false columns as columns of 0 and 1. */
import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../../core/index.ts'
import { Matrix } from '../../linalg/index.ts'
import {
  type Category,
  checkDenseSize,
  formatNameList,
  type StoredTable,
  type TableOptions,
  type TextColumn,
  toDenseTable,
} from './columns.ts'

/** Narrower than for numbers, because "none" and "-" are common categories. */
const MISSING_CATEGORY = /^(|n\/?a|<na>|nan|null|#n\/a|\?)$/i
const BOOLEAN_WORDS = new Map([
  ['true', 1],
  ['false', 0],
  ['yes', 1],
  ['no', 0],
  ['t', 1],
  ['f', 0],
  ['y', 1],
  ['n', 0],
  ['1', 1],
  ['0', 0],
])
const BOOLEAN_PAIRS = [/^(true|false)$/, /^(yes|no)$/, /^[tf]$/, /^[yn]$/, /^[01]$/]
const MAX_LEVELS = 1000

const getLevelKey = (cell: string): string => normalizeLabel(cell).toLowerCase()

function inferCategory({ name, values }: TextColumn, path: string): Category {
  const spellings = new Map<string, string>()
  for (const cell of new Set(values))
    if (!MISSING_CATEGORY.test(cell)) spellings.getOrInsert(getLevelKey(cell), normalizeLabel(cell))
  const keys = [...spellings.keys()].toSorted()
  if (BOOLEAN_PAIRS.some((pair) => keys.every((key) => pair.test(key)))) return { name, levels: null }
  if (keys.length > MAX_LEVELS) {
    throw new InputError(
      `${escapeControlCharacters(path)}: ${quote(name)} has ${keys.length} different values, and a category can have ${MAX_LEVELS}.`,
    )
  }
  return { name, levels: keys.map((key) => spellings.get(key)!) }
}

/** Appends the encoded columns of `table.categorical` to its matrix. */
export function encodeCategories(table: StoredTable, path: string, options: TableOptions): StoredTable {
  const { categorical = [], rowNumbers } = table
  if (categorical.length === 0) return table
  const categories = options.schema?.categories ?? categorical.map((column) => inferCategory(column, path))
  const columns = [
    ...table.columns,
    ...categories.flatMap(({ name, levels }) => levels?.map((level) => `${name}=${level}`) ?? name),
  ]
  checkDenseSize(path, table.matrix.rows, columns.length)
  const { data, rows, cols } = toDenseTable(table, path).matrix
  const matrix = new Matrix(rows, columns.length)
  for (let i = 0; i < rows; i++) matrix.row(i).set(data.subarray(i * cols, (i + 1) * cols))
  let offset = cols
  for (const [index, { name, levels }] of categories.entries()) {
    const codes = levels ? new Map(levels.map((level, code) => [getLevelKey(level), code])) : BOOLEAN_WORDS
    const width = levels?.length ?? 1
    for (const [i, cell] of categorical[index].values.entries()) {
      const code = codes.get(getLevelKey(cell))
      if (code !== undefined) matrix.row(i)[levels ? offset + code : offset] = levels ? 1 : code
      else if (options.allowMissing && MISSING_CATEGORY.test(cell))
        matrix.row(i).fill(NaN, offset, offset + width)
      else {
        throw new InputError(
          `${escapeControlCharacters(path)} row ${rowNumbers?.[i] ?? i + 1}, column ${quote(name)}: ${quote(cell)} is not one of ${formatNameList(levels ?? ['true', 'false'])}.`,
        )
      }
    }
    offset += width
  }
  return { ...table, matrix, columns, schema: { ...table.schema, categories } }
}

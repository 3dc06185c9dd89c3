/** The table types, and the selection of a file's columns. */
import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../../core/index.ts'
import { type Dense, densifyRows, isSparse, type Matrix, type Sparse } from '../../linalg/index.ts'

export interface TextColumn {
  readonly name: string
  readonly values: readonly string[]
}

export interface Category {
  readonly name: string
  /** One column of 0 and 1 for each level, or null for a single true/false column. */
  readonly levels: readonly string[] | null
}

/** The file columns that make up a table's matrix, in its order. */
export interface TableSchema {
  readonly numeric: readonly string[]
  readonly categories: readonly Category[]
}

export interface Table<Values = Matrix> {
  /** The numeric columns, then the encoded categories, with one sample per row. */
  readonly matrix: Values
  /** Their names: the header's, or "column 3" where it has none. */
  readonly columns: readonly string[]
  /** Pass it as the option `schema` to read the same columns from another file. */
  readonly schema: TableSchema
  /** The line of each row in a text table or worksheet. */
  readonly rowNumbers?: readonly number[]
  /** The other columns, including the labels. */
  readonly text: readonly TextColumn[]
  readonly labels?: TextColumn
  /** Messages for the user about what was skipped or assumed. */
  readonly notes: readonly string[]
}

/** A table in its file's own element type and sparsity. */
export interface StoredTable<Values = Dense | Sparse> extends Table<Values> {
  /** The cells of the columns to encode. */
  readonly categorical?: readonly TextColumn[]
  /** The named columns whose type is unknown, because every cell is missing. */
  readonly valueless?: readonly TextColumn[]
}

/** A column is specified by its name, its 1-based position, or a range of positions such as `2-5`. */
export interface TableOptions {
  /** Analyze only these columns. */
  readonly columns?: readonly string[]
  /** Never analyze these columns. */
  readonly exclude?: readonly string[]
  /** Encode these columns as 0 and 1: one column for true/false, and otherwise one for each value. */
  readonly categorical?: readonly string[]
  /** Read exactly the columns of another table, by name and in its order. */
  readonly schema?: TableSchema
  /** Read an empty or NA cell as NaN, for `ppca`. By default it is an error. */
  readonly allowMissing?: boolean
  /** The column of classes. In a MATLAB file it may be a variable, and is `gnd` by default. */
  readonly labelColumn?: string
  /** The line that names the columns, or false if none does. */
  readonly header?: number | false
  /** The last line of data. */
  readonly lastLine?: number
  readonly decimal?: '.' | ','
  /** The matrix to read from a MATLAB or .npz file: by default `fea`, or the only one. */
  readonly variable?: string
  /** The name of the worksheet to read: by default the first that is not empty. */
  readonly sheet?: string
}

/**
 * Every role but `open` is set by the options. The type of an `open` column is inferred from its
 * cells.
 */
export type ColumnRole = 'number' | 'category' | 'text' | 'label' | 'open'

export const MAX_ROWS = 20_000_000
const MAX_COLUMNS = 10_000_000
const MAX_TEXT_CELLS = 50_000_000

/**
 * Enforces the size limits. Call it before allocating: every column name and text cell is a string, and a
 * small file can declare a billion.
 */
export function checkTableSize(path: string, rows: number, cols: number, textColumnCount = 0): void {
  const checkLimit = (count: number, noun: string, limit: number, advice: string): void => {
    if (count <= limit) return
    throw new InputError(
      `${escapeControlCharacters(path)} has ${count} ${noun}, more than the limit of ${limit}. ${advice}`,
    )
  }
  checkLimit(rows, 'rows', MAX_ROWS, 'Give fewer, or feed them to IncrementalPca in batches.')
  checkLimit(cols, 'columns', MAX_COLUMNS, 'Give one sample a row.')
  checkLimit(
    rows * textColumnCount,
    'cells that are not analysed',
    MAX_TEXT_CELLS,
    'Remove the columns not needed.',
  )
}

/** The largest matrix that is expanded from a sparse one or from categories: 2 GiB. */
const MAX_EXPANDED_CELLS = 2 ** 28

export function checkDenseSize(path: string, rows: number, cols: number): void {
  if (rows * cols <= MAX_EXPANDED_CELLS) return
  throw new InputError(
    `${escapeControlCharacters(path)} would be a dense ${rows}×${cols} matrix, more than the limit of ${MAX_EXPANDED_CELLS} cells. Choose fewer columns, or keep it sparse for pca.`,
  )
}

export function toDenseTable({ matrix, ...table }: StoredTable, path: string): StoredTable<Dense> {
  if (!isSparse(matrix)) return { ...table, matrix }
  checkDenseSize(path, matrix.rows, matrix.cols)
  return { ...table, matrix: densifyRows(matrix) }
}

export const getDefaultColumnName = (index: number): string => `column ${index + 1}`

export const formatNameList = (names: readonly string[]): string =>
  names.slice(0, 12).map(quote).join(', ') + (names.length > 12 ? ', …' : '')

const normalizeName = (name: string): string => normalizeLabel(name).toLowerCase()

function findColumns(selector: string, names: readonly string[], path: string): number[] {
  const normalize = names.includes(selector) ? (name: string): string => name : normalizeName
  const matches = names.flatMap((name, index) => (normalize(name) === normalize(selector) ? [index] : []))
  if (matches.length === 1) return matches
  if (matches.length > 1) {
    const positions = matches.map((index) => index + 1).join(' and ')
    throw new InputError(
      `${escapeControlCharacters(path)}: columns ${positions} are named ${quote(selector)}. Give a position.`,
    )
  }
  const [, first, last = first] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(selector) ?? []
  if (+first >= 1 && +first <= +last && +last <= names.length) {
    return Array.from({ length: +last - +first + 1 }, (_, step) => +first - 1 + step)
  }
  if (selector.includes(',')) return selector.split(',').flatMap((part) => findColumns(part, names, path))
  throw new InputError(
    `${escapeControlCharacters(path)} has no column ${quote(selector)}. Give a position from 1 to ${names.length}, or one of ${formatNameList(names)}.`,
  )
}

/** Finds each of `requiredNames`. An exact match comes before one that ignores case and spacing. */
function matchColumnNames(
  requiredNames: readonly string[],
  names: readonly string[],
  path: string,
): number[] {
  const exact = Map.groupBy(names.keys(), (j) => names[j])
  const remaining = new Set(names).difference(new Set(requiredNames))
  const similar = Map.groupBy(remaining, normalizeName)
  const matches = requiredNames.map(
    (name) =>
      exact.get(name) ?? similar.get(normalizeName(name))?.flatMap((other) => exact.get(other)!) ?? [],
  )
  const missingNames = requiredNames.filter((_, index) => matches[index].length === 0)
  if (missingNames.length > 0) {
    throw new InputError(
      `${escapeControlCharacters(path)} has no column ${formatNameList(missingNames)}, which the model needs. Its columns are ${formatNameList(names)}.`,
    )
  }
  const used = new Set<number>()
  return matches.map(([j, ...others], index) => {
    if (others.length === 0 && used.size < used.add(j).size) return j
    throw new InputError(
      `${escapeControlCharacters(path)}: the column name ${quote(requiredNames[index])} is ambiguous. Give each column its own name.`,
    )
  })
}

interface ColumnAssignment {
  readonly roles: ColumnRole[]
  /** Under the option `schema`, the numeric columns in its order. */
  readonly schemaColumns?: number[]
  readonly categoryColumns: number[]
}

export function assignColumnRoles(
  names: readonly string[],
  options: TableOptions,
  path: string,
): ColumnAssignment {
  const { schema } = options
  const roles = names.map((): ColumnRole => (options.columns || schema ? 'text' : 'open'))
  const assignRole = (selectors: readonly string[] = [], role: ColumnRole): void => {
    for (const selector of selectors)
      for (const index of findColumns(selector, names, path)) roles[index] = role
  }
  assignRole(options.columns, 'number')
  assignRole(options.categorical, 'category')
  assignRole(options.exclude, 'text')
  if (options.labelColumn !== undefined) assignRole([options.labelColumn], 'label')
  if (roles.indexOf('label') !== roles.lastIndexOf('label')) {
    throw new InputError(
      `${escapeControlCharacters(path)}: the labels must be one column, not ${quote(options.labelColumn!)}.`,
    )
  }
  if (!schema) return { roles, categoryColumns: [...roles.keys()].filter((j) => roles[j] === 'category') }
  const schemaColumns = matchColumnNames(
    [...schema.numeric, ...schema.categories.map(({ name }) => name)],
    names,
    path,
  )
  const categoryColumns = schemaColumns.splice(schema.numeric.length)
  for (const j of schemaColumns) roles[j] = 'number'
  for (const j of categoryColumns) roles[j] = 'category'
  return { roles, schemaColumns, categoryColumns }
}

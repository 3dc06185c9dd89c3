/** Builds a table from a matrix of a NumPy, MATLAB or Matrix Market file. `path` is used in error messages. */
import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'
import { type Dense, densifyRows, isSparse, selectSparseColumns, type Sparse } from '../../linalg/index.ts'
import type { MatFile } from '../binary/mat.ts'
import {
  assignColumnRoles,
  checkTableSize,
  formatNameList,
  getDefaultColumnName,
  type StoredTable,
  type TableOptions,
  type TextColumn,
} from './columns.ts'

function checkValues(
  { data, cols }: Dense,
  names: readonly string[],
  path: string,
  allowMissing: boolean = false,
): void {
  if (!(data instanceof Float64Array || data instanceof Float32Array)) return
  for (let p = 0; p < data.length; p++) {
    if (Number.isFinite(data[p]) || (allowMissing && Number.isNaN(data[p]))) continue
    throw new InputError(
      `${escapeControlCharacters(path)} row ${Math.floor(p / cols) + 1}, ${names[p % cols]}: ${data[p]} is not a finite number. Fill it in, or delete the row.`,
    )
  }
}

function selectColumns(matrix: Dense | Sparse, indices: readonly number[]): Dense | Sparse {
  const { data, rows, cols } = matrix
  if (indices.length === cols && indices.every((j, k) => j === k)) return matrix
  if (isSparse(matrix)) return selectSparseColumns(matrix, indices)
  const selected = data.slice(0, rows * indices.length)
  for (let i = 0, p = 0; i < rows; i++) for (const j of indices) selected[p++] = data[i * cols + j]
  return { data: selected, rows, cols: indices.length }
}

export function createTableFromMatrix(
  matrix: Dense | Sparse,
  path: string,
  options: TableOptions,
): StoredTable {
  const { rows, cols } = matrix
  if (rows * cols === 0)
    throw new InputError(
      `${escapeControlCharacters(path)}: the matrix is ${rows}×${cols}. Give one sample a row.`,
    )
  checkTableSize(path, rows, cols)
  const names = Array.from({ length: cols }, (_, j) => getDefaultColumnName(j))
  const { roles, schemaColumns, categoryColumns } = assignColumnRoles(names, options, path)
  const numericColumns =
    schemaColumns ?? [...roles.keys()].filter((j) => roles[j] === 'open' || roles[j] === 'number')
  if (numericColumns.length + categoryColumns.length === 0)
    throw new InputError(`${escapeControlCharacters(path)} has no column left to analyse. Leave out fewer.`)
  // The columns that --columns omits from a matrix may be thousands of pixels, so they are not kept as text.
  const textColumns = [...roles.keys()].filter(
    (j) => roles[j] === 'label' || (roles[j] === 'text' && !options.columns && !options.schema),
  )
  checkTableSize(path, rows, cols, textColumns.length + categoryColumns.length)
  const selected = selectColumns(matrix, numericColumns)
  const columns = numericColumns.map((j) => names[j])
  if (!isSparse(selected)) checkValues(selected, columns, path, options.allowMissing)
  const readTextColumn = (j: number): TextColumn => {
    const column = selectColumns(matrix, [j])
    const dense = isSparse(column) ? densifyRows(column) : column
    if (roles[j] === 'label') checkValues(dense, [names[j]], path)
    return { name: names[j], values: Array.from(dense.data, String) }
  }
  const text = textColumns.map(readTextColumn)
  return {
    matrix: selected,
    columns,
    schema: { numeric: columns, categories: [] },
    text,
    labels: text.find((_, index) => roles[textColumns[index]] === 'label'),
    categorical: categoryColumns.map(readTextColumn),
    notes: [],
  }
}

export function createTableFromMat(
  { matrices, skipped, sparse = new Map() }: MatFile,
  path: string,
  options: TableOptions,
): StoredTable {
  const readVariable = (key: string): Dense | Sparse | undefined => {
    const variable = sparse.get(key)
    if (variable) checkTableSize(path, variable.rows, variable.cols)
    return variable?.read() ?? matrices.get(key)
  }
  const variables = [...matrices, ...sparse]
  const candidateNames = variables.filter(([, { rows, cols }]) => rows > 1 && cols > 1).map(([key]) => key)
  const name =
    options.variable ??
    (candidateNames.length === 1 ? candidateNames[0] : variables.length === 1 ? variables[0][0] : 'fea')
  const matrix = readVariable(name)
  if (!matrix) {
    const problem = skipped.has(name)
      ? `${quote(name)} is ${skipped.get(name)}`
      : `there is no ${quote(name)}`
    const advice =
      variables.length > 0
        ? `Choose one of ${formatNameList(variables.map(([key]) => key))} with --variable.`
        : 'Save a matrix of real numbers.'
    throw new InputError(`${escapeControlCharacters(path)}: ${problem}. ${advice}`)
  }
  const labelName = options.labelColumn ?? 'gnd'
  const labelVector = matrices.get(labelName)
  if (!labelVector) return createTableFromMatrix(matrix, path, options)
  if (labelVector.data.length !== matrix.rows || Math.min(labelVector.rows, labelVector.cols) !== 1) {
    if (options.labelColumn === undefined && name !== 'fea')
      return createTableFromMatrix(matrix, path, options)
    throw new InputError(
      `${escapeControlCharacters(path)}: ${quote(labelName)} is ${labelVector.rows}×${labelVector.cols}, but ${quote(name)} has ${matrix.rows} rows. ` +
        'Save one sample a row, and one label for each.',
    )
  }
  const table = createTableFromMatrix(matrix, path, { ...options, labelColumn: undefined })
  checkValues({ data: labelVector.data, rows: matrix.rows, cols: 1 }, [quote(labelName)], path)
  const labels = { name: labelName, values: Array.from(labelVector.data, String) }
  return { ...table, text: [...table.text, labels], labels }
}

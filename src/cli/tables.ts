/** Options, input and printed output shared by `pca`, `lda` and `project`. */
import { type Command, InvalidArgumentError } from 'commander'
import type { StoredTable, TableOptions, TextColumn } from '../datasets/index.ts'
import type { Matrix } from '../linalg/index.ts'
import { checkOutputs, parseCount, parseCounts, UsageError } from './arguments.ts'
import { formatCount, formatTable, type OutputOptions, printNote, printResult } from './output.ts'
import { listOutputFiles, saveResults, type TableFileFlags, type TableResults } from './table-files.ts'

export interface TableFlags extends TableOptions, TableFileFlags, OutputOptions {
  readonly headerLine?: number
}

/** A command-specific part of the result, as JSON and as text. Only the requested one is computed. */
export interface Report {
  readonly extraColumns?: readonly TextColumn[]
  toJson(): object
  formatLines(): string[]
}

/** Limits of the text output. `--json` has everything. */
const MAX_LISTED = { components: 6, rows: 20 }

const collectValues = (value: string, previous: string[] = []): string[] => [...previous, value]

function parseDecimal(text: string): string {
  if (text === 'point' || text === '.') return '.'
  if (text === 'comma' || text === ',') return ','
  throw new InvalidArgumentError('Give point or comma.')
}

function parseAxes(text: string): number[] {
  const axes = parseCounts(text)
  if (axes.length === 2 && !axes.includes(0) && axes[0] !== axes[1]) return axes
  throw new InvalidArgumentError('Give two different scores, counting from 1, such as 2,3.')
}

/** Adds the options of the commands that fit a model, `pca` and `lda`. */
export const addFitOptions = (command: Command): Command =>
  addTableOptions(command)
    .option('-o, --out <model>', 'save the model, for facespace project')
    .option('--loadings <file.csv>', "write each column's loadings")
    .option('--scree <file.svg>', 'draw the shares of variance')
    .option('--biplot <file.svg>', 'draw two scores, with an arrow for each column')
    .option(
      '--columns <list>',
      'analyse only these: names, positions or ranges, such as age,3-6',
      collectValues,
    )
    .option('--exclude <list>', 'do not analyse these, such as a numeric id', collectValues)
    .option(
      '--categorical <list>',
      'analyse these categories or true/false columns, as 0 and 1',
      collectValues,
    )

export const addTableOptions = (command: Command): Command =>
  command
    .argument(
      '<table>',
      'a CSV, .xlsx, Parquet, NumPy, .mat or .mtx file with one sample a row, or - for standard input',
    )
    .option('--scores <file.csv>', "write each row's names and scores")
    .option('--scatter <file.svg>', 'draw two scores')
    .option('--axes <x,y>', 'the two scores to draw (default: 1,2)', parseAxes)
    .option('--header-line <n>', 'the line that names the columns (default: found)', parseCount)
    .option('--no-header', 'no line names the columns')
    .option('--last-line <n>', 'the last line of data (default: found)', parseCount)
    .option('--decimal <mark>', 'point or comma (default: found)', parseDecimal)
    .option('--variable <name>', 'the matrix in a .mat or .npz file (default: fea, or the only one)')
    .option('--sheet <name>', 'the sheet of a workbook (default: the first)')

export async function openTable(path: string, flags: TableFlags): Promise<StoredTable> {
  const { readStoredTable } = await import('../platform/node/index.ts')
  await checkOutputs(listOutputFiles(flags), [path])
  if (flags.header === false && flags.headerLine)
    throw new UsageError('Give --header-line or --no-header, not both.')
  const table = await readStoredTable(path, {
    ...flags,
    header: flags.header === false ? false : flags.headerLine,
  })
  for (const message of table.notes.slice(0, MAX_LISTED.rows)) printNote(message)
  return table
}

const getComponentNames = (prefix: string, length: number): string[] =>
  Array.from({ length }, (_, k) => `${prefix}${k + 1}`)

/** Writes the requested files, then prints the result. */
export async function outputAnalysis(
  table: StoredTable,
  analysis: TableResults & Report,
  flags: TableFlags,
): Promise<void> {
  const files = await saveResults(table, analysis, flags)
  if (!flags.json)
    return printResult(flags, {}, [
      ...formatTableSummary(table),
      ...analysis.formatLines(),
      ...files.map((file) => `Saved ${file}`),
    ])
  const result = {
    rows: table.matrix.rows,
    columns: table.columns,
    textColumns: table.text.map(({ name }) => name),
    mean: [...analysis.model.mean],
    varianceRatios: [...analysis.model.varianceRatios],
    ...analysis.toJson(),
    files,
  }
  printResult(flags, result, [])
}

export const formatNumber = (value: number): string => value.toPrecision(4)

function formatTableSummary({ matrix, text }: StoredTable): string[] {
  const names = text.slice(0, MAX_LISTED.rows).map(({ name }) => name)
  return [
    `${formatCount(matrix.rows, 'row')}, ${formatCount(matrix.cols, 'numeric column')}`,
    ...(text.length > 0
      ? [`Not analysed: ${names.join(', ')}${text.length > names.length ? ', …' : ''}`]
      : []),
  ]
}

/** Formats `header` and the first `rows`, with a count of the omitted rows. */
export function formatTruncatedTable(header: string[], rows: string[][]): string[] {
  const omittedCount = rows.length - MAX_LISTED.rows
  return [
    '',
    ...formatTable([header, ...rows.slice(0, MAX_LISTED.rows)]),
    ...(omittedCount > 0 ? [`… and ${omittedCount} more: see --json`] : []),
  ]
}

/**
 * Formats each column's weight in the leading `directions`. A truncated list is sorted by descending norm.
 */
export function formatLoadings(
  directions: Matrix,
  columns: readonly string[],
  prefix: string,
  format: (weight: number) => string = (weight) => weight.toFixed(3),
  title: string = 'Loadings',
): string[] {
  const names = getComponentNames(prefix, Math.min(MAX_LISTED.components, directions.rows))
  const rows = columns.map((column, j) => ({ column, weights: names.map((_, k) => directions.get(k, j)) }))
  if (rows.length > MAX_LISTED.rows) rows.sort((a, b) => Math.hypot(...b.weights) - Math.hypot(...a.weights))
  return formatTruncatedTable(
    [rows.length > MAX_LISTED.rows ? `Largest ${title.toLowerCase()}` : title, ...names],
    rows.map(({ column, weights }) => [column, ...weights.map(format)]),
  )
}

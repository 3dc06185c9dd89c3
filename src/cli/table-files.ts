/** The files that `pca`, `lda` and `project` write. */
import { quote } from '../core/index.ts'
import type { StoredTable, TableModel, TextColumn } from '../datasets/index.ts'
import type { Matrix } from '../linalg/index.ts'
import type { OutputFile } from '../platform/node/index.ts'
import { UsageError } from './arguments.ts'
import { formatCount } from './output.ts'

export interface TableFileFlags {
  readonly out?: string
  readonly scores?: string
  readonly loadings?: string
  readonly scree?: string
  readonly scatter?: string
  readonly biplot?: string
  /** The 1-based scores of the scatter plot and the biplot. */
  readonly axes?: readonly number[]
}

export interface TableResults extends TableModel {
  /** One row for each score, and one column for each of the table's. */
  readonly loadings?: Matrix
  /** The biplot's arrows, if they differ from `loadings`. */
  readonly arrows?: Matrix
  /** Each score's fraction of the variance, if a rotation has changed the model's. */
  readonly varianceRatios?: Float64Array
  /** Additional columns for the `--scores` file. */
  readonly extraColumns?: readonly TextColumn[]
}

export const listOutputFiles = (flags: TableFileFlags): OutputFile[] => [
  { path: flags.out, kind: 'tableModel' },
  { path: flags.scores, kind: 'scores' },
  { path: flags.loadings, kind: 'scores' },
  { path: flags.scree, kind: 'chart' },
  { path: flags.scatter, kind: 'chart' },
  { path: flags.biplot, kind: 'chart' },
]

function checkResults({ schema }: StoredTable, scoreCount: number, flags: TableFileFlags): void {
  const requiredCount = Math.max(...(flags.axes ?? [flags.biplot === undefined ? 0 : 2]))
  if (requiredCount > scoreCount) {
    throw new UsageError(
      `The plot needs score ${requiredCount}, but the model has ${formatCount(scoreCount, 'score')}. Change --axes or --components.`,
    )
  }
  if (flags.out === undefined) return
  const seen = new Set<string>()
  const repeated = [...schema.numeric, ...schema.categories.map(({ name }) => name)].find(
    (name) => seen.size === seen.add(name).size,
  )
  if (repeated !== undefined)
    throw new UsageError(
      `Two columns are named ${quote(repeated)}, and a saved model finds columns by name. Rename one.`,
    )
}

/** Writes the files that `flags` request, and returns their paths. */
export async function saveResults(
  table: StoredTable,
  results: TableResults,
  flags: TableFileFlags,
): Promise<string[]> {
  const { writeOutput } = await import('../platform/node/index.ts')
  const { formatScoresCsv, getScoreNames, packTableModel, projectTable } =
    await import('../datasets/index.ts')
  const { drawScorePlot, drawScreePlot } = await import('../evaluation/index.ts')
  const { model, loadings, varianceRatios = model.varianceRatios, extraColumns = [] } = results
  const names = getScoreNames(results)
  checkResults(table, names.length, flags)

  let cachedScores: Matrix | undefined
  const getScores = (): Matrix => (cachedScores ??= projectTable(results, table.matrix))
  // One buffer per line, since the whole file may exceed the maximum string length.
  const encodeCsv = (text: readonly TextColumn[], values: Matrix): Uint8Array =>
    Buffer.concat(Array.from(formatScoresCsv(text, names, values), (line) => Buffer.from(line)))
  const [x, y] = flags.axes ?? [1, 2]
  const drawScores = (matrix?: Matrix): string =>
    drawScorePlot({
      scores: getScores(),
      names,
      varianceRatios,
      axes: [x - 1, y - 1],
      labels: table.labels?.values,
      loadings: matrix && { matrix, columns: table.columns },
    })
  const encoders = new Map<string | undefined, () => Uint8Array | string>([
    [flags.out, () => packTableModel({ ...results, schema: table.schema })],
    [flags.scores, () => encodeCsv([...table.text, ...extraColumns], getScores())],
    [flags.loadings, () => encodeCsv([{ name: 'column', values: table.columns }], loadings!.transpose())],
    [flags.scree, () => drawScreePlot(varianceRatios, names[0].slice(0, 2))],
    [flags.scatter, () => drawScores()],
    [flags.biplot, () => drawScores(results.arrows ?? loadings)],
  ])
  const paths: string[] = []
  for (const { path, kind } of listOutputFiles(flags)) {
    if (path === undefined) continue
    await writeOutput(path, kind, encoders.get(path)!())
    paths.push(path)
  }
  return paths
}

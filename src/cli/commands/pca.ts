import type { Command } from 'commander'
import { InputError } from '../../core/index.ts'
import type { Dense, Matrix } from '../../linalg/index.ts'
import type { Pca, PcaOptions } from '../../subspace/index.ts'
import { checkUsage, formatExamples, parseCount, parseNumber } from '../arguments.ts'
import { formatCount, formatPercent, printNote } from '../output.ts'
import {
  addOutlierOption,
  type OutlierFlags,
  reportMissingValues,
  reportOutliers,
  warnOfDominantColumn,
} from '../table-notes.ts'
import {
  addFitOptions,
  formatLoadings,
  formatNumber,
  formatTruncatedTable,
  openTable,
  outputAnalysis,
  type TableFlags,
} from '../tables.ts'

interface PcaFlags extends TableFlags, PcaOptions, OutlierFlags {
  readonly varimax?: boolean
}

const parseComponents = (text: string): number | 'mle' => (text === 'mle' ? text : parseCount(text))

export function addPcaCommand(program: Command): Command {
  const command = program
    .command('pca')
    .description('find the principal components of a table')
    .option(
      '--components <n>',
      'how many to keep, or mle to estimate that (default: all; with missing values, mle)',
      parseComponents,
    )
    .option(
      '--variance <share>',
      'keep enough components for this share of variance, such as 0.9',
      parseNumber,
    )
    .option('--scale', 'scale each column to unit variance first, for columns in different units')
    .option('--whiten', 'scale the scores to unit variance')
    .option('--varimax', 'rotate the components so that each has few large loadings')
    .option('--label-column <name>', 'the column that colours the scatter plot')
    .addHelpText(
      'after',
      formatExamples(
        'pca wines.csv --scale --scores scores.csv',
        'pca iris.csv --label-column species --scatter iris.svg',
        'pca survey.xlsx --scale --components 3 --biplot survey.svg --outliers -o survey.model',
      ),
    )
  return addOutlierOption(addFitOptions(command)).action(runPca)
}

/** Estimates the rank unless the options fix it, but keeps the components that the plots need. */
async function fitIncompleteTable(matrix: Dense, options: PcaOptions, minCount: number): Promise<Pca> {
  const { ppca } = await import('../../subspace/index.ts')
  let model = ppca(matrix, options)
  if (options.components !== undefined || options.variance !== undefined) return model
  if (model.components.rows < minCount) model = ppca(matrix, { ...options, components: minCount })
  printNote(
    `Kept ${formatCount(model.components.rows, 'component')}. --components can choose another number.`,
  )
  return model
}

/** The components, each as long as its standard deviation, and rotated under `--varimax`. */
async function computeLoadings(
  model: Pca,
  flags: PcaFlags,
): Promise<{ loadings: Matrix; rotation?: Matrix; varianceRatios?: Float64Array }> {
  const { computeSquaredRowNorms, scaleColumns } = await import('../../linalg/index.ts')
  const { varimax } = await import('../../subspace/index.ts')
  const loadings = scaleColumns(model.components.transpose(), 0, model.variances.map(Math.sqrt)).transpose()
  if (!flags.varimax) return { loadings }
  const rotated = varimax(loadings)
  return {
    ...rotated,
    varianceRatios: computeSquaredRowNorms(rotated.loadings).map((sum) => sum / model.totalVariance),
  }
}

function formatVariances(varianceRatios: Float64Array, totalVariance: number, prefix: string): string[] {
  let cumulativeRatio = 0
  const rows = Array.from(varianceRatios, (ratio, k) => [
    `${prefix}${k + 1}`,
    formatNumber(ratio * totalVariance),
    formatPercent(ratio),
    formatPercent((cumulativeRatio += ratio)),
  ])
  return formatTruncatedTable(['Component', 'Variance', 'Share', 'Cumulative'], rows)
}

async function runPca(path: string, flags: PcaFlags): Promise<void> {
  const { checkColumnsHaveValues, findMissingValues } = await import('../../datasets/index.ts')
  const { isSparse } = await import('../../linalg/index.ts')
  const { checkPcaOptions, computeObservedMoments, pca } = await import('../../subspace/index.ts')

  const { components, variance, scale } = flags
  // Rotated scores are uncorrelated only if they all have the same variance.
  const options: PcaOptions = { components, variance, scale, whiten: flags.whiten || flags.varimax }
  checkUsage(() => checkPcaOptions(options))
  const table = await openTable(path, { ...flags, allowMissing: true })
  const { matrix, columns } = table
  if (matrix.rows < 2)
    throw new InputError(`${path} has one row of data. PCA needs at least two rows that differ.`)
  const missingCells = findMissingValues(table, path)
  checkColumnsHaveValues(table, missingCells, path)
  const missingValues = reportMissingValues(missingCells)
  const model =
    missingValues === 0 || isSparse(matrix)
      ? pca(matrix, options)
      : await fitIncompleteTable(matrix, options, Math.max(2, ...(flags.axes ?? [])))
  if (model.components.rows === 0)
    throw new InputError(`${path}: nothing varies. PCA needs at least two rows that differ.`)
  if (!scale && !isSparse(matrix)) warnOfDominantColumn(computeObservedMoments(matrix).variances, columns)

  const { loadings, rotation, varianceRatios = model.varianceRatios } = await computeLoadings(model, flags)
  const outliers = reportOutliers(model, table, flags)
  const printedLoadings = rotation ? loadings : model.components
  const prefix = rotation ? 'RC' : 'PC'
  const toJson = (): object => ({
    scale: model.scale && [...model.scale],
    variances: [...model.variances],
    components: model.components.toArray(),
    missingValues,
    missingCells,
    varimax: rotation && {
      loadings: loadings.toArray(),
      rotation: rotation.toArray(),
      varianceRatios: [...varianceRatios],
    },
    ...outliers.toJson(),
  })
  const formatLines = (): string[] => [
    ...formatVariances(varianceRatios, model.totalVariance, prefix),
    ...formatLoadings(printedLoadings, columns, prefix),
    ...outliers.formatLines(),
  ]
  await outputAnalysis(
    table,
    {
      ...outliers,
      model,
      loadings: printedLoadings,
      arrows: loadings,
      rotation,
      varianceRatios,
      toJson,
      formatLines,
    },
    flags,
  )
}

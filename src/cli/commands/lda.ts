import { type Command, InvalidArgumentError } from 'commander'
import { escapeControlCharacters, InputError, quote } from '../../core/index.ts'
import type { StoredTable } from '../../datasets/index.ts'
import type { LdaValidation } from '../../evaluation/index.ts'
import type { Dense } from '../../linalg/index.ts'
import { formatExamples, parseCount, parseNumber, UsageError } from '../arguments.ts'
import { formatCount, formatPercent, printNote } from '../output.ts'
import {
  addFitOptions,
  formatLoadings,
  formatNumber,
  formatTruncatedTable,
  openTable,
  outputAnalysis,
  type TableFlags,
} from '../tables.ts'

interface LdaFlags extends TableFlags {
  readonly components?: number
  readonly folds: number
  readonly skipIncomplete?: boolean
  readonly shrinkage?: 'auto' | number
  readonly priors?: 'equal' | Record<string, number>
}

function parseShrinkage(text: string): 'auto' | number {
  if (text === 'auto') return text
  const shrinkage = parseNumber(text)
  if (shrinkage < 0 || shrinkage > 1) throw new InvalidArgumentError('Give auto, or a number from 0 to 1.')
  return shrinkage
}

function parsePriors(text: string): LdaFlags['priors'] {
  if (text === 'equal') return text
  const pairs = [...text.matchAll(/(.+?)=\s*([\d.e-]+)\s*(?:,|$)/gy)]
  if (pairs.length === 0 || pairs.map(([pair]) => pair).join('') !== text) {
    throw new InvalidArgumentError('Give equal, or a share for each class, such as ill=0.1,well=0.9.')
  }
  return Object.fromEntries(pairs.map(([, label, fraction]) => [label.trim(), parseNumber(fraction)]))
}

const DEFAULT_FOLDS = 5
/** With more classes than this, the confusion matrix is too wide to print. */
const MAX_PRINTED_CLASSES = 12

function parseFolds(text: string): number {
  if (parseCount(text) < 2) throw new InvalidArgumentError('Give a whole number from 2 up.')
  return Number(text)
}

function formatValidation(validation: LdaValidation | null, classes: readonly string[]): string[] {
  if (!validation) return ['There are too few rows to cross-validate, so expect less on new ones.']
  const { accuracy, rows, folds, confusion } = validation
  return [
    `Cross-validated accuracy: ${formatPercent(accuracy)} (${Math.round(accuracy * rows)} of ${rows}, in ${folds} folds).`,
    ...(classes.length > MAX_PRINTED_CLASSES
      ? ['The confusion matrix is in --json.']
      : formatTruncatedTable(
          ['Actual \\ predicted', ...classes],
          confusion.map((counts, c) => [classes[c], ...counts.map(String)]),
        )),
  ]
}

export function addLdaCommand(program: Command): Command {
  const command = program
    .command('lda')
    .description("find the directions that best separate a table's classes")
    .option('--label-column <name>', 'the column of classes (in a .mat file, default: gnd)')
    .option('--components <n>', 'how many directions to keep (default: all)', parseCount)
    .option('--shrinkage <amount>', 'auto, or from 0 (the textbook) to 1 (default: auto)', parseShrinkage)
    .option(
      '--priors <list>',
      "equal, or such as ill=0.1,well=0.9 (default: the table's shares)",
      parsePriors,
    )
    .option('--folds <n>', 'the folds of the cross-validation', parseFolds, DEFAULT_FOLDS)
    .option('--skip-incomplete', 'omit the rows that have a missing value')
    .addHelpText(
      'after',
      formatExamples('lda iris.csv --label-column species --scatter iris.svg', 'lda YaleB_32x32.mat'),
    )
  return addFitOptions(command).action(runLda)
}

/** Reads the table. A missing value is an error, unless `skipIncomplete` omits its row. */
async function openCompleteTable(
  path: string,
  flags: LdaFlags,
): Promise<{ table: StoredTable<Dense>; droppedRows: number[] }> {
  const { checkColumnsHaveValues, dropIncompleteRows, findMissingValues, toDenseTable } =
    await import('../../datasets/index.ts')
  const fullTable = toDenseTable(await openTable(path, { ...flags, allowMissing: true }), path)
  const { table, droppedRows } = dropIncompleteRows(fullTable)
  if (droppedRows.length === 0) return { table, droppedRows }
  const summary = `${droppedRows.length} of ${formatCount(fullTable.matrix.rows, 'row')}`
  if (flags.skipIncomplete && table.matrix.rows > 0) {
    printNote(`Omitted ${summary}, which have a missing value. --json lists them.`)
    return { table, droppedRows }
  }
  const missingValues = findMissingValues(fullTable, path)
  checkColumnsHaveValues(fullTable, missingValues, path)
  const [{ column, rows }] = missingValues
  const advice =
    table.matrix.rows > 0 ? 'omit those rows with --skip-incomplete, or a column' : 'omit a column'
  throw new InputError(
    `${escapeControlCharacters(path)} has a missing value in ${summary}, such as row ${rows[0]} of the column ${quote(column)}. Fill them in, or ${advice} with --exclude.`,
  )
}

async function runLda(path: string, flags: LdaFlags): Promise<void> {
  const { computeStandardizedLoadings, crossValidateLda } = await import('../../evaluation/index.ts')
  const { lda } = await import('../../subspace/index.ts')

  const { table, droppedRows } = await openCompleteTable(path, flags)
  const { matrix, columns } = table
  if (!table.labels) {
    const example = table.text.at(-1)?.name ?? matrix.cols
    throw new UsageError(
      `Say which column of ${path} holds the classes, such as --label-column "${example}".`,
    )
  }
  const labels = table.labels.values
  const classSizes = new Map<string, number>()
  for (const label of labels) classSizes.set(label, (classSizes.get(label) ?? 0) + 1)
  const priors =
    flags.priors === 'equal'
      ? Object.fromEntries([...classSizes.keys()].map((label) => [label, 1 / classSizes.size]))
      : flags.priors
  const options = { components: flags.components, shrinkage: flags.shrinkage, priors }
  const model = lda(matrix, labels, options)
  const crossValidation = crossValidateLda(matrix, labels, model.classes, flags.folds, options)
  const loadings = computeStandardizedLoadings(model, matrix, labels)
  const { directions, varianceRatios } = model
  const predicted = model.predict(matrix).map(String)
  const correctCount = predicted.filter((label, i) => label === labels[i]).length
  const extraColumns = [{ name: 'predicted', values: predicted }]
  const trainingAccuracy = correctCount / matrix.rows

  const toJson = (): object => ({
    classes: model.classes,
    priors: [...model.priors],
    shrinkage: model.shrinkage,
    directions: directions.toArray(),
    standardizedLoadings: loadings.toArray(),
    trainingAccuracy,
    crossValidation,
    skippedRows: droppedRows,
  })
  const formatLines = (): string[] => [
    `Shrinkage: ${formatNumber(model.shrinkage)}`,
    ...formatTruncatedTable(
      ['Class', 'Rows', 'Prior'],
      model.classes.map((label, c) => [
        String(label),
        String(classSizes.get(String(label))),
        formatPercent(model.priors[c]),
      ]),
    ),
    ...formatTruncatedTable(
      ['Direction', 'Share of separation'],
      Array.from(varianceRatios, (fraction, k) => [`LD${k + 1}`, formatPercent(fraction)]),
    ),
    ...formatLoadings(directions, columns, 'LD', formatNumber),
    ...formatLoadings(loadings, columns, 'LD', formatNumber, 'Standardised loadings'),
    '',
    `Accuracy on the training rows: ${formatPercent(trainingAccuracy)} (${correctCount} of ${matrix.rows}).`,
    ...formatValidation(crossValidation, model.classes),
  ]
  await outputAnalysis(table, { model, loadings, extraColumns, toJson, formatLines }, flags)
}

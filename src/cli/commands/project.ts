import type { Command } from 'commander'
import { InputError, quote } from '../../core/index.ts'
import type { TableModel } from '../../datasets/index.ts'
import { checkOutputs, formatExamples, UsageError } from '../arguments.ts'
import { formatCount, printResult } from '../output.ts'
import { listOutputFiles, saveResults } from '../table-files.ts'
import { addOutlierOption, type OutlierFlags, reportMissingValues, reportOutliers } from '../table-notes.ts'
import {
  addTableOptions,
  formatNumber,
  formatTruncatedTable,
  openTable,
  type Report,
  type TableFlags,
} from '../tables.ts'

const MAX_PRINTED_SCORES = 6

export function addProjectCommand(program: Command): Command {
  const command = program
    .command('project')
    .description('apply a saved PCA or LDA to the rows of a table')
    .argument('<model>', 'a model saved by pca or lda with -o')
    .option('--label-column <name>', 'the column that colours the scatter plot')
    .addHelpText('after', formatExamples('project wines.model new.csv --scores scores.csv --outliers'))
  return addOutlierOption(addTableOptions(command)).action(runProject)
}

async function loadTableModel(path: string): Promise<TableModel> {
  const { readBytes } = await import('../../platform/node/index.ts')
  const { unpackTableModel } = await import('../../datasets/index.ts')
  const bytes = await readBytes(path)
  try {
    return unpackTableModel(bytes)
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`${quote(path)}: ${error.message}`, { cause: error })
      : error
  }
}

async function runProject(modelPath: string, path: string, flags: TableFlags & OutlierFlags): Promise<void> {
  const { findMissingValues, getScoreNames, projectTable, toDenseTable } =
    await import('../../datasets/index.ts')
  const { Lda } = await import('../../subspace/index.ts')

  await checkOutputs(listOutputFiles(flags), [modelPath])
  const saved = await loadTableModel(modelPath)
  const { model, schema } = saved
  const isLda = model instanceof Lda
  if (isLda && flags.outliers !== undefined)
    throw new UsageError(`--outliers needs a PCA, but ${modelPath} is an LDA.`)
  let table = await openTable(path, { ...flags, schema, allowMissing: !isLda })
  const missingValues = reportMissingValues(findMissingValues(table, path))
  let report: Report
  let predictions: string[] | undefined
  if (isLda) {
    const dense = (table = toDenseTable(table, path))
    const labels = model.predict(dense.matrix)
    predictions = labels.map(String)
    report = {
      extraColumns: [{ name: 'predicted', values: predictions }],
      toJson: () => ({ predictions: labels }),
      formatLines: () => [],
    }
  } else {
    report = reportOutliers(model, table, flags)
  }
  const scores = projectTable(saved, table.matrix)
  const files = await saveResults(table, { ...saved, extraColumns: report.extraColumns }, flags)
  const names = getScoreNames(saved)
  if (flags.json)
    return printResult(
      flags,
      { names, scores: scores.toArray(), missingValues, ...report.toJson(), files },
      [],
    )

  const text = [...table.text.slice(0, 1), ...(predictions ? report.extraColumns! : [])]
  const rows = Array.from({ length: scores.rows }, (_, i) => [
    ...text.map(({ values }) => values[i]),
    ...Array.from(scores.row(i).subarray(0, MAX_PRINTED_SCORES), formatNumber),
  ])
  printResult(flags, {}, [
    formatCount(scores.rows, 'row'),
    ...formatTruncatedTable([...text.map(({ name }) => name), ...names.slice(0, MAX_PRINTED_SCORES)], rows),
    ...report.formatLines(),
    ...files.map((file) => `Saved ${file}`),
  ])
}

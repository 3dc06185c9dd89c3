/** What `pca` and `project` say about a table's missing values, units and outliers. */
import type { Command } from 'commander'
import { quote } from '../core/index.ts'
import type { MissingValues, StoredTable, TextColumn } from '../datasets/index.ts'
import type { Pca } from '../subspace/index.ts'
import { parseRate } from './arguments.ts'
import { formatCount, formatPercent, printNote, roundSignificant } from './output.ts'
import { formatNumber, formatTruncatedTable, type Report } from './tables.ts'

const MAX_LISTED = { columns: 10, rows: 8 }
/** A column decides the result with this fraction of the variance, or with half and this multiple of the median's. */
const DOMINANCE = { fraction: 0.9, medianMultiple: 100 }
const DEFAULT_CONFIDENCE = 0.95

export interface OutlierFlags {
  readonly outliers?: number
}

export const addOutlierOption = (command: Command): Command =>
  command.addOption(
    command
      .createOption('--outliers [confidence]', "list the rows past the limits of Hotelling's T² and Q")
      .preset(String(DEFAULT_CONFIDENCE))
      .argParser(parseRate),
  )

/** Prints where values are missing, and returns their count. */
export function reportMissingValues(missingValues: readonly MissingValues[]): number {
  const count = missingValues.reduce((sum, { rows }) => sum + rows.length, 0)
  if (count === 0) return 0
  printNote(`${formatCount(count, 'missing value')}, estimated from the other cells by probabilistic PCA:`)
  for (const { column, rows } of missingValues.slice(0, MAX_LISTED.columns)) {
    const listed = rows.slice(0, MAX_LISTED.rows).join(', ') + (rows.length > MAX_LISTED.rows ? ', …' : '')
    printNote(`  ${quote(column)}: ${rows.length}, in ${rows.length === 1 ? 'row' : 'rows'} ${listed}`)
  }
  if (missingValues.length > MAX_LISTED.columns)
    printNote(
      `  … and in ${formatCount(missingValues.length - MAX_LISTED.columns, 'more column')}: see --json`,
    )
  return count
}

export function warnOfDominantColumn(variances: Float64Array, columns: readonly string[]): void {
  if (variances.length < 2) return
  const sorted = variances.toSorted()
  const largest = sorted.at(-1)!
  const fraction = largest / sorted.reduce((sum, variance) => sum + variance)
  const median = sorted[(sorted.length - 1) >> 1]
  if (!(fraction > DOMINANCE.fraction || (fraction > 0.5 && largest > DOMINANCE.medianMultiple * median)))
    return
  printNote(
    `warning: ${quote(columns[variances.indexOf(largest)])} has ${formatPercent(fraction)} of the variance, so its unit decides the result. ` +
      'If the columns have different units, add --scale.',
  )
}

/** Empty unless `--outliers` is given. */
export function reportOutliers(
  model: Pca,
  table: StoredTable,
  { outliers: confidence }: OutlierFlags,
): Report {
  if (confidence === undefined) return { toJson: () => ({}), formatLines: () => [] }
  const { t2, q, t2Limit, qLimit } = model.computeOutlierScores(table.matrix, { confidence })
  const getExcess = (i: number): number => Math.max(t2[i] / t2Limit, q[i] / qLimit)
  const getRowNumber = (i: number): number => table.rowNumbers?.[i] ?? i + 1
  const indices = [...t2.keys()]
    .filter((i) => getExcess(i) > 1)
    .toSorted((a, b) => getExcess(b) - getExcess(a))
  const extraColumns: TextColumn[] = [
    { name: 'T2', values: Array.from(t2, String) },
    { name: 'Q', values: Array.from(q, String) },
    { name: 'outlier', values: Array.from(t2, (_, i) => String(getExcess(i) > 1)) },
  ]
  const nameColumns = table.text.slice(0, 1)
  const formatRow = (i: number): string[] => [
    String(getRowNumber(i)),
    ...nameColumns.map(({ values }) => values[i]),
    formatNumber(t2[i]),
    formatNumber(q[i]),
  ]
  return {
    extraColumns,
    toJson: () => ({
      outliers: { confidence, t2: [...t2], q: [...q], t2Limit, qLimit, rows: indices.map(getRowNumber) },
    }),
    formatLines: () => [
      '',
      `Outliers: ${indices.length} of ${formatCount(t2.length, 'row')} past T² ${formatNumber(t2Limit)} or Q ${formatNumber(qLimit)}. ` +
        `About ${roundSignificant(100 * (1 - confidence))}% of ordinary rows exceed each limit.`,
      ...(indices.length > 0
        ? formatTruncatedTable(
            ['Row', ...nameColumns.map(({ name }) => name), 'T²', 'Q'],
            indices.map(formatRow),
          )
        : []),
    ],
  }
}

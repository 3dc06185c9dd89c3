/** Formats an evaluation report for the terminal. */
import {
  buildResultSections,
  type Evaluation,
  listRemarks,
  listReportFacts,
  type Report,
} from '../evaluation/index.ts'

const MAX_LISTED_MISTAKES = 5

/** Returns a function that pads a row's cells to the column widths of `rows`. */
function createRowFormatter(rows: readonly string[][]): (row: readonly string[]) => string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  return (row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd()
}

function formatMistakes({ name: column, mistakes }: Evaluation): string[] {
  if (mistakes.length === 0) return []
  // The same mistake can come up in several splits.
  const uniqueLines = new Set(
    mistakes.map(({ name, label, predicted }) => `  ${name}: ${label} taken for ${predicted}`),
  )
  const lines = [...uniqueLines].slice(0, MAX_LISTED_MISTAKES)
  if (uniqueLines.size > lines.length)
    lines.push(`  and ${uniqueLines.size - lines.length} more, which --json lists`)
  return ['', `Mistakes of ${column}`, ...lines]
}

export function formatEvaluationReport(report: Report): string[] {
  const { results } = report
  const facts = listReportFacts(report)
  const headerRow = ['Method', ...results.map(({ name }) => name)]
  const sections = buildResultSections(results)
  const formatRow = createRowFormatter([headerRow, ...sections.flatMap(({ rows }) => rows)])
  const formatIndentedRow = (row: string[]): string => `  ${formatRow(row)}`
  return [
    ...facts.map(createRowFormatter(facts)),
    '',
    formatIndentedRow(headerRow),
    ...sections.flatMap(({ heading, rows }) => ['', heading, ...rows.map(formatIndentedRow)]),
    ...listRemarks(results).flatMap((remark) => ['', remark]),
    ...results.flatMap(formatMistakes),
  ]
}

/** The command line, quoted for a POSIX shell. */
export const formatCommandLine = (args: readonly string[]): string =>
  ['facespace', ...args]
    .map((arg) => (/^[\p{L}\d_%+=:,./@-]+$/u.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`))
    .join(' ')

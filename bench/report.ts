/** Formats the results as Markdown. */
import { availableParallelism, cpus, loadavg, type } from 'node:os'
import { type Measurement, timing } from './harness.ts'

/** Reported because other load on the machine slows multithreaded libraries several-fold. */
const [loadAtStart] = loadavg()

export const TABLE_HEADER = [
  '| Case | Library | Median | Range | Runs | Ratio to ours | Notes |',
  '| --- | --- | --: | --: | --: | --: | --- |',
].join('\n')

export function computeMedian(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

const formatNumber = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, useGrouping: false }).format
const getCost = (result: Measurement): number =>
  'bytes' in result ? result.bytes : computeMedian(result.times)

function formatFigures(result: Measurement): string[] {
  if ('bytes' in result && result.bytes < 1e6) return [`${formatNumber(result.bytes / 1e3)} kB`, '', '']
  if ('bytes' in result) return [`${formatNumber(result.bytes / 1e6)} MB`, '', '']
  const [scale, unit] = getCost(result) < 1000 ? [1, 'ms'] : [1000, 's']
  const times = result.times.map((time) => time / scale).toSorted((a, b) => a - b)
  const range = times.length > 1 ? `${formatNumber(times[0])}–${formatNumber(times[times.length - 1])}` : ''
  return [`${formatNumber(computeMedian(times))} ${unit}`, range, String(times.length)]
}

export function formatTableRow(
  caseName: string,
  library: string,
  result: Measurement,
  baseline: Measurement,
): string {
  const ratio = result === baseline ? '' : `${formatNumber(getCost(result) / getCost(baseline))}×`
  return `| ${[caseName, library, ...formatFigures(result), ratio, result.note ?? ''].join(' | ')} |`
}

export function formatFooter(versions: ReadonlyMap<string, string>, missing: ReadonlySet<string>): string {
  const software = [['Node', process.versions.node], ...versions].map((pair) => pair.join(' ')).join(', ')
  return [
    `Machine: ${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${type()} ${process.arch}. ${software}. ` +
      `Load average at the start: ${loadAtStart.toFixed(2)}.`,
    `Libraries run one at a time: a warm-up of at least ${timing.warmUpMs} ms, then at least ${timing.minRuns} runs ` +
      `and ${timing.measureMs} ms. Those with one run are not warmed. A ratio above 1 is in our favour.`,
    missing.size === 0 ? 'No peer or data set is missing.' : ['Missing:\n', ...missing].join('\n- '),
  ].join('\n\n')
}

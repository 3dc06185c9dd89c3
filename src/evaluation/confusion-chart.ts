import { escapeXml, getSeriesColor, truncateMiddle } from '../image/index.ts'
import type { Confusion } from './metrics.ts'

const MAX_LABELS = 50
const MAX_LABEL_LENGTH = 18

const countErrors = ({ label, predicted, count }: Confusion[number]): number =>
  label === predicted ? 0 : count

/**
 * Every label or, if there are more than `MAX_LABELS`, those in the most frequent confusions. In natural sort
 * order.
 */
export function selectConfusionLabels(confusion: Confusion): { labels: string[]; totalCount: number } {
  const worstFirst = confusion.toSorted((a, b) => countErrors(b) - countErrors(a))
  const allLabels = [...new Set(worstFirst.flatMap(({ label, predicted }) => [label, predicted]))]
  const { compare } = new Intl.Collator('en', { numeric: true })
  return { labels: allLabels.slice(0, MAX_LABELS).toSorted(compare), totalCount: allLabels.length }
}

/** The confusion matrix as SVG: true labels down the side, best matches along the top. */
export function drawConfusion(confusion: Confusion): string {
  const { labels } = selectConfusionLabels(confusion)
  const indices = new Map(labels.map((label, index) => [label, index]))
  const totals = new Map<string, number>()
  for (const { label, count } of confusion) totals.set(label, (totals.get(label) ?? 0) + count)
  const maxErrorCount = confusion.reduce((max, entry) => Math.max(max, countErrors(entry)), 0)
  const digits = String(confusion.reduce((max, { count }) => Math.max(max, count), 0)).length
  const cellSize = Math.max(labels.length > 12 ? 18 : 36, 7 * digits + 4)
  const names = labels.map((label) => truncateMiddle(label, MAX_LABEL_LENGTH))
  // CJK characters are about twice as wide.
  const margin = 14 + 7.5 * Math.max(0, ...names.map((name) => name.replace(/[\u2e80-\uffff]/g, '..').length))
  const getCellOffset = (index: number): number => margin + cellSize * index
  const side = getCellOffset(labels.length) + 1

  const grid = Array.from(
    { length: labels.length + 1 },
    (_, i) => `M${margin} ${getCellOffset(i)}H${side}M${getCellOffset(i)} ${margin}V${side}`,
  )
  const headings = names.map((name, i) => {
    const content = `<title>${escapeXml(labels[i])}</title>${escapeXml(name)}</text>`
    const position = getCellOffset(i + 0.5) + 4
    return `<text x="${margin - 6}" y="${position}" text-anchor="end">${content}<text transform="rotate(-90)" x="${6 - margin}" y="${position}">${content}`
  })
  const cells = confusion.map(({ label, predicted, count }) => {
    const [row, column] = [indices.get(label), indices.get(predicted)]
    if (row === undefined || column === undefined) return ''
    // Errors are small fractions of a row, so they are shaded relative to the most frequent error.
    const opacity =
      row === column ? 0.1 + (0.4 * count) / totals.get(label)! : 0.05 + (0.75 * count) / maxErrorCount
    return (
      `<g><title>${escapeXml(`${label} as ${predicted}: ${count} of ${totals.get(label)}`)}</title>` +
      `<rect x="${getCellOffset(column)}" y="${getCellOffset(row)}" width="${cellSize}" height="${cellSize}" fill="${getSeriesColor(row === column ? 0 : 1)}" fill-opacity="${opacity.toFixed(2)}"/>` +
      `<text x="${getCellOffset(column + 0.5)}" y="${getCellOffset(row + 0.5) + 4}" text-anchor="middle">${count}</text></g>`
    )
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${side} ${side}" width="${side}" height="${side}"`,
    ' role="img" font-family="system-ui, sans-serif" font-size="11" fill="#222"><title>Confusion matrix</title>',
    `<rect class="paper" width="${side}" height="${side}" fill="#fff"/><path class="grid" d="${grid.join('')}" stroke="#e2e2e2"/>`,
    ...headings,
    ...cells,
    '</svg>',
  ].join('')
}

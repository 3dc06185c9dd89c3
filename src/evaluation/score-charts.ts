/** Scree and score plots for a PCA or an LDA. */

import { type Arrow, type Axis, drawChart, MAX_SERIES, type Series } from '../image/index.ts'
import type { Matrix } from '../linalg/index.ts'

type Point = [x: number, y: number]

export function drawScreePlot(varianceRatios: Float64Array, prefix: string): string {
  const individual = Array.from(varianceRatios, (ratio, k): Point => [k + 1, ratio])
  let sum = 0
  const cumulative = individual.map(([k, ratio]): Point => [k, (sum += ratio)])
  return drawChart({
    title: 'Scree plot',
    x: { label: prefix, integer: true, range: [0.5, varianceRatios.length + 0.5] },
    y: { label: 'Share of variance', range: [0, 1], format: (ratio) => `${Math.round(100 * ratio)}%` },
    series: [
      { name: 'Each', points: individual, mark: 'both' },
      { name: 'Cumulative', points: cumulative, mark: 'both' },
    ],
  })
}

export interface ScorePlot {
  readonly scores: Matrix
  readonly names: readonly string[]
  readonly varianceRatios: Float64Array
  /** The 0-based scores on the x and y axes. */
  readonly axes: readonly [x: number, y: number]
  readonly labels?: readonly string[]
  /** For a biplot: one row for each score, with the names of its columns. */
  readonly loadings?: { readonly matrix: Matrix; readonly columns: readonly string[] }
}

/** A biplot draws only this many of the longest arrows, so that their names stay legible. */
const MAX_ARROWS = 15
/** The longest arrow's fraction of the farthest score's distance. */
const ARROW_LENGTH = 0.85

/** The columns' loadings, scaled by one factor to the extent of the scores. */
function createArrows({ scores, axes: [x, y], loadings }: ScorePlot): Arrow[] {
  if (!loadings) return []
  const { matrix, columns } = loadings
  const getLength = (j: number): number => Math.hypot(matrix.get(x, j), matrix.get(y, j))
  const longest = [...columns.keys()].toSorted((a, b) => getLength(b) - getLength(a)).slice(0, MAX_ARROWS)
  let radius = 0
  for (let i = 0; i < scores.rows; i++)
    radius = Math.max(radius, Math.hypot(scores.get(i, x), scores.get(i, y)))
  const factor = (ARROW_LENGTH * radius) / getLength(longest[0])
  return longest.map((j) => ({
    name: columns[j],
    point: [factor * matrix.get(x, j), factor * matrix.get(y, j)],
  }))
}

/** Plots two scores, colored by label. A single score is plotted against the row number. */
export function drawScorePlot(plot: ScorePlot): string {
  const { scores, names, varianceRatios, axes, labels, loadings } = plot
  const groups = new Map<string | undefined, Point[]>()
  for (let i = 0; i < scores.rows; i++) {
    if (!groups.has(labels?.[i])) groups.set(labels?.[i], [])
    groups.get(labels?.[i])!.push([scores.get(i, axes[0]), scores.cols > 1 ? scores.get(i, axes[1]) : i + 1])
  }
  const series = Array.from(groups, ([name, points]): Series => ({ name, points, mark: 'dots' }))
  if (series.length > MAX_SERIES) {
    const overflow = series.splice(MAX_SERIES - 1)
    series.push({
      name: `${overflow.length} others`,
      points: overflow.flatMap(({ points }) => points),
      mark: 'dots',
    })
  }
  const createAxis = (k: number): Axis => ({
    label: `${names[k]} (${(100 * varianceRatios[k]).toFixed(1)}%)`,
    margin: loadings ? 0.1 : 0.03,
  })
  const y = scores.cols > 1 ? createAxis(axes[1]) : { label: 'Row', integer: true, margin: 0.03 }
  return drawChart({
    title: loadings ? 'Biplot' : 'Scores',
    x: createAxis(axes[0]),
    y,
    series,
    arrows: createArrows(plot),
  })
}

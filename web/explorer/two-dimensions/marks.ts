import * as Plot from '@observablehq/plot'
import { getSeriesColor } from '../../../src/image/index.ts'
import type { LegendEntry } from '../legend.tsx'
import { addScaled, type Analysis, MAX_COORDINATE, type Point, type Vector } from './points.ts'

const [PCA_COLOR, LDA_COLOR] = [getSeriesColor(2), getSeriesColor(3)]

export const LEGEND: readonly LegendEntry[] = [
  { label: 'Class A', color: getSeriesColor(0), glyph: '●' },
  { label: 'Class B', color: getSeriesColor(1), glyph: '■' },
  { label: 'First PCA axis', color: PCA_COLOR, glyph: '━' },
  { label: 'Second PCA axis', color: PCA_COLOR, glyph: '╍' },
  { label: 'LDA direction', color: LDA_COLOR, glyph: '━' },
  { label: 'LDA boundary', color: LDA_COLOR, glyph: '⋯' },
]

const getLineEndpoints = (center: Vector, direction: Vector): Vector[] =>
  [-2 * MAX_COORDINATE, 2 * MAX_COORDINATE].map((length) => addScaled(center, direction, length))

export function createMarks(
  points: readonly Point[],
  { mean, axes, discriminant }: Analysis,
): Plot.Markish[] {
  const [first, second] = axes.map(({ direction, variance }) =>
    addScaled([0, 0], direction, Math.sqrt(variance)),
  )
  const ellipse = Array.from({ length: 73 }, (_, i) => (i * Math.PI) / 36).map((angle) =>
    addScaled(addScaled(mean, first, Math.cos(angle)), second, Math.sin(angle)),
  )
  const lda = typeof discriminant !== 'string' && discriminant
  return [
    Plot.line(ellipse, { fill: PCA_COLOR, fillOpacity: 0.14, stroke: PCA_COLOR, strokeWidth: 1, clip: true }),
    Plot.line(getLineEndpoints(mean, axes[0].direction), { stroke: PCA_COLOR, strokeWidth: 2.5, clip: true }),
    Plot.line(getLineEndpoints(mean, axes[1].direction), {
      stroke: PCA_COLOR,
      strokeDasharray: '7 6',
      clip: true,
    }),
    lda
      ? [
          Plot.line(getLineEndpoints(lda.midpoint, [-lda.direction[1], lda.direction[0]]), {
            stroke: LDA_COLOR,
            strokeWidth: 2,
            strokeDasharray: '0.1 6',
            clip: true,
          }),
          Plot.line(getLineEndpoints(lda.midpoint, lda.direction), {
            stroke: LDA_COLOR,
            strokeWidth: 2.5,
            clip: true,
          }),
        ]
      : null,
    Plot.dot(points, {
      x: ({ position }: Point) => position[0],
      y: ({ position }: Point) => position[1],
      fill: ({ label }: Point) => getSeriesColor(label === 'A' ? 0 : 1),
      symbol: ({ label }: Point) => (label === 'A' ? 'circle' : 'square'),
      r: 7.5,
    }),
  ]
}

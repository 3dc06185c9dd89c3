/**
 * Evaluation curves as SVG, one line per method. Each renderer returns the empty string when there is nothing
 * to draw.
 */
import { type Axis, drawChart } from '../image/index.ts'
import type { Evaluation } from './evaluate.ts'
import type { Curve } from './metrics.ts'
import { formatShortPercent } from './tables.ts'

type CurveRenderer = (results: readonly Evaluation[], options?: { readonly compact?: boolean }) => string

function createCurveRenderer(
  title: string,
  x: Axis,
  label: string,
  getCurve: (result: Evaluation) => Curve,
  mark?: 'both',
): CurveRenderer {
  return (results, { compact } = {}) => {
    const series = results.map((result) => ({ name: result.name, points: getCurve(result), mark }))
    const rates = series.flatMap(({ points }) => points.map(([, rate]) => rate))
    if (rates.length === 0) return ''
    const yMin = Math.min(0.9, Math.floor(10 * Math.min(...rates)) / 10)
    return drawChart({
      title,
      x,
      y: { label, range: [yMin, 1], format: formatShortPercent },
      series,
      compact,
    })
  }
}

/**
 * Draws steps, since between two measured rates only the lower result is guaranteed. Omits rate 0, which a
 * log axis lacks.
 */
const toStepCurve = (curve: Curve): Curve =>
  curve
    .filter(([rate]) => rate > 0)
    .flatMap((point, i, all): Curve => (i === 0 ? [point] : [[point[0], all[i - 1][1]], point]))

const createRateAxis = (label: string): Axis => ({ label, log: true, format: formatShortPercent })

export const drawCmc: CurveRenderer = createCurveRenderer(
  'Cumulative match (CMC)',
  { label: 'Rank', integer: true },
  'Right label found',
  ({ cmc }) => cmc.map((rate, i) => [i + 1, rate]),
  'both',
)

export const drawVerification: CurveRenderer = createCurveRenderer(
  'Verification (ROC)',
  createRateAxis('False claims accepted'),
  'True claims accepted',
  ({ roc }) => toStepCurve(roc.verification),
)

export const drawOpenSet: CurveRenderer = createCurveRenderer(
  'Open set (ROC)',
  createRateAxis('Strangers admitted'),
  'Recognised',
  ({ roc }) => toStepCurve(roc.openSet),
)

export const drawComponentCurve: CurveRenderer = createCurveRenderer(
  'Accuracy against components',
  { label: 'Components', log: true },
  'Accuracy',
  ({ byComponents }) => byComponents,
  'both',
)

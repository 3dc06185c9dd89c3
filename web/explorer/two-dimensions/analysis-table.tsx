import type { VNode } from 'preact'
import type { Analysis, Vector } from './points.ts'

const formatValue = (value: number): string =>
  (Math.abs(value) < 5e-5 ? 0 : value).toFixed(4).replace('-', '−')
const formatVector = (vector: Vector): string => `(${vector.map(formatValue).join(', ')})`

function computeAngleDegrees(a: Vector, b: Vector): number {
  return Math.round((180 / Math.PI) * Math.acos(Math.min(1, Math.abs(a[0] * b[0] + a[1] * b[1]))))
}

export function AnalysisTable({ analysis }: { analysis: Analysis }): VNode {
  const { mean, covariance, axes, discriminant } = analysis
  const total = axes[0].variance + axes[1].variance
  return (
    <dl class="plane-figures">
      <dt>Mean</dt>
      <dd>{formatVector(mean)}</dd>
      <dt>
        <i class="key spread" /> Covariance
      </dt>
      <dd>
        <span class="matrix">
          {covariance.flat().map((value, i) => (
            <span key={i}>{formatValue(value)} </span>
          ))}
        </span>
        <p class="hint">Divided by n − 1. The ellipse is one standard deviation out.</p>
      </dd>
      {axes.map(({ direction, variance }, k) => [
        <dt key="name">
          <i class={`key axis-${k + 1}`} /> {k === 0 ? 'First' : 'Second'} axis
        </dt>,
        <dd key="value">
          {formatVector(direction)}
          <p>
            Variance <b>{formatValue(variance)}</b>
            {total > 1e-12 && <span class="muted"> ({((100 * variance) / total).toFixed(1)}%)</span>}
          </p>
        </dd>,
      ])}
      <dt>
        <i class="key discriminant" /> LDA direction
      </dt>
      {typeof discriminant === 'string' ? (
        <dd>
          <p role="status">{discriminant}</p>
        </dd>
      ) : (
        <dd>
          {formatVector(discriminant.direction)}
          <p class="hint">
            {computeAngleDegrees(discriminant.direction, axes[0].direction)}° from the first axis. The dotted
            line lies halfway between the classes.
          </p>
        </dd>
      )}
    </dl>
  )
}

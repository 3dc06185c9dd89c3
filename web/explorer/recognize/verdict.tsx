import type { VNode } from 'preact'
import { FaceImage } from '../face-image.tsx'
import type { RecognitionResult } from '../jobs/recognize.ts'

const VERDICT_TONES = { known: 'good', unknown: 'warning', 'not-a-face': 'bad' }
const VERDICT_LABELS = { known: 'Known', unknown: 'Unknown', 'not-a-face': 'Not a face' }

const formatDistance = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 })

interface GaugeProps {
  readonly title: string
  readonly question: string
  readonly value: number
  readonly threshold: number
}

/** The threshold mark stays fixed while the distance fits the scale, so that live readings are comparable. */
function Gauge({ title, question, value, threshold }: GaugeProps): VNode {
  const hasThreshold = Number.isFinite(threshold)
  const scaleMax = Math.max(hasThreshold ? 2 * threshold : 0, 1.05 * value) || 1
  const toPercent = (distance: number): string => `${(100 * Math.max(0, distance)) / scaleMax}%`
  const isWithinThreshold = value <= threshold
  return (
    <div class={`gauge ${isWithinThreshold ? 'good' : 'bad'}`}>
      <div class="row spread">
        <h3>
          {title} <span class="hint">{question}</span>
        </h3>
        <p>
          <strong>{formatDistance(value)}</strong>
          {hasThreshold
            ? `, ${isWithinThreshold ? 'within' : 'beyond'} ${formatDistance(threshold)}`
            : ', with no threshold'}
        </p>
      </div>
      <svg aria-hidden="true">
        <rect class="gauge-track" y="6" width="100%" height="12" rx="6" />
        <rect class="gauge-value" y="6" width={toPercent(value)} height="12" rx="6" />
        {hasThreshold && <line x1={toPercent(threshold)} x2={toPercent(threshold)} y2="24" />}
      </svg>
    </div>
  )
}

export function VerdictCard({ found, caption }: { found: RecognitionResult; caption?: string }): VNode {
  const { verdict, label, candidates } = found
  return (
    <section class="card stack verdict">
      <div class={`verdict-head ${VERDICT_TONES[verdict]}`}>
        <FaceImage picture={found.face} label="The face, as it is compared" />
        <div class="stack tight">
          <h2>{label === null ? VERDICT_LABELS[verdict] : `${VERDICT_LABELS.known}: ${label}`}</h2>
          <p>{found.reason}</p>
          {caption && <p class="hint">{caption}</p>}
        </div>
      </div>
      {found.method === 'neural' ? (
        <p class="hint">This method has no distance from face space: the detector says what is a face.</p>
      ) : (
        <Gauge
          title="Distance from face space"
          question="Is it a face?"
          value={found.residual}
          threshold={found.residualThreshold}
        />
      )}
      <Gauge
        title="Distance within face space"
        question="Whose is it?"
        value={found.distance}
        threshold={found.threshold}
      />
      <h3>The nearest people</h3>
      <ol class="faces nearest">
        {candidates.map((candidate) => (
          <li key={candidate.label} class={candidate.label === label ? 'matched' : undefined}>
            {candidate.picture && <FaceImage picture={candidate.picture} />}
            <div>{candidate.label}</div>
            <div class="muted">{formatDistance(candidate.distance)}</div>
          </li>
        ))}
      </ol>
    </section>
  )
}

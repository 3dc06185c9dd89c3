import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { drawLevels } from '../../../src/image/index.ts'
import { CutoffChart, CutoffSlider } from '../cutoff-chart.tsx'
import { FaceImage } from '../face-image.tsx'
import type { ReconstructionSeries } from '../jobs/face-space.ts'
import { formatNumber } from '../limits.ts'
import { Statistics } from '../statistics.tsx'

const ERROR_AXIS = { label: 'RMS error, in grey levels', nice: true }
const INITIAL_CUTOFF = 20
/** Constant for every component count, so that the residual visibly fades. */
const RESIDUAL_GAIN = 2

export function ReconstructionPanel({ original, steps }: ReconstructionSeries): VNode {
  const maxComponents = steps.length - 1
  const [cutoff, setCutoff] = useState(Math.min(INITIAL_CUTOFF, maxComponents))
  const errors = useMemo(() => steps.map((step) => step.error), [steps])
  const { picture, error, bytes } = steps[cutoff]
  const residual = new Float32Array(original.data.length)
  for (let i = 0; i < residual.length; i++)
    residual[i] = 128 + RESIDUAL_GAIN * (original.data[i] - picture.data[i])
  const images = {
    Original: original,
    Rebuilt: picture,
    [`Residual ×${RESIDUAL_GAIN}`]: drawLevels(residual, original),
  }
  return (
    <div class="columns">
      <div class="stack">
        <ul class="faces triptych">
          {Object.entries(images).map(([name, image]) => (
            <li key={name}>
              <FaceImage picture={image} label={name} />
              <p class="face-name">{name}</p>
            </li>
          ))}
        </ul>
        <CutoffSlider min={0} max={maxComponents} cutoff={cutoff} onChange={setCutoff} />
        <Statistics
          values={{
            Kept: `${cutoff} of ${maxComponents}`,
            Error: error.toFixed(2),
            [`Bytes, of ${formatNumber(original.data.length)}`]: formatNumber(bytes),
          }}
        />
      </div>
      <CutoffChart
        title="Error left by the first components"
        values={errors}
        axis={ERROR_AXIS}
        height={290}
        min={0}
        cutoff={cutoff}
        onChange={setCutoff}
      />
    </div>
  )
}

/** Generates faces from one weight slider per eigenface. */
import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { sampleGaussian } from '../../../src/core/index.ts'
import { drawLevels } from '../../../src/image/index.ts'
import { Button } from '../../shared/button.tsx'
import { useShowMore } from '../data/contents.tsx'
import { FaceImage } from '../face-image.tsx'
import type { Basis, FaceSpaceImages } from '../jobs/face-space.ts'

/** The sliders' range, in standard deviations. */
const MAX_WEIGHT = 4

/**
 * Returns a function from weights, in standard deviations, to gray levels. It updates incrementally, adding
 * only the eigenfaces whose weights changed.
 */
function createSynthesizer({ mean, directions, deviations }: Basis): (weights: Float64Array) => Float64Array {
  const levels = new Float64Array(mean)
  const applied = new Float64Array(deviations.length)
  return (weights) => {
    weights.forEach((weight, k) => {
      const change = (weight - applied[k]) * deviations[k]
      if (change === 0) return
      for (let i = 0; i < levels.length; i++) levels[i] += change * directions[k * levels.length + i]
    })
    applied.set(weights)
    return levels
  }
}

interface FaceGeneratorProps {
  readonly space: FaceSpaceImages
  readonly basis: Basis
  /** The weights of the face being reconstructed. */
  readonly selectedWeights?: Float64Array
}

export function FaceGenerator({ space, basis, selectedWeights }: FaceGeneratorProps): VNode {
  const { deviations } = basis
  const synthesize = useMemo(() => createSynthesizer(basis), [basis])
  const [weights, setWeights] = useState<Float64Array>(() => new Float64Array(deviations.length))
  const face = useMemo(() => drawLevels(synthesize(weights), space.mean), [synthesize, weights])
  const [eigenfaces, moreButton] = useShowMore(space.eigenfaces, 12, 'sliders')
  return (
    <section class="card stack">
      <div class="row spread">
        <h2>Make a new face</h2>
        <div class="row">
          <Button onClick={() => setWeights(weights.map(() => sampleGaussian(Math.random)))}>Random</Button>
          {selectedWeights && (
            <Button onClick={() => setWeights(selectedWeights.map((weight, k) => weight / deviations[k]))}>
              The face above
            </Button>
          )}
          <Button onClick={() => setWeights(weights.map(() => 0))}>The mean</Button>
        </div>
      </div>
      <div class="maker">
        <div class="made">
          <FaceImage picture={face} label="The new face" />
        </div>
        <div class="stack">
          <p class="hint">
            Each slider is an eigenface's weight, in standard deviations (σ) of the training faces.
          </p>
          <div class="weights">
            {eigenfaces.map((picture, k) => (
              <label key={k}>
                <FaceImage picture={picture} />
                <span>Eigenface {k + 1}</span>
                <span class="muted" aria-hidden="true">
                  {weights[k].toFixed(1).replace('-', '−')} σ
                </span>
                <input
                  type="range"
                  min={-MAX_WEIGHT}
                  max={MAX_WEIGHT}
                  step={0.1}
                  value={weights[k]}
                  onInput={(event) => setWeights(weights.with(k, event.currentTarget.valueAsNumber))}
                />
              </label>
            ))}
          </div>
          {moreButton}
        </div>
      </div>
    </section>
  )
}

import type { VNode } from 'preact'
import { formatPercent } from '../../../src/evaluation/index.ts'
import { FaceImage } from '../face-image.tsx'
import type { FaceSpaceImages } from '../jobs/face-space.ts'

/**
 * Shows the mean face, then each eigenface with its explained variance ratio. Eigenfaces after the first
 * `kept` are faded.
 */
export function Eigenfaces({ space, kept = Infinity }: { space: FaceSpaceImages; kept?: number }): VNode {
  const { mean, eigenfaces, cumulativeRatios } = space
  return (
    <ul class="faces eigenfaces">
      <li>
        <FaceImage picture={mean} label="The mean face" />
        <p class="face-name">Mean</p>
      </li>
      {eigenfaces.map((picture, k) => (
        <li key={k} class={k < kept ? undefined : 'cut-off'}>
          <FaceImage picture={picture} label={`Eigenface ${k + 1}`} />
          <p class="face-name">
            {k + 1}{' '}
            <span class="muted">· {formatPercent(cumulativeRatios[k + 1] - cumulativeRatios[k])}</span>
          </p>
        </li>
      ))}
    </ul>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import {
  brightenIfDark,
  deduplicateMistakes,
  formatCaption,
  type Mistake,
  sampleMistakes,
} from '../../../src/evaluation/index.ts'
import type { LabelledFace } from '../../../src/recognition/index.ts'
import { Button } from '../../shared/button.tsx'
import { FaceImage } from '../face-image.tsx'

const PAGE_SIZE = 10

function Portrait({ face: { label, name, picture } }: { face: LabelledFace }): VNode {
  return (
    <figure>
      <FaceImage picture={brightenIfDark(picture)} />
      <figcaption>
        <b>{label}</b> <span class="muted">{formatCaption(name)}</span>
      </figcaption>
    </figure>
  )
}

interface MistakesProps {
  readonly title: string
  readonly mistakes: readonly Mistake[]
  readonly faces: readonly LabelledFace[]
}

export function Mistakes({ title, mistakes, faces }: MistakesProps): VNode {
  const [limit, setLimit] = useState(PAGE_SIZE)
  const distinctMistakes = deduplicateMistakes(mistakes)
  const imageCount = new Set(mistakes.map(({ index }) => index)).size
  return (
    <div class="stack">
      <div class="stack tight">
        <h2>
          {title}: {imageCount || 'none'}
        </h2>
        {distinctMistakes.length > 0 && (
          <p class="hint">
            From the nearest to the farthest, with dark pictures brightened. Left: the test picture. Right:
            the nearest picture of whom it was taken for.
          </p>
        )}
      </div>
      <ul class="mistakes" aria-label={title} hidden={distinctMistakes.length === 0}>
        {sampleMistakes(distinctMistakes, limit).map(({ index, match, distance, verdict }) => (
          <li key={index}>
            <Portrait face={faces[index]} />
            {match && <Portrait face={faces[match.index]} />}
            <p class="muted">
              Distance {Number(distance.toPrecision(3))} · {verdict}
            </p>
          </li>
        ))}
      </ul>
      {distinctMistakes.length > limit && (
        <div>
          <Button onClick={() => setLimit(limit + 2 * PAGE_SIZE)}>Show more</Button>
        </div>
      )}
    </div>
  )
}

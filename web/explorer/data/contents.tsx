/** Lists the people of the loaded data set, and the files that were skipped. */
import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { SkippedFile } from '../../../src/datasets/index.ts'
import { groupIndicesByLabel } from '../../../src/linalg/index.ts'
import type { LabelledFace } from '../../../src/recognition/index.ts'
import { Button } from '../../shared/button.tsx'
import { Table } from '../../shared/table.tsx'
import { FaceImage } from '../face-image.tsx'
import { formatNumber } from '../limits.ts'

/** Returns the visible prefix of `items`, and a button that extends it by `step`. */
export function useShowMore<T>(
  items: readonly T[],
  step: number,
  noun: string,
): [readonly T[], VNode | false] {
  const [visibleCount, setVisibleCount] = useState(step)
  const moreButton = visibleCount < items.length && (
    <div class="row">
      <Button onClick={() => setVisibleCount(visibleCount + step)}>Show more {noun}</Button>
      <span class="hint">
        {formatNumber(visibleCount)} of {formatNumber(items.length)}
      </span>
    </div>
  )
  return [items.slice(0, visibleCount), moreButton]
}

export function PeopleGrid({ faces }: { faces: readonly LabelledFace[] }): VNode {
  const people = useMemo(() => [...groupIndicesByLabel(faces.map((face) => face.label))], [faces])
  const [visiblePeople, moreButton] = useShowMore(people, 48, 'people')
  return (
    <section class="card stack">
      <h2>People</h2>
      <ul class="faces people">
        {visiblePeople.map(([label, indices]) => (
          <li key={label}>
            <FaceImage picture={faces[indices[0]].picture} />
            <p class="face-name">{label}</p>
            <p class="hint">
              {indices.length === 1 ? '1 picture' : `${formatNumber(indices.length)} pictures`}
            </p>
          </li>
        ))}
      </ul>
      {moreButton}
    </section>
  )
}

export function SkippedFiles({ passedOver }: { passedOver: readonly SkippedFile[] }): VNode {
  // The loader appends files that failed to decode last, and those matter most.
  const [visibleFiles, moreButton] = useShowMore(passedOver.toReversed(), 20, 'files')
  return (
    <section class="card stack">
      <h2>Passed over</h2>
      <Table
        label="Files that were passed over"
        rows={visibleFiles}
        rowKey={({ path }) => path}
        columns={{ File: ({ path }) => path, Why: ({ reason }) => reason }}
      />
      {moreButton}
    </section>
  )
}

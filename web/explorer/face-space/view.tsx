import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { formatPercent } from '../../../src/evaluation/index.ts'
import { Button } from '../../shared/button.tsx'
import { CutoffChart, CutoffSlider } from '../cutoff-chart.tsx'
import { useShowMore } from '../data/contents.tsx'
import { saveModel } from '../data/load.ts'
import { JobStatus, useJob } from '../job.tsx'
import type { FaceSpaceImages } from '../jobs/face-space.ts'
import { formatNumber } from '../limits.ts'
import { RequireEigenfaces } from '../requirements.tsx'
import { useDataset } from '../state.ts'
import { Statistics } from '../statistics.tsx'
import { View } from '../view.tsx'
import { Eigenfaces } from './eigenfaces.tsx'

const VARIANCE_AXIS = { label: 'Share of variance', domain: [0, 1], tickFormat: '.0%' }
const INITIAL_VARIANCE_RATIO = 0.9

function FaceSpacePanel({ space }: { space: FaceSpaceImages }): VNode {
  const { cumulativeRatios, mean } = space
  const maxComponents = cumulativeRatios.length - 1
  const [cutoff, setCutoff] = useState(() =>
    Math.min(maxComponents, cumulativeRatios.findLastIndex((ratio) => ratio < INITIAL_VARIANCE_RATIO) + 1),
  )
  const [eigenfaces, moreButton] = useShowMore(space.eigenfaces, 23, 'eigenfaces')
  const { model } = useDataset()
  return (
    <div class="columns level">
      <section class="card stack">
        <CutoffChart
          title="Variance held by the first components"
          values={cumulativeRatios}
          axis={VARIANCE_AXIS}
          height={390}
          min={1}
          cutoff={cutoff}
          onChange={setCutoff}
        />
        <CutoffSlider min={1} max={maxComponents} cutoff={cutoff} onChange={setCutoff} />
        <Statistics
          values={{
            Kept: `${cutoff} of ${maxComponents}`,
            'Variance held': formatPercent(cumulativeRatios[cutoff]),
            'Pixels a face': formatNumber(mean.data.length),
          }}
        />
        {!model && (
          <div class="row">
            <Button onClick={() => saveModel('eigenfaces', cutoff)}>Download a model with this cut</Button>
          </div>
        )}
      </section>
      <section class="card stack">
        <h2>The mean face and the eigenfaces</h2>
        <Eigenfaces space={{ ...space, eigenfaces }} kept={cutoff} />
        {moreButton}
      </section>
    </div>
  )
}

function FaceSpaceLoader(): VNode {
  const job = useJob((jobs) => jobs.getFaceSpaceImages(), [], 'Finding the eigenfaces')
  return job.result ? <FaceSpacePanel space={job.result} /> : <JobStatus job={job} />
}

export function FaceSpaceView(): VNode {
  return (
    <View
      title="Face space"
      description="The eigenfaces are the ways in which these faces differ from their mean, the strongest first: white adds light and black takes it away. Drag the cut to see how few of them hold most of the variance."
    >
      <RequireEigenfaces>
        <FaceSpaceLoader />
      </RequireEigenfaces>
    </View>
  )
}

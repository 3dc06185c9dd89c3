import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { groupIndicesByLabel } from '../../../src/linalg/index.ts'
import { FileField, Select } from '../../shared/field.tsx'
import { EmptyState } from '../../shared/status.tsx'
import { JobStatus, useJob } from '../job.tsx'
import type { Basis, FaceSpaceImages } from '../jobs/face-space.ts'
import { RequireEigenfaces } from '../requirements.tsx'
import { useDataset } from '../state.ts'
import { View } from '../view.tsx'
import { FaceGenerator } from './face-generator.tsx'
import { ReconstructionPanel } from './reconstruction-panel.tsx'

function FacePicker({ onFace }: { onFace: (face: number | File) => void }): VNode {
  const { faces } = useDataset()
  const people = useMemo(() => groupIndicesByLabel(faces.map((face) => face.label)), [faces])
  const [index, setIndex] = useState(0)
  function selectFace(next: number): void {
    setIndex(next)
    onFace(next)
  }
  return (
    <div class="row bottom">
      {faces.length > 0 && (
        <>
          <Select
            label="Person"
            options={[...people.keys()].map((label) => [label, label])}
            value={faces[index].label}
            onValue={(label) => selectFace(people.get(label)![0])}
          />
          <Select
            label="Picture"
            options={people
              .get(faces[index].label)!
              .map((faceIndex, i) => [`${faceIndex}`, faces[faceIndex].name ?? `${i + 1}`])}
            value={`${index}`}
            onValue={(value) => selectFace(Number(value))}
          />
        </>
      )}
      <FileField
        label="A cropped face from elsewhere"
        accept="image/*,.pgm,.ppm"
        onFiles={([file]) => file && onFace(file)}
      />
    </div>
  )
}

function ReconstructionEditor({ space, basis }: { space: FaceSpaceImages; basis: Basis }): VNode {
  const [face, setFace] = useState<number | File | undefined>(useDataset().model ? undefined : 0)
  const job = useJob(
    async (jobs) => (face === undefined ? undefined : jobs.reconstructFace(face)),
    [face],
    'Rebuilding the face',
  )
  return (
    <>
      <section class="card stack">
        <FacePicker onFace={setFace} />
        {job.result && <ReconstructionPanel {...job.result} />}
        <JobStatus job={job} />
        {face === undefined && (
          <EmptyState title="A model holds no pictures">Choose a cropped face to rebuild.</EmptyState>
        )}
      </section>
      <FaceGenerator space={space} basis={basis} selectedWeights={job.result?.weights} />
    </>
  )
}

function ReconstructionLoader(): VNode {
  const job = useJob(
    async (jobs) => ({ space: await jobs.getFaceSpaceImages(), basis: await jobs.getFaceSpaceBasis() }),
    [],
    'Finding the eigenfaces',
  )
  return job.result ? <ReconstructionEditor {...job.result} /> : <JobStatus job={job} />
}

export function ReconstructView(): VNode {
  return (
    <View
      title="Reconstruct"
      description="A face is nearly the mean face plus a few weighted eigenfaces, so those few weights can stand for it. The residual is what they miss."
    >
      <RequireEigenfaces>
        <ReconstructionLoader />
      </RequireEigenfaces>
    </View>
  )
}

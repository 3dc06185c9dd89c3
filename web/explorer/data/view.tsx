import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { findMostCommonSize, type MethodName } from '../../../src/recognition/index.ts'
import { Button } from '../../shared/button.tsx'
import { Select } from '../../shared/field.tsx'
import { Eigenfaces } from '../face-space/eigenfaces.tsx'
import { JobStatus, useJob } from '../job.tsx'
import { formatNumber } from '../limits.ts'
import { WebcamPeople } from '../photos/webcam-people.tsx'
import { type ExplorerDataset, useDataset } from '../state.ts'
import { Statistics } from '../statistics.tsx'
import { View } from '../view.tsx'
import { PeopleGrid, SkippedFiles } from './contents.tsx'
import { saveModel } from './load.ts'
import { Sources } from './sources.tsx'

const PREVIEW_EIGENFACE_COUNT = 5

function DatasetStatistics({ faces, cropped, passedOver }: ExplorerDataset): VNode {
  const values = useMemo(() => {
    const { width, height } = findMostCommonSize(faces.map((face) => face.picture))
    return {
      Pictures: formatNumber(faces.length),
      People: formatNumber(new Set(faces.map((face) => face.label)).size),
      Size: `${width}×${height}`,
      'Passed over': formatNumber(passedOver.length),
    }
  }, [faces, passedOver])
  return (
    <>
      <Statistics values={values} />
      <p class="hint">
        {cropped
          ? 'Taken as cropped faces: each whole picture is one face.'
          : 'Taken as photographs: each face was found and aligned.'}
      </p>
    </>
  )
}

function ModelStatistics(): VNode {
  const job = useJob((jobs) => jobs.describeLoadedModel(), [], 'Opening the model')
  if (!job.result) return <JobStatus job={job} />
  const { method, pictures, people, components, labels } = job.result
  return (
    <>
      <Statistics
        values={{
          Method: method,
          Pictures: formatNumber(pictures),
          People: formatNumber(people),
          Components: formatNumber(components),
        }}
      />
      <p class="hint">
        A model holds no pictures. It knows {labels.slice(0, 50).join(', ')}
        {people > 50 && ' and others'}.
      </p>
    </>
  )
}

function Preview(): VNode {
  const job = useJob((jobs) => jobs.getFaceSpaceImages(PREVIEW_EIGENFACE_COUNT), [], 'Finding the eigenfaces')
  if (!job.result) return <JobStatus job={job} />
  return (
    <div class="stack preview">
      <Eigenfaces space={job.result} />
      <a href="#/face-space">See the whole face space</a>
    </div>
  )
}

function SaveModel({ faces }: ExplorerDataset): VNode {
  const hasEmbeddings = faces.every(({ embedding }) => embedding)
  const methods: MethodName[] = ['gradient', 'fisherfaces', 'eigenfaces']
  if (hasEmbeddings) methods.unshift('neural')
  const [method, setMethod] = useState(methods[0])
  return (
    <div class="row bottom">
      <Select
        label="Model for the command line"
        options={methods.map((name) => [name, name])}
        value={method}
        onValue={setMethod}
      />
      <Button onClick={() => saveModel(method)}>Download the model</Button>
    </div>
  )
}

export function DataView(): VNode {
  const data = useDataset()
  return (
    <View
      title="Data"
      description="Every view works on these faces. Each picture is a long list of grey levels, and so one point in a space with an axis for every pixel."
    >
      <div class="columns level">
        <section class="card stack">
          <h2>{data.name}</h2>
          {data.model ? <ModelStatistics /> : <DatasetStatistics {...data} />}
          {data.modelMethod !== 'neural' && <Preview />}
          {!data.model && <SaveModel {...data} />}
        </section>
        <Sources />
      </div>
      <WebcamPeople />
      {data.passedOver.length > 0 && <SkippedFiles passedOver={data.passedOver} />}
      {!data.model && <PeopleGrid faces={data.faces} />}
    </View>
  )
}

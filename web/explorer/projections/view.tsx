import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Select } from '../../shared/field.tsx'
import { EmptyState } from '../../shared/status.tsx'
import { FaceImage } from '../face-image.tsx'
import { JobStatus, useJob } from '../job.tsx'
import { RequireImages } from '../requirements.tsx'
import { useDataset } from '../state.ts'
import { View } from '../view.tsx'
import { getMarkerStyle } from './marker-style.ts'
import type { Projections } from './project.ts'
import { Scatter } from './scatter.tsx'
import './projections.css'

const PANELS = [
  { key: 'pca', title: 'PCA', axis: 'Eigenface' },
  { key: 'lda', title: 'LDA', axis: 'Fisherface' },
] as const
/** More groups than this are hard to tell apart in two dimensions. */
const DEFAULT_PERSON_COUNT = 6
const PERSON_COUNTS = [2, 3, DEFAULT_PERSON_COUNT, 12, 24]
const MAX_LEGEND_ENTRIES = 42

function ProjectionPanels({ projections }: { projections: Projections }): VNode {
  const { faces } = useDataset()
  const [active, setActive] = useState<number>()
  const { people, plotted } = projections
  const legend =
    people.length > MAX_LEGEND_ENTRIES
      ? undefined
      : people.map((label, person) => ({ label, ...getMarkerStyle(person) }))
  const heldOutCount = plotted.filter((face) => face.heldOut).length
  return (
    <div class="columns">
      {PANELS.map(({ key, title, axis }) => {
        const projection = projections[key]
        if (typeof projection === 'string')
          return (
            <section key={key} class="card">
              <EmptyState title={`These pictures cannot support ${title}`}>{projection}</EmptyState>
            </section>
          )
        return (
          <section key={key} class="card stack" aria-label={title}>
            <Scatter
              {...{ title, axis, projection, shown: plotted, faces, legend, active }}
              onActive={setActive}
            />
            {heldOutCount > 0 && (
              <p>
                <b>
                  {projection.correctCount} of {heldOutCount}
                </b>{' '}
                held-out pictures lie nearest to the right person here.
              </p>
            )}
            {projection.dimensions < 2 && (
              <p class="hint">
                {key === 'lda'
                  ? 'LDA gives at most one direction fewer than there are people'
                  : 'These pictures differ in only one direction'}
                , so each person has a row.
              </p>
            )}
            <h3>{axis}s</h3>
            <ol class="faces directions">
              {projection.directions.map((picture, k) => (
                <li key={k}>
                  <FaceImage picture={picture} label={`${axis} ${k + 1}`} />
                  <span class="hint">{k + 1}</span>
                </li>
              ))}
            </ol>
          </section>
        )
      })}
    </div>
  )
}

function ProjectionEditor(): VNode {
  const personCount = new Set(useDataset().faces.map(({ label }) => label)).size
  const [maxPeople, setMaxPeople] = useState(Math.min(DEFAULT_PERSON_COUNT, personCount))
  const job = useJob((jobs) => jobs.getProjections(maxPeople), [maxPeople], 'Fitting PCA and LDA')
  const subsetOptions = PERSON_COUNTS.filter((count) => count < personCount).map(
    (count) => [`${count}`, `The first ${count}`] as const,
  )
  return (
    <>
      <section class="card projection-people">
        <Select
          label="People"
          value={String(maxPeople)}
          onValue={(value) => setMaxPeople(Number(value))}
          options={[...subsetOptions, [`${personCount}`, `All ${personCount}`]]}
        />
        <p class="hint">
          Hollow marks, every fourth picture of a person, are held out of the fitting. They show whether the
          groups hold for new pictures.
        </p>
      </section>
      <JobStatus job={job} />
      {job.result && <ProjectionPanels key={job.result.people.length} projections={job.result} />}
    </>
  )
}

export function ProjectionsView(): VNode {
  return (
    <View
      title="PCA against LDA"
      description="Each mark is a picture. PCA keeps the directions in which pictures differ most, even if only the light differs; LDA keeps those that tell people apart. Point at a mark, or use the arrow keys on a chart, to see its picture and its place in both."
    >
      <RequireImages>
        <ProjectionEditor />
      </RequireImages>
    </View>
  )
}

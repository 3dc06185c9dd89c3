import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import {
  drawConfusion,
  listRemarks,
  listWarnings,
  renderResultsTable,
  selectConfusionLabels,
} from '../../../src/evaluation/index.ts'
import { Button } from '../../shared/button.tsx'
import { Select } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'
import { JobStatus, useJob } from '../job.tsx'
import type { Comparison, ComparisonSettings } from '../jobs/compare.ts'
import { RequireImages } from '../requirements.tsx'
import { createStore, useDataset } from '../state.ts'
import { View } from '../view.tsx'
import { ChartHeading, Curves } from './curves.tsx'
import { Mistakes } from './mistakes.tsx'
import { downloadReport } from './report.ts'
import { ComparisonForm, getDefaultSettings } from './settings.tsx'
import './compare.css'

function ErrorAnalysis({ results }: Comparison): VNode {
  const { faces } = useDataset()
  const [selectedMethod, setSelectedMethod] = useState(results[0].method)
  const { method, mistakes, admitted, confusion } =
    results.find((result) => result.method === selectedMethod) ?? results[0]
  const { labels, totalCount } = selectConfusionLabels(confusion)
  const matrix = drawConfusion(confusion)
  return (
    <section class="card stack compare-errors">
      <Select
        label="Mistakes of"
        value={method}
        onValue={setSelectedMethod}
        options={results.map((result) => [result.method, result.method])}
      />
      <Mistakes key={method} title="Wrong best matches" mistakes={mistakes} faces={faces} />
      {admitted.length > 0 && (
        <Mistakes key={`${method} strangers`} title="Strangers admitted" mistakes={admitted} faces={faces} />
      )}
      <figure class="chart stack tight">
        <ChartHeading title="Confusion matrix" file={() => matrix} />
        <p class="hint">
          Each row is a person, and each column whom they were taken for.
          {labels.length < totalCount && ` These are the ${labels.length} most confused of ${totalCount}.`}
        </p>
        <div
          class="evaluated"
          role="group"
          aria-label="Confusion matrix"
          tabIndex={0}
          dangerouslySetInnerHTML={{ __html: matrix }}
        />
      </figure>
    </section>
  )
}

function Results({ comparison }: { comparison: Comparison }): VNode {
  const data = useDataset()
  const { results } = comparison
  return (
    <>
      {listWarnings(results[0]).map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      <section class="card stack tight">
        <div class="row spread">
          <h2>Results</h2>
          <Button onClick={() => void downloadReport(data, comparison)}>Download the report</Button>
        </div>
        <div
          class="evaluated"
          role="group"
          aria-label="Results"
          tabIndex={0}
          dangerouslySetInnerHTML={{ __html: renderResultsTable(results) }}
        />
        <p class="hint">
          Protocol: {results[0].protocol}. {listRemarks(results).join(' ')}
          {!data.cropped &&
            ' Photographs with no face were left out on loading, whereas the command counts them as wrong.'}
        </p>
      </section>
      <Curves results={results} />
      <ErrorAnalysis {...comparison} />
    </>
  )
}

/** Module-level state, so that the settings persist across view changes. They apply to one data set. */
const settingsStore = createStore<{ datasetId: string; settings: ComparisonSettings } | undefined>(undefined)

function ComparisonPanel(): VNode {
  const { id, faces } = useDataset()
  const saved = settingsStore.use()
  const defaults = useMemo(() => getDefaultSettings(faces), [faces])
  const settings = saved?.datasetId === id ? saved.settings : defaults
  const job = useJob((jobs) => jobs.compareMethods(settings), [settings], 'Training and testing')
  return (
    <>
      <ComparisonForm
        faces={faces}
        initial={settings}
        onSubmit={(next) => settingsStore.set({ datasetId: id, settings: next })}
      />
      <JobStatus job={job} />
      {job.result && !job.progress && <Results comparison={job.result} />}
    </>
  )
}

export function CompareView(): VNode {
  return (
    <View
      title="Compare"
      description="Each method trains on the same pictures and is tested on others that it has never seen. The figures, curves and mistakes are those of the evaluate command."
    >
      <RequireImages>
        <ComparisonPanel />
      </RequireImages>
    </View>
  )
}

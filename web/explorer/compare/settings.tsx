import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { type LabelledFace, type MethodName, METHODS } from '../../../src/recognition/index.ts'
import { Button } from '../../shared/button.tsx'
import { Checkbox, Field, Select } from '../../shared/field.tsx'
import type { ComparisonSettings } from '../jobs/compare.ts'

const METHOD_NAMES = Object.keys(METHODS) as MethodName[]
const IMPOSTOR_FRACTION = 0.25
const DEFAULT_FOLDS = 5

function getUnavailableReason(method: MethodName, faces: readonly LabelledFace[]): string | undefined {
  if (METHODS[method].extractFeatures)
    return METHODS[method].validateLabels?.(faces.map(({ label }) => label))
  return faces.every(({ embedding }) => embedding) ? undefined : 'Needs photographs'
}

/**
 * By default, the first half of each person's images is the training set. That takes one round, whereas
 * k-fold takes several.
 */
function getDefaultTrainingCount(faces: readonly LabelledFace[]): number {
  const personCount = new Set(faces.map(({ label }) => label)).size
  return Math.max(1, Math.floor(faces.length / personCount / 2))
}

export function getDefaultSettings(faces: readonly LabelledFace[]): ComparisonSettings {
  const first = getDefaultTrainingCount(faces)
  const methods = METHOD_NAMES.filter(
    (name) => !getUnavailableReason(name, faces) && (first > 1 || name !== 'fisherfaces'),
  )
  return { methods, protocol: { first }, sweep: true }
}

interface ComparisonFormProps {
  readonly faces: readonly LabelledFace[]
  readonly initial: ComparisonSettings
  readonly onSubmit: (settings: ComparisonSettings) => void
}

export function ComparisonForm({ faces, initial, onSubmit }: ComparisonFormProps): VNode {
  const [methods, setMethods] = useState(initial.methods)
  const { first = getDefaultTrainingCount(faces), folds, strangers } = initial.protocol
  const [split, setSplit] = useState<'first' | 'folds'>(folds ? 'folds' : 'first')
  const [counts, setCounts] = useState({ first: String(first), folds: String(folds ?? DEFAULT_FOLDS) })
  const [withImpostors, setWithImpostors] = useState(Boolean(strangers))
  const [sweep, setSweep] = useState(initial.sweep)

  function submit(event: Event): void {
    event.preventDefault()
    const protocol = {
      [split]: Number(counts[split]),
      ...(withImpostors && { strangers: IMPOSTOR_FRACTION }),
    }
    onSubmit({ methods, protocol, sweep })
  }
  const toggleMethod = (method: MethodName, selected: boolean): void =>
    setMethods(METHOD_NAMES.filter((name) => (name === method ? selected : methods.includes(name))))

  return (
    <form class="card stack" onSubmit={submit}>
      <div class="compare-settings">
        <fieldset class="stack tight">
          <legend>Methods</legend>
          {METHOD_NAMES.map((name) => {
            const hint = getUnavailableReason(name, faces)
            return (
              <fieldset key={name} disabled={hint !== undefined} role="none">
                <Checkbox
                  label={name}
                  hint={hint}
                  checked={methods.includes(name)}
                  onChecked={(checked) => toggleMethod(name, checked)}
                />
              </fieldset>
            )
          })}
        </fieldset>
        <div class="stack">
          <Select
            label="Split"
            value={split}
            onValue={setSplit}
            options={[
              ['first', 'Train on each person’s first pictures'],
              ['folds', 'Test each fold against the others'],
            ]}
          />
          <Field
            label={split === 'first' ? 'Training pictures a person' : 'Number of folds'}
            type="number"
            required
            min={split === 'first' ? 1 : 2}
            value={counts[split]}
            onValue={(value) => setCounts({ ...counts, [split]: value })}
          />
        </div>
        <fieldset class="stack tight">
          <legend>Also measure</legend>
          <Checkbox
            label="Accuracy against components"
            hint="Refits for each count."
            checked={sweep}
            onChecked={setSweep}
          />
          <Checkbox
            label="Strangers admitted"
            hint="Keeps a quarter of the people out of training, several times over."
            checked={withImpostors}
            onChecked={setWithImpostors}
          />
        </fieldset>
      </div>
      <div class="row">
        <Button kind="primary" submit disabled={methods.length === 0}>
          Compare
        </Button>
        {methods.length === 0 && <span class="muted">Choose at least one method.</span>}
      </div>
    </form>
  )
}

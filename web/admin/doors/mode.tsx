import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { DoorMode, ErrorRates } from '../../../src/access-control/index.ts'
import { Checkbox } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { EditForm } from '../edit-form.tsx'
import { formatCount } from '../format.ts'
import { Card, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { useQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { listModes, MODE_NAMES, usesFace } from './mode-names.ts'

const MODE_HINTS: Record<DoorMode, string> = {
  confirmed: 'Recommended. A mistaken face opens nothing by itself.',
  'face-only': 'For doors where a wrong entry does little harm.',
  'card-and-pin': 'Needs no camera.',
  'card-only': 'The quickest. Needs no camera.',
}
const TRIGGER_LABELS = { faceFirst: 'A tap', cardFirst: 'A card' }

function ErrorRatesTable({ rates }: { rates: ErrorRates }): VNode {
  return (
    <div class="stack tight">
      <h3>What to expect of the face check</h3>
      <Table
        label="Expected error rates"
        rows={['faceFirst', 'cardFirst'] as const}
        rowKey={(trigger) => trigger}
        columns={{
          'Started by': (trigger) => TRIGGER_LABELS[trigger],
          'Strangers passed': (trigger) =>
            `Up to 1 in ${Math.floor(1 / rates[trigger].strangersAdmitted).toLocaleString('en')}`,
          'Wrongly refused': (trigger) =>
            `About ${Math.max(1, Math.round(100 * (1 - rates[trigger].peopleRecognised)))} in 100`,
        }}
      />
      <p class="hint">
        Estimates for each attempt, with {formatCount(rates.enrolled, 'enrolled person', 'enrolled people')}{' '}
        at this door. They come from public photographs: your people, cameras and lighting will differ.
      </p>
    </div>
  )
}

function ErrorRatesResult({ path, children }: { path: string; children?: VNode | false }): VNode {
  return (
    <QueryResult query={useQuery<ErrorRates>(`${path}/error-rates`, { expensive: true })}>
      {(rates) => (
        <>
          <ErrorRatesTable rates={rates} />
          {children}
        </>
      )}
    </QueryResult>
  )
}

interface ModeFieldsProps extends DoorProps {
  readonly legend: string
  readonly mode: DoorMode
  readonly onMode: (mode: DoorMode) => void
}

/** The choice of a mode, with its risks. The form has `acknowledge` if the risk of face alone was accepted. */
export function ModeFields({ door, path, legend, mode, onMode }: ModeFieldsProps): VNode {
  return (
    <>
      <fieldset class="stack tight">
        <legend>{legend}</legend>
        {(Object.keys(MODE_NAMES) as DoorMode[]).map((option) => (
          <Checkbox
            key={option}
            radio
            name="mode"
            value={option}
            label={MODE_NAMES[option]}
            hint={MODE_HINTS[option]}
            checked={mode === option}
            onChecked={() => onMode(option)}
          />
        ))}
      </fieldset>
      {mode === 'card-only' && (
        <Notice tone="warning">With a card alone, whoever finds, borrows or copies a card gets in.</Notice>
      )}
      {mode === 'face-only' && (
        <Notice tone="warning">
          With face alone, every stranger who passes the face check gets in. So may a twin, a mask or a good
          video.
        </Notice>
      )}
      {usesFace(mode) && (
        <ErrorRatesResult path={path}>
          {mode === 'face-only' && !listModes(door).includes(mode) && (
            <Checkbox
              name="acknowledge"
              label="I have read these rates, and accept the risk for this door"
              required
            />
          )}
        </ErrorRatesResult>
      )}
    </>
  )
}

function DefaultModeFields({ door, path }: DoorProps): VNode {
  const [mode, setMode] = useState(door.mode)
  const legend =
    door.modeSchedule.length > 0 ? 'Outside its mode schedule, this door asks for' : 'This door asks for'
  return (
    <>
      <ModeFields door={door} path={path} legend={legend} mode={mode} onMode={setMode} />
      <div hidden={!listModes({ ...door, mode }).some(usesFace)}>
        <Checkbox
          name="cameraFallback"
          label="Accept card and PIN while the camera is broken"
          hint="Someone with a stolen card and PIN could then get in by unplugging the camera."
          defaultChecked={door.cameraFallback}
        />
      </div>
    </>
  )
}

export function ModeSettings({ door, path }: DoorProps): VNode {
  if (!useSession().can('doors:write')) {
    const fallback = door.cameraFallback ? ' Card and PIN while the camera is broken.' : ''
    return (
      <Card title="Mode" description={`${MODE_NAMES[door.mode]}.${fallback}`}>
        {listModes(door).some(usesFace) && <ErrorRatesResult path={path} />}
      </Card>
    )
  }
  return (
    <Card title="Mode">
      <EditForm
        action="Save the mode"
        path={path}
        record={door}
        getFields={({ mode, cameraFallback }) => ({ mode, cameraFallback })}
        readForm={(form) => ({
          mode: form.get('mode'),
          cameraFallback: form.has('cameraFallback'),
          acknowledgeFaceOnly: form.has('acknowledge'),
        })}
      >
        {(base) => <DefaultModeFields door={base} path={path} />}
      </EditForm>
    </Card>
  )
}

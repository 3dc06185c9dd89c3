import type { VNode } from 'preact'
import type { Controller, ControllerInput, Door } from '../../../src/access-control/index.ts'
import { Checkbox, Field } from '../../shared/field.tsx'
import { getFormText } from '../forms.tsx'

const HOUR_SECONDS = 3600

export const readControllerForm = (form: FormData): ControllerInput => ({
  name: getFormText(form, 'name'),
  doorIds: form.getAll('door').map(String),
  snapshotSeconds: Math.round(Number(form.get('snapshotSeconds')) * HOUR_SECONDS),
})

/** Offers the doors that the server or `controller` itself serves. */
export function ControllerFields({
  controller,
  doors,
}: {
  controller?: Controller
  doors: readonly Door[]
}): VNode {
  const available = doors.filter(
    ({ controllerId }) => controllerId === null || controllerId === controller?.id,
  )
  return (
    <>
      <Field label="Name" name="name" required defaultValue={controller?.name} />
      <fieldset class="stack tight">
        <legend>Doors</legend>
        {available.map(({ id, name, controllerId }) => (
          <Checkbox key={id} label={name} name="door" value={id} defaultChecked={controllerId !== null} />
        ))}
        <p class="hint">
          {available.length === 0
            ? 'No door is free. Add one, or remove one from another controller.'
            : 'The server stops serving these doors. They stay locked until the controller runs, and their kiosks are paired with it.'}
        </p>
      </fieldset>
      <Field
        label="Hours that the doors work offline"
        name="snapshotSeconds"
        type="number"
        step="any"
        required
        defaultValue={String((controller?.snapshotSeconds ?? 24 * HOUR_SECONDS) / HOUR_SECONDS)}
        hint="A suspension or a lockdown does not reach an offline controller. After this time, it refuses everyone."
      />
    </>
  )
}

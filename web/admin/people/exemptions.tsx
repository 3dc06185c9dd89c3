/** A person's exemptions, and their longer unlock. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ExemptionKind, ExemptionReason, Person } from '../../../src/access-control/index.ts'
import { Field, Select } from '../../shared/field.tsx'
import { Badge } from '../../shared/status.tsx'
import { EditForm } from '../edit-form.tsx'
import { formatDate, toLocalDateTime } from '../format.ts'
import { DialogButton, FormDialogButton, getFormText } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import type { PersonProps } from './person-fields.tsx'

type Exemption = Person['exemptions'][number]

const KIND_TEXTS: Record<ExemptionKind, { name: string; effect: string }> = {
  'head-turns': {
    name: 'head turns',
    effect: 'They begin with their card, and only look at the camera. Their face must still match.',
  },
  'face-check': {
    name: 'the face check',
    effect: 'They enter by card and PIN at doors that ask for a face, so they need both.',
  },
}
const REASON_NAMES: Record<ExemptionReason, string> = {
  accessibility: 'Accessibility',
  'face-covering': 'Face covering',
  'not-recognised': 'Often not recognised',
  other: 'Other',
}

function ExemptionFields({ exemption, today }: { exemption?: Exemption; today: string }): VNode {
  const [reason, setReason] = useState<ExemptionReason | ''>(exemption?.reason ?? '')
  return (
    <>
      <div class="pair">
        <Field
          label="From"
          name="validFrom"
          type="date"
          required
          defaultValue={exemption?.validFrom ?? today}
        />
        <Field
          label="Until"
          name="validUntil"
          type="date"
          required
          min={today}
          defaultValue={exemption?.validUntil}
        />
      </div>
      <Select
        label="Reason"
        name="reason"
        required
        hint="The log keeps this."
        value={reason}
        onValue={setReason}
        options={[['', 'Choose a reason'], ...(Object.entries(REASON_NAMES) as [ExemptionReason, string][])]}
      />
      <Field
        label="Note"
        name="note"
        defaultValue={exemption?.note ?? ''}
        hint="Optional. It is not logged, and is erased with the exemption."
      />
    </>
  )
}

function ExemptionRow({ person, path, kind }: PersonProps & { kind: ExemptionKind }): VNode {
  const { can, timeZone } = useSession()
  const today = toLocalDateTime(Date.now(), timeZone).slice(0, 10)
  const exemption = person.exemptions.find((candidate) => candidate.kind === kind)
  const { name, effect } = KIND_TEXTS[kind]
  const exemptionPath = `${path}/exemptions/${kind}`
  const saveExemption = (form: FormData): Promise<void> =>
    sendChange('PUT', exemptionPath, {
      ...Object.fromEntries(form),
      note: getFormText(form, 'note').trim() || null,
    })
  return (
    <div class="row spread">
      {exemption ? (
        <div>
          <p>
            Exempt from {name} {exemption.validUntil < today && <Badge tone="warning">Ended</Badge>}
          </p>
          <p class="hint">
            {formatDate(exemption.validFrom)} to {formatDate(exemption.validUntil)}.{' '}
            {REASON_NAMES[exemption.reason]}
            {exemption.note ? `: ${exemption.note}` : '.'}
          </p>
        </div>
      ) : (
        <p>Not exempt from {name}</p>
      )}
      <div class="row">
        {exemption && (
          <FormDialogButton
            kind="quiet"
            button="Remove"
            label={`Remove the exemption from ${name}`}
            action="Remove"
            destructive
            onSubmit={() => sendChange('DELETE', exemptionPath)}
          >
            <p>
              Doors will ask {person.name} for {name} again.
            </p>
          </FormDialogButton>
        )}
        {can('people:grant') && (
          <FormDialogButton
            button={exemption ? 'Change' : 'Exempt'}
            label={exemption ? `Change the exemption from ${name}` : `Exempt from ${name}`}
            action="Save the exemption"
            onSubmit={saveExemption}
          >
            <p>{effect}</p>
            <ExemptionFields exemption={exemption} today={today} />
          </FormDialogButton>
        )}
      </div>
    </div>
  )
}

function UnlockRow({ person, path }: PersonProps): VNode {
  return (
    <div class="row spread">
      <p>
        {person.unlockSeconds === null
          ? 'Doors unlock for their usual time'
          : `Doors unlock for at least ${person.unlockSeconds} seconds`}
      </p>
      {useSession().can('people:grant') && (
        <DialogButton button="Change" label="Change the unlock time">
          {(close) => (
            <EditForm
              action="Save the time"
              path={path}
              record={person}
              getFields={({ unlockSeconds }) => ({ unlockSeconds })}
              readForm={(form) => ({ unlockSeconds: Number(getFormText(form, 'unlockSeconds')) || null })}
              onCancel={close}
              onSaved={close}
            >
              {({ unlockSeconds }) => (
                <Field
                  label="Seconds"
                  name="unlockSeconds"
                  type="number"
                  min={1}
                  max={60}
                  defaultValue={String(unlockSeconds ?? '')}
                  hint="For someone who needs longer to get through. Leave empty for each door’s own time."
                />
              )}
            </EditForm>
          )}
        </DialogButton>
      )}
    </div>
  )
}

export function Exemptions(props: PersonProps): VNode {
  return (
    <Card title="Accessibility">
      <ExemptionRow {...props} kind="head-turns" />
      <ExemptionRow {...props} kind="face-check" />
      <UnlockRow {...props} />
    </Card>
  )
}

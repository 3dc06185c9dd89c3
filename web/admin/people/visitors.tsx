/** Issues and changes visitor passes. */
import type { VNode } from 'preact'
import type { Group, Person } from '../../../src/access-control/index.ts'
import { Checkbox, Field } from '../../shared/field.tsx'
import { PinFields } from '../../shared/pin-fields.tsx'
import { navigate } from '../../shared/route.ts'
import { EditForm } from '../edit-form.tsx'
import { formatCount, toLocalDateTime } from '../format.ts'
import {
  DialogButton,
  FormDialogButton,
  getConfirmedSecret,
  getFormText,
  IdempotencyKeyInput,
} from '../forms.tsx'
import { Card } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import { CardField } from './card-field.tsx'
import type { PersonProps } from './person-fields.tsx'

async function addVisitor(form: FormData): Promise<void> {
  const { id } = await callAdminApi<Person>('POST', '/api/visitors', {
    name: getFormText(form, 'name'),
    groupIds: form.getAll('group'),
    pass: { startsAt: getFormText(form, 'startsAt') || undefined, hours: Number(form.get('hours')) },
    card: getFormText(form, 'card'),
    pin: getConfirmedSecret(form, 'pin') || undefined,
    idempotencyKey: form.get('idempotencyKey'),
  })
  navigate(`people/${id}`)
}

/** Renders nothing if the account may issue a pass for none of `groups`. */
export function AddVisitorButton({ groups }: { groups: readonly Group[] }): VNode | null {
  const isUnlimited = useSession().can('people:grant')
  const choices = groups.filter(({ visitorHours }) => isUnlimited || visitorHours !== null)
  if (choices.length === 0) return null
  return (
    <FormDialogButton button="Add a visitor" action="Issue the pass" onSubmit={addVisitor}>
      <IdempotencyKeyInput />
      <Field label="Name" name="name" required />
      <div class="pair">
        <Field label="Starts" name="startsAt" type="datetime-local" hint="Leave empty to start now." />
        <Field label="Hours" name="hours" type="number" required min={1} defaultValue="4" />
      </div>
      <fieldset>
        <legend>Groups</legend>
        <div class="choices">
          {choices.map(({ id, name, visitorHours }) => (
            <Checkbox
              key={id}
              name="group"
              value={id}
              label={name}
              hint={!isUnlimited && `Up to ${formatCount(visitorHours!, 'hour')}`}
            />
          ))}
        </div>
      </fieldset>
      <p class="hint">A visitor needs a PIN at every door that asks for more than a card.</p>
      <div class="pair">
        <PinFields />
      </div>
      {/* Last, because a reader's Enter submits the form. */}
      <CardField hint="The card of a visitor whose pass has ended can be lent again." />
    </FormDialogButton>
  )
}

export function VisitorLimitButton({ group }: { group: Group }): VNode {
  return (
    <DialogButton kind="quiet" button="Visitors" label={`Visitors of ${group.name}`}>
      {(close) => (
        <EditForm
          action="Save the limit"
          path={`/api/groups/${group.id}`}
          record={group}
          getFields={({ visitorHours }) => ({ visitorHours })}
          readForm={(form) => ({ visitorHours: Number(getFormText(form, 'visitorHours')) || null })}
          onCancel={close}
          onSaved={close}
        >
          {({ visitorHours }) => (
            <Field
              label="Longest pass, in hours"
              name="visitorHours"
              type="number"
              min={1}
              defaultValue={String(visitorHours ?? '')}
              hint="Operators can then admit anyone to this group’s doors as a visitor. Leave empty to keep that to administrators."
            />
          )}
        </EditForm>
      )}
    </DialogButton>
  )
}

export function VisitorPass({ person, path }: PersonProps): VNode | null {
  const { can, timeZone } = useSession()
  if (!person.pass) return null
  const { startsAt, endsAt } = person.pass
  const endPass = (): Promise<void> => {
    const now = Date.now()
    return sendChange('PATCH', path, { pass: { startsAt, endsAt: now } })
  }
  const actions = (
    <>
      {startsAt < Date.now() && Date.now() < endsAt && (
        <FormDialogButton
          button="End it now"
          title="End the pass now?"
          action="End the pass"
          onSubmit={endPass}
        >
          <p>No door will open for {person.name}, and their card can be lent again.</p>
        </FormDialogButton>
      )}
      {can('people:grant') && (
        <FormDialogButton
          kind="quiet"
          button="Make permanent"
          action="Make permanent"
          onSubmit={() => sendChange('PATCH', path, { pass: null })}
        >
          <p>{person.name} stops being a visitor. Only their first and last day will limit their access.</p>
        </FormDialogButton>
      )}
    </>
  )
  return (
    <Card title="Visitor pass" description={`Times are in ${timeZone}.`} actions={actions}>
      <EditForm
        action="Save the pass"
        path={path}
        record={person}
        getFields={({ pass }) => ({ pass })}
        readForm={(form) => ({ pass: { startsAt: form.get('startsAt'), endsAt: form.get('endsAt') } })}
      >
        {({ pass }) => (
          <div class="pair">
            {(['startsAt', 'endsAt'] as const).map((name) => (
              <Field
                key={name}
                label={name === 'startsAt' ? 'Starts' : 'Ends'}
                name={name}
                type="datetime-local"
                required
                defaultValue={pass ? toLocalDateTime(pass[name], timeZone) : ''}
              />
            ))}
          </div>
        )}
      </EditForm>
    </Card>
  )
}

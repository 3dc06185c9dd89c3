import type { VNode } from 'preact'
import type { Door } from '../../../src/access-control/index.ts'
import { Field } from '../../shared/field.tsx'
import { navigate } from '../../shared/route.ts'
import { EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Page, QueryResult } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { Holidays } from '../site/holidays.tsx'
import { usePagedQuery } from '../use-query.ts'
import { DoorGroupList } from './door-groups.tsx'
import { LOCK_NAMES } from './lock-fields.tsx'
import { listModes, MODE_NAMES } from './mode-names.ts'
import { DoorState } from './state.tsx'

export function DoorsPage(): VNode {
  const { can } = useSession()
  const doors = usePagedQuery<Door>('/api/doors')

  async function addDoor(form: FormData): Promise<void> {
    const { id } = await callAdminApi<Door>('POST', '/api/doors', { name: getFormText(form, 'name') })
    navigate(`doors/${id}`)
  }
  const actions = can('doors:write') && (
    <FormDialogButton kind="primary" button="Add a door" action="Add" onSubmit={addDoor}>
      <Field
        label="Name"
        name="name"
        required
        hint="It starts with a simulated lock, and admits nobody until it has a rule."
      />
    </FormDialogButton>
  )
  return (
    <Page title="Doors" description="Each has its own rules, lock and kiosks." actions={actions}>
      <div class="card">
        <QueryResult query={doors}>
          {(rows) => (
            <Table
              label="Doors"
              rows={rows}
              rowKey={({ id }) => id}
              empty={
                <EmptyState title="No doors yet">
                  A door can be tried without any hardware, with a simulated lock.
                </EmptyState>
              }
              columns={{
                Name: ({ id, name }) => <a href={`#/doors/${id}`}>{name}</a>,
                'Asks for': (door) =>
                  listModes(door).map((mode, index) => (
                    <p key={mode} class={index > 0 ? 'hint' : undefined}>
                      {index > 0 && 'By schedule: '}
                      {MODE_NAMES[mode]}
                    </p>
                  )),
                Lock: ({ lock }) => LOCK_NAMES[lock.kind],
                Rules: ({ rules }) => rules,
                Kiosks: ({ kiosks }) => kiosks,
                Status: (door) => <DoorState door={door} />,
              }}
            />
          )}
        </QueryResult>
      </div>
      {!!doors.data?.length && <DoorGroupList />}
      {/* Those who can change settings have the holidays there. */}
      {!can('settings:write') && <Holidays />}
    </Page>
  )
}

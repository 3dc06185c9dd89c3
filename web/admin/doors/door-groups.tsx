import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import type { Door, DoorGroup } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Checkbox, Field } from '../../shared/field.tsx'
import { navigate } from '../../shared/route.ts'
import { Table } from '../../shared/table.tsx'
import { EditForm, RenameButton } from '../edit-form.tsx'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, Page, QueryResult } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange, usePagedQuery, useQuery } from '../use-query.ts'
import { RulesCard } from './rules.tsx'

const formatDoorNames = ({ doors }: DoorGroup): string => doors.map(({ name }) => name).join(', ') || 'None'

export function DoorGroupList(): VNode {
  const groups = usePagedQuery<DoorGroup>('/api/door-groups')
  async function addGroup(form: FormData): Promise<void> {
    const name = getFormText(form, 'name')
    navigate(`door-groups/${(await callAdminApi<DoorGroup>('POST', '/api/door-groups', { name })).id}`)
  }
  return (
    <Card
      title="Door groups"
      description="Write a rule once for several doors, such as those of one building."
      actions={
        useSession().can('doors:write') && (
          <FormDialogButton button="Add a door group" action="Add" onSubmit={addGroup}>
            <Field label="Name" name="name" required />
          </FormDialogButton>
        )
      }
    >
      <QueryResult query={groups}>
        {(rows) =>
          rows.length > 0 && (
            <Table
              label="List of door groups"
              rows={rows}
              rowKey={({ id }) => id}
              columns={{
                Name: ({ id, name }) => <a href={`#/door-groups/${id}`}>{name}</a>,
                Doors: formatDoorNames,
                Rules: ({ rules }) => rules.length,
              }}
            />
          )
        }
      </QueryResult>
    </Card>
  )
}

function MemberForm({ group, path }: { group: DoorGroup; path: string }): VNode {
  const choices = useRef<HTMLDivElement>(null)
  function selectAll(): void {
    for (const checkbox of choices.current!.querySelectorAll<HTMLInputElement>('input:not(:checked)'))
      checkbox.click()
  }
  return (
    <QueryResult query={usePagedQuery<Door>('/api/doors')}>
      {(doors) => (
        <EditForm
          action="Save the doors"
          path={path}
          record={group}
          getFields={(record) => ({ doorIds: record.doors.map(({ id }) => id).toSorted() })}
          readForm={(form) => ({ doorIds: form.getAll('door').map(String).toSorted() })}
        >
          {(base) => (
            <>
              <div ref={choices} class="choices">
                {/* `doors` may lag behind `base`, and a member without a checkbox would be removed on saving. */}
                {[...new Map([...doors, ...base.doors].map(({ id, name }) => [id, name]))].map(
                  ([id, name]) => (
                    <Checkbox
                      key={id}
                      name="door"
                      value={id}
                      label={name}
                      defaultChecked={base.doors.some((door) => door.id === id)}
                    />
                  ),
                )}
              </div>
              <div>
                <Button kind="quiet" onClick={selectAll}>
                  Select all
                </Button>
              </div>
            </>
          )}
        </EditForm>
      )}
    </QueryResult>
  )
}

export function DoorGroupPage({ id }: { id: string }): VNode {
  const canWrite = useSession().can('doors:write')
  const path = `/api/door-groups/${id}`
  const query = useQuery<DoorGroup>(path)
  const actions = query.data && canWrite && (
    <>
      <RenameButton path={path} record={query.data} />
      <FormDialogButton
        button="Delete"
        title={`Delete ${query.data.name}?`}
        action="Delete for good"
        destructive
        onSubmit={() => callAdminApi('DELETE', path).then(() => navigate('doors'))}
      >
        <p>Its rules stop admitting anyone at once. Its doors remain, with their own rules.</p>
      </FormDialogButton>
    </>
  )
  return (
    <Page
      title={query.data?.name ?? 'Door group'}
      description="Its rules apply at each of its doors, in addition to that door’s own."
      actions={actions}
      back={{ href: '#/doors', text: 'Doors' }}
    >
      <QueryResult query={query}>
        {(group) => (
          <>
            <Card title="Doors">
              {canWrite ? <MemberForm group={group} path={path} /> : <p>{formatDoorNames(group)}</p>}
            </Card>
            <RulesCard
              query={{ ...query, data: group.rules }}
              emptyText="This group adds nothing to its doors."
              load={() => callAdminApi<DoorGroup>('GET', path)}
              save={(change) => sendChange('PATCH', path, change)}
            />
          </>
        )}
      </QueryResult>
    </Page>
  )
}

import type { VNode } from 'preact'
import type { Group } from '../../../src/access-control/index.ts'
import { Field } from '../../shared/field.tsx'
import { EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { RenameButton } from '../edit-form.tsx'
import { formatCount } from '../format.ts'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Page, QueryResult } from '../layout.tsx'
import { MembersLink } from '../links.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { VisitorLimitButton } from './visitors.tsx'

export function GroupsPage(): VNode {
  const { can } = useSession()
  const groups = usePagedQuery<Group>('/api/groups')

  const addButton = (
    <FormDialogButton
      kind="primary"
      button="Add a group"
      action="Add"
      onSubmit={(form) => sendChange('POST', '/api/groups', { name: getFormText(form, 'name') })}
    >
      <Field label="Name" name="name" required />
    </FormDialogButton>
  )
  const renderActions = (group: Group): VNode => (
    <>
      <VisitorLimitButton group={group} />
      <RenameButton
        kind="quiet"
        label={`Rename ${group.name}`}
        path={`/api/groups/${group.id}`}
        record={group}
      />
      <FormDialogButton
        kind="quiet"
        button="Delete"
        label={`Delete ${group.name}`}
        action="Delete the group"
        destructive
        onSubmit={() => sendChange('DELETE', `/api/groups/${group.id}`)}
      >
        <p>
          It has {formatCount(group.members, 'member')}. They stay on record. Remove the group’s rules from
          any doors first.
        </p>
      </FormDialogButton>
    </>
  )
  return (
    <Page
      title="Groups"
      description="A door’s rules name groups, and a person may be in several."
      actions={can('groups:write') && addButton}
    >
      <div class="card">
        <QueryResult query={groups}>
          {(rows) => (
            <Table
              label="Groups"
              rows={rows}
              rowKey={({ id }) => id}
              empty={
                <EmptyState title="No groups yet">Staff, Students and Cleaners are typical ones.</EmptyState>
              }
              columns={{
                Name: ({ name }) => name,
                Members: ({ id, members }) => (
                  <MembersLink groupId={id} text={formatCount(members, 'person', 'people')} />
                ),
                'Passes by operators': ({ visitorHours }) =>
                  visitorHours === null ? 'None' : `Up to ${formatCount(visitorHours, 'hour')}`,
              }}
              actions={can('groups:write') ? renderActions : undefined}
            />
          )}
        </QueryResult>
      </div>
    </Page>
  )
}

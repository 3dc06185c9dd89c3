import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ApiKey, Collection, CreatedApiKey, NewApiKey, Role } from '../../../src/access-control/index.ts'
import { Field } from '../../shared/field.tsx'
import { Table } from '../../shared/table.tsx'
import { formatCount, formatTime } from '../format.ts'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, Page, QueryResult } from '../layout.tsx'
import { OneTimeSecret } from '../one-time-link.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { RoleField, ROLES } from './accounts.tsx'

function CollectionsCard(): VNode {
  const collections = usePagedQuery<Collection>('/api/collections')
  const renderActions = ({ id, name, exampleCount }: Collection): VNode => (
    <FormDialogButton
      kind="quiet"
      button="Delete"
      label={`Delete the collection ${name}`}
      action="Delete the collection"
      destructive
      onSubmit={() => sendChange('DELETE', `/api/collections/${id}`)}
    >
      <p>This erases its subjects and their {formatCount(exampleCount, 'example')}, and revokes its keys.</p>
    </FormDialogButton>
  )
  return (
    <Card title="Collections" description="The faces that programs have added. They open no door.">
      <QueryResult query={collections}>
        {(rows) =>
          rows.length === 0 ? (
            <p class="muted">A collection is created with its first key.</p>
          ) : (
            <Table
              label="Collections"
              rows={rows}
              rowKey={({ id }) => id}
              actions={renderActions}
              columns={{
                Name: ({ name }) => name,
                Examples: ({ exampleCount }) => exampleCount.toLocaleString('en'),
                Network: ({ descriptor }) => descriptor ?? 'Chosen with the first example',
              }}
            />
          )
        }
      </QueryResult>
    </Card>
  )
}

const renderRevokeButton = ({ id, name }: ApiKey): VNode => (
  <FormDialogButton
    kind="quiet"
    button="Revoke"
    label={`Revoke the key ${name}`}
    action="Revoke the key"
    destructive
    onSubmit={() => sendChange('DELETE', `/api/api-keys/${id}`)}
  >
    <p>Programs that use it are refused at once.</p>
  </FormDialogButton>
)

export function ApiKeysPage(): VNode {
  const { timeZone } = useSession()
  const keys = usePagedQuery<ApiKey>('/api/api-keys')
  const [created, setCreated] = useState<CreatedApiKey>()
  const createKey = async (form: FormData, scope: NewApiKey): Promise<void> =>
    setCreated(await sendChange('POST', '/api/api-keys', { name: getFormText(form, 'name'), ...scope }))
  const nameField = <Field label="What it is for" name="name" required />
  const actions = (
    <>
      <FormDialogButton
        button="Add a role key"
        action="Add"
        onSubmit={(form) => createKey(form, { role: getFormText(form, 'role') as Role })}
      >
        {nameField}
        <RoleField initial="auditor" />
      </FormDialogButton>
      <FormDialogButton
        button="Add a collection key"
        action="Add"
        onSubmit={(form) => createKey(form, { collection: getFormText(form, 'collection') })}
      >
        {nameField}
        <Field label="Collection" name="collection" hint="A new name creates a collection." required />
      </FormDialogButton>
    </>
  )
  return (
    <Page
      title="API keys"
      description="A role key acts in the entry system. A collection key opens one collection of the recognition API, and nothing else."
      actions={actions}
    >
      <Card title="Keys">
        {created && keys.data?.some(({ id }) => id === created.id) && (
          <OneTimeSecret label={`Key for ${created.name}`} value={created.key}>
            Send it in the header x-api-key.
          </OneTimeSecret>
        )}
        <QueryResult query={keys}>
          {(rows) =>
            rows.length === 0 ? (
              <p class="muted">There are no keys.</p>
            ) : (
              <Table
                label="API keys"
                rows={rows}
                rowKey={({ id }) => id}
                actions={renderRevokeButton}
                columns={{
                  Name: ({ name }) => name,
                  Access: ({ role, collection }) => (role ? ROLES[role].name : `Collection ${collection}`),
                  'Last used': ({ lastUsedAt }) => (lastUsedAt ? formatTime(lastUsedAt, timeZone) : 'Never'),
                }}
              />
            )
          }
        </QueryResult>
      </Card>
      <CollectionsCard />
    </Page>
  )
}

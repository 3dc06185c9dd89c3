import type { VNode } from 'preact'
import type { Account, Role } from '../../../src/access-control/index.ts'
import { Checkbox, Field } from '../../shared/field.tsx'
import { Badge } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { EditForm } from '../edit-form.tsx'
import { DialogButton, FormDialogButton, getConfirmedSecret, getFormText } from '../forms.tsx'
import { Page, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { IdentityProviderCard } from './identity-provider.tsx'
import { NewPasswordFields } from './password.tsx'

export const ROLES: Record<Role, { name: string; description: string }> = {
  operator: {
    name: 'Enrolment operator',
    description: 'Manages people, faces, cards and PINs, but not who is in which group.',
  },
  auditor: { name: 'Auditor', description: 'Reads the log and the doors’ rules. Changes nothing.' },
  administrator: { name: 'Administrator', description: 'Does everything.' },
}

const METHOD_LABELS: Record<Account['method'], string> = {
  password: 'Password',
  'password-and-totp': 'Password and code',
  oidc: 'Single sign-on',
}

export function RoleField({ initial }: { initial: Role }): VNode {
  return (
    <fieldset class="stack tight">
      <legend>Role</legend>
      {Object.entries(ROLES).map(([role, { name, description }]) => (
        <Checkbox
          key={role}
          radio
          name="role"
          value={role}
          label={name}
          hint={description}
          defaultChecked={role === initial}
        />
      ))}
    </fieldset>
  )
}

function AccountForm({ account, path, close }: { account: Account; path: string; close: () => void }): VNode {
  return (
    <EditForm
      action="Save"
      path={path}
      record={account}
      getFields={({ role, disabled }) => ({ role, disabled })}
      readForm={(form) => ({
        role: getFormText(form, 'role') || account.role,
        disabled: form.has('disabled'),
      })}
      onCancel={close}
      onSaved={close}
    >
      {({ role, disabled }) => (
        <>
          {account.method === 'oidc' ? (
            <p>Their groups at the identity provider decide their role.</p>
          ) : (
            <RoleField initial={role} />
          )}
          <Checkbox
            name="disabled"
            label="Disabled"
            hint="A disabled account cannot sign in."
            defaultChecked={disabled}
          />
        </>
      )}
    </EditForm>
  )
}

export function AccountsPage(): VNode {
  const { account: currentAccount } = useSession()
  const accounts = usePagedQuery<Account>('/api/accounts')
  const createAccount = (form: FormData): Promise<void> =>
    sendChange('POST', '/api/accounts', {
      username: getFormText(form, 'username'),
      role: getFormText(form, 'role'),
      password: getConfirmedSecret(form, 'password'),
    })

  function renderActions(account: Account): VNode {
    const { id, username, method } = account
    if (id === currentAccount.id)
      return (
        <a class="button quiet" href="#/account">
          {method === 'oidc' ? 'Your account' : 'Change your password'}
        </a>
      )
    const path = `/api/accounts/${id}`
    return (
      <>
        <DialogButton kind="quiet" button="Edit" label={`Edit ${username}`}>
          {(close) => <AccountForm account={account} path={path} close={close} />}
        </DialogButton>
        {method !== 'oidc' && (
          <FormDialogButton
            kind="quiet"
            button="New password"
            label={`New password for ${username}`}
            action="Set the password"
            onSubmit={(form) => sendChange('PATCH', path, { password: getConfirmedSecret(form, 'password') })}
          >
            <NewPasswordFields label="New password" />
          </FormDialogButton>
        )}
        {method === 'password-and-totp' && (
          <FormDialogButton
            kind="quiet"
            button="Remove authenticator"
            label={`Remove authenticator of ${username}`}
            action="Remove it"
            destructive
            onSubmit={() => sendChange('PATCH', path, { removeTotp: true })}
          >
            <p>They are signed out, and can then sign in with their password alone.</p>
          </FormDialogButton>
        )}
        <FormDialogButton
          kind="quiet"
          button="Delete"
          label={`Delete ${username}`}
          action="Delete the account"
          destructive
          onSubmit={() => sendChange('DELETE', path)}
        >
          <p>They are signed out at once. Their events stay in the log, under their user name.</p>
          {method === 'oidc' && (
            <p>Their next sign-in creates a new account. To keep them out, disable this one instead.</p>
          )}
        </FormDialogButton>
      </>
    )
  }
  const addButton = (
    <FormDialogButton kind="primary" button="Add an account" action="Add" onSubmit={createAccount}>
      <Field label="User name" name="username" required />
      <RoleField initial="operator" />
      <NewPasswordFields label="Password" />
    </FormDialogButton>
  )
  return (
    <Page
      title="Accounts"
      description="Who may sign in to these pages. An account opens no door."
      actions={addButton}
    >
      <div class="card">
        <QueryResult query={accounts}>
          {(rows) => (
            <Table
              label="Accounts"
              rows={rows}
              rowKey={({ id }) => id}
              actions={renderActions}
              columns={{
                'User name': ({ username }) => username,
                Role: ({ role }) => ROLES[role].name,
                'Signs in by': ({ method }) => METHOD_LABELS[method],
                Status: ({ disabled }) =>
                  disabled ? <Badge>Disabled</Badge> : <Badge tone="good">Active</Badge>,
              }}
            />
          )}
        </QueryResult>
      </div>
      <IdentityProviderCard />
    </Page>
  )
}

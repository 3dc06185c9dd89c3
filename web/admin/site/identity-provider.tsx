import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { OidcSettings, Role } from '../../../src/access-control/index.ts'
import { Field, Select, TextArea } from '../../shared/field.tsx'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { sendChange, useQuery } from '../use-query.ts'

const PATH = '/api/accounts/oidc'
const ROLE_LABELS: Record<Role, string> = {
  administrator: 'Administrator groups',
  operator: 'Operator groups',
  auditor: 'Auditor groups',
}
const ROLES = Object.keys(ROLE_LABELS) as Role[]

function saveProvider(form: FormData): Promise<void> {
  const getLines = (name: string): string[] =>
    getFormText(form, name)
      .split('\n')
      .filter((line) => line.trim())
  return sendChange('PUT', PATH, {
    ...Object.fromEntries(form),
    clientSecret: getFormText(form, 'clientSecret') || undefined,
    roleGroups: Object.fromEntries(ROLES.map((role) => [role, getLines(role)])),
  })
}

function ProviderFields({ oidc }: OidcSettings): VNode {
  const [authentication, setAuthentication] = useState(oidc?.clientAuthentication ?? 'client_secret_post')
  return (
    <>
      <Field
        label="Redirect URI"
        value={`${location.origin}/admin/`}
        readOnly
        hint="Register a web application with this address at the provider."
      />
      <Field
        label="Name"
        name="name"
        defaultValue={oidc?.name}
        required
        hint="The button reads “Sign in with” and this name."
      />
      <Field
        label="Issuer"
        name="issuer"
        type="url"
        defaultValue={oidc?.issuer}
        placeholder="https://login.example.org"
        required
      />
      <Field label="Client ID" name="clientId" defaultValue={oidc?.clientId} required />
      <Field
        label="Client secret"
        name="clientSecret"
        type="password"
        autocomplete="new-password"
        hint={oidc?.hasClientSecret && 'Leave it empty to keep the stored one.'}
      />
      <p class="hint">
        Give one group a line, exactly as the provider sends it. Anyone who is in none of them is refused.
      </p>
      {ROLES.map((role) => (
        <TextArea
          key={role}
          label={ROLE_LABELS[role]}
          name={role}
          rows={2}
          defaultValue={oidc?.roleGroups[role].join('\n')}
        />
      ))}
      <details>
        <summary>Scopes and claims</summary>
        <div class="stack">
          <Field
            label="Scopes"
            name="scope"
            defaultValue={oidc?.scope ?? 'openid profile email'}
            hint="Some providers send groups only for the scope “groups”."
          />
          <Field
            label="Groups claim"
            name="groupsClaim"
            defaultValue={oidc?.groupsClaim ?? 'groups'}
            hint="A name, or a path such as realm_access.roles."
          />
          <Select
            label="Send the secret"
            name="clientAuthentication"
            value={authentication}
            onValue={setAuthentication}
            options={[
              ['client_secret_post', 'In the body (client_secret_post)'],
              ['client_secret_basic', 'In a header (client_secret_basic)'],
            ]}
          />
        </div>
      </details>
      {oidc && <p>Saving signs out everyone who signed in through the provider.</p>}
    </>
  )
}

export function IdentityProviderCard(): VNode {
  return (
    <Card
      title="Single sign-on"
      description="Staff sign in through your OpenID Connect provider, and their groups there decide their role. One local administrator always remains, for when the provider is down."
    >
      <QueryResult query={useQuery<OidcSettings>(PATH)}>
        {({ oidc }) => (
          <>
            {oidc && (
              <p>
                Connected to <strong>{oidc.name}</strong> at {oidc.issuer}.
              </p>
            )}
            <div class="row">
              <FormDialogButton
                button={oidc ? 'Edit the provider' : 'Connect a provider'}
                action="Save"
                onSubmit={saveProvider}
              >
                <ProviderFields oidc={oidc} />
              </FormDialogButton>
              {oidc && (
                <FormDialogButton
                  button="Disconnect the provider"
                  action="Disconnect"
                  destructive
                  onSubmit={() => sendChange('DELETE', PATH)}
                >
                  <p>
                    Everyone who signed in through {oidc.name} is signed out. Only local accounts can then
                    sign in.
                  </p>
                </FormDialogButton>
              )}
            </div>
          </>
        )}
      </QueryResult>
    </Card>
  )
}

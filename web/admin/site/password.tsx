import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Field } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'
import { Form, getConfirmedSecret, getFormText } from '../forms.tsx'
import { Card, Page } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { AuthenticatorCard, CurrentPasswordField } from './authenticator.tsx'

export function NewPasswordFields({ label }: { label: string }): VNode {
  return (
    <>
      <Field
        label={label}
        name="password"
        type="password"
        autocomplete="new-password"
        minLength={12}
        required
        hint="At least 12 characters. A few unrelated words work well."
      />
      <Field label="Type it again" name="again" type="password" autocomplete="new-password" required />
    </>
  )
}

export function OwnAccountPage(): VNode {
  const { account } = useSession()
  const [changeCount, setChangeCount] = useState(0)
  async function changePassword(form: FormData): Promise<void> {
    await callAdminApi('PUT', '/api/session/password', {
      current: getFormText(form, 'current'),
      password: getConfirmedSecret(form, 'password'),
    })
    setChangeCount(changeCount + 1)
  }
  const description = `Signed in as ${account.username}, an ${account.role}.`
  if (account.method === 'oidc') {
    return (
      <Page title="Your account" description={description}>
        <Notice>
          Your institution manages this account’s password, and your groups there decide its role.
        </Notice>
      </Page>
    )
  }
  return (
    <Page title="Your account" description={description}>
      <div class="columns">
        <Card title="Change password">
          {changeCount > 0 && (
            <Notice tone="good">Your password is changed, and your other sessions have ended.</Notice>
          )}
          {/* A new key empties the fields. */}
          <Form key={changeCount} action="Change password" onSubmit={changePassword}>
            <CurrentPasswordField />
            <NewPasswordFields label="New password" />
          </Form>
        </Card>
        <AuthenticatorCard />
      </div>
    </Page>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Setup } from '../../src/access-control/index.ts'
import { ApiError, callApi } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { Field } from '../shared/field.tsx'
import { ErrorNotice, Notice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import { Form, getConfirmedSecret, getFormText } from './forms.tsx'
import { Page, QueryResult } from './layout.tsx'
import { CodeField } from './site/authenticator.tsx'
import { NewPasswordFields } from './site/password.tsx'
import { TimeZoneSelect } from './site/settings.tsx'
import { useQuery } from './use-query.ts'

/** If the identity provider has redirected to this page, completes the sign-in. Rejects if it is refused. */
export async function completeProviderSignIn(): Promise<void> {
  const query = location.search
  if (!new URLSearchParams(query).has('state')) return
  history.replaceState(null, '', location.pathname)
  await callApi('POST', '/api/session/oidc/callback', { body: { query } })
}

function ProviderButton({ name }: { name: string }): VNode {
  const { busy, error, run } = useAction()
  const redirect = async (): Promise<void> =>
    location.assign((await callApi<{ url: string }>('POST', '/api/session/oidc')).url)
  return (
    <div class="card stack">
      <Button kind="primary" large busy={busy} onClick={() => run(redirect)}>
        Sign in with {name}
      </Button>
      <ErrorNotice message={error} />
    </div>
  )
}

export function SignInPage({
  ended,
  providerError,
  onSignedIn,
}: {
  ended?: boolean
  providerError?: string
  onSignedIn: () => Promise<unknown>
}): VNode {
  const setup = useQuery<{ needed: boolean; oidcName?: string }>('/api/setup')
  const [needsCode, setNeedsCode] = useState(false)
  async function signIn(form: FormData): Promise<void> {
    const body = { ...Object.fromEntries(form), code: getFormText(form, 'code') || undefined }
    try {
      await callApi('POST', '/api/session', { body })
    } catch (error) {
      if (needsCode || !(error instanceof ApiError && error.outcome === 'code-required')) throw error
      return setNeedsCode(true)
    }
    await onSignedIn()
  }
  if (setup.data?.needed) {
    return (
      <Page title="Not set up yet">
        <p class="card">
          Open the one-time link that <code>facespace serve</code> printed when it started. It creates the
          first administrator. Restarting the server prints a new link.
        </p>
      </Page>
    )
  }
  return (
    <Page title="Sign in" description="To manage people, doors and the log.">
      {ended && <Notice tone="warning">Your session has ended. Sign in again.</Notice>}
      <ErrorNotice message={ended ? undefined : providerError} />
      {setup.data?.oidcName && <ProviderButton name={setup.data.oidcName} />}
      <div class="card stack">
        {setup.data?.oidcName && <h2>With a local account</h2>}
        <Form action="Sign in" onSubmit={signIn}>
          <Field label="User name" name="username" autocomplete="username" required />
          <Field label="Password" name="password" type="password" autocomplete="current-password" required />
          {needsCode && <CodeField focused />}
        </Form>
      </div>
      <p class="hint">
        Forgotten your password? An administrator can set a new one, as can{' '}
        <code>facespace reset-password</code> on the server.
      </p>
    </Page>
  )
}

export function SetupPage({ token }: { token: string }): VNode {
  const setup = useQuery<{ needed: boolean }>('/api/setup')

  async function submit(form: FormData): Promise<void> {
    const body: Setup = {
      token,
      siteName: getFormText(form, 'siteName'),
      timeZone: getFormText(form, 'timeZone'),
      username: getFormText(form, 'username'),
      password: getConfirmedSecret(form, 'password'),
    }
    await callApi('POST', '/api/setup', { body })
    location.replace('#/')
  }
  return (
    <Page title="Welcome" description="Name your site, and create its first administrator.">
      <QueryResult query={setup}>
        {({ needed }) =>
          needed ? (
            <div class="card">
              <Form action="Create the administrator" onSubmit={submit}>
                <Field
                  label="Name of the site"
                  name="siteName"
                  placeholder="School of Computer Science"
                  required
                />
                <TimeZoneSelect initial={Intl.DateTimeFormat().resolvedOptions().timeZone} />
                <Field label="User name" name="username" autocomplete="username" required />
                <NewPasswordFields label="Password" />
              </Form>
            </div>
          ) : (
            <Notice>
              This site is already set up. <a href="#/">Sign in</a> instead.
            </Notice>
          )
        }
      </QueryResult>
    </Page>
  )
}

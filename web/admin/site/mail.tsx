import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { MailSettings, MailTestResult } from '../../../src/access-control/index.ts'
import { Field, Select, TextArea } from '../../shared/field.tsx'
import { Form, FormDialogButton, getFormText } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { callAdminApi } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'

const PATH = '/api/mail'

const saveMailServer = (form: FormData): Promise<void> =>
  sendChange('PUT', PATH, {
    ...Object.fromEntries([...form].filter(([, value]) => value !== '')),
    port: Number(getFormText(form, 'port')),
  })

async function sendTest(form: FormData): Promise<void> {
  const { sent, message } = await callAdminApi<MailTestResult>(
    'POST',
    `${PATH}/test`,
    Object.fromEntries(form),
  )
  if (!sent) throw new Error(message)
}

function MailServerFields({ smtp }: MailSettings): VNode {
  const [security, setSecurity] = useState(smtp?.security ?? 'starttls')
  return (
    <>
      <Field label="Host" name="host" defaultValue={smtp?.host} placeholder="smtp.example.org" required />
      <Select
        label="Encryption"
        name="security"
        value={security}
        onValue={setSecurity}
        options={[
          ['starttls', 'STARTTLS, usually port 587'],
          ['tls', 'TLS, usually port 465'],
          ['none', 'None, for a relay on this machine'],
        ]}
      />
      <Field
        label="Port"
        name="port"
        type="number"
        min={1}
        max={65_535}
        defaultValue={String(smtp?.port ?? 587)}
        required
      />
      <Field label="Sender’s address" name="from" type="email" defaultValue={smtp?.from} required />
      <Field
        label="User name"
        name="username"
        defaultValue={smtp?.username}
        hint="Leave it empty if the server asks for none."
      />
      <Field
        label="Password"
        name="password"
        type="password"
        autocomplete="new-password"
        hint={smtp?.hasPassword && 'Leave it empty to keep the stored one.'}
      />
      <details open={Boolean(smtp?.ca)}>
        <summary>A private certificate authority?</summary>
        <TextArea label="Its certificate, as PEM" name="ca" rows={4} defaultValue={smtp?.ca} />
      </details>
    </>
  )
}

export function MailCard(): VNode {
  return (
    <Card
      title="Mail"
      description="With an SMTP server, invitations and personal links go to people’s e-mail addresses."
    >
      <QueryResult query={useQuery<MailSettings>(PATH)}>
        {({ smtp }) => (
          <>
            {smtp && (
              <p>
                Mail is sent from <strong>{smtp.from}</strong> through {smtp.host}, port {smtp.port}.
              </p>
            )}
            <div class="row">
              <FormDialogButton
                button={smtp ? 'Edit the mail server' : 'Add a mail server'}
                action="Save"
                onSubmit={saveMailServer}
              >
                <MailServerFields smtp={smtp} />
              </FormDialogButton>
              {smtp && (
                <FormDialogButton
                  button="Stop sending mail"
                  action="Stop"
                  destructive
                  onSubmit={() => sendChange('DELETE', PATH)}
                >
                  <p>The server’s settings and all unsent messages are deleted.</p>
                </FormDialogButton>
              )}
            </div>
            {smtp && (
              <Form action="Send a test" successMessage="The mail server accepted it." onSubmit={sendTest}>
                <Field label="Send a test to" name="to" type="email" required />
              </Form>
            )}
          </>
        )}
      </QueryResult>
    </Card>
  )
}

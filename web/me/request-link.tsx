import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Form } from '../admin/forms.tsx'
import { Page } from '../admin/layout.tsx'
import { callApi } from '../shared/api.ts'
import { Field } from '../shared/field.tsx'
import { Notice } from '../shared/status.tsx'

export function RequestLinkPage({ isLinkInvalid }: { isLinkInvalid: boolean }): VNode {
  const [isSent, setSent] = useState(false)
  async function requestLink(form: FormData): Promise<void> {
    await callApi('POST', '/api/me/link', { body: Object.fromEntries(form) })
    setSent(true)
  }
  return (
    <Page
      title="Your door access"
      description="See what is held about you, change your PIN, report a lost card, or enrol or erase your face."
    >
      {isLinkInvalid && !isSent && (
        <Notice tone="warning">
          This link has expired, has been revoked, or was not copied whole. Ask for a new one.
        </Notice>
      )}
      {isSent ? (
        <Notice tone="good">
          If that address is on your record, a link is on its way. It works for an hour. If none arrives, ask
          the staff who manage the doors.
        </Notice>
      ) : (
        <div class="card">
          <Form action="Send me a link" onSubmit={requestLink}>
            <Field label="Your e-mail address" name="email" inputMode="email" autocomplete="email" required />
          </Form>
        </div>
      )}
    </Page>
  )
}

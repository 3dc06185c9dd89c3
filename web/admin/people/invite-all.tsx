import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { BulkInvitations } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { downloadFile } from '../../shared/download.ts'
import { Checkbox } from '../../shared/field.tsx'
import { Loading, Notice } from '../../shared/status.tsx'
import { formatCount, formatTime } from '../format.ts'
import { DialogButton, Form } from '../forms.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import { useOutbox } from './outbox.tsx'

/** The search text and filters of the displayed list. */
type Filter = Readonly<Record<string, string>>

const downloadInvitations = ({ csv }: BulkInvitations): void =>
  downloadFile('invitations.csv', csv, 'text/csv')

function InviteAllDialog({ filter, close }: { filter: Filter; close: () => void }): VNode {
  const { timeZone } = useSession()
  const [result, setResult] = useState<BulkInvitations>()
  const sendsMail = useOutbox()?.configured
  async function invite(form: FormData): Promise<void> {
    const body = {
      ...Object.fromEntries(Object.entries(filter).filter(([, value]) => value)),
      ...(sendsMail && { resend: form.has('resend') }),
    }
    const invitations = await sendChange<BulkInvitations>('POST', '/api/people/invitations', body)
    if (invitations.invited > invitations.mailed) downloadInvitations(invitations)
    setResult(invitations)
  }
  const httpWarning = location.protocol !== 'https:' && (
    <Notice tone="warning">Without HTTPS, the links work only on this computer.</Notice>
  )
  if (sendsMail === undefined) return <Loading />
  if (!result) {
    return (
      <Form action={sendsMail ? 'Invite by mail' : 'Invite and download'} onSubmit={invite} onCancel={close}>
        <p>
          {filter.only === 'outdated'
            ? 'Everyone who enrolled with an older network'
            : 'Everyone in this list who has no face, or must enrol again,'}{' '}
          gets a one-time link, unless they have declined or withdrawn their consent, are visitors, are
          suspended, or are past their last day. Through it they choose a PIN, and may enrol their face.
        </p>
        <p>
          {sendsMail ? 'For those who have no e-mail address of their own, you get' : 'You get'} their names,
          references and links as a CSV file for a mail merge. Any earlier links of theirs stop working.
        </p>
        {sendsMail && <Checkbox name="resend" label="Also mail those whose invitation is still open" />}
        {httpWarning}
      </Form>
    )
  }
  const fileCount = result.invited - result.mailed
  return (
    <>
      {result.invited === 0 ? (
        <Notice>Nobody in this list needs an invitation.</Notice>
      ) : (
        <Notice tone="good">
          Invited {formatCount(result.invited, 'person', 'people')}, until{' '}
          {formatTime(result.expiresAt, timeZone)}.
          {result.mailed > 0 && ` Sending ${formatCount(result.mailed, 'message')}.`}
          {fileCount > 0 &&
            ` The file has ${formatCount(fileCount, 'link')}. Send each to its owner alone, and then delete the file.`}
        </Notice>
      )}
      <div class="row">
        <Button onClick={close}>Close</Button>
        {fileCount > 0 && <Button onClick={() => downloadInvitations(result)}>Download again</Button>}
      </div>
    </>
  )
}

export function InviteAllButton({
  filter,
  button = 'Invite this list',
}: {
  filter: Filter
  button?: string
}): VNode {
  return (
    <DialogButton button={button}>
      {(close) => <InviteAllDialog filter={filter} close={close} />}
    </DialogButton>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { PENDING_ENROLLMENT_DAYS, PendingEnrollment } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Dialog } from '../../shared/dialog.tsx'
import { Checkbox } from '../../shared/field.tsx'
import { Badge, ErrorNotice, Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatTime } from '../format.ts'
import { FormDialogButton } from '../forms.tsx'
import { Card, LoadMoreButton } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { ApproveManyDialog } from './approve-many.tsx'

const EXPIRY_DAYS: typeof PENDING_ENROLLMENT_DAYS = 14

/** Lets an administrator enroll a face that matches another person's. */
export function AllowDuplicateCheckbox({
  onChecked,
}: {
  onChecked?: (checked: boolean) => void
}): VNode | null {
  if (!useSession().can('enrollment:allow-duplicate')) return null
  return (
    <details>
      <summary>An identical twin?</summary>
      <Checkbox
        name="allowDuplicate"
        label="Accept this face even if it matches someone else’s"
        hint="Doors may take one for the other. The log records this choice."
        onChecked={onChecked}
      />
    </details>
  )
}

function PendingCard({ onApproveMany }: { onApproveMany: () => void }): VNode | null {
  const { timeZone } = useSession()
  const pending = usePagedQuery<PendingEnrollment>('/api/enrolments')
  if (!pending.data?.length) return <ErrorNotice message={pending.error} retry={pending.reload} />

  const renderActions = ({ id, name, replacesFace }: PendingEnrollment): VNode => (
    <>
      <FormDialogButton
        kind="quiet"
        button="Approve"
        label={`Approve ${name}`}
        action="Approve"
        onSubmit={(form) =>
          sendChange('POST', `/api/enrolments/${id}/approval`, {
            allowDuplicate: form.has('allowDuplicate'),
          })
        }
      >
        <p>
          Whoever had the link could have enrolled, and no photo is kept. Check with {name} that it was them.
        </p>
        {replacesFace && (
          <Notice tone="warning">
            Approving replaces the face that is enrolled now. Doors will accept only the new one as {name}.
          </Notice>
        )}
        <AllowDuplicateCheckbox />
      </FormDialogButton>
      <FormDialogButton
        kind="quiet"
        button="Reject"
        label={`Reject ${name}`}
        action="Reject and erase"
        destructive
        onSubmit={() => sendChange('DELETE', `/api/enrolments/${id}`)}
      >
        <p>These templates are erased. {name} will need a new invitation.</p>
      </FormDialogButton>
    </>
  )
  return (
    <Card
      title="Awaiting approval"
      actions={pending.data.length > 1 && <Button onClick={onApproveMany}>Approve many</Button>}
      description={`These faces came through invitation links, and open no door yet. Each is erased after ${EXPIRY_DAYS} days.`}
    >
      <Table
        label="Enrolments awaiting approval"
        rows={pending.data}
        rowKey={({ id }) => id}
        actions={renderActions}
        columns={{
          Name: ({ personId, name }) => <a href={`#/people/${personId}`}>{name}</a>,
          Reference: ({ reference }) => reference,
          Face: ({ replacesFace, withdrewEarlier }) =>
            replacesFace || withdrewEarlier ? (
              <Badge tone="warning">{replacesFace ? 'Replacement' : 'After a withdrawal'}</Badge>
            ) : (
              'First'
            ),
          Photos: ({ photos }) => photos,
          Sent: ({ createdAt }) => formatTime(createdAt, timeZone),
        }}
      />
      <LoadMoreButton load={pending.loadMore} />
    </Card>
  )
}

/** Lists enrollments by invitation that await approval. Renders nothing if there are none. */
export function Approvals(): VNode {
  // The dialog is outside the card, so that it can show its result after the list has emptied.
  const [isDialogOpen, setDialogOpen] = useState(false)
  const close = (): void => setDialogOpen(false)
  return (
    <>
      <PendingCard onApproveMany={() => setDialogOpen(true)} />
      {isDialogOpen && (
        <Dialog title="Approve many" onClose={close}>
          <ApproveManyDialog close={close} />
        </Dialog>
      )}
    </>
  )
}

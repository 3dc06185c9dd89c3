import type { VNode } from 'preact'
import type { OutboxStatus } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { ErrorNotice, Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatCount, formatTime } from '../format.ts'
import { Card } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'

export const useOutbox = (): OutboxStatus | undefined => useQuery<OutboxStatus>('/api/mail/outbox').data

/** Renders nothing if all mail has been sent. */
export function Outbox(): VNode | null {
  const { timeZone } = useSession()
  const { busy, error, run } = useAction()
  const { pendingCount = 0, failedCount = 0, errors = [] } = useOutbox() ?? {}
  if (errors.length === 0)
    return pendingCount > 0 ? <Notice>Sending {formatCount(pendingCount, 'message')}.</Notice> : null
  return (
    <Card
      title="Mail that was not delivered"
      description={`Waiting: ${formatCount(pendingCount, 'message')}. Given up: ${formatCount(failedCount, 'message')}. After correcting an address, invite that person again.`}
      actions={
        <Button busy={busy} onClick={() => run(() => sendChange('POST', '/api/mail/outbox/retry'))}>
          Retry now
        </Button>
      }
    >
      <ErrorNotice message={error} />
      <div class="long">
        <Table
          label="Undelivered mail"
          rows={errors}
          rowKey={({ id }) => id}
          columns={{
            To: ({ personId, personName }) =>
              personId ? <a href={`#/people/${personId}`}>{personName}</a> : 'Staff',
            Error: (row) => row.error,
            'Next try': ({ nextAttemptAt }) =>
              nextAttemptAt === null ? 'None' : formatTime(nextAttemptAt, timeZone),
          }}
        />
      </div>
    </Card>
  )
}

import type { VNode } from 'preact'
import type { Alarm } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Badge, ErrorNotice, Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatCount, formatTime } from '../format.ts'
import { Card } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'

const formatAlarm = ({ title, doorName }: Alarm): string => (doorName ? `${title}: ${doorName}` : title)

/** Announces unacknowledged alarms on every page but the board. */
export function AlarmBanner(): VNode | null {
  const alarms = useQuery<{ items: Alarm[] }>('/api/alarms', { live: true }).data?.items
  const [first, ...others] = alarms?.filter(({ acknowledgedAt }) => acknowledgedAt === null) ?? []
  if (!first) return null
  return (
    <Notice tone="bad">
      <div class="row spread">
        <span>
          <strong>{formatAlarm(first)}</strong>
          {others.length > 0 && `, and ${formatCount(others.length, 'other alarm')}`}
        </span>
        <a href="#/board">Open the board</a>
      </div>
    </Notice>
  )
}

export function AlarmList({ alarms }: { alarms: readonly Alarm[] }): VNode {
  const { timeZone, can } = useSession()
  const { error, run } = useAction()
  const renderAction = (alarm: Alarm): VNode =>
    alarm.acknowledgedAt === null ? (
      <Button
        label={`Acknowledge ${formatAlarm(alarm)}`}
        onClick={() => run(() => sendChange('POST', `/api/alarms/${alarm.id}/acknowledgement`))}
      >
        Acknowledge
      </Button>
    ) : (
      <span class="muted">Acknowledged</span>
    )
  return (
    <Card title="Alarms">
      <ErrorNotice message={error} />
      <div aria-live="assertive">
        <Table
          label="Open alarms"
          rows={alarms}
          rowKey={({ id }) => id}
          empty={<p class="muted">No alarms.</p>}
          actions={can('alarms:acknowledge') ? renderAction : undefined}
          columns={{
            Alarm: (alarm) => (
              <>
                <strong>{formatAlarm(alarm)}</strong>
                {alarm.occurrenceCount > 1 && ` (${alarm.occurrenceCount} times)`}
                <p class="hint">{alarm.detail}</p>
              </>
            ),
            Raised: ({ raisedAt }) => <span class="nowrap">{formatTime(raisedAt, timeZone)}</span>,
            State: ({ clearedAt }) =>
              clearedAt === null ? <Badge tone="bad">Ongoing</Badge> : <Badge>Ended</Badge>,
          }}
        />
      </div>
    </Card>
  )
}

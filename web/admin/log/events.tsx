import type { VNode } from 'preact'
import type { AuditDoor, AuditEvent } from '../../../src/access-control/index.ts'
import { appendQuery } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { Badge, EmptyState, type Tone } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatIdentifier, formatTime } from '../format.ts'
import { DialogButton } from '../forms.tsx'
import { Card, LoadMoreButton, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { usePagedQuery } from '../use-query.ts'
import { getLogHref } from './href.ts'
import { getReasonText } from './reasons.ts'
import { formatEventTitle } from './titles.ts'

const OUTCOME_TONES: Record<string, Tone> = {
  granted: 'good',
  confirmed: 'good',
  reached: 'good',
  sent: 'info',
  refused: 'bad',
  failed: 'bad',
}

const LOCK_BADGES: Record<string, [tone: Tone, text: string]> = {
  confirmed: ['good', 'Unlocked'],
  sent: ['info', 'Unlock sent'],
  simulated: ['neutral', 'Simulated lock'],
  failed: ['bad', 'Unlock failed'],
  unknown: ['warning', 'Unlock unknown'],
}

const WAIVER_LABELS: Record<string, string> = {
  'head-turns': 'Exempt from head turns',
  'face-check': 'Exempt from the face check',
  'camera-fallback': 'Camera broken',
}

const formatActor = ({ actor, actorName, kioskName }: AuditEvent): string =>
  actorName ??
  kioskName ??
  (actor.startsWith('account:') ? 'A deleted account' : formatIdentifier(actor.split(':')[0]))

function EventSummary({ event }: { event: AuditEvent }): VNode {
  const { outcome, lock, lockAnswer, detail } = event
  const [lockTone, lockText] = LOCK_BADGES[lock ?? ''] ?? []
  const reasonText = getReasonText(event)
  // A grant is green only if its unlock reached the lock.
  const tone = lock === 'failed' || lock === 'unknown' ? 'neutral' : OUTCOME_TONES[outcome ?? '']
  const failure = lock === 'failed' ? lockAnswer : outcome === 'failed' && detail.answer
  return (
    <span class="event">
      {formatEventTitle(event)}
      {outcome && <Badge tone={tone}>{formatIdentifier(outcome)}</Badge>}
      {event.kind === 'alarm.raised' && <Badge tone="bad">Alarm</Badge>}
      {lockText && <Badge tone={lockTone}>{lockText}</Badge>}
      {reasonText && <span class="muted">{reasonText}</span>}
      {typeof detail.waiver === 'string' && <Badge tone="info">{WAIVER_LABELS[detail.waiver]}</Badge>}
      {typeof failure === 'string' && <span class="muted">{failure}</span>}
    </span>
  )
}

function EventDetails({ event, close }: { event: AuditEvent; close: () => void }): VNode {
  const { seq, at, kind, actor, attemptId, doorId, personId, lockAnswer, detail } = event
  const fields = Object.entries({
    number: seq,
    kind,
    time: new Date(at).toISOString(),
    actor,
    attemptId,
    doorId,
    personId,
    lockAnswer,
  })
  return (
    <>
      {event.reason && <p>{getReasonText(event)}</p>}
      <dl class="facts">
        {[...fields, ...Object.entries(detail)]
          .filter(([, value]) => value !== null)
          .flatMap(([name, value], index) => [
            <dt key={`name ${index}`}>{formatIdentifier(name)}</dt>,
            <dd key={index}>{typeof value === 'string' ? value : JSON.stringify(value)}</dd>,
          ])}
      </dl>
      <div>
        <Button onClick={close}>Close</Button>
      </div>
    </>
  )
}

export function EventTable({ events, empty }: { events: readonly AuditEvent[]; empty: VNode }): VNode {
  const { timeZone, can } = useSession()
  const doors = usePagedQuery<AuditDoor>('/api/audit/doors').data
  const deletedLabel = <span class="muted">Deleted</span>
  return (
    <Table
      label="Events"
      rows={events}
      rowKey={({ seq }) => seq}
      empty={empty}
      columns={{
        Time: ({ at }) => <span class="muted nowrap">{formatTime(at, timeZone)}</span>,
        Event: (event) => <EventSummary event={event} />,
        Person: ({ personId, personName, personReference }) =>
          personId &&
          (personName === null ? (
            deletedLabel
          ) : (
            <>
              <a href={can('people:read') ? `#/people/${personId}` : getLogHref(personId)}>{personName}</a>{' '}
              <span class="muted">{personReference}</span>
            </>
          )),
        Door: ({ doorId, doorName }) =>
          doors?.some(({ id, deleted }) => id === doorId && !deleted) ? (
            <a href={`#/doors/${doorId}`}>{doorName}</a>
          ) : (
            doorId && (doorName ?? deletedLabel)
          ),
        By: formatActor,
      }}
      actions={(event) => (
        <DialogButton
          kind="quiet"
          button="Details"
          label={`Details of event ${event.seq}`}
          title={formatEventTitle(event)}
        >
          {(close) => <EventDetails event={event} close={close} />}
        </DialogButton>
      )}
    />
  )
}

/** The audit events of one person or door. */
export function RecentEvents(filter: { personId?: string; doorId?: string }): VNode {
  const events = usePagedQuery<AuditEvent>(
    appendQuery('/api/audit', { ...filter, perAttempt: 'true', limit: 8 }),
    {
      cursor: 'before',
      expensive: true,
    },
  )
  return (
    <Card
      title="Recent events"
      actions={filter.personId && <a href={getLogHref(filter.personId)}>Search or export them</a>}
    >
      <QueryResult query={events}>
        {(rows) => <EventTable events={rows} empty={<EmptyState title="No events yet" />} />}
      </QueryResult>
      <LoadMoreButton load={events.loadMore} />
    </Card>
  )
}

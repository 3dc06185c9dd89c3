import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AuditEvent } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Badge, EmptyState } from '../../shared/status.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { usePagedQuery } from '../use-query.ts'
import { EventTable } from './events.tsx'

export function LiveEvents(): VNode {
  const [paused, setPaused] = useState(false)
  const events = usePagedQuery<AuditEvent>('/api/audit?kind=entry.decided&limit=20', { paused })
  const actions = (
    <>
      {paused ? (
        <Badge>Paused</Badge>
      ) : events.isStale ? (
        <Badge tone="warning">Reconnecting</Badge>
      ) : (
        <Badge tone="good">Live</Badge>
      )}
      <Button kind="quiet" onClick={() => setPaused(!paused)}>
        {paused ? 'Resume' : 'Pause'}
      </Button>
    </>
  )
  const empty = (
    <EmptyState title="Nobody has tried a door yet">
      Each decision appears here as it is made, with its reason.
    </EmptyState>
  )
  return (
    <Card title="At the doors" actions={actions}>
      <QueryResult query={events}>{(rows) => <EventTable events={rows} empty={empty} />}</QueryResult>
    </Card>
  )
}

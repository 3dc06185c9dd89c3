import type { VNode } from 'preact'
import type { Door, Group, PeoplePage } from '../../../src/access-control/index.ts'
import { ErrorNotice } from '../../shared/status.tsx'
import { LockdownButton } from '../board/lockdown-button.tsx'
import { CameraFailure, LockFailure } from '../doors/state.tsx'
import { Page } from '../layout.tsx'
import { LiveEvents } from '../log/live.tsx'
import { Approvals } from '../people/approvals.tsx'
import { Outbox } from '../people/outbox.tsx'
import { useSession } from '../session.ts'
import { usePagedQuery, useQuery } from '../use-query.ts'
import { Checklist } from './checklist.tsx'
import { ModelNotices } from './model-notices.tsx'

function Summary(): VNode | null {
  const groups = usePagedQuery<Group>('/api/groups')
  const doors = usePagedQuery<Door>('/api/doors')
  const people = useQuery<PeoplePage>('/api/people?limit=1', { expensive: true })
  const enrolled = useQuery<PeoplePage>('/api/people?only=enrolled&limit=1', { expensive: true })
  const queries = [groups, doors, people, enrolled]
  if (!groups.data || !doors.data || !people.data || !enrolled.data)
    return (
      <ErrorNotice
        message={queries.find(({ error }) => error)?.error}
        retry={() => queries.forEach((query) => void query.reload())}
      />
    )

  const statistics = {
    People: people.data.total,
    'Faces enrolled': enrolled.data.total,
    Doors: doors.data.length,
    Kiosks: doors.data.reduce((sum, { kiosks }) => sum + kiosks, 0),
  }
  return (
    <>
      <Checklist
        groups={groups.data}
        doors={doors.data}
        people={people.data}
        enrolledCount={enrolled.data.total}
      />
      <dl class="figures">
        {Object.entries(statistics).map(([name, value]) => (
          <div class="card" key={name}>
            <dt>{name}</dt>
            <dd>{value.toLocaleString('en')}</dd>
          </div>
        ))}
      </dl>
      <Approvals />
      <Outbox />
    </>
  )
}

function DeviceFailures(): VNode {
  const doors = usePagedQuery<Door>('/api/doors')
  return (
    <>
      {doors.data?.map((door) => (
        <LockFailure key={door.id} door={door} linked />
      ))}
      {doors.data?.map((door) => (
        <CameraFailure key={door.id} door={door} />
      ))}
    </>
  )
}

export function OverviewPage(): VNode {
  const { name, can } = useSession()
  return (
    <Page title="Overview" description={name} actions={<LockdownButton />}>
      {can('doors:read') && <DeviceFailures />}
      {can('people:read') && <ModelNotices />}
      {can('people:read') && <Summary />}
      <LiveEvents />
    </Page>
  )
}

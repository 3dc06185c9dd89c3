import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Board } from '../../../src/access-control/index.ts'
import { Field } from '../../shared/field.tsx'
import { EmptyState, Notice } from '../../shared/status.tsx'
import { Page, QueryResult } from '../layout.tsx'
import { useQuery } from '../use-query.ts'
import { AlarmList } from './alarms.tsx'
import { DoorTile } from './door-tile.tsx'
import { LockdownButton } from './lockdown-button.tsx'
import './board.css'

const MIN_DOORS_FOR_SEARCH = 9

/** Keeps the order by name, so that no button moves under the pointer when an alarm is raised. */
function DoorGrid({ doors, alarms, lockdown }: Board): VNode {
  const [search, setSearch] = useState('')
  if (doors.length === 0) return <EmptyState title="No doors yet" />
  const matches = doors.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
  return (
    <section class="stack" aria-labelledby="board-doors">
      <h2 id="board-doors">Doors</h2>
      {doors.length >= MIN_DOORS_FOR_SEARCH && (
        <Field label="Find a door" type="search" value={search} onValue={setSearch} />
      )}
      <ul class="door-grid">
        {matches.map((door) => (
          <DoorTile
            key={door.id}
            door={door}
            alarms={alarms.filter(({ doorId }) => doorId === door.id)}
            isSiteLockdown={lockdown}
          />
        ))}
      </ul>
    </section>
  )
}

export function BoardPage(): VNode {
  const query = useQuery<Board>('/api/board', { live: true })
  return (
    <Page title="Board" description="Every door as it is now." actions={<LockdownButton />}>
      {query.isStale && <Notice tone="bad">The board is not live. It shows the last known state.</Notice>}
      <QueryResult query={query}>
        {(board) => (
          <>
            <AlarmList alarms={board.alarms} />
            <DoorGrid {...board} />
          </>
        )}
      </QueryResult>
    </Page>
  )
}

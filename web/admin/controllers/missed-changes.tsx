import type { VNode } from 'preact'
import type { MissedChange, MissedChanges } from '../../../src/access-control/index.ts'
import { Table } from '../../shared/table.tsx'
import { formatCount, formatTime } from '../format.ts'
import { QueryResult } from '../layout.tsx'
import { formatEventTitle } from '../log/titles.ts'
import { useSession } from '../session.ts'
import { useQuery } from '../use-query.ts'

function formatSubject({ personId, personName, doorId, doorName, detail }: MissedChange): string {
  if (personId !== null) return personName ?? 'An erased person'
  if (detail.personCount) return formatCount(Number(detail.personCount), 'person', 'people')
  return doorId === null ? 'All its doors' : (doorName ?? 'A deleted door')
}

export function MissedChangesTable({ controllerId, name }: { controllerId: string; name: string }): VNode {
  const { timeZone } = useSession()
  const query = useQuery<MissedChanges>(`/api/controllers/${controllerId}/missed-changes`)
  return (
    <QueryResult query={query}>
      {({ items, total }) => (
        <>
          <h3>{total === 0 ? 'It has missed no change' : `It has missed ${formatCount(total, 'change')}`}</h3>
          {total > 0 && (
            <Table
              label={`Changes that ${name} has missed`}
              rows={items}
              rowKey={({ seq }) => seq}
              columns={{
                Time: ({ at }) => formatTime(at, timeZone),
                Change: formatEventTitle,
                About: formatSubject,
              }}
            />
          )}
          {total > items.length && <p class="hint">Only the newest {items.length} are shown.</p>}
        </>
      )}
    </QueryResult>
  )
}

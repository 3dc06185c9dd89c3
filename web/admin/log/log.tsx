import { DateTime } from 'luxon'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AuditDoor, AuditEvent, AuditVerification, Person } from '../../../src/access-control/index.ts'
import { appendQuery } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { Field, Select } from '../../shared/field.tsx'
import { EmptyState, ErrorNotice, Notice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatCount } from '../format.ts'
import { LoadMoreButton, Page, QueryResult } from '../layout.tsx'
import { useRouteFilters } from '../route-filters.ts'
import { callAdminApi, useSession } from '../session.ts'
import { useDebounced, usePagedQuery } from '../use-query.ts'
import { EventTable } from './events.tsx'
import { getLogHref } from './href.ts'
import { formatEventKind } from './titles.ts'

const OUTCOME_OPTIONS = [
  ['', 'Any result'],
  ['granted', 'Granted'],
  ['refused', 'Refused'],
] as const

const LOCK_OPTIONS = [
  ['', 'Any answer'],
  ['unlocked', 'Unlocked'],
  ['failed', 'Unlock failed'],
  ['unknown', 'Unlock unknown'],
] as const

function VerificationNotice({ intact, message, problems, head }: AuditVerification): VNode {
  return (
    <Notice tone={intact ? 'good' : 'bad'}>
      <p>{message}</p>
      {problems.length > 0 && (
        <ul>
          {problems.map(({ seq, message }, index) => (
            <li key={index}>
              Event {seq}: {message}
            </li>
          ))}
        </ul>
      )}
      {intact && (
        <p>
          Newest event: {head.seq}, <code>{head.mac}</code>. Note it elsewhere to be able to detect a
          rollback.
        </p>
      )}
    </Notice>
  )
}

function PersonSearch(): VNode {
  const [searchInput, setSearchInput] = useState('')
  const search = useDebounced(searchInput.trim())
  const { data, error } = usePagedQuery<Pick<Person, 'id' | 'name' | 'reference'>>(
    search ? appendQuery('/api/audit/people', { search, limit: 6 }) : undefined,
    { expensive: true },
  )
  const matches = data?.map(({ id, name, reference }) => (
    <a key={id} class="found" href={getLogHref(id)}>
      {name} {reference}
    </a>
  ))
  return (
    <Field
      label="Person"
      type="search"
      placeholder="Name"
      value={searchInput}
      onValue={setSearchInput}
      hint={error ?? (matches?.length === 0 ? 'Nobody matches.' : matches)}
    />
  )
}

export function LogPage({ personId }: { personId?: string }): VNode {
  const { timeZone, retentionDays } = useSession()
  const [selection, changeSelection] = useRouteFilters(['kind', 'doorId', 'outcome', 'lock', 'first', 'last'])
  const createSetter = (name: keyof typeof selection) => (value: string) => changeSelection({ [name]: value })
  const { first, last, ...exactFilters } = selection
  // A partly typed year lies before 1970, which the server rejects, so the time is clamped to 0.
  const getStartOfDay = (date: string, dayOffset: number): number | undefined =>
    date
      ? Math.max(0, DateTime.fromISO(date, { zone: timeZone }).plus({ days: dayOffset }).toMillis())
      : undefined
  const filter = {
    ...exactFilters,
    personId,
    perAttempt: 'true',
    from: getStartOfDay(first, 0),
    to: getStartOfDay(last, 1),
  }

  const events = usePagedQuery<AuditEvent>(appendQuery('/api/audit', filter), {
    cursor: 'before',
    expensive: true,
  })
  const kinds = usePagedQuery<string>('/api/audit/kinds', { expensive: true }).data ?? []
  const doors = usePagedQuery<AuditDoor>('/api/audit/doors').data ?? []
  const [verification, setVerification] = useState<AuditVerification>()
  const { busy, error, run } = useAction()
  async function verifyLog(): Promise<void> {
    setVerification(undefined)
    setVerification(await callAdminApi('GET', '/api/audit/verify'))
  }
  /** The browser streams the file to disk and would save an error response too, so a search checks the request first. */
  async function exportLog(): Promise<void> {
    await callAdminApi('GET', appendQuery('/api/audit', { ...filter, limit: 1 }))
    const href = appendQuery('/api/audit/export', filter)
    Object.assign(document.createElement('a'), { href, download: '' }).click()
  }

  const actions = (
    <>
      <Button busy={busy} onClick={() => run(verifyLog)}>
        Verify the log
      </Button>
      <Button onClick={() => run(exportLog)}>Export as CSV</Button>
    </>
  )
  return (
    <Page
      title="Log"
      description={`Every decision and change, kept for ${formatCount(retentionDays, 'day')}. Times are in ${timeZone}.`}
      actions={actions}
    >
      <ErrorNotice message={error} />
      {verification && <VerificationNotice {...verification} />}
      {personId && (
        <Notice>
          Only events about {events.data?.[0]?.personName ?? 'one person'}.{' '}
          <a href={getLogHref()}>Show everyone’s</a>
        </Notice>
      )}
      <div class="card stack">
        <div class="filters" role="search">
          {!personId && <PersonSearch />}
          <Select
            label="Event"
            value={selection.kind}
            onValue={createSetter('kind')}
            options={[
              ['', 'Any event'],
              ...kinds
                .filter((kind) => kind !== 'lock.answered')
                .map((kind) => [kind, formatEventKind(kind)] as const),
            ]}
          />
          <Select
            label="Door"
            value={selection.doorId}
            onValue={createSetter('doorId')}
            options={[
              ['', 'Any door'],
              ...doors.map(({ id, name, deleted }) => [id, deleted ? `${name} (deleted)` : name] as const),
            ]}
          />
          <Select
            label="Result"
            value={selection.outcome}
            onValue={createSetter('outcome')}
            options={OUTCOME_OPTIONS}
          />
          <Select label="Lock" value={selection.lock} onValue={createSetter('lock')} options={LOCK_OPTIONS} />
          <Field label="From" type="date" value={first} onValue={createSetter('first')} />
          <Field label="To" type="date" value={last} onValue={createSetter('last')} />
        </div>
        <QueryResult query={events}>
          {(rows) => (
            <EventTable
              events={rows}
              empty={<EmptyState title="No events match">Try wider dates, or fewer filters.</EmptyState>}
            />
          )}
        </QueryResult>
        <LoadMoreButton load={events.loadMore} />
      </div>
    </Page>
  )
}

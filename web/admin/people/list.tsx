import type { VNode } from 'preact'
import { useLayoutEffect } from 'preact/hooks'
import type { Group, Person } from '../../../src/access-control/index.ts'
import { appendQuery } from '../../shared/api.ts'
import { Field, Select } from '../../shared/field.tsx'
import { navigate } from '../../shared/route.ts'
import { Badge, EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatCount } from '../format.ts'
import { FormDialogButton, IdempotencyKeyInput } from '../forms.tsx'
import { LoadMoreButton, Page, QueryResult } from '../layout.tsx'
import { useRouteFilters } from '../route-filters.ts'
import { callAdminApi, useSession } from '../session.ts'
import { useDebounced, usePagedQuery } from '../use-query.ts'
import { Approvals } from './approvals.tsx'
import { EnrollmentBadge, InvitationBadges, StatusBadges } from './badges.tsx'
import { InviteAllButton } from './invite-all.tsx'
import { Outbox } from './outbox.tsx'
import { PersonFields, readPersonForm } from './person-fields.tsx'
import { AddVisitorButton } from './visitors.tsx'

const FILTER_OPTIONS = [
  ['', 'Everyone'],
  ['enrolled', 'Face enrolled'],
  ['not-enrolled', 'No face enrolled'],
  ['unusable', 'Face must be enrolled again'],
  ['outdated', 'Enrolled with an older network'],
  ['refused', 'Declined or withdrew consent'],
  ['exempt', 'With an exemption'],
  ['visitors', 'Visitors'],
  ['suspended', 'Suspended'],
] as const

let lastListPath = 'people'
/** Returns the route of the list as it was last shown, with its filters. */
export const getPeopleListPath = (): string => lastListPath

export function PeoplePageView(): VNode {
  const { can } = useSession()
  const [{ search, groupId, only }, changeFilters] = useRouteFilters(['search', 'groupId', 'only'])
  useLayoutEffect(() => {
    lastListPath = appendQuery('people', { search, groupId, only })
  })
  const groups = usePagedQuery<Group>('/api/groups')
  const filter = { search: useDebounced(search), groupId, only }
  const people = usePagedQuery<Person>(appendQuery('/api/people', filter), { expensive: true })

  async function addPerson(form: FormData): Promise<void> {
    const { id } = await callAdminApi<Person>('POST', '/api/people', {
      ...readPersonForm(form, can('people:grant')),
      idempotencyKey: form.get('idempotencyKey'),
    })
    navigate(`people/${id}`)
  }
  const actions = (
    <>
      {can('roster:import') && (
        <a class="button" href="#/import">
          Import a roster
        </a>
      )}
      {!!people.total && <InviteAllButton filter={filter} />}
      {groups.data && <AddVisitorButton groups={groups.data} />}
      {groups.data && (
        <FormDialogButton kind="primary" button="Add a person" action="Add" onSubmit={addPerson}>
          <IdempotencyKeyInput />
          <PersonFields groups={groups.data} />
        </FormDialogButton>
      )}
    </>
  )
  const empty =
    search || groupId || only ? (
      <EmptyState title="Nobody matches">Try fewer words, or another filter.</EmptyState>
    ) : (
      <EmptyState title="No people yet">Those who are added or imported appear here.</EmptyState>
    )

  return (
    <Page title="People" description="Everyone who may be given a way in." actions={actions}>
      <Approvals />
      <Outbox />
      <div class="card stack">
        <div class="row" role="search">
          <Field
            label="Search"
            type="search"
            placeholder="Name or reference"
            value={search}
            onValue={(value) => changeFilters({ search: value })}
          />
          <Select
            label="Group"
            value={groupId}
            onValue={(value) => changeFilters({ groupId: value })}
            options={[['', 'Any group'], ...(groups.data ?? []).map(({ id, name }) => [id, name] as const)]}
          />
          <Select
            label="Show"
            value={only}
            onValue={(value) => changeFilters({ only: value })}
            options={FILTER_OPTIONS}
          />
        </div>
        <QueryResult query={people}>
          {(rows) => (
            <Table
              label="People"
              rows={rows}
              rowKey={({ id }) => id}
              empty={empty}
              columns={{
                Name: ({ id, name }) => <a href={`#/people/${id}`}>{name}</a>,
                Reference: ({ reference }) => <span class="muted">{reference}</span>,
                Groups: ({ groups }) => groups.map(({ name }) => name).join(', '),
                Has: (person) => (
                  <span class="badges">
                    <EnrollmentBadge person={person} />
                    {person.cardEnding !== null && <Badge>Card</Badge>}
                    {person.hasPin && <Badge>PIN</Badge>}
                    {person.enrolment === 'none' && person.cardEnding === null && !person.hasPin && (
                      <span class="muted">Nothing yet</span>
                    )}
                    <InvitationBadges person={person} />
                  </span>
                ),
                Status: (person) => <StatusBadges person={person} />,
              }}
            />
          )}
        </QueryResult>
        <p class="hint" role="status">
          {!!people.total && formatCount(people.total, 'person', 'people')}
        </p>
        <LoadMoreButton load={people.loadMore} />
      </div>
    </Page>
  )
}

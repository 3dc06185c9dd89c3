/** Lists who can open a door, and explains each decision. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AccessExplanation, AccessPage } from '../../../src/access-control/index.ts'
import { appendQuery } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { Field } from '../../shared/field.tsx'
import { Badge, EmptyState, Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatIdentifier } from '../format.ts'
import { DialogButton } from '../forms.tsx'
import { Card, LoadMoreButton, QueryResult } from '../layout.tsx'
import { PersonLink } from '../links.tsx'
import { useDebounced, usePagedQuery, useQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { formatTimeWindow } from './hours.ts'

type AccessDecision = AccessPage['items'][number]

function ExplanationDialog({ query, close }: { query: string; close: () => void }): VNode {
  return (
    <>
      <QueryResult query={useQuery<AccessExplanation>(query)}>
        {({ allowed, message, canIdentify, identification, localTime, rules }) => (
          <>
            <p class="muted">{localTime}, under today’s rules. The log holds what the door really decided.</p>
            <Notice tone={allowed ? 'good' : 'warning'}>{message}</Notice>
            <Notice tone={canIdentify ? 'neutral' : 'warning'}>{identification}</Notice>
            {rules.length > 0 && (
              <Table
                label="Their rules"
                rows={rules}
                rowKey={(rule) => rules.indexOf(rule)}
                columns={{
                  Group: ({ groupName, doorGroup }) =>
                    doorGroup ? `${groupName}, from ${doorGroup.name}` : groupName,
                  Hours: ({ windows }) => windows.map(formatTimeWindow).join('; '),
                  Then: ({ state }) => (
                    <Badge tone={state === 'open' ? 'good' : 'neutral'}>{formatIdentifier(state)}</Badge>
                  ),
                }}
              />
            )}
          </>
        )}
      </QueryResult>
      <div>
        <Button onClick={close}>Close</Button>
      </div>
    </>
  )
}

function AccessBadge({ person }: { person: AccessDecision }): VNode {
  const { allowed, canIdentify, missing, reason = 'no-rule' } = person
  if (!allowed) return <Badge tone="bad">No: {formatIdentifier(reason).toLowerCase()}</Badge>
  return canIdentify ? <Badge tone="good">Yes</Badge> : <Badge tone="warning">No: needs {missing}</Badge>
}

export function DoorAccess({ door, path }: DoorProps): VNode {
  const [searchInput, setSearchInput] = useState('')
  const [at, setAt] = useState('')
  const search = useDebounced(searchInput.trim())
  const people = usePagedQuery<AccessDecision>(
    appendQuery(`${path}/access`, { search, scope: 'everyone', at, limit: 10 }),
    { expensive: true },
  )

  return (
    <Card title="Who can open it" description="Search for anyone to see why they are admitted or refused.">
      <div class="row bottom">
        <Field
          label="Person"
          type="search"
          placeholder="Name or reference"
          value={searchInput}
          onValue={setSearchInput}
        />
        <Field label="When, if not now" type="datetime-local" onValue={setAt} />
      </div>
      <QueryResult query={people}>
        {(rows) => (
          <Table
            label="People and this door"
            rows={rows}
            rowKey={({ id }) => id}
            empty={
              search ? (
                <EmptyState title="Nobody matches" />
              ) : (
                <EmptyState title="Nobody yet">
                  People appear here once one of their groups has a rule.
                </EmptyState>
              )
            }
            columns={{
              Name: ({ id, name }) => <PersonLink id={id} name={name} />,
              Groups: ({ groups }) => groups.map(({ name }) => name).join(', '),
              'Can open': (person) => <AccessBadge person={person} />,
            }}
            actions={({ id, name }) => (
              <DialogButton
                kind="quiet"
                button="Why?"
                label={`Why? ${name}`}
                title={`${name} at ${door.name}`}
              >
                {(close) => (
                  <ExplanationDialog
                    query={appendQuery(`${path}/explain`, { personId: id, at })}
                    close={close}
                  />
                )}
              </DialogButton>
            )}
          />
        )}
      </QueryResult>
      <LoadMoreButton load={people.loadMore} />
    </Card>
  )
}

import { Fragment, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { PersonalEvent, PersonalRecord } from '../../src/access-control/index.ts'
import { formatCount, formatDate, formatIdentifier, formatTime } from '../admin/format.ts'
import { Card, Page } from '../admin/layout.tsx'
import { formatEventKind } from '../admin/log/titles.ts'
import { ApiError, callApi, getErrorMessage, type HttpMethod } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { downloadFile } from '../shared/download.ts'
import { EmptyState, ErrorNotice, Loading, Notice } from '../shared/status.tsx'
import { Table } from '../shared/table.tsx'
import { useAction } from '../shared/use-action.ts'
import { CardsAndPin, Face, type RecordProps } from './credentials.tsx'
import { RequestLinkPage } from './request-link.tsx'

function Details({ person, site }: PersonalRecord): VNode {
  const { pass, exemptions } = person
  const formatSiteTime = (time: number): string => formatTime(time, site.timeZone)
  const facts = {
    Name: person.name,
    Reference: person.reference,
    'E-mail address': person.email,
    Groups: person.groups.map(({ name }) => name).join(', ') || 'None',
    'First day': person.validFrom && formatDate(person.validFrom),
    'Last day': person.validUntil && formatDate(person.validUntil),
    'Visitor pass': pass && `${formatSiteTime(pass.startsAt)} to ${formatSiteTime(pass.endsAt)}`,
    'Exempt from': exemptions.map(({ kind }) => formatIdentifier(kind)).join(', '),
    'Longer unlock': person.unlockSeconds && formatCount(person.unlockSeconds, 'second'),
  }
  return (
    <Card title="Your details" description="To correct one, tell the staff who manage the doors.">
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
      </dl>
    </Card>
  )
}

const formatEvent = ({ kind, outcome, doorName }: PersonalEvent): string =>
  [formatEventKind(kind), outcome, doorName && `at ${doorName}`].filter(Boolean).join(' ')

function Events({ record: { events, site }, call }: RecordProps): VNode {
  const { busy, error, run } = useAction()
  const download = async (): Promise<void> =>
    downloadFile(
      'my-door-record.json',
      JSON.stringify(await call('GET', '/export'), null, 2),
      'application/json',
    )
  return (
    <Card
      title="Your latest events"
      description={`The log is kept for ${formatCount(site.retentionDays, 'day')}. The download has your details and all your events.`}
      actions={
        <Button busy={busy} onClick={() => run(download)}>
          Download your record
        </Button>
      }
    >
      <ErrorNotice message={error} />
      <Table
        label="Your latest events"
        rows={events}
        rowKey={(event) => events.indexOf(event)}
        empty={<EmptyState title="No events" />}
        columns={{
          Time: ({ at }) => formatTime(at, site.timeZone),
          Event: formatEvent,
          By: ({ by }) => formatIdentifier(by),
        }}
      />
    </Card>
  )
}

export function RecordPage({ secret }: { secret: string }): VNode {
  const [{ record, error, message }, setState] = useState<{
    record?: PersonalRecord
    error?: string
    message?: string
  }>({})
  const [isLinkInvalid, setLinkInvalid] = useState(false)
  const signOutAction = useAction()

  async function call<T = void>(method: HttpMethod, path: string, body?: unknown): Promise<T> {
    try {
      return await callApi<T>(method, `/api/me${path}`, { bearer: secret, body })
    } catch (cause) {
      if (cause instanceof ApiError && cause.status === 401) setLinkInvalid(true)
      throw cause
    }
  }
  async function loadRecord(newMessage?: string): Promise<void> {
    const result = await call<PersonalRecord>('GET', '').then(
      (loaded) => ({ record: loaded }),
      (cause: unknown) => ({ error: getErrorMessage(cause) }),
    )
    setState({ ...result, message: newMessage })
    scrollTo(0, 0)
  }
  async function signOut(): Promise<void> {
    await call('DELETE', '/link')
    location.replace('/me/')
  }
  useEffect(() => void loadRecord(), [])

  if (isLinkInvalid) return <RequestLinkPage isLinkInvalid />
  if (!record)
    return error ? (
      <ErrorNotice message={[message, error].filter(Boolean).join(' ')} retry={() => loadRecord()} />
    ) : (
      <Loading />
    )
  const props: RecordProps = { record, call, onChanged: loadRecord }
  const { person, site, linkExpiresAt } = record
  return (
    <Page
      title="Your door access"
      description={`At ${site.name}. This link works until ${formatTime(linkExpiresAt, site.timeZone)}, or until you sign out.`}
      actions={
        <Button busy={signOutAction.busy} onClick={() => signOutAction.run(signOut)}>
          Sign out
        </Button>
      }
    >
      <ErrorNotice message={signOutAction.error} />
      {message && <Notice tone="good">{message}</Notice>}
      {person.suspended && (
        <Notice tone="warning">Your access is suspended, so no door opens for you.</Notice>
      )}
      <Details {...record} />
      <CardsAndPin {...props} />
      <Face {...props} />
      <Events {...props} />
    </Page>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlertDestination, AlertDestinationList } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Checkbox, Field, Select } from '../../shared/field.tsx'
import { Badge, EmptyState, ErrorNotice, Notice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatCount, formatTime } from '../format.ts'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'

const PATH = '/api/alert-destinations'

type AlarmKinds = AlertDestinationList['alarmKinds']

/** Omits a webhook's path, which may hold a token. */
const formatDestination = (item: AlertDestination): string =>
  item.kind === 'email' ? item.to : new URL(item.url).origin

function DestinationFields({ alarmKinds }: { alarmKinds: AlarmKinds }): VNode {
  const [kind, setKind] = useState<AlertDestination['kind']>('email')
  return (
    <>
      <Select
        label="Send by"
        name="kind"
        value={kind}
        onValue={setKind}
        options={[
          ['email', 'E-mail'],
          ['webhook', 'Signed webhook'],
        ]}
      />
      {kind === 'email' ? (
        <Field key="to" label="E-mail address" name="to" type="email" required />
      ) : (
        <Field
          key="url"
          label="Webhook address"
          name="url"
          type="url"
          required
          placeholder="https://alerts.example/facespace"
        />
      )}
      <fieldset>
        <legend>Alarms</legend>
        <div class="choices">
          {alarmKinds.map(({ kind: value, title }) => (
            <Checkbox key={value} label={title} name="alarmKinds" value={value} defaultChecked />
          ))}
        </div>
      </fieldset>
      <Checkbox
        label="Include people’s names"
        name="includeNames"
        hint="A held-open alert then says for whom the door was unlocked."
      />
    </>
  )
}

function DeliveryState({
  item: { lastError, lastSuccessAt, pendingCount },
}: {
  item: AlertDestination
}): VNode {
  const { timeZone } = useSession()
  return (
    <>
      {lastError ? (
        <Badge tone="bad">Failing</Badge>
      ) : lastSuccessAt ? (
        `Sent ${formatTime(lastSuccessAt, timeZone)}`
      ) : (
        'Nothing sent yet'
      )}
      <p class="hint">
        {[lastError, pendingCount > 0 && `${formatCount(pendingCount, 'alert')} waiting.`]
          .filter(Boolean)
          .join(' ')}
      </p>
    </>
  )
}

export function AlertSettings(): VNode {
  const query = useQuery<AlertDestinationList>(PATH)
  const [secret, setSecret] = useState<string>()
  const { busy, error, run } = useAction()
  const allKinds = query.data?.alarmKinds ?? []

  async function addDestination(form: FormData): Promise<void> {
    const selected = form.getAll('alarmKinds')
    if (selected.length === 0) throw new Error('Choose at least one alarm.')
    const added = await sendChange<AlertDestination>('POST', PATH, {
      ...Object.fromEntries(['kind', 'to', 'url'].map((name) => [name, getFormText(form, name)])),
      alarmKinds: selected.length === allKinds.length ? null : selected,
      includeNames: form.has('includeNames'),
    })
    setSecret(added.kind === 'webhook' ? added.secret : undefined)
  }
  const renderActions = (item: AlertDestination): VNode => (
    <>
      <Button
        kind="quiet"
        busy={busy}
        label={`Test ${formatDestination(item)}`}
        onClick={() => run(() => sendChange('POST', `${PATH}/${item.id}/test`))}
      >
        Test
      </Button>
      <FormDialogButton
        kind="quiet"
        button="Remove"
        label={`Remove ${formatDestination(item)}`}
        action="Remove"
        destructive
        onSubmit={() => sendChange('DELETE', `${PATH}/${item.id}`).then(() => setSecret(undefined))}
      >
        <p>It gets no more alerts.</p>
      </FormDialogButton>
    </>
  )
  const formatContent = ({ alarmKinds, includeNames }: AlertDestination): string => {
    const titles =
      alarmKinds && allKinds.filter(({ kind }) => alarmKinds.includes(kind)).map(({ title }) => title)
    return `${titles?.join(', ') ?? 'All alarms'}, ${includeNames ? 'with' : 'without'} names`
  }
  return (
    <Card
      title="Alerts"
      description="Where alarms are sent."
      actions={
        query.data && (
          <FormDialogButton button="Add a destination" action="Add" onSubmit={addDestination}>
            <DestinationFields alarmKinds={allKinds} />
          </FormDialogButton>
        )
      }
    >
      <ErrorNotice message={error} />
      {secret && (
        <Notice>
          The receiver verifies alerts with this signing secret, which is shown only now:{' '}
          <code>{secret}</code>
        </Notice>
      )}
      <QueryResult query={query}>
        {({ items }) => (
          <Table
            label="Alert destinations"
            rows={items}
            rowKey={({ id }) => id}
            empty={<EmptyState title="No destinations">Alarms appear only on these pages.</EmptyState>}
            actions={renderActions}
            columns={{
              Destination: formatDestination,
              Receives: formatContent,
              Delivery: (item) => <DeliveryState item={item} />,
            }}
          />
        )}
      </QueryResult>
    </Card>
  )
}

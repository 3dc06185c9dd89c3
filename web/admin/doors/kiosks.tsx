import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Controller, Kiosk, Pairing } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Field } from '../../shared/field.tsx'
import { Badge, EmptyState, ErrorNotice } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatTime } from '../format.ts'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { OneTimeLink } from '../one-time-link.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'

export function Kiosks({ door, path }: DoorProps): VNode {
  const { timeZone, can } = useSession()
  const kiosks = usePagedQuery<Kiosk>(`${path}/kiosks`)
  const controllers = usePagedQuery<Controller>(door.controllerId ? '/api/controllers' : undefined)
  const controller = controllers.data?.find(({ id }) => id === door.controllerId)
  const origin = controller?.url ?? location.origin
  const [pairing, setPairing] = useState<Pairing>()
  const { busy, error, run } = useAction()
  const createPairing = async (): Promise<void> =>
    setPairing(await sendChange<Pairing>('POST', `${path}/pairing`))
  // The code is used up once the door has one more kiosk.
  useEffect(() => setPairing(undefined), [door.kiosks])

  const describeKiosk = ({ name, pairedAt }: Kiosk): string =>
    `the kiosk ${name ?? `paired on ${formatTime(pairedAt, timeZone)}`}`
  const renderActions = (kiosk: Kiosk): VNode => (
    <>
      <FormDialogButton
        kind="quiet"
        button="Rename"
        label={`Rename ${describeKiosk(kiosk)}`}
        title="Rename this kiosk"
        action="Save the name"
        onSubmit={(form) =>
          sendChange('PATCH', `${path}/kiosks/${kiosk.id}`, {
            name: getFormText(form, 'name'),
            version: kiosk.version,
          })
        }
      >
        <Field label="Name" name="name" required defaultValue={kiosk.name ?? ''} />
      </FormDialogButton>
      <FormDialogButton
        kind="quiet"
        button="Revoke"
        label={`Revoke ${describeKiosk(kiosk)}`}
        title="Revoke this kiosk?"
        action="Revoke"
        destructive
        onSubmit={() => sendChange('DELETE', `${path}/kiosks/${kiosk.id}`)}
      >
        <p>The tablet stops working at {door.name} at once, until it is paired again.</p>
      </FormDialogButton>
    </>
  )
  return (
    <Card
      title="Kiosks"
      description={
        controller && (
          <>
            They connect to the controller <a href="#/controllers">{controller.name}</a>
            {controller.url ? `, at ${controller.url}.` : ', which must be started first.'}
          </>
        )
      }
      actions={
        can('doors:write') &&
        controller?.url !== null && (
          <Button busy={busy} onClick={() => run(createPairing)}>
            Pair a kiosk
          </Button>
        )
      }
    >
      <ErrorNotice message={error} />
      {pairing && (
        <>
          <p>
            On the tablet, open <code>{origin}/kiosk/</code> and type this code, or open the link.
          </p>
          <p class="code">{pairing.code}</p>
          <OneTimeLink label="Pairing link" url={origin + pairing.path}>
            It works once, until {formatTime(pairing.expiresAt, timeZone)}.
          </OneTimeLink>
        </>
      )}
      <QueryResult query={kiosks}>
        {(rows) => (
          <Table
            label="Paired kiosks"
            rows={rows}
            rowKey={({ id }) => id}
            empty={
              <EmptyState title="No kiosk is paired">
                Any tablet with a browser will do. Only the face modes need a camera.
              </EmptyState>
            }
            actions={can('doors:write') ? renderActions : undefined}
            columns={{
              Name: ({ name }) => name ?? 'Unnamed',
              Camera: ({ cameraFailedAt }) =>
                cameraFailedAt === null ? (
                  'No failure'
                ) : (
                  <Badge tone="bad">Failed on {formatTime(cameraFailedAt, timeZone)}</Badge>
                ),
              Paired: ({ pairedAt }) => formatTime(pairedAt, timeZone),
              'Last seen': ({ lastSeenAt }) => (lastSeenAt ? formatTime(lastSeenAt, timeZone) : 'Never'),
            }}
          />
        )}
      </QueryResult>
    </Card>
  )
}

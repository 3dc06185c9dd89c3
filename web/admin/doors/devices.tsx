import type { VNode } from 'preact'
import type { Device } from '../../../src/access-control/index.ts'
import { Badge, EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatTime } from '../format.ts'
import { FormDialogButton } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { CONNECTION_NAMES } from './connection-fields.tsx'
import { DEVICE_NAMES, DeviceFields, readDeviceForm } from './device-fields.tsx'
import type { DoorProps } from './door-props.ts'

function DeviceState({ device: { kind, active, changedAt, fault } }: { device: Device }): VNode {
  if (fault)
    return (
      <>
        <Badge tone="bad">Not working</Badge>
        <p class="hint">{fault}</p>
      </>
    )
  if (active === null && changedAt === null) return <Badge>No message yet</Badge>
  if (kind === 'reader') return <Badge tone="good">Ready</Badge>
  const labels = kind === 'contact' ? ['Closed', 'Open'] : ['Released', 'Pressed']
  return <Badge tone={active ? 'warning' : 'good'}>{labels[Number(active)]}</Badge>
}

export function Devices({ door, path }: DoorProps): VNode {
  const { timeZone, can } = useSession()
  const devices = usePagedQuery<Device>(`${path}/devices`)
  const renderActions = (device: Device): VNode => (
    <>
      <FormDialogButton
        kind="quiet"
        button="Edit"
        label={`Edit ${device.name}`}
        action="Save the device"
        onSubmit={(form) =>
          sendChange('PUT', `${path}/devices/${device.id}`, {
            ...readDeviceForm(form),
            version: device.version,
          })
        }
      >
        <DeviceFields door={door} device={device} />
      </FormDialogButton>
      <FormDialogButton
        kind="quiet"
        button="Remove"
        label={`Remove ${device.name}`}
        title={`Remove ${device.name}?`}
        action="Remove"
        destructive
        onSubmit={() => sendChange('DELETE', `${path}/devices/${device.id}`)}
      >
        <p>Its messages are ignored from now on. Its events stay in the log.</p>
      </FormDialogButton>
    </>
  )
  const addButton = (
    <FormDialogButton
      button="Add a device"
      action="Add"
      onSubmit={(form) => sendChange('POST', `${path}/devices`, readDeviceForm(form))}
    >
      <DeviceFields door={door} />
    </FormDialogButton>
  )
  return (
    <Card title="Contacts, exit buttons and readers" actions={can('doors:write') && addButton}>
      <QueryResult query={devices}>
        {(rows) => (
          <Table
            label="Devices"
            rows={rows}
            rowKey={({ id }) => id}
            empty={
              <EmptyState title="No devices">
                Without a contact, a forced or propped door goes unnoticed.
              </EmptyState>
            }
            actions={can('doors:write') ? renderActions : undefined}
            columns={{
              Name: ({ name }) => name,
              Kind: ({ kind, source }) => `${DEVICE_NAMES[kind]}, through ${CONNECTION_NAMES[source.kind]}`,
              State: (device) => <DeviceState device={device} />,
              'Last activity': ({ changedAt }) =>
                changedAt === null ? 'None' : formatTime(changedAt, timeZone),
            }}
          />
        )}
      </QueryResult>
    </Card>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Device, DeviceInput, Door } from '../../../src/access-control/index.ts'
import { Checkbox, Field, Select } from '../../shared/field.tsx'
import { getFormText } from '../forms.tsx'
import {
  AuthorityField,
  CONNECTION_NAMES,
  ConnectionFields,
  type ConnectionKind,
  readConnectionForm,
} from './connection-fields.tsx'

type DeviceKind = Device['kind']

export const DEVICE_NAMES: Record<DeviceKind, string> = {
  contact: 'Door contact',
  'exit-button': 'Exit button',
  reader: 'Card reader',
}

const DEVICE_HINTS: Record<DeviceKind, string> = {
  contact: 'Reports whether the door is open.',
  'exit-button': 'Tells an exit from a forced door. It never unlocks: exit stays mechanical.',
  reader: 'A Wiegand reader or keypad behind an MQTT bridge. It cannot check a face, so choose a card mode.',
}
const INPUT_HINTS: Partial<Record<ConnectionKind, string>> = {
  shelly: 'From 0. Set its type to “switch” and its output to “detached”, or the input drives the relay.',
  tasmota: 'The number in Switch<n>. Run SetOption114 1, or the input drives the relay.',
}

export function readDeviceForm(form: FormData): DeviceInput {
  const getText = (name: string): string => getFormText(form, name)
  const kind = getText('deviceKind') as DeviceKind
  const source = {
    ...readConnectionForm(form),
    kind: getText('connection') as ConnectionKind,
    topic: getText('topic'),
    input: Number(getText('input')),
    name: getText('entity'),
  }
  return {
    kind,
    name: getText('name') || DEVICE_NAMES[kind],
    source,
    inverted: form.has('inverted'),
    ...(kind === 'contact' && {
      heldOpenSeconds: Number(getText('heldOpenSeconds')),
      forcedOpenAlarm: form.has('forcedOpenAlarm'),
    }),
    ...(kind === 'reader' && { cardFormat: getText('cardFormat') as Device['cardFormat'] }),
  }
}

function SourceFields({
  connection,
  kind,
  door,
  device,
}: {
  connection: ConnectionKind
  kind: DeviceKind
  door: Door
  device?: Device
}): VNode {
  const saved = device?.source.kind === connection ? device.source : undefined
  // A new device starts with the lock's broker or relay.
  const defaults = saved ?? (!device && door.lock.kind === connection ? door.lock : undefined)
  const prefix = door.lock.kind === 'mqtt' ? door.lock.prefix : 'facespace'
  return (
    <>
      <ConnectionFields kind={connection} saved={defaults} />
      {connection === 'mqtt' && (
        <>
          <Field
            key={kind}
            label="Topic"
            name="topic"
            required
            defaultValue={saved?.kind === 'mqtt' ? saved.topic : `${prefix}/${door.id}/${kind}`}
          />
          <details>
            <summary>More MQTT settings</summary>
            <AuthorityField ca={defaults?.kind === 'mqtt' ? defaults.ca : undefined} />
          </details>
        </>
      )}
      {INPUT_HINTS[connection] && (
        <Field
          label="Input number"
          name="input"
          type="number"
          min={0}
          required
          hint={INPUT_HINTS[connection]}
          defaultValue={String(saved && 'input' in saved ? saved.input : Number(connection === 'tasmota'))}
        />
      )}
      {connection === 'esphome' && (
        <Field
          label="Name of the binary sensor"
          name="entity"
          required
          defaultValue={saved?.kind === 'esphome' ? saved.name : ''}
        />
      )}
      {kind !== 'reader' && (
        <Checkbox
          key={kind}
          label={kind === 'contact' ? 'ON means closed' : 'ON means released'}
          name="inverted"
          hint="After saving, check that the listed state matches the door."
          // A reed switch conducts while the door is closed.
          defaultChecked={saved ? device?.inverted : kind === 'contact' && connection in INPUT_HINTS}
        />
      )}
    </>
  )
}

export function DeviceFields({ door, device }: { door: Door; device?: Device }): VNode {
  const [kind, setKind] = useState(device?.kind ?? 'contact')
  const [selected, setSelected] = useState(
    device?.source.kind ?? (door.lock.kind === 'simulated' ? 'mqtt' : door.lock.kind),
  )
  const [cardFormat, setCardFormat] = useState(device?.cardFormat ?? 'facility-and-number')
  const connection = kind === 'reader' ? 'mqtt' : selected
  const connections = (Object.entries(CONNECTION_NAMES) as [ConnectionKind, string][]).filter(
    ([name]) => kind !== 'reader' || name === 'mqtt',
  )
  return (
    <>
      <Select
        label="Kind of device"
        name="deviceKind"
        value={kind}
        onValue={setKind}
        hint={DEVICE_HINTS[kind]}
        options={Object.entries(DEVICE_NAMES) as [DeviceKind, string][]}
      />
      <div class="pair">
        <Field label="Name" name="name" defaultValue={device?.name} placeholder={DEVICE_NAMES[kind]} />
        <Select
          label="Reports through"
          name="connection"
          value={connection}
          onValue={setSelected}
          options={connections}
        />
      </div>
      <SourceFields key={connection} connection={connection} kind={kind} door={door} device={device} />
      {kind === 'contact' && (
        <>
          <Checkbox
            label="Raise an alarm when the door is forced"
            name="forcedOpenAlarm"
            hint="If people leave by this door, add an exit button too, or every exit raises it."
            defaultChecked={device?.forcedOpenAlarm ?? true}
          />
          <Field
            label="Seconds until the held-open alarm"
            name="heldOpenSeconds"
            type="number"
            min={0}
            max={86_400}
            required
            hint="0 turns it off."
            defaultValue={String(device?.heldOpenSeconds ?? 30)}
          />
        </>
      )}
      {kind === 'reader' && (
        <Select
          label="Cards are registered as"
          name="cardFormat"
          value={cardFormat}
          onValue={setCardFormat}
          options={[
            ['facility-and-number', 'Facility code and number, such as 12:345'],
            ['number', 'One decimal number, such as 786777'],
          ]}
        />
      )}
    </>
  )
}

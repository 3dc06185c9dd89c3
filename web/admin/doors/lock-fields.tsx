import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { LockInput, LockView } from '../../../src/access-control/index.ts'
import { Checkbox, Field, Select } from '../../shared/field.tsx'
import { getFormText } from '../forms.tsx'
import {
  AuthorityField,
  CONNECTION_NAMES,
  ConnectionFields,
  readConnectionForm,
} from './connection-fields.tsx'

type LockKind = LockView['kind']

export const LOCK_NAMES: Record<LockKind, string> = {
  simulated: 'Simulated',
  ...CONNECTION_NAMES,
}

const LOCK_HINTS: Record<LockKind, string> = {
  simulated: 'Opens nothing. The kiosk shows a lock on its screen.',
  mqtt: 'Each unlock is sent once, with an expiry, and is never retained or queued.',
  shelly: 'For Gen2 and later. The relay is told to switch itself off again.',
  tasmota: 'Set PulseTime and PowerOnState 0 on the relay, so that it relocks by itself.',
  esphome: 'Make the lock relock by itself in its ESPHome configuration.',
}

export function readLockForm(form: FormData): LockInput {
  const getText = (name: string): string => getFormText(form, name)
  const kind = getText('kind') as LockKind
  if (kind === 'simulated') return { kind }
  return {
    ...readConnectionForm(form),
    kind,
    prefix: getText('prefix'),
    discovery: form.has('discovery'),
    discoveryPrefix: getText('discoveryPrefix'),
    channel: Number(getText('channel')),
    relay: Number(getText('relay')),
    name: getText('name'),
  }
}

function MqttFields({
  saved,
  doorId,
}: {
  saved?: Extract<LockView, { kind: 'mqtt' }>
  doorId: string
}): VNode {
  const [prefix, setPrefix] = useState(saved?.prefix ?? 'facespace')
  return (
    <>
      <Field
        label="Topic prefix"
        name="prefix"
        value={prefix}
        onValue={setPrefix}
        required
        hint={
          <>
            Unlocks go to{' '}
            <code>
              {prefix}/{doorId}/unlock
            </code>
          </>
        }
      />
      <Checkbox
        label="Announce door events to Home Assistant"
        name="discovery"
        defaultChecked={saved?.discovery ?? true}
      />
      <details>
        <summary>More MQTT settings</summary>
        <div class="stack">
          <Field
            label="Discovery prefix"
            name="discoveryPrefix"
            defaultValue={saved?.discoveryPrefix ?? 'homeassistant'}
          />
          <AuthorityField ca={saved?.ca} />
        </div>
      </details>
    </>
  )
}

export function LockFields({ lock, doorId }: { lock: LockView; doorId: string }): VNode {
  const [kind, setKind] = useState(lock.kind)
  const saved = lock.kind === kind && lock.kind !== 'simulated' ? lock : undefined
  return (
    <>
      <Select
        label="Kind of lock"
        name="kind"
        value={kind}
        onValue={setKind}
        hint={LOCK_HINTS[kind]}
        options={Object.entries(LOCK_NAMES) as [LockKind, string][]}
      />
      {kind !== 'simulated' && (
        <div class="stack" key={kind}>
          <ConnectionFields kind={kind} saved={saved} />
          {kind === 'mqtt' && <MqttFields saved={lock.kind === kind ? lock : undefined} doorId={doorId} />}
          {kind === 'shelly' && (
            <Field
              label="Switch number"
              name="channel"
              type="number"
              min={0}
              max={255}
              required
              defaultValue={String(lock.kind === kind ? lock.channel : 0)}
            />
          )}
          {kind === 'tasmota' && (
            <Field
              label="Relay number"
              name="relay"
              type="number"
              min={1}
              max={8}
              required
              defaultValue={String(lock.kind === kind ? lock.relay : 1)}
            />
          )}
          {kind === 'esphome' && (
            <Field
              label="Name of the lock entity"
              name="name"
              hint="As in its configuration, such as Front Door. For a sub-device, write Device/Front Door."
              required
              defaultValue={lock.kind === kind ? lock.name : ''}
            />
          )}
        </div>
      )}
    </>
  )
}

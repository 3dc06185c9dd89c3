/** The fields that a lock and a door's other devices share: how to reach a broker or a relay. */
import type { VNode } from 'preact'
import type { Device } from '../../../src/access-control/index.ts'
import { Checkbox, Field, TextArea } from '../../shared/field.tsx'
import { getFormText } from '../forms.tsx'

export type ConnectionKind = Device['source']['kind']

export const CONNECTION_NAMES: Record<ConnectionKind, string> = {
  mqtt: 'MQTT',
  shelly: 'Shelly',
  tasmota: 'Tasmota',
  esphome: 'ESPHome',
}

interface Connection {
  readonly url: string
  readonly username?: string
  readonly ca?: string
  readonly availabilityTopic?: string
  readonly fingerprint?: string
  readonly allowBasic?: boolean
}

/** The server drops the fields that the connection's kind does not have. */
export function readConnectionForm(form: FormData): Connection & { password?: string } {
  const getOptionalText = (name: string): string | undefined => getFormText(form, name) || undefined
  return {
    url: getFormText(form, 'url'),
    username: getOptionalText('username'),
    // An undefined password keeps the stored one, and an empty string removes it.
    password: getOptionalText('password') ?? (form.has('forget') ? '' : undefined),
    ca: getOptionalText('ca'),
    availabilityTopic: getOptionalText('availabilityTopic'),
    fingerprint: getOptionalText('fingerprint'),
    allowBasic: form.has('allowBasic'),
  }
}

export function ConnectionFields({
  kind,
  saved,
}: {
  kind: ConnectionKind
  saved?: Connection & { hasPassword: boolean }
}): VNode {
  return (
    <>
      <Field
        label="Address"
        name="url"
        defaultValue={saved?.url}
        required
        placeholder={kind === 'mqtt' ? 'mqtts://broker.example:8883' : 'http://10.0.0.20'}
      />
      <div class="pair">
        {(kind === 'mqtt' || kind === 'esphome') && (
          <Field label="User name" name="username" defaultValue={saved?.username ?? ''} />
        )}
        <Field
          label="Password"
          name="password"
          type="password"
          autocomplete="new-password"
          hint={saved?.hasPassword && 'Leave empty to keep the stored one.'}
        />
      </div>
      {saved?.hasPassword && <Checkbox label="Remove the stored password" name="forget" />}
      {kind === 'mqtt' && (
        <Field
          label="Availability topic"
          name="availabilityTopic"
          hint="The topic of the device’s last will, such as front-door/status. Without it, only the broker is watched."
          defaultValue={saved?.availabilityTopic ?? ''}
        />
      )}
      {kind === 'shelly' && (
        <Field
          label="Certificate fingerprint (SHA-256)"
          name="fingerprint"
          hint="For an https:// address. Save without it, and the error shows the Shelly’s fingerprint."
          defaultValue={saved?.fingerprint ?? ''}
        />
      )}
      {kind === 'esphome' && (
        <Checkbox
          label="Allow basic sign-in"
          name="allowBasic"
          hint="Only for a device that cannot use digest. Whatever answers at its address can read the password."
          defaultChecked={saved?.allowBasic}
        />
      )}
    </>
  )
}

export function AuthorityField({ ca }: { ca?: string }): VNode {
  return <TextArea label="Certificate of a private authority (PEM)" name="ca" rows={4} defaultValue={ca} />
}

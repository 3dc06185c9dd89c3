import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Settings } from '../../../src/access-control/index.ts'
import { Checkbox, Field, Select } from '../../shared/field.tsx'
import { EditForm } from '../edit-form.tsx'
import { formatCount } from '../format.ts'
import { getFormText } from '../forms.tsx'
import { Card, Page } from '../layout.tsx'
import { useSession } from '../session.ts'
import { AlertSettings } from './alerts.tsx'
import { Holidays } from './holidays.tsx'
import { MailCard } from './mail.tsx'

export function TimeZoneSelect({ initial }: { initial: string }): VNode {
  const [zone, setZone] = useState(initial)
  const zones = [...new Set([initial, 'UTC', ...Intl.supportedValuesOf('timeZone')])].toSorted()
  return (
    <Select
      label="Time zone"
      name="timeZone"
      value={zone}
      onValue={setZone}
      hint="Doors keep their hours by this clock."
      options={zones.map((name) => [name, name.replaceAll('_', ' ')] as const)}
    />
  )
}

function SettingsFields({ site }: { site: Settings }): VNode {
  const [days, setDays] = useState(String(site.retentionDays))
  const retentionDays = Number(days)
  return (
    <>
      <Field
        label="Name of the site"
        name="name"
        defaultValue={site.name}
        required
        hint="People see it when they are asked for consent."
      />
      <TimeZoneSelect initial={site.timeZone} />
      <Field
        label="Days to keep the log"
        name="retentionDays"
        type="number"
        min={1}
        max={36_500}
        required
        value={days}
        onValue={setDays}
        hint="Older events are deleted for good."
      />
      {retentionDays > 0 && retentionDays < site.retentionDays && (
        <Checkbox label={`Delete events older than ${formatCount(retentionDays, 'day')}`} required />
      )}
    </>
  )
}

export function SettingsPage(): VNode {
  return (
    <Page title="Settings">
      <div class="columns">
        <Card title="Site">
          <EditForm<Settings>
            action="Save"
            path="/api/settings"
            record={useSession()}
            getFields={({ name, timeZone, retentionDays }) => ({ name, timeZone, retentionDays })}
            readForm={(form) => ({
              name: getFormText(form, 'name'),
              timeZone: getFormText(form, 'timeZone'),
              retentionDays: Number(getFormText(form, 'retentionDays')),
            })}
          >
            {(site) => <SettingsFields site={site} />}
          </EditForm>
        </Card>
        <Holidays />
        <MailCard />
      </div>
      <AlertSettings />
    </Page>
  )
}

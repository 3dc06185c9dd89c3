import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Group, TimeWindow, UnlockSettings } from '../../../src/access-control/index.ts'
import { Checkbox, Select } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'
import { DialogButton, Form, FormDialogButton } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery, useQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { formatTimeWindow } from './hours.ts'
import { ALWAYS, OFFICE_HOURS, ScheduleEditor } from './schedule-editor.tsx'

interface ScheduleFormProps {
  readonly path: string
  readonly settings: UnlockSettings
  readonly close: () => void
}

function ScheduleForm({ path, settings, close }: ScheduleFormProps): VNode {
  const groups = usePagedQuery<Group>('/api/groups').data ?? []
  const [{ schedule, version }] = useState(settings)
  const [windows, setWindows] = useState<readonly TimeWindow[]>(schedule?.windows ?? [OFFICE_HOURS])
  // `anyone`, `nobody`, or a group's id.
  const [starter, setStarter] = useState(
    schedule?.firstPersonIn === false ? 'nobody' : (schedule?.firstPersonGroupId ?? 'anyone'),
  )
  async function save(form: FormData): Promise<void> {
    const firstPersonGroupId = starter === 'nobody' || starter === 'anyone' ? null : starter
    const change = {
      windows,
      onHolidays: form.has('onHolidays'),
      firstPersonIn: starter !== 'nobody',
      firstPersonGroupId,
    }
    await sendChange('PATCH', path, { schedule: change, version })
    close()
  }
  return (
    <Form action="Save the schedule" onSubmit={save} onCancel={close}>
      <ScheduleEditor windows={windows} onChange={setWindows} onAnyTime={() => setWindows([ALWAYS])} />
      <Select
        label="Within these hours, unlock"
        value={starter}
        onValue={setStarter}
        options={[
          ['anyone', 'Once anyone has been admitted'],
          ...groups.map(({ id, name }) => [id, `Once a member of ${name} has been admitted`] as const),
          ['nobody', 'At once, even if the building is empty'],
        ]}
      />
      <Checkbox label="Also on holidays" name="onHolidays" defaultChecked={schedule?.onHolidays} />
    </Form>
  )
}

function formatSchedule(schedule: UnlockSettings['schedule'], groups?: readonly Group[]): string {
  if (!schedule) return 'No schedule: the door unlocks for one entry at a time.'
  const { windows, onHolidays, firstPersonIn, firstPersonGroupId } = schedule
  const groupName =
    groups?.find(({ id }) => id === firstPersonGroupId)?.name ?? (groups ? 'a deleted group' : '…')
  const starter = firstPersonGroupId ? `a member of ${groupName}` : 'anyone'
  const condition = firstPersonIn ? `, once ${starter} has been admitted` : ''
  return `Unlocked for everyone ${windows.map(formatTimeWindow).join('; ')}${condition}. ${onHolidays ? 'Also' : 'Not'} on holidays.`
}

export function UnlockSettingsCard({ door, path: doorPath }: DoorProps): VNode {
  const { can } = useSession()
  const path = `${doorPath}/unlock-settings`
  const query = useQuery<UnlockSettings>(path)
  const groups = usePagedQuery<Group>(
    query.data?.schedule?.firstPersonGroupId ? '/api/groups' : undefined,
  ).data
  const renderSettings = (settings: UnlockSettings): VNode => {
    const { schedule, operatorUnlock } = settings
    const operatorVerb = operatorUnlock ? 'Allow administrators only' : 'Allow operators too'
    return (
      <>
        <div class="row spread">
          <p>{formatSchedule(schedule, groups)}</p>
          {can('doors:write') && (
            <div class="row">
              <DialogButton
                button={schedule ? 'Edit the schedule' : 'Set a schedule'}
                title="Unlock schedule"
                wide
              >
                {(close) => <ScheduleForm path={path} settings={settings} close={close} />}
              </DialogButton>
              {schedule && (
                <FormDialogButton
                  button="Remove the schedule"
                  action="Remove"
                  destructive
                  onSubmit={() => sendChange('PATCH', path, { schedule: null })}
                >
                  <p>If the schedule holds the door unlocked, it relocks now.</p>
                </FormDialogButton>
              )}
            </div>
          )}
        </div>
        {schedule && door.lock.kind === 'esphome' && (
          <Notice tone="warning">
            The schedule is not in force, because ESPHome’s web API takes no duration. Connect the lock over
            MQTT.
          </Notice>
        )}
        <div class="row spread">
          <p>
            {operatorUnlock ? 'Administrators and operators' : 'Only administrators'} may unlock it from the
            board.
          </p>
          {can('doors:write') && (
            <FormDialogButton
              button={operatorVerb}
              action="Confirm"
              onSubmit={() => sendChange('PATCH', path, { operatorUnlock: !operatorUnlock })}
            >
              <p>
                Operators will {operatorUnlock && 'no longer '}be able to let anyone in at {door.name}, at any
                hour.
              </p>
            </FormDialogButton>
          )}
        </div>
      </>
    )
  }
  return (
    <Card title="Unlock schedule and remote unlock">
      <QueryResult query={query}>{renderSettings}</QueryResult>
    </Card>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Door, DoorMode, TimeWindow } from '../../../src/access-control/index.ts'
import { Checkbox } from '../../shared/field.tsx'
import { Table } from '../../shared/table.tsx'
import { replaceListItem } from '../edits.ts'
import { DialogButton, Form, FormDialogButton } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { formatTimeWindow } from './hours.ts'
import { MODE_NAMES } from './mode-names.ts'
import { ModeFields } from './mode.tsx'
import { ALWAYS, OFFICE_HOURS, requireDays, ScheduleEditor } from './schedule-editor.tsx'

interface Period {
  readonly mode: DoorMode
  readonly windows: readonly TimeWindow[]
  readonly onHolidays: boolean
}

/** Replaces `previous` with `periods` in the door's latest schedule. */
async function replacePeriod(
  path: string,
  previous: Period | undefined,
  periods: Period[],
  acknowledgeFaceOnly?: boolean,
): Promise<void> {
  const { modeSchedule, version } = await callAdminApi<Door>('GET', path)
  await sendChange('PATCH', path, {
    modeSchedule: replaceListItem<Period>(modeSchedule, previous, periods, 'period'),
    acknowledgeFaceOnly,
    version,
  })
}

function PeriodForm({ period, close, ...props }: DoorProps & { period?: Period; close: () => void }): VNode {
  const [base] = useState(period)
  // By default, a holiday gets the stricter mode: a period that relaxes the door does not apply on it.
  const isStrictByDefault = props.door.mode === 'confirmed'
  const [draft, setDraft] = useState<Period>(
    period ?? {
      mode: isStrictByDefault ? 'card-only' : 'confirmed',
      windows: [OFFICE_HOURS],
      onHolidays: !isStrictByDefault,
    },
  )
  async function submit(form: FormData): Promise<void> {
    requireDays(draft.windows)
    await replacePeriod(props.path, base, [draft], form.has('acknowledge'))
    close()
  }
  return (
    <Form action="Save the period" onSubmit={submit} onCancel={close}>
      <ModeFields
        {...props}
        legend="During these hours, the door asks for"
        mode={draft.mode}
        onMode={(mode) => setDraft({ ...draft, mode })}
      />
      <ScheduleEditor
        windows={draft.windows}
        onChange={(windows) => setDraft({ ...draft, windows })}
        onAnyTime={() => setDraft({ ...draft, windows: [ALWAYS], onHolidays: true })}
      />
      <Checkbox
        label="Also on holidays"
        hint={`Otherwise, on a holiday it asks for: ${MODE_NAMES[props.door.mode]}.`}
        checked={draft.onHolidays}
        onChecked={(onHolidays) => setDraft({ ...draft, onHolidays })}
      />
    </Form>
  )
}

export function ModeSchedule(props: DoorProps): VNode {
  const { modeSchedule, mode: defaultMode } = props.door
  const canWrite = useSession().can('doors:write')
  const renderForm =
    (period?: Period) =>
    (close: () => void): VNode => <PeriodForm {...props} period={period} close={close} />
  function renderActions(period: Door['modeSchedule'][number]): VNode {
    const name = `period ${modeSchedule.indexOf(period) + 1}`
    return (
      <>
        <DialogButton wide kind="quiet" button="Edit" label={`Edit ${name}`}>
          {renderForm(period)}
        </DialogButton>
        <FormDialogButton
          kind="quiet"
          button="Remove"
          label={`Remove ${name}`}
          action="Remove"
          destructive
          onSubmit={() => replacePeriod(props.path, period, [])}
        >
          <p>
            “{MODE_NAMES[period.mode]}” will no longer apply during these hours:{' '}
            {period.windows.map(formatTimeWindow).join('; ')}.
          </p>
        </FormDialogButton>
      </>
    )
  }
  return (
    <Card
      title="Mode schedule"
      description={
        modeSchedule.length === 0
          ? 'The door can ask for something else at set hours, such as a card alone by day.'
          : `The first period that is open applies. At other times: ${MODE_NAMES[defaultMode]}.`
      }
      actions={
        canWrite && (
          <DialogButton wide button="Add a period">
            {renderForm()}
          </DialogButton>
        )
      }
    >
      {modeSchedule.length > 0 && (
        <Table
          label="Scheduled modes"
          rows={modeSchedule}
          rowKey={(period) => modeSchedule.indexOf(period)}
          actions={canWrite ? renderActions : undefined}
          columns={{
            'Asks for': ({ mode }) => MODE_NAMES[mode],
            Hours: ({ windows }) =>
              windows.map((window, index) => <p key={index}>{formatTimeWindow(window)}</p>),
            Holidays: ({ onHolidays }) => (onHolidays ? 'Applies' : 'Does not apply'),
          }}
        />
      )}
    </Card>
  )
}

import type { VNode } from 'preact'
import type { Holiday } from '../../../src/access-control/index.ts'
import { Field } from '../../shared/field.tsx'
import { EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatDate } from '../format.ts'
import { FormDialogButton, getFormText } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'

/** Consecutive holidays with one name, from `date` to `until`. */
type HolidayPeriod = Holiday & { until: string }

const DAY_MS = 86_400_000

/** `holidays` must be sorted by date. */
function mergeHolidays(holidays: readonly Holiday[]): HolidayPeriod[] {
  const periods: HolidayPeriod[] = []
  for (const { date, name } of holidays) {
    const last = periods.at(-1)
    if (last?.name === name && Date.parse(date) - Date.parse(last.until) === DAY_MS) last.until = date
    else periods.push({ date, name, until: date })
  }
  return periods
}

const formatPeriod = ({ date, until }: HolidayPeriod): string =>
  date === until ? formatDate(date) : `${formatDate(date)} to ${formatDate(until)}`

function RemoveButton({ period }: { period: HolidayPeriod }): VNode {
  const { date, until, name } = period
  const removeDays = (form: FormData): Promise<void> =>
    sendChange('DELETE', `/api/holidays/${form.get('date') ?? date}?until=${form.get('until') ?? until}`)
  const dateProps = { type: 'date', min: date, max: until, required: true } as const
  return (
    <FormDialogButton
      kind="quiet"
      button="Remove"
      label={`Remove ${formatPeriod(period)}`}
      action="Remove"
      destructive
      onSubmit={removeDays}
    >
      <p>
        Doors will keep their usual hours on {date === until ? 'this day' : 'these days'} ({name}).
      </p>
      {date !== until && (
        <div class="pair">
          <Field label="From" name="date" defaultValue={date} {...dateProps} />
          <Field label="To" name="until" defaultValue={until} {...dateProps} />
        </div>
      )}
    </FormDialogButton>
  )
}

export function Holidays(): VNode {
  const canEdit = useSession().can('doors:write')
  const holidays = usePagedQuery<Holiday>('/api/holidays')
  const addHoliday = (form: FormData): Promise<void> =>
    sendChange('POST', '/api/holidays', {
      name: getFormText(form, 'name'),
      date: getFormText(form, 'date'),
      until: getFormText(form, 'until') || undefined,
    })

  const addButton = (
    <FormDialogButton button="Add a holiday" action="Add" onSubmit={addHoliday}>
      <Field label="Name" name="name" required />
      <div class="pair">
        <Field label="Date" name="date" type="date" required />
        <Field label="Last day" name="until" type="date" hint="Only for a closure of several days." />
      </div>
    </FormDialogButton>
  )
  return (
    <Card
      title="Holidays"
      description="On these days, only rules marked for holidays apply."
      actions={canEdit && addButton}
    >
      <QueryResult query={holidays}>
        {(rows) => (
          <Table
            label="List of holidays"
            rows={mergeHolidays(rows)}
            rowKey={({ date }) => date}
            empty={<EmptyState title="No holidays yet" />}
            columns={{ Dates: formatPeriod, Name: ({ name }) => name }}
            actions={canEdit ? (period) => <RemoveButton period={period} /> : undefined}
          />
        )}
      </QueryResult>
    </Card>
  )
}

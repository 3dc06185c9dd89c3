import type { VNode } from 'preact'
import type { TimeWindow } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Field } from '../../shared/field.tsx'
import { formatTimeWindow, formatWeekday } from './hours.ts'

export const OFFICE_HOURS: TimeWindow = { days: [1, 2, 3, 4, 5], from: '08:00', to: '18:00' }
export const ALWAYS: TimeWindow = { days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }

export function requireDays(windows: readonly TimeWindow[]): void {
  if (windows.some(({ days }) => days.length === 0))
    throw new Error('Choose at least one day for each set of hours.')
}

const parseHours = (time: string): number => Number(time.slice(0, 2)) + Number(time.slice(3)) / 60

/** A chart of the week: one row per day, with the open hours filled. */
function WeekChart({ windows }: { windows: readonly TimeWindow[] }): VNode {
  const [leftMargin, hourWidth, rowHeight] = [36, 25, 17]
  const spans = windows
    .filter(({ from, to }) => from && to)
    .flatMap(({ days, from, to }) =>
      days.flatMap((day) =>
        to < from
          ? [
              [day, parseHours(from), 24],
              [(day % 7) + 1, 0, parseHours(to)],
            ]
          : [[day, parseHours(from), parseHours(to)]],
      ),
    )
  const renderBar = ([day, from, to]: number[], index: number): VNode => (
    <rect
      key={index}
      x={leftMargin + from * hourWidth}
      y={day * rowHeight}
      width={(to - from) * hourWidth}
      height={rowHeight - 4}
      rx={3}
    />
  )
  return (
    <svg class="week" viewBox="0 0 656 136" role="img" aria-label={windows.map(formatTimeWindow).join('; ')}>
      {[0, 6, 12, 18, 24].map((hour) => (
        <text key={hour} x={leftMargin + hour * hourWidth} y={11} text-anchor="middle">
          {hour}:00
        </text>
      ))}
      {ALWAYS.days.map((day) => (
        <text key={day} y={day * rowHeight + 11}>
          {formatWeekday(day)}
        </text>
      ))}
      <g class="shut">{ALWAYS.days.map((day) => [day, 0, 24]).map(renderBar)}</g>
      <g class="open">{spans.map(renderBar)}</g>
    </svg>
  )
}

interface WindowProps {
  readonly window: TimeWindow
  readonly number: number
  readonly onChange: (window: TimeWindow) => void
  readonly onRemove?: () => void
}

function WindowFields({ window, number, onChange, onRemove }: WindowProps): VNode {
  const { days, from, to } = window
  const toggleDay = (day: number): void =>
    onChange({ ...window, days: ALWAYS.days.filter((other) => days.includes(other) !== (other === day)) })
  return (
    <div class="row bottom" role="group" aria-label={`Hours ${number}`}>
      <div class="days">
        {ALWAYS.days.map((day) => (
          <button key={day} type="button" aria-pressed={days.includes(day)} onClick={() => toggleDay(day)}>
            {formatWeekday(day)}
          </button>
        ))}
      </div>
      <Field
        label="From"
        type="time"
        required
        value={from}
        onValue={(time) => onChange({ ...window, from: time })}
      />
      {/* A time input cannot show 24:00, so the end of the day appears as midnight. */}
      <Field
        label="Until"
        type="time"
        required
        value={to === '24:00' ? '00:00' : to}
        onValue={(time) => onChange({ ...window, to: time === '00:00' ? '24:00' : time })}
      />
      {onRemove && (
        <Button kind="quiet" label={`Remove hours ${number}`} onClick={onRemove}>
          Remove
        </Button>
      )}
    </div>
  )
}

export function ScheduleEditor({
  windows,
  onChange,
  onAnyTime,
}: {
  windows: readonly TimeWindow[]
  onChange: (windows: readonly TimeWindow[]) => void
  onAnyTime: () => void
}): VNode {
  return (
    <>
      {windows.map((window, index) => (
        <WindowFields
          key={index}
          window={window}
          number={index + 1}
          onChange={(changed) => onChange(windows.with(index, changed))}
          onRemove={windows.length > 1 ? () => onChange(windows.toSpliced(index, 1)) : undefined}
        />
      ))}
      <div class="row spread">
        <p class="hint">Hours that end before they start run overnight.</p>
        <div>
          <Button kind="quiet" onClick={() => onChange([...windows, { ...OFFICE_HOURS, days: [6, 7] }])}>
            Add more hours
          </Button>
          <Button kind="quiet" onClick={onAnyTime}>
            Any time
          </Button>
        </div>
      </div>
      <WeekChart windows={windows} />
    </>
  )
}

import type { VNode } from 'preact'
import { useCallback, useRef } from 'preact/hooks'
import { Chart } from '../chart.tsx'
import { createMarks, LEGEND } from './marks.ts'
import { addScaled, type Analysis, MAX_COORDINATE, type Point, type Vector } from './points.ts'

const MARGIN = { top: 12, right: 12, bottom: 32, left: 32 }
const AXIS = { domain: [0, MAX_COORDINATE], grid: true, ticks: MAX_COORDINATE, tickFormat: 'd' }
const ARROW_DIRECTIONS: Record<string, Vector> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
}

interface PlaneProps {
  readonly points: readonly Point[]
  readonly analysis: Analysis
  readonly selected: number
  readonly onSelect: (id: number) => void
  readonly onMove: (id: number, to: Vector) => void
  readonly onAdd: (position: Vector) => void
  readonly onSwitch: (id: number) => void
  readonly onRemove: (id: number) => void
}

/**
 * The chart is redrawn on every move, so the points' handles are in an overlay, where they keep the focus.
 */
export function Plane({ points, analysis, selected, ...handlers }: PlaneProps): VNode {
  const area = useRef<HTMLDivElement>(null)
  /** The offset from the pointer to the center of the dragged point, so that the point does not jump. */
  const dragOffset = useRef<Vector>([0, 0])
  const { top, right, bottom, left } = MARGIN
  const options = useCallback(
    (width: number) => ({
      height: width,
      marginTop: top,
      marginRight: right,
      marginBottom: bottom,
      marginLeft: left,
      x: { ...AXIS, label: null },
      y: { ...AXIS, label: null },
      marks: createMarks(points, analysis),
    }),
    [points, analysis],
  )

  function getPointerPosition({ clientX, clientY }: MouseEvent): Vector {
    const box = area.current!.getBoundingClientRect()
    return [
      (MAX_COORDINATE * (clientX - box.left)) / box.width,
      (MAX_COORDINATE * (box.bottom - clientY)) / box.height,
    ]
  }

  function handleKeyDown(event: KeyboardEvent, { id, position }: Point): void {
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event
    if (altKey || ctrlKey || metaKey) return
    if (key in ARROW_DIRECTIONS)
      handlers.onMove(id, addScaled(position, ARROW_DIRECTIONS[key], shiftKey ? 0.01 : 0.1))
    else if (key === 'Enter' || key === ' ') handlers.onSwitch(id)
    else if (key === 'Delete' || key === 'Backspace') {
      const handle = event.currentTarget as HTMLElement
      const neighbor = (handle.nextElementSibling ?? handle.previousElementSibling) as HTMLElement
      handlers.onRemove(id)
      neighbor.focus()
    } else return
    event.preventDefault()
  }

  const handles = (
    <div
      ref={area}
      class="handles"
      role="application"
      aria-label="Points"
      aria-describedby="plane-help"
      style={{ inset: `${top}px ${right}px ${bottom}px ${left}px` }}
      onDblClick={(event) => event.target === area.current && handlers.onAdd(getPointerPosition(event))}
    >
      {points.map((point) => {
        const { id, position, label } = point
        return (
          <button
            key={id}
            type="button"
            aria-label={`Point ${id}, class ${label}, at ${position.join(', ')}`}
            aria-current={id === selected}
            style={{
              left: `${(100 * position[0]) / MAX_COORDINATE}%`,
              bottom: `${(100 * position[1]) / MAX_COORDINATE}%`,
            }}
            onFocus={() => handlers.onSelect(id)}
            onKeyDown={(event) => handleKeyDown(event, point)}
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId)
              dragOffset.current = addScaled(position, getPointerPosition(event), -1)
              handlers.onSelect(id)
            }}
            onPointerMove={(event) => {
              if (event.currentTarget.hasPointerCapture(event.pointerId))
                handlers.onMove(id, addScaled(getPointerPosition(event), dragOffset.current, 1))
            }}
          />
        )
      })}
    </div>
  )
  return <Chart title="Points and axes" options={options} overlay={handles} legend={LEGEND} />
}

import * as Plot from '@observablehq/plot'
import type { VNode } from 'preact'
import { useCallback, useState } from 'preact/hooks'
import type { LabelledFace } from '../../../src/recognition/index.ts'
import { Chart, type PlotElement } from '../chart.tsx'
import { FaceImage } from '../face-image.tsx'
import type { LegendEntry } from '../legend.tsx'
import { getMarkerStyle } from './marker-style.ts'
import type { PlottedFace, Projection } from './project.ts'

/** The maximum distance, in pixels, from the pointer to a point that it selects. */
const HOVER_RADIUS = 40
const KEY_STEPS: Record<string, number> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }

interface ScatterProps {
  readonly title: string
  /** The axis label, without its number. */
  readonly axis: string
  readonly projection: Projection
  readonly shown: readonly PlottedFace[]
  readonly faces: readonly LabelledFace[]
  readonly legend?: readonly LegendEntry[]
  /** The index into `shown` of the highlighted face. */
  readonly active?: number
  readonly onActive: (active?: number) => void
}

export function Scatter({
  title,
  axis,
  projection,
  shown,
  faces,
  legend,
  active,
  onActive,
}: ScatterProps): VNode {
  const [layout, setLayout] = useState({ width: 0, height: 0, positions: [] as number[][] })
  const isOneDimensional = projection.dimensions < 2
  // With one dimension, each person is drawn on a separate row.
  const x = (i: number): number => projection.points[i][0]
  const y = (i: number): number => (isOneDimensional ? shown[i].person : projection.points[i][1])

  const options = useCallback(
    (width: number): Plot.PlotOptions => ({
      height: Math.round(0.8 * width),
      marginLeft: 48,
      marginTop: 28,
      marginBottom: 40,
      inset: isOneDimensional ? 48 : 14,
      x: { label: `${axis} 1`, grid: true, ticks: 5 },
      y: isOneDimensional ? { axis: null } : { label: `${axis} 2`, grid: true, ticks: 5 },
      marks: [
        Plot.dot([...shown.keys()], {
          x,
          y,
          r: shown.length > 200 ? 3 : 4.5,
          symbol: (i: number) => getMarkerStyle(shown[i].person).symbol,
          stroke: (i: number) => getMarkerStyle(shown[i].person).color,
          fill: (i: number) => (shown[i].heldOut ? 'none' : getMarkerStyle(shown[i].person).color),
          fillOpacity: 0.8,
        }),
      ],
    }),
    [projection, shown],
  )

  function measureLayout(plot: PlotElement): void {
    const [xScale, yScale] = [plot.scale('x')!, plot.scale('y')!]
    const positions = shown.map((_, i) => [xScale.apply(x(i)), yScale.apply(y(i))])
    setLayout({ width: plot.clientWidth, height: plot.clientHeight, positions })
  }

  function handlePointer({ offsetX, offsetY }: PointerEvent): void {
    const distances = layout.positions.map(([left, top]) => Math.hypot(left - offsetX, top - offsetY))
    const minDistance = distances.reduce((a, b) => Math.min(a, b), HOVER_RADIUS)
    onActive(minDistance < HOVER_RADIUS ? distances.indexOf(minDistance) : undefined)
  }

  function handleKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') onActive(undefined)
    if (!(event.key in KEY_STEPS)) return
    event.preventDefault()
    onActive(active === undefined ? 0 : (active + KEY_STEPS[event.key] + shown.length) % shown.length)
  }

  const [left, top] = layout.positions[active ?? -1] ?? []
  const { index, heldOut } = shown[active ?? 0]
  const { label, name = '', picture } = faces[index]
  const overlay = (
    <div
      class="pointing"
      role="slider"
      tabIndex={0}
      aria-label={`Picture in ${title}`}
      aria-valuemin={1}
      aria-valuemax={shown.length}
      aria-valuenow={(active ?? 0) + 1}
      aria-valuetext={`${label}, ${name}${heldOut ? ', held out' : ''}`}
      onPointerMove={handlePointer}
      onPointerDown={handlePointer}
      onPointerLeave={({ pointerType }) => pointerType === 'mouse' && onActive(undefined)}
      onFocus={() => onActive(active ?? 0)}
      onBlur={() => onActive(undefined)}
      onKeyDown={handleKeyDown}
    >
      {left !== undefined && (
        <div class="pointed" style={{ left: `${left}px`, top: `${top}px` }}>
          <div
            class={`pointed-card ${left > layout.width / 2 ? 'leftward' : ''} ${top > layout.height / 2 ? 'upward' : ''}`}
          >
            <FaceImage picture={picture} />
            <b>{label}</b>
            <span class="muted">{name.split('/').at(-1)}</span>
          </div>
        </div>
      )}
    </div>
  )
  return <Chart title={title} options={options} onRender={measureLayout} overlay={overlay} legend={legend} />
}

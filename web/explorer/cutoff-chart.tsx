/**
 * A curve over the component count, with a draggable cutoff. The cutoff is an overlay, so dragging does not
 * redraw the chart.
 */
import { areaY, lineY, ruleY, type ScaleOptions } from '@observablehq/plot'
import type { VNode } from 'preact'
import { useCallback, useState } from 'preact/hooks'
import { Chart, type PlotElement } from './chart.tsx'

interface CutoffChartProps {
  readonly title: string
  /** The curve's value at 0, 1, 2… components. */
  readonly values: readonly number[]
  /** Options of the y axis. The chart is redrawn when this object's identity changes. */
  readonly axis: ScaleOptions
  readonly height: number
  readonly min: number
  readonly cutoff: number
  readonly onChange: (cutoff: number) => void
}

const MARGINS = { marginTop: 28, marginRight: 16, marginBottom: 40, marginLeft: 44 }

export function CutoffChart({ title, values, axis, height, min, cutoff, onChange }: CutoffChartProps): VNode {
  const [plot, setPlot] = useState<PlotElement>()
  const max = values.length - 1
  const options = useCallback(() => {
    const curve = { x: (_: number, count: number) => count, y: (value: number) => value }
    return {
      height,
      ...MARGINS,
      x: {
        label: 'Components',
        domain: [0, max],
        tickFormat: (tick: number) => (tick % 1 ? '' : `${tick}`),
      },
      y: { grid: true, ticks: 5, ...axis },
      marks: [
        areaY(values, { ...curve, fill: 'var(--accent)', fillOpacity: 0.12 }),
        lineY(values, { ...curve, stroke: 'var(--accent)', strokeWidth: 2.5 }),
        ruleY([0], { stroke: 'var(--edge)' }),
      ],
    }
  }, [values, axis, height])

  function handleDrag(event: PointerEvent): void {
    const area = event.currentTarget as HTMLElement
    if (event.type === 'pointerdown') area.setPointerCapture(event.pointerId)
    if (!area.hasPointerCapture(event.pointerId)) return
    const count = plot!.scale('x')!.invert!(event.clientX - area.getBoundingClientRect().left)
    onChange(Math.max(min, Math.min(max, Math.round(count))))
  }

  const toPixels = (scale: 'x' | 'y', value: number): string => `${plot!.scale(scale)!.apply(value)}px`
  const overlay = plot && (
    <div class="cut" onPointerDown={handleDrag} onPointerMove={handleDrag}>
      <div
        style={{
          left: toPixels('x', cutoff),
          top: `${MARGINS.marginTop}px`,
          right: `${MARGINS.marginRight}px`,
          bottom: `${MARGINS.marginBottom}px`,
        }}
      />
      <span style={{ left: toPixels('x', cutoff), top: toPixels('y', values[cutoff]) }} />
    </div>
  )
  return <Chart title={title} options={options} onRender={setPlot} overlay={overlay} />
}

export function CutoffSlider({
  min,
  max,
  cutoff,
  onChange,
}: Pick<CutoffChartProps, 'min' | 'cutoff' | 'onChange'> & { max: number }): VNode {
  return (
    <label class="cut-slider">
      Components
      <input
        type="range"
        min={min}
        max={max}
        value={cutoff}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
    </label>
  )
}

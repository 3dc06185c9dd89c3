import { plot, type Plot, type PlotOptions } from '@observablehq/plot'
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import { downloadFile, toFileName } from '../shared/download.ts'
import { appendLegend, Legend, type LegendEntry } from './legend.tsx'

export type PlotElement = (SVGSVGElement | HTMLElement) & Plot

interface ChartProps {
  /** Used as the heading, the accessible name and the download's file name. */
  readonly title: string
  /**
   * Returns Plot's options for a width in pixels. The chart is redrawn when this function changes, so memoize
   * it with `useCallback`.
   */
  readonly options: (width: number) => PlotOptions
  /** Called after each render with the plot, whose `scale` converts pointer positions to values. */
  readonly onRender?: (element: PlotElement) => void
  /** Rendered over the plot, in a box of the same size. */
  readonly overlay?: ComponentChildren
  /** Shown below the plot. Plot's own legend would be missing from the downloaded SVG. */
  readonly legend?: readonly LegendEntry[]
}

/** Serializes `svg` with the theme's colors inlined, so that it needs no style sheet. */
function serializeSvg(svg: SVGSVGElement, legend?: readonly LegendEntry[]): string {
  const theme = getComputedStyle(svg)
  const copy = svg.cloneNode(true) as SVGSVGElement
  if (legend) appendLegend(copy, legend)
  const background = document.createElementNS(svg.namespaceURI, 'rect')
  for (const [name, value] of Object.entries({ width: '100%', height: '100%', fill: 'var(--surface)' }))
    background.setAttribute(name, value)
  copy.prepend(background)
  copy.setAttribute('color', theme.color)
  copy.setAttribute('font-size', theme.fontSize)
  return new XMLSerializer()
    .serializeToString(copy)
    .replace(/"var\((--[\w-]+)\)"/g, (_, name: string) => `"${theme.getPropertyValue(name)}"`)
}

export function Chart({ title, options, onRender, overlay, legend }: ChartProps): VNode {
  const container = useRef<HTMLDivElement>(null)
  const [width, setWidth] = useState(0)

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(container.current?.clientWidth ?? 0))
    observer.observe(container.current!.parentElement!.previousElementSibling!)
    setWidth(container.current!.clientWidth)
    return () => observer.disconnect()
  }, [])

  useLayoutEffect(() => {
    if (width === 0) return
    const element = plot({ width, className: 'plot', ...options(width) })
    // The Content Security Policy forbids style elements, so their rules are in explorer.css.
    for (const style of element.querySelectorAll('style')) style.remove()
    // Plot labels its groups, which ARIA allows only on elements with a role.
    for (const group of element.querySelectorAll('g[aria-label]')) {
      group.setAttribute('data-mark', group.getAttribute('aria-label')!)
      group.removeAttribute('aria-label')
    }
    container.current!.replaceChildren(element)
    onRender?.(element)
  }, [width, options])

  const downloadSvg = (): void =>
    downloadFile(
      `${toFileName(title)}.svg`,
      serializeSvg(container.current!.querySelector('svg.plot')!, legend),
      'image/svg+xml',
    )

  return (
    <figure class="chart stack tight">
      <figcaption class="row spread">
        <h2>{title}</h2>
        <Button kind="quiet" label={`Download the chart: ${title}`} onClick={downloadSvg}>
          Download
        </Button>
      </figcaption>
      <div class="chart-area">
        <div ref={container} role="img" aria-label={title} />
        {overlay}
      </div>
      {legend && <Legend entries={legend} />}
    </figure>
  )
}

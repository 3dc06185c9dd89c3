/** A chart's legend, on the page and in its downloaded SVG. */
import type { VNode } from 'preact'
import './keys.css'

export interface LegendEntry {
  readonly label: string
  readonly color: string
  /** A character that resembles the marker or line. */
  readonly glyph: string
}

/** In pixels. */
const ROW_HEIGHT = 20
const MARGIN = 12
const CHARACTER_WIDTH = 8

export function Legend({ entries }: { entries: readonly LegendEntry[] }): VNode {
  return (
    <ul class="keys" aria-label="Legend">
      {entries.map(({ label, color, glyph }) => (
        <li key={label}>
          <span aria-hidden="true" style={{ color }}>
            {glyph}
          </span>{' '}
          {label}
        </li>
      ))}
    </ul>
  )
}

/** Draws `entries` in columns below the plot in `svg`, and enlarges it to fit them. */
export function appendLegend(svg: SVGSVGElement, entries: readonly LegendEntry[]): void {
  const [width, height] = [svg.width.baseVal.value, svg.height.baseVal.value]
  const columnWidth = CHARACTER_WIDTH * (4 + Math.max(...entries.map(({ label }) => label.length)))
  const columnCount = Math.max(1, Math.floor((width - MARGIN) / columnWidth))
  entries.forEach(({ label, color, glyph }, i) => {
    const [text, marker] = ['text', 'tspan'].map((name) => document.createElementNS(svg.namespaceURI, name))
    marker.setAttribute('fill', color)
    marker.append(glyph)
    text.setAttribute('text-anchor', 'start')
    text.setAttribute('x', `${MARGIN + columnWidth * (i % columnCount)}`)
    text.setAttribute('y', `${height + ROW_HEIGHT * (1 + Math.floor(i / columnCount))}`)
    text.append(marker, ` ${label}`)
    svg.append(text)
  })
  const totalHeight = height + ROW_HEIGHT * Math.ceil(entries.length / columnCount) + MARGIN
  svg.setAttribute('height', `${totalHeight}`)
  svg.setAttribute('viewBox', `0 0 ${width} ${totalHeight}`)
}

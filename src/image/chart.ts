/** Renders charts as self-contained SVG strings. */

export interface Axis {
  readonly label: string
  /** The default covers the data. */
  readonly range?: readonly [number, number]
  /** Padding at each end of the default range, as a fraction of it. */
  readonly margin?: number
  /** Restricts ticks to integers. */
  readonly integer?: boolean
  /** Uses a logarithmic scale. Values must be positive. */
  readonly log?: boolean
  readonly format?: (value: number) => string
}

export interface Series {
  readonly points: readonly (readonly [x: number, y: number])[]
  /** Named series appear in the legend. */
  readonly name?: string
  readonly mark?: 'line' | 'dots' | 'both'
}

/** A named arrow from the origin. */
export interface Arrow {
  readonly name: string
  readonly point: readonly [x: number, y: number]
}

export interface Chart {
  readonly title: string
  readonly x: Axis
  readonly y: Axis
  readonly series: readonly Series[]
  readonly arrows?: readonly Arrow[]
  /** A small layout for phones, without the title and legend. */
  readonly compact?: boolean
}

interface Scale {
  readonly toPixel: (value: number) => string
  readonly ticks: readonly { readonly position: string; readonly text: string }[]
}

const PLOT = { left: 72, right: 616, top: 48, bottom: 344 }
const COMPACT_PLOT = { left: 66, right: 376, top: 12, bottom: 232 }
const LEGEND = { width: 170, rows: 16, maxCharacters: 22 }
/** The Okabe–Ito palette, which is safe for color blindness. */
const COLORS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000']
/** Marker paths relative to the marker center. Each cycle through `COLORS` uses the next shape. */
const SHAPES = [
  'm-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0',
  'm0-4l4 7h-8z',
  'm-3-3h6v6h-6z',
  'm-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z',
  'm0-4l4 4l-4 4l-4-4z',
  'm0 4l4-7h-8z',
]
/** The number of distinct combinations of color and shape. */
export const MAX_SERIES = COLORS.length * SHAPES.length

export const getSeriesColor = (index: number): string => COLORS[index % COLORS.length]
const getSeriesShape = (index: number): string => SHAPES[Math.floor(index / COLORS.length) % SHAPES.length]

/**
 * Replaces markup characters with character references, and control characters, which XML forbids, with
 * U+FFFD.
 */
export const escapeXml = (text: string): string =>
  text
    .replace(/[\p{Cc}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

const renderText = (x: number | string, y: number | string, content: string, attributes: string): string =>
  `<text x="${x}" y="${y}" ${attributes}>${escapeXml(content)}</text>`

function computeExtent(values: readonly number[], margin: number = 0): [number, number] {
  if (values.length === 0) return [0, 1]
  const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))]
  return [low - margin * (high - low), high + margin * (high - low)]
}

function createLogScale(axis: Axis, values: readonly number[], from: number, to: number): Scale {
  const range = axis.range ?? (values.length > 0 ? computeExtent(values) : [1, 10])
  const [low, high] = range.map(Math.log10)
  const exponentScale = createLinearScale({ ...axis, range: [low, high] }, [], from, to)
  const toPixel = (value: number): string => exponentScale.toPixel(Math.log10(value))
  const factors = high - low < 2.5 && range[0] >= 1 ? [1, 2, 5] : [1]
  const ticks = Array.from({ length: Math.floor(high) - Math.floor(low) + 1 }, (_, i) => Math.floor(low) + i)
    .flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)))
    .filter((value) => value >= range[0] && value <= range[1])
  return {
    toPixel,
    ticks: ticks.map((value) => ({ position: toPixel(value), text: (axis.format ?? String)(value) })),
  }
}

/** Maps an axis onto the pixels `from` to `to`, with ticks at 1, 2 or 5 times a power of ten. */
function createLinearScale(axis: Axis, values: readonly number[], from: number, to: number): Scale {
  const [low, high] = axis.range ?? computeExtent(values, axis.margin)
  const span = high - low || Math.abs(low) || 1
  const toPixel = (value: number): string => (from + ((value - low) / span) * (to - from)).toFixed(1)
  const minStep = Math.max(span / 8, axis.integer ? 1 : 0)
  const power = 10 ** Math.floor(Math.log10(minStep))
  const step = power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10)
  const firstTickIndex = Math.ceil(low / step - 1e-9)
  const length = Math.floor((low + span) / step + 1e-9) - firstTickIndex + 1
  const ticks = Array.from({ length }, (_, i) => Number(((firstTickIndex + i) * step).toPrecision(12)))
  return {
    toPixel,
    ticks: ticks.map((value) => ({ position: toPixel(value), text: (axis.format ?? String)(value) })),
  }
}

function renderSeries({ points, mark }: Series, index: number, x: Scale, y: Scale): string {
  const color = getSeriesColor(index)
  if (mark === 'both')
    return renderSeries({ points }, index, x, y) + renderSeries({ points, mark: 'dots' }, index, x, y)
  if (mark === 'dots') {
    // Markers on the same pixel are drawn once, which bounds the SVG size for a large table.
    const positions = new Map<string, string>()
    for (const point of points) {
      const [pixelX, pixelY] = [x.toPixel(point[0]), y.toPixel(point[1])]
      positions.set(`${Math.round(+pixelX)} ${Math.round(+pixelY)}`, `${pixelX} ${pixelY}`)
    }
    const dots = Array.from(
      positions.values(),
      (position) => `<path d="M${position}${getSeriesShape(index)}"/>`,
    )
    return `<g fill="${color}" fill-opacity="0.75">${dots.join('')}</g>`
  }
  const path = points.map((point) => `${x.toPixel(point[0])},${y.toPixel(point[1])}`).join(' ')
  return `<polyline points="${path}" fill="none" stroke="${color}" stroke-width="2" stroke-linejoin="round"/>`
}

/**
 * Truncates `name` to `maxLength` characters in the middle, because long names often differ only at the end.
 */
export function truncateMiddle(name: string, maxLength: number = LEGEND.maxCharacters): string {
  const characters = [...name]
  const excess = characters.length - maxLength
  return excess > 0 ? characters.toSpliced(maxLength / 2, excess + 1, '…').join('') : name
}

const LINE_HEIGHT = 14

function renderArrows(arrows: readonly Arrow[], x: Scale, y: Scale): string[] {
  const [originX, originY] = [+x.toPixel(0), +y.toPixel(0)]
  const labels: { x: number; y: number; halfWidth: number }[] = []
  return arrows.map(({ name, point }) => {
    const [tipX, tipY] = [+x.toPixel(point[0]), +y.toPixel(point[1])]
    const angle = ((180 / Math.PI) * Math.atan2(tipY - originY, tipX - originX)).toFixed(1)
    const text = truncateMiddle(name)
    // The name moves away from the origin, line by line, until it overlaps no earlier one.
    const step = tipY > originY ? LINE_HEIGHT : -LINE_HEIGHT
    const label = { x: tipX, y: tipY + 0.7 * step, halfWidth: 3.7 * text.length }
    while (
      labels.some(
        (other) =>
          Math.abs(other.y - label.y) < LINE_HEIGHT - 1 &&
          Math.abs(other.x - label.x) < other.halfWidth + label.halfWidth,
      )
    )
      label.y += step
    labels.push(label)
    return (
      `<path d="M${originX} ${originY}L${tipX} ${tipY}" stroke="#444"/>` +
      `<path transform="translate(${tipX} ${tipY})rotate(${angle})" d="M0 0l-8-3v6z"/>` +
      renderText(
        label.x,
        label.y.toFixed(1),
        text,
        'text-anchor="middle" dy="4" stroke="#fff" stroke-width="3" paint-order="stroke"',
      )
    )
  })
}

export function drawChart(chart: Chart): string {
  const { arrows = [] } = chart
  const { left, right, top, bottom } = chart.compact ? COMPACT_PLOT : PLOT
  const height = bottom + 56
  const getValues = (axis: 0 | 1): number[] => [
    ...chart.series.flatMap(({ points }) => points.map((p) => p[axis])),
    ...arrows.flatMap(({ point }) => [0, point[axis]]),
  ]
  const x = (chart.x.log ? createLogScale : createLinearScale)(chart.x, getValues(0), left, right)
  const y = (chart.y.log ? createLogScale : createLinearScale)(chart.y, getValues(1), bottom, top)
  const legend = chart.series
    .flatMap(({ name }, index) => (name === undefined || chart.compact ? [] : [{ name, index }]))
    .map(({ name, index }, entry) => {
      const pixelX = right + 22 + LEGEND.width * Math.floor(entry / LEGEND.rows)
      const pixelY = top + 20 * (entry % LEGEND.rows)
      const swatch = `<path transform="translate(${pixelX} ${pixelY})scale(1.5)" d="M0 0${getSeriesShape(index)}" fill="${getSeriesColor(index)}"/>`
      return swatch + renderText(pixelX + 12, pixelY, truncateMiddle(name), 'dy="4"')
    })
  const width = right + 24 + LEGEND.width * Math.ceil(legend.length / LEGEND.rows)
  const grid = [
    ...x.ticks.map(({ position }) => `M${position} ${top}V${bottom}`),
    ...y.ticks.map(({ position }) => `M${left} ${position}H${right}`),
  ]
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}"`,
    ` data-generator="facespace" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#222">`,
    `<title>${escapeXml(chart.title)}</title>`,
    `<rect class="paper" width="${width}" height="${height}" fill="#fff"/>`,
    `<path class="grid" d="${grid.join('')}" stroke="#e2e2e2"/>`,
    chart.compact ? '' : renderText(left, 28, chart.title, 'font-size="16" font-weight="600"'),
    ...x.ticks.map((tick) => renderText(tick.position, bottom + 20, tick.text, 'text-anchor="middle"')),
    ...y.ticks.map((tick) => renderText(left - 8, tick.position, tick.text, 'text-anchor="end" dy="4"')),
    renderText((left + right) / 2, height - 12, chart.x.label, 'text-anchor="middle"'),
    renderText(-(top + bottom) / 2, 20, chart.y.label, 'text-anchor="middle" transform="rotate(-90)"'),
    ...chart.series.map((series, index) => renderSeries(series, index, x, y)),
    ...renderArrows(arrows, x, y),
    ...legend,
    '</svg>\n',
  ].join('\n')
}

/** The color and shape of each person's markers. Seven colors and six shapes distinguish 42 people. */
import { getSeriesColor } from '../../../src/image/index.ts'

const COLOR_COUNT = 7
const SHAPES = [
  ['circle', '●'],
  ['square', '■'],
  ['triangle', '▲'],
  ['diamond', '♦'],
  ['star', '★'],
  ['cross', '✚'],
] as const

export function getMarkerStyle(personIndex: number): { color: string; symbol: string; glyph: string } {
  const [symbol, glyph] = SHAPES[personIndex % SHAPES.length]
  // The palette's last color is black, which is invisible in dark mode.
  return {
    color: personIndex % COLOR_COUNT === COLOR_COUNT - 1 ? 'currentColor' : getSeriesColor(personIndex),
    symbol,
    glyph,
  }
}

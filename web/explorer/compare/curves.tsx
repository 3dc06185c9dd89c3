import type { VNode } from 'preact'
import {
  drawCmc,
  drawComponentCurve,
  drawOpenSet,
  drawVerification,
  type Evaluation,
} from '../../../src/evaluation/index.ts'
import { getSeriesColor } from '../../../src/image/index.ts'
import { Button } from '../../shared/button.tsx'
import { downloadFile, toFileName } from '../../shared/download.ts'

const CURVES = [
  [drawCmc, 'Cumulative match', 'How often the right person is among the first few candidates.'],
  [
    drawVerification,
    'Verification (ROC)',
    'One picture against one claimed person, as the threshold loosens.',
  ],
  [drawOpenSet, 'Open set (ROC)', 'What admitting fewer strangers costs those who are enrolled.'],
  [drawComponentCurve, 'Components', 'Accuracy when the method uses only its first few directions.'],
] as const

export function ChartHeading({ title, file }: { title: string; file: () => string }): VNode {
  const downloadSvg = (): void => downloadFile(`${toFileName(title)}.svg`, file(), 'image/svg+xml')
  return (
    <figcaption class="row spread">
      <h2>{title}</h2>
      <Button kind="quiet" label={`Download the chart: ${title}`} onClick={downloadSvg}>
        Download
      </Button>
    </figcaption>
  )
}

/**
 * Renders the same SVG charts as `facespace evaluate`. They escape every label, so inserting them as HTML is
 * safe.
 */
export function Curves({ results }: { results: readonly Evaluation[] }): VNode {
  return (
    <div class="compare-curves">
      {CURVES.map(([draw, title, text]) => {
        const svg = draw(results, { compact: true })
        return (
          svg && (
            <figure key={title} class="card chart stack tight">
              <ChartHeading title={title} file={() => draw(results)} />
              <p class="hint">{text}</p>
              <div class="evaluated curve" dangerouslySetInnerHTML={{ __html: svg }} />
              <ul class="keys">
                {results.map(({ method }, i) => (
                  <li key={method}>
                    <i class="key" style={{ color: getSeriesColor(i) }} /> {method}
                  </li>
                ))}
              </ul>
            </figure>
          )
        )
      })}
    </div>
  )
}

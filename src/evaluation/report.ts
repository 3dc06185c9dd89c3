/** The evaluation report: one self-contained HTML page with no script. */
import { escapeXml, getSeriesColor } from '../image/index.ts'
import { drawCmc, drawComponentCurve, drawOpenSet, drawVerification } from './charts.ts'
import { drawConfusion, selectConfusionLabels } from './confusion-chart.ts'
import type { Evaluation } from './evaluate.ts'
import { type ImageEncoder, renderBasis, renderCard, renderMistakes } from './report-images.ts'
import { REPORT_STYLE } from './report-style.ts'
import { listRemarks, listReportFacts, listWarnings, renderResultsTable, type Report } from './tables.ts'

const wrapScrollable = (content: string): string => `<div class="scroll" tabindex="0">${content}</div>`

function renderCurves({ plan, results }: Report): string {
  const legendItems = results.map(
    ({ name }, i) => `<span><i style="background:${getSeriesColor(i)}"></i>${escapeXml(name)}</span>`,
  )
  const curves = [
    [
      drawCmc,
      'Cumulative match (CMC)',
      'How often the right label is among the first few candidates, with no threshold.',
    ],
    [
      drawVerification,
      'Verification (ROC)',
      'One picture against one claimed label, as the threshold loosens.',
    ],
    [
      drawOpenSet,
      'Open set (ROC)',
      'One picture against everyone enrolled: what admitting fewer strangers costs.',
    ],
    [
      drawComponentCurve,
      'Accuracy against components',
      `Using only the first so many components. Protocol: ${plan.sweep.description}.`,
    ],
  ] as const
  const cards = curves.map(([draw, title, text]) => {
    const svg = draw(results, { compact: true })
    return svg && renderCard(title, text, `${svg}<div class="legend">${legendItems.join('')}</div>`)
  })
  return `<div class="curves">${cards.join('')}</div>`
}

async function renderMethod(
  result: Evaluation,
  { plan: { faces } }: Report,
  encode: ImageEncoder,
): Promise<string> {
  const { name, confusion, mistakes, admitted } = result
  const { labels, totalCount } = selectConfusionLabels(confusion)
  const truncationNote =
    labels.length < totalCount
      ? ` Of ${totalCount} labels, these are the ${labels.length} in the commonest confusions.`
      : ''
  return [
    `<h2>${escapeXml(name)}</h2>`,
    await renderBasis(result, encode),
    (await renderMistakes('Wrong best matches', mistakes, faces, encode)) ||
      '<p>Every best match was right.</p>',
    await renderMistakes('Strangers admitted', admitted, faces, encode),
    renderCard(
      'Confusion matrix',
      `Rows are true labels, and columns are best matches. The commoner a mistake, the stronger its colour.${truncationNote}`,
      wrapScrollable(drawConfusion(confusion)),
    ),
  ].join('\n')
}

export async function drawReport(report: Report, encode: ImageEncoder): Promise<string> {
  const { results, testTitle } = report
  const title = escapeXml(
    testTitle === undefined
      ? `Evaluation of ${report.title}`
      : `Trained on ${report.title}, tested on ${testTitle}`,
  )
  const facts = listReportFacts(report).map(([name, fact]) => `<dt>${name}<dd>${escapeXml(fact)}`)
  const remarks = listRemarks(results).map((remark) => `<p>${escapeXml(remark)}</p>`)
  const methods = await Promise.all(results.map((result) => renderMethod(result, report, encode)))
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="facespace report">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${REPORT_STYLE}</style>
<main>
<h1>${title}</h1>
<dl>${facts.join('')}</dl>
${listWarnings(results[0])
  .map((warning) => `<p class="warning">${warning}</p>`)
  .join('')}
<section class="card">${wrapScrollable(renderResultsTable(results))}${remarks.join('')}</section>
${renderCurves(report)}
${methods.join('\n')}
</main>
</html>
`
}

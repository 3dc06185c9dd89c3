/** Formats evaluation results as text, for both the terminal and the HTML report. */
import { escapeXml } from '../image/index.ts'
import { METHODS } from '../recognition/index.ts'
import type { Evaluation } from './evaluate.ts'
import type { EvaluatedFace, Plan } from './plan.ts'

export const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`
export const formatShortPercent = (fraction: number): string => `${Number((100 * fraction).toPrecision(3))}%`

/** Evaluation results, with the information needed to reproduce them. */
export interface Report {
  /** The name of the data set, and of the separate test set if there is one. */
  readonly title: string
  readonly testTitle?: string
  /** The command line that produced the results. */
  readonly command?: string
  readonly plan: Plan
  readonly results: readonly Evaluation[]
}

export function listReportFacts({ title, testTitle = 'a separate set', command, plan }: Report): string[][] {
  const formatDataset = (name: string, faces: readonly EvaluatedFace[]): string =>
    `${name} (pictures: ${faces.length}, labels: ${new Set(faces.map(({ label }) => label)).size})`
  const { faces, separate, description, seed } = plan
  return [
    [separate > 0 ? 'Trained on' : 'Data', formatDataset(title, faces.slice(separate))],
    ...(separate > 0 ? [['Tested on', formatDataset(testTitle, faces.slice(0, separate))]] : []),
    ['Protocol', seed === null ? description : `${description}; seed ${seed}`],
    ...(command ? [['Command', command]] : []),
  ]
}

type CellFormatter = (result: Evaluation) => string | number | null | undefined | false

const ACCURACY_ROWS: Record<string, CellFormatter> = {
  Accuracy: ({ accuracy, correct, total }) => `${formatPercent(accuracy)} (${correct}/${total})`,
  'Mean ± SD of splits': ({ bySplit }) =>
    bySplit && `${formatPercent(bySplit.mean)} ± ${formatPercent(bySplit.deviation)}`,
  '95% interval': ({ interval }) => interval.map(formatPercent).join('–'),
  'No face found': ({ notFound }) => notFound > 0 && `${notFound}, counted as wrong`,
  'In the first 5': ({ cmc }) => cmc.length > 5 && cmc[4],
}

const VERDICT_ROWS: Record<string, CellFormatter> = {
  'False-accept setting': ({ rates }) => rates && formatShortPercent(rates.falseAccept),
  Recognised: ({ rates }) => rates?.recognised,
  Misnamed: ({ rates }) => rates?.misnamed,
  Unknown: ({ rates }) => rates?.unknown,
  'Not a face': ({ rates }) => rates?.notAFace,
  'Strangers admitted': ({ rates, admitted }) =>
    rates?.strangerPictures
      ? `${formatPercent(rates.strangersAdmitted!)} (${admitted.length}/${rates.strangerPictures})`
      : null,
}

function formatShrinkage({ method, settings: { shrinkage } }: Evaluation): string | null {
  if (!METHODS[method].options.includes('shrinkage')) return null
  if (method !== 'fisherfaces') return String(shrinkage ?? 'default')
  return shrinkage === 0 ? '0 (textbook)' : String(shrinkage ?? 'automatic')
}

const SETTINGS_ROWS: Record<string, CellFormatter> = {
  Components: ({ model }) => String(model.components),
  'Variance asked for': ({ settings }) => settings.variance,
  'Components dropped': ({ method, settings }) =>
    METHODS[method].options.includes('drop') && String(settings.drop ?? 0),
  Shrinkage: formatShrinkage,
  Distance: ({ model }) => model.distance,
  Match: ({ model: { match, neighbours } }) => (match === 'k-nearest' ? `${neighbours} nearest` : match),
  Lighting: ({ method, model }) => METHODS[method].options.includes('lighting') && model.lighting,
  Size: ({ model }) => model.descriptor === null && `${model.width}×${model.height}`,
  Descriptor: ({ model }) => model.descriptor,
}

const SECTIONS = [
  ['With no threshold: every face gets the name of its best match', ACCURACY_ROWS],
  ['With a threshold against strangers: a distant match is "unknown", even if right', VERDICT_ROWS],
  ['Settings', SETTINGS_ROWS],
] as const

/**
 * Under each heading, one row per metric: its title, then one cell per result. Empty rows and sections are
 * omitted.
 */
export function buildResultSections(results: readonly Evaluation[]): { heading: string; rows: string[][] }[] {
  return SECTIONS.map(([heading, measures]) => ({
    heading,
    rows: Object.entries(measures).flatMap(([title, cell]) => {
      const cells = results
        .map(cell)
        .map((value) => (typeof value === 'number' ? formatPercent(value) : value))
      return cells.some(Boolean) ? [[title, ...cells.map((text) => text || '–')]] : []
    }),
  })).filter(({ rows }) => rows.length > 0)
}

/** Notes for readers who compare the results with published ones. */
export const listRemarks = (results: readonly Evaluation[]): string[] =>
  results.some(({ method, settings }) => method === 'fisherfaces' && settings.shrinkage !== 0)
    ? [
        "These Fisherfaces use shrinkage. For the textbook's, with Euclidean distance, evaluate with --shrinkage 0.",
      ]
    : []

export function listWarnings({ unseen, duplicates }: Evaluation): string[] {
  const formatImageCount = (count: number): string => `${count} test picture${count === 1 ? '' : 's'}`
  return [
    unseen > 0 && `Counted as wrong: ${formatImageCount(unseen)} whose label is not in the training set.`,
    duplicates > 0 &&
      `Identical to a training picture: ${formatImageCount(duplicates)}. Copies flatter the result, so remove them.`,
  ].filter((warning) => warning !== false)
}

export function renderResultsTable(results: readonly Evaluation[]): string {
  const head = ['Method', ...results.map(({ name }) => name)].map(
    (name) => `<th scope="col">${escapeXml(name)}`,
  )
  const bodies = buildResultSections(results).map(({ heading, rows }) => {
    const body = rows
      .map((row) => row.map(escapeXml))
      .map(
        ([title, ...cells]) => `<tr><th scope="row">${title}${cells.map((cell) => `<td>${cell}`).join('')}`,
      )
    return `<tbody><tr><th scope="rowgroup" colspan="${head.length}">${escapeXml(heading)}${body.join('')}`
  })
  return `<table><thead><tr>${head.join('')}${bodies.join('')}</table>`
}

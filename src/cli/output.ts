/** Results go to standard output, and everything else to standard error. */
import { extname } from 'node:path'
import { escapeControlCharacters } from '../core/index.ts'
import type { ModelSummary } from '../recognition/index.ts'

export const EXIT_CODE = { invalidInput: 1, invalidUsage: 2 }

export interface OutputOptions {
  readonly json?: boolean
}

/** Prints `result` as one line of JSON under `--json`, and otherwise prints `lines`. */
export function printResult({ json }: OutputOptions, result: object, lines: readonly string[]): void {
  const text = (json ? [JSON.stringify(result)] : lines).map((line) => `${escapeControlCharacters(line)}\n`)
  process.stdout.write(text.join(''))
}

export function printNote(message: string): void {
  process.stderr.write(`${escapeControlCharacters(message)}\n`)
}

export const formatCount = (count: number, singular: string, plural: string = `${singular}s`): string =>
  `${count} ${count === 1 ? singular : plural}`

export const formatPercent = (fraction: number, digits: number = 1): string =>
  `${(100 * fraction).toFixed(digits)}%`

/** Formats `rows` as lines with right-aligned columns. */
export function formatTable(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  return rows.map((row) => row.map((cell, column) => cell.padStart(widths[column])).join('  '))
}

/**
 * With fewer people than this, training has too few impostor pairs to estimate their distance distribution.
 */
const MIN_CALIBRATION_PEOPLE = 10

export const roundSignificant = (value: number): number => Number(value.toPrecision(3))

export function formatModelSummary(model: ModelSummary): string[] {
  const rule = model.match === 'k-nearest' ? `k-nearest, k = ${model.neighbours}` : model.match
  const lighting = model.lighting === 'none' ? '' : `, corrected by ${model.lighting}`
  const explainedVariance =
    model.variance === null ? '' : `, holding ${formatPercent(model.variance)} of the variance`
  const source = model.cropped ? '' : ', found in photographs'
  const faces =
    model.descriptor === null
      ? `faces of ${model.width}×${model.height}`
      : `faces described by ${model.descriptor}`
  return [
    `Method      ${model.method}, on ${faces}${source}${lighting}`,
    `Gallery     ${formatCount(model.pictures, 'picture')} of ${formatCount(model.people, 'person', 'people')}`,
    // A Fisherfaces model's explained variance refers to its stored eigenfaces, not to its components.
    `Components  ${model.components}${model.method === 'eigenfaces' ? explainedVariance : ''}`,
    `Match       ${rule}, by ${model.distance} distance`,
  ]
}

/** A lower expected recognition rate is explained. */
const MIN_USEFUL_RECOGNITION = 0.5

function formatLowRecognitionAdvice({ method, lighting }: ModelSummary): string[] {
  const remedies =
    method === 'gradient'
      ? 'more pictures of each person, the same crop for all, or --method neural'
      : `--method gradient${lighting === 'none' ? ', or --lighting tan-triggs' : ''}`
  return [
    "Why so few  Light or pose changes one person's pictures nearly as much as identity does, so a threshold",
    '            that keeps strangers out also rejects most enrolled people.',
    `What helps  Try ${remedies}. With --false-accept 1, every face gets its nearest label.`,
  ]
}

export function formatThreshold(model: ModelSummary): string[] {
  const { falseAccept, threshold, expectedRecognition, strangersTried } = model
  if (falseAccept === 1)
    return ['Threshold   none: every face gets its nearest label, and so does a stranger']
  const thresholdText = Number.isFinite(threshold)
    ? roundSignificant(threshold)
    : 'on the distance from face space'
  const lines = [
    `Threshold   ${thresholdText}, aiming to admit at most ${roundSignificant(100 * falseAccept)}% of strangers`,
    expectedRecognition === null
      ? 'Expected    not measured: that takes several people, with three pictures each'
      : `Expected    about ${formatPercent(expectedRecognition, 0)} of new pictures of these people recognised`,
  ]
  if (model.descriptor !== null) return lines
  if (expectedRecognition !== null && expectedRecognition < MIN_USEFUL_RECOGNITION)
    lines.push(...formatLowRecognitionAdvice(model))
  if (strangersTried >= MIN_CALIBRATION_PEOPLE) return lines
  return [
    ...lines,
    'Cautious    Training had too few people to measure strangers well, so the threshold errs towards "unknown".',
    '            If every picture has one of these labels, as with expressions, train with --false-accept 1.',
  ]
}

export const formatIllustrationNote = (method: string): string =>
  `These eigenfaces are only for looking at: the ${method} method does not recognise with them.`

const MAX_SKIPPED_EXAMPLES = 6

export function printSkippedFiles(files: readonly { path: string; reason: string }[]): void {
  if (files.length === 0) return
  // One file of each extension comes first, so that many sidecar files do not hide an unsupported image.
  const groups = Map.groupBy(files, ({ path }) => extname(path).toLowerCase())
  const ordered = new Set([
    ...Array.from(groups.values(), ([first]) => first),
    ...files.slice(0, MAX_SKIPPED_EXAMPLES),
  ])
  const examples = [...ordered]
    .slice(0, MAX_SKIPPED_EXAMPLES)
    .map(({ path, reason }) => `${path} (${reason})`)
  printNote(
    `Passed over ${formatCount(files.length, 'file')}: ${examples.join(', ')}${files.length > examples.length ? ', …' : ''}`,
  )
}

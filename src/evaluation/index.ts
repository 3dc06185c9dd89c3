export { drawCmc, drawComponentCurve, drawOpenSet, drawVerification } from './charts.ts'
export { drawConfusion, selectConfusionLabels } from './confusion-chart.ts'
export { evaluate, evaluateMethods, type EvaluateOptions, type Evaluation } from './evaluate.ts'
export { computeStandardizedLoadings, crossValidateLda, type LdaValidation } from './lda-validation.ts'
export { expandOptionsByMethod } from './method-options.ts'
export { type BySplit, computeWilsonInterval, type Confusion, type Curve, type Rates } from './metrics.ts'
export { brightenIfDark, deduplicateMistakes, formatCaption, sampleMistakes } from './mistakes.ts'
export { evaluatePairs, type MeasuredPair, type PairsEvaluation } from './pairs.ts'
export { checkProtocol, type EvaluatedFace, type Plan, planEvaluation, type Protocol } from './plan.ts'
export { REPORT_STYLE } from './report-style.ts'
export { drawReport } from './report.ts'
export { drawScorePlot, drawScreePlot } from './score-charts.ts'
export { type Split, splitFirst, splitFolds } from './splits.ts'
export {
  buildResultSections,
  formatPercent,
  listRemarks,
  listReportFacts,
  listWarnings,
  renderResultsTable,
  type Report,
} from './tables.ts'
export type { Mistake } from './trials.ts'

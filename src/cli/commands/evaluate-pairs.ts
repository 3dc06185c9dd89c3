/** `evaluate --pairs`. */
import { checkUsage, UsageError } from '../arguments.ts'
import { formatCount, formatPercent, printResult, roundSignificant } from '../output.ts'
import { printPhotoReport } from '../photos.ts'
import { withProgress } from '../progress.ts'
import type { TrainingFlags } from '../training.ts'

export async function runPairsEvaluation(
  path: string,
  pairsPath: string,
  flags: TrainingFlags,
): Promise<void> {
  const { evaluatePhotoPairs } = await import('../../workflows/index.ts')
  const { expandOptionsByMethod } = await import('../../evaluation/index.ts')
  if ((flags.method ?? 'neural') !== 'neural') {
    throw new UsageError('--pairs trains nothing, so it needs the method neural. Leave --method out.')
  }
  checkUsage(() => expandOptionsByMethod(['neural'], flags))
  const result = await withProgress('Reading', undefined, (onProgress) =>
    evaluatePhotoPairs(path, pairsPath, { ...flags, onProgress }),
  )
  printPhotoReport(result, 'so their pairs count as wrong')
  const { accuracy, correct, total, standardError, folds, notFound } = result
  printResult(flags, result, [
    `Protocol    ${formatCount(total, 'pair')} in ${folds.length} folds, each judged at the threshold that is best on the others`,
    `Accuracy    ${formatPercent(accuracy, 2)} (${correct}/${total}), with a standard error of ${formatPercent(standardError, 2)}`,
    `Folds       ${folds.map((fold) => formatPercent(fold.accuracy)).join(', ')}`,
    `Thresholds  ${folds.map(({ threshold }) => roundSignificant(threshold)).join(', ')}`,
    `No face     ${formatCount(notFound, 'pair')}, counted as wrong`,
  ])
}

/** What `facespace lda` reports beyond the fitted model. */
import { InputError } from '../core/index.ts'
import { type Dense, type Matrix, scaleColumns, selectRows } from '../linalg/index.ts'
import { lda, type Lda, type LdaOptions } from '../subspace/index.ts'
import { splitFolds } from './splits.ts'

export interface LdaValidation {
  readonly folds: number
  /** The rows that were tested. The only row of a class cannot be. */
  readonly rows: number
  readonly accuracy: number
  /** `confusion[a][b]` rows of class a were predicted as class b, in the order of `classes`. */
  readonly confusion: number[][]
}

/** Stratified cross-validation. Returns null if there are too few rows to fit without a fold. */
export function crossValidateLda(
  x: Dense,
  labels: readonly string[],
  classes: readonly string[],
  foldCount: number,
  options: LdaOptions,
): LdaValidation | null {
  const classIndices = new Map(classes.map((label, index) => [label, index]))
  const confusion = classes.map(() => classes.map(() => 0))
  const selectSamples = (items: readonly { index: number }[]): Dense =>
    selectRows(
      x,
      items.map(({ index }) => index),
    )
  try {
    const splits = splitFolds(
      labels.map((label, index) => ({ label, index })),
      foldCount,
    )
    for (const { training, test } of splits) {
      const model = lda(
        selectSamples(training),
        training.map(({ label }) => label),
        options,
      )
      for (const [i, predicted] of model.predict(selectSamples(test)).entries())
        confusion[classIndices.get(test[i].label)!][classIndices.get(predicted)!]++
    }
    const rows = splits.reduce((sum, { test }) => sum + test.length, 0)
    const correctCount = confusion.reduce((sum, counts, index) => sum + counts[index], 0)
    return { folds: splits.length, rows, accuracy: correctCount / rows, confusion }
  } catch (error) {
    if (error instanceof InputError) return null
    throw error
  }
}

/** The directions times each column's pooled within-class standard deviation, which removes the units. */
export function computeStandardizedLoadings(
  model: Lda<string>,
  { data, rows, cols }: Dense,
  labels: readonly string[],
): Matrix {
  const means = new Map(model.classes.map((label, index) => [label, model.means.row(index)]))
  const squares = new Float64Array(cols)
  for (let i = 0; i < rows; i++) {
    const mean = means.get(labels[i])!
    for (let j = 0; j < cols; j++) squares[j] += (data[i * cols + j] - mean[j]) ** 2
  }
  return scaleColumns(
    model.directions,
    0,
    squares.map((sum) => Math.sqrt(sum / Math.max(1, rows - means.size))),
  )
}

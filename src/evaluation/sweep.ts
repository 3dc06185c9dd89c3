/**
 * Accuracy against the number of components, for about the cost of one search. Each component adds one term
 * to the dot product of two projected vectors, and distances follow from dot products, so each count
 * continues from the previous one.
 */
import { computeSquaredRowNorms, type Dense, Matrix, multiply, scaleColumns } from '../linalg/index.ts'
import {
  type ComponentRemoval,
  type Distance,
  findSmallestIndices,
  type Matching,
  projectOntoDirections,
  rankByVotes,
} from '../recognition/index.ts'
import { groupRows } from '../subspace/index.ts'

/** Projected vectors, one per row, in a form that supports every number of components. */
export interface DotProductTerms {
  /**
   * One column per component. The products of two rows' terms sum to the dot product of their projected
   * vectors.
   */
  readonly terms: Matrix
  /**
   * Set for a method that subtracts components: those products are then subtracted from the dot product of
   * these vectors.
   */
  readonly vectors?: Dense
}

export interface SweepInput extends Pick<ComponentRemoval, 'fixedTermCount' | 'zero'> {
  computeTerms(indices: readonly number[]): DotProductTerms
  readonly training: readonly number[]
  readonly distance: Distance
  readonly matching: Matching
}

/** Largest number of dot products held in memory at once. */
const MAX_DOT_PRODUCTS = 2 ** 22

/**
 * One row per training image or, under the rule `mean`, each person's mean terms, since the terms are linear.
 */
function buildSweepGallery(
  { computeTerms, training, matching, zero }: SweepInput,
  labels: readonly string[],
): { terms: Matrix; vectors?: Matrix; rowLabels: readonly string[] } {
  const { terms, vectors } = computeTerms(training)
  const classes = matching.match === 'mean' ? groupRows(terms, labels) : undefined
  const gallery = { terms: classes?.centers ?? terms, rowLabels: classes?.labels ?? labels }
  if (!vectors) return gallery
  const { data, rows, cols } = classes ? groupRows(vectors, labels).centers : vectors
  const centered = new Matrix(rows, cols)
  for (let i = 0; i < data.length; i++) centered.data[i] = data[i] - zero
  return { ...gallery, vectors: centered }
}

/** For each of the ascending component `counts`, the number of test images whose best match is correct. */
export function countCorrect(
  input: SweepInput,
  test: readonly number[],
  getLabel: (index: number) => string,
  counts: readonly number[],
): number[] {
  const { computeTerms, fixedTermCount, zero, distance, matching } = input
  const { terms, vectors, rowLabels } = buildSweepGallery(input, input.training.map(getLabel))
  const size = rowLabels.length
  const sign = vectors ? -1 : 1
  const ends = counts.map((count) => Math.min(fixedTermCount + count, terms.cols))
  const selectStepColumns = (matrix: Matrix, step: number): Matrix => {
    const start = ends[step - 1] ?? 0
    return scaleColumns(matrix, start, Array(ends[step] - start).fill(1))
  }
  // offset − gain × dot product increases with the distance from a probe.
  const squares = vectors ? computeSquaredRowNorms(vectors) : new Float64Array(size)
  const steps = counts.map((_, step) => {
    const stepTerms = selectStepColumns(terms, step)
    computeSquaredRowNorms(stepTerms).forEach((square, j) => (squares[j] += sign * square))
    return distance === 'cosine'
      ? {
          stepTerms,
          offsets: new Float64Array(size),
          gains: squares.map((sum) => (sum > 0 ? sum ** -0.5 : 0)),
        }
      : { stepTerms, offsets: squares.slice(), gains: new Float64Array(size).fill(2) }
  })

  const neighborCount = matching.match === 'k-nearest' ? matching.neighbours : 1
  const scores = new Float32Array(size)
  const correct = counts.map(() => 0)
  const batchSize = Math.ceil(MAX_DOT_PRODUCTS / size)
  for (let start = 0; start < test.length; start += batchSize) {
    const indices = test.slice(start, start + batchSize)
    const probes = computeTerms(indices)
    const { data: dots } = vectors
      ? projectOntoDirections(vectors, probes.vectors!, new Float64Array(vectors.cols).fill(zero))
      : new Matrix(indices.length, size)
    steps.forEach(({ stepTerms, offsets, gains }, step) => {
      const { data: increments } = multiply(
        { matrix: selectStepColumns(probes.terms, step) },
        { matrix: stepTerms },
      )
      indices.forEach((index, i) => {
        for (let j = 0, offset = i * size; j < size; j++, offset++) {
          dots[offset] += sign * increments[offset]
          scores[j] = offsets[j] - gains[j] * dots[offset]
        }
        const [predicted] = rankByVotes(
          findSmallestIndices(scores, neighborCount).map((row) => rowLabels[row]),
        )
        if (predicted === getLabel(index)) correct[step]++
      })
    })
  }
  return correct
}

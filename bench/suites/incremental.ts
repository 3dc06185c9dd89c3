/** Incremental PCA: its time, and its error when the memory limit forces an approximation. */
import type { Dense } from '../../src/linalg/matrix.ts'
import { facespace } from '../built.ts'
import { loadFaces } from '../data.ts'
import { createDecayingMatrix } from '../generated.ts'
import { type Contenders, measureSync, runUnlessMissing, type Suite } from '../harness.ts'
import { runPythonTask, skipIfQuick } from '../peers.ts'
import { addVarianceError, computeExactVariances, type TimedFit } from '../variances.ts'

function measureIncrementalFit(
  { data, rows, cols }: Dense,
  components: number,
  batchRows: number,
  memory?: number,
): TimedFit {
  function fit(): Float64Array {
    const stream = new facespace.IncrementalPca({ components, memory })
    for (let first = 0; first < rows; first += batchRows) {
      const batch = data.subarray(first * cols, (first + batchRows) * cols)
      stream.add({ data: batch, rows: batch.length / cols, cols })
    }
    return stream.result().variances
  }
  return { ...measureSync(fit), variances: fit() }
}

/** Each of `megabytes` adds a contender with that much `memory`. */
async function createContenders(
  matrix: Dense,
  components: number,
  batchRows: number,
  megabytes: number[] = [],
): Promise<Contenders> {
  const exact = await runUnlessMissing(() => computeExactVariances(matrix, components))
  const createFacespaceContender = (memory?: number) => () =>
    addVarianceError(measureIncrementalFit(matrix, components, batchRows, memory), exact)
  return {
    facespace: createFacespaceContender(),
    ...Object.fromEntries(
      megabytes.map((size) => [`facespace, memory ${size} MB`, createFacespaceContender(size * 1e6)]),
    ),
    'scikit-learn, IncrementalPCA': () => {
      skipIfQuick("scikit-learn's IncrementalPCA")
      return addVarianceError(
        runPythonTask('scikit-learn', 'with_sklearn.incremental', matrix, components, batchRows),
        exact,
      )
    },
  }
}

export const incrementalSuite: Suite = {
  'decaying doubles, 100000×100 in batches of 1000, 10 components': () =>
    createContenders(createDecayingMatrix(100_000, 100), 10, 1000),
  'accuracy in little memory, ORL in batches of 100, 50 components': async () =>
    createContenders((await loadFaces('orl')).matrix, 50, 100, [24, 16]),
}

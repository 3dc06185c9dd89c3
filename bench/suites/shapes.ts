/** PCA of generated matrices of many shapes, against scikit-learn's default solver. */
import type { Dense } from '../../src/linalg/matrix.ts'
import { createDecayingMatrix, createFlatMatrix, quantizeToBytes } from '../generated.ts'
import { type Contenders, runUnlessMissing, type Suite } from '../harness.ts'
import { runPythonTask } from '../peers.ts'
import { addVarianceError, computeExactVariances, measurePcaFit } from '../variances.ts'

const GENERATORS = {
  'decaying bytes': (rows, cols) => quantizeToBytes(createDecayingMatrix(rows, cols)),
  'decaying doubles': createDecayingMatrix,
  'flat bytes': (rows, cols) => quantizeToBytes(createFlatMatrix(rows, cols)),
  'flat doubles': createFlatMatrix,
} satisfies Record<string, (rows: number, cols: number) => Dense>

const cases: [kind: keyof typeof GENERATORS, rows: number, cols: number, components: number][] = [
  ['decaying bytes', 10_000, 784, 50],
  ['decaying bytes', 500, 20_000, 50],
  ['decaying bytes', 2000, 2000, 50],
  ['decaying bytes', 4000, 4000, 20],
  ['decaying bytes', 2400, 1024, 1024],
  ['decaying doubles', 20_000, 500, 10],
  ['decaying doubles', 5000, 1000, 50],
  ['decaying doubles', 500, 10_000, 50],
  ['decaying doubles', 2000, 2000, 20],
  ['decaying doubles', 100_000, 100, 10],
  ['decaying doubles', 150, 4, 2],
  ['decaying doubles', 1_000_003, 3, 2],
  ['decaying doubles', 17, 100_003, 5],
  ['flat bytes', 1001, 3001, 33],
  ['flat doubles', 1500, 1500, 20],
  ['flat doubles', 2300, 1700, 10],
  // No parameter of the solvers was chosen on these.
  ['decaying bytes', 700, 12_001, 30],
  ['decaying bytes', 6007, 1300, 40],
  ['decaying doubles', 803, 7001, 15],
  ['decaying doubles', 2503, 2400, 40],
  ['decaying doubles', 12_007, 900, 8],
  ['flat doubles', 1700, 1100, 12],
]

async function createContenders(matrix: Dense, components: number): Promise<Contenders> {
  const exact = await runUnlessMissing(() => computeExactVariances(matrix, components))
  return {
    facespace: () => addVarianceError(measurePcaFit(matrix, components), exact),
    'scikit-learn, default': () =>
      addVarianceError(runPythonTask('scikit-learn', 'with_sklearn.pca', matrix, components, 'auto'), exact),
  }
}

export const shapesSuite: Suite = Object.fromEntries(
  cases.map(([kind, rows, cols, components]) => [
    `${kind}, ${rows}×${cols}, ${components} components`,
    () => createContenders(GENERATORS[kind](rows, cols), components),
  ]),
)

/**
 * Full decompositions, with all vectors, of square random matrices, and truncated SVDs of matrices with a
 * decaying spectrum.
 */
import { EigenvalueDecomposition, Matrix, SingularValueDecomposition } from 'ml-matrix'
import lock from '../../package-lock.json' with { type: 'json' }
import type { Dense } from '../../src/linalg/matrix.ts'
import { facespace } from '../built.ts'
import { createDecayingMatrix, createFlatMatrix, createSymmetricMatrix } from '../generated.ts'
import { type Contenders, type Measurement, measureOnce, measureSync, type Suite } from '../harness.ts'
import { peerVersions, runPythonTask, skipIfQuick } from '../peers.ts'

/** Each library returns its largest singular value or eigenvalue, to show that the results agree. */
const DECOMPOSITIONS = {
  svd: {
    generate: (size: number): Dense => createFlatMatrix(size, size),
    ours: (x: Dense): number => facespace.svd(x).s[0],
    mlMatrix: (x: Matrix): number => new SingularValueDecomposition(x).diagonal[0],
  },
  eigh: {
    generate: createSymmetricMatrix,
    ours: (x: Dense): number => facespace.eigh(x).values[0],
    mlMatrix: (x: Matrix): number =>
      new EigenvalueDecomposition(x, { assumeSymmetric: true }).realEigenvalues[x.rows - 1],
  },
}

interface PeerResult {
  readonly times: number[]
  readonly largest: number
}

const createMeasurement = (times: number[], largest: number): Measurement => ({
  times,
  note: `largest value ${largest.toPrecision(12)}`,
})

function measure(work: () => number, timer: typeof measureSync = measureSync): Measurement {
  let largest = NaN
  const { times } = timer(() => (largest = work()))
  return createMeasurement(times, largest)
}

function createContenders(name: keyof typeof DECOMPOSITIONS, size: number): Contenders {
  const { generate, ours, mlMatrix } = DECOMPOSITIONS[name]
  const matrix = generate(size)
  return {
    facespace: () => measure(() => ours(matrix)),
    'ml-matrix': () => {
      const isLarge = size >= 500
      if (isLarge) skipIfQuick(`ml-matrix at ${size}×${size}`)
      peerVersions.set('ml-matrix', lock.packages['node_modules/ml-matrix'].version)
      const copy = Matrix.from1DArray(size, size, Array.from(matrix.data))
      return measure(() => mlMatrix(copy), isLarge ? measureOnce : measureSync)
    },
    NumPy: () => {
      const { times, largest } = runPythonTask<PeerResult>('NumPy', `with_numpy.${name}`, matrix)
      return createMeasurement(times, largest)
    },
  }
}

function createTruncatedContenders(rows: number, cols: number, rank: number): Contenders {
  const matrix = createDecayingMatrix(rows, cols)
  return {
    facespace: () => measure(() => facespace.svd(matrix, { rank }).s[0]),
    'scikit-learn, TruncatedSVD': () => {
      const { times, largest } = runPythonTask<PeerResult>(
        'scikit-learn',
        'with_sklearn.truncated_svd',
        matrix,
        rank,
      )
      return createMeasurement(times, largest)
    },
  }
}

export const decompositionsSuite: Suite = {
  ...Object.fromEntries(
    (['svd', 'eigh'] as const).flatMap((name) =>
      [10, 50, 200, 701, 1000].map((size) => [
        `${name}, ${size}×${size}`,
        async () => createContenders(name, size),
      ]),
    ),
  ),
  'svd, 1500×1500, rank 20': async () => createTruncatedContenders(1500, 1500, 20),
  'svd, 20000×200, rank 10': async () => createTruncatedContenders(20_000, 200, 10),
}

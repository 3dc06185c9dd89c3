/** Fitting a PCA to a matrix in memory, and the error of each library's variances. */
import type { Dense } from '../../src/linalg/matrix.ts'
import { type DatasetName, loadFaces } from '../data.ts'
import {
  type Contenders,
  measureOnce,
  MissingDependencyError,
  runUnlessMissing,
  type Suite,
} from '../harness.ts'
import { peerVersions, runPythonTask, skipIfQuick } from '../peers.ts'
import { addVarianceError, computeExactVariances, measurePcaFit, type TimedFit } from '../variances.ts'

async function measureMlPca({ data, rows, cols }: Dense): Promise<TimedFit> {
  skipIfQuick('ml-pca')
  const [{ PCA }, { Matrix }, { default: manifest }] = await Promise.all([
    import('ml-pca'),
    import('ml-matrix'),
    import('ml-pca/package.json', { with: { type: 'json' } }),
  ]).catch(() => Promise.reject(new MissingDependencyError('ml-pca: run `npm install --include=dev`.')))
  peerVersions.set('ml-pca', manifest.version)
  const samples = Matrix.from1DArray(rows, cols, Array.from(data))
  let variances: number[] = []
  return { ...measureOnce(() => (variances = new PCA(samples).getEigenvalues())), variances }
}

/** A `large` matrix is too big for ml-pca, and takes the exact solvers many seconds. */
async function createContenders(
  dataset: DatasetName,
  components: number,
  { large = false } = {},
): Promise<Contenders> {
  const { matrix } = await loadFaces(dataset)
  const runExactPeer = <T>(work: () => T): T => {
    if (large) skipIfQuick(`The exact peers on ${dataset}`)
    return work()
  }
  const exact = await runUnlessMissing(() => runExactPeer(() => computeExactVariances(matrix, components)))
  const measureSklearn = (solver: string): TimedFit =>
    runPythonTask('scikit-learn', 'with_sklearn.pca', matrix, components, solver)
  // The faster of scikit-learn's exact solvers for this shape.
  const exactSolver = matrix.rows >= matrix.cols ? 'covariance_eigh' : 'full'
  const toDoubles = (): Dense => ({ ...matrix, data: Float64Array.from(matrix.data) })
  return {
    facespace: () => addVarianceError(measurePcaFit(matrix, components), exact),
    'facespace, given doubles': () => addVarianceError(measurePcaFit(toDoubles(), components), exact),
    'scikit-learn, default': () => addVarianceError(measureSklearn('auto'), exact),
    ...(!large && {
      [`scikit-learn, ${exactSolver}`]: () => addVarianceError(measureSklearn(exactSolver), exact),
    }),
    'OpenCV, PCACompute': () =>
      addVarianceError(
        runExactPeer(() => runPythonTask('OpenCV', 'with_opencv.pca', matrix, components)),
        exact,
      ),
    ...(!large && { 'ml-pca': async () => addVarianceError(await measureMlPca(matrix), exact) }),
  }
}

export const pcaSuite: Suite = {
  'ORL, 400×10304, 50 components': () => createContenders('orl', 50),
  'YaleB_32x32, 2414×1024, 100 components': () => createContenders('mat/YaleB_32x32.mat', 100),
  'Extended Yale B, 2414×32256, 150 components': () => createContenders('yaleb', 150, { large: true }),
}

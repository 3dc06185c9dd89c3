/** PCA of sparse matrices, against scikit-learn's default for them, ARPACK, which also runs to convergence. */
import { writeFileSync } from 'node:fs'
import type { Sparse } from '../../src/linalg/sparse.ts'
import { facespace, subspaceUrl } from '../built.ts'
import { createSparseMatrix } from '../generated.ts'
import {
  type Contenders,
  getScratchPath,
  measureAdaptively,
  type Measurement,
  runProgram,
  type Suite,
} from '../harness.ts'
import { runPythonTask } from '../peers.ts'
import type { TimedFit } from '../variances.ts'

const COMPONENT_COUNT = 20

function writeArray(x: Sparse, name: 'data' | 'indices' | 'indptr'): string {
  writeFileSync(getScratchPath(name), x[name])
  return getScratchPath(name)
}

function createContenders(x: Sparse): Contenders {
  let variances: Float64Array = new Float64Array(0)
  return {
    facespace: () =>
      measureAdaptively(() => ({ variances } = facespace.pca(x, { components: COMPONENT_COUNT }))),
    'scikit-learn, default': () => {
      const peer = runPythonTask<TimedFit>(
        'scikit-learn',
        'with_sklearn.sparse_pca',
        { data: x.data, rows: 1, cols: x.data.length },
        writeArray(x, 'indices'),
        writeArray(x, 'indptr'),
        [x.rows, x.cols],
        COMPONENT_COUNT,
      )
      const error = Math.max(...variances.map((value, i) => Math.abs(peer.variances[i] / value - 1)))
      return {
        times: peer.times,
        note: `variances within ${error.toExponential(1)} of facespace's, relative`,
      }
    },
  }
}

/** A process inherits its parent's peak RSS across exec, so the program is started through a small shell. */
function measureAddedMemory(x: Sparse): Measurement {
  const source = `import { pca } from ${JSON.stringify(subspaceUrl.href)}
    import { readFileSync } from 'node:fs'
    const [data, indices, indptr] = [Float64Array, Int32Array, Int32Array].map(
      (Type, i) => new Type(readFileSync(process.argv[2 + i]).buffer))
    const before = process.memoryUsage.rss()
    pca({ format: 'csr', data, indices, indptr, rows: ${x.rows}, cols: ${x.cols} }, { components: ${COMPONENT_COUNT} })
    console.log(1024 * process.resourceUsage().maxRSS - before)`
  const path = getScratchPath('sparse.mjs')
  writeFileSync(path, source)
  const files = [writeArray(x, 'data'), writeArray(x, 'indices'), writeArray(x, 'indptr')]
  const bytes = Number(runProgram('sh', '-c', '"$@"; exit $?', 'sh', process.execPath, path, ...files))
  return { bytes, note: 'the growth of the process, with the result' }
}

export const sparseSuite: Suite = {
  'time, flat, 100000×20000 at 0.5%': async () =>
    createContenders(createSparseMatrix(100_000, 20_000, 0.005)),
  'time, decaying, 100000×20000 at 0.5%': async () =>
    createContenders(createSparseMatrix(100_000, 20_000, 0.005, (column) => (column + 1) ** -0.5)),
  'time, flat, 8000×50000 at 0.4%': async () => createContenders(createSparseMatrix(8000, 50_000, 0.004)),
  'memory, flat, 100000×20000 at 0.5%': async () => {
    const x = createSparseMatrix(100_000, 20_000, 0.005)
    return {
      facespace: () => measureAddedMemory(x),
      'the input': () => ({ bytes: x.data.byteLength + x.indices.byteLength + x.indptr.byteLength }),
    }
  },
}

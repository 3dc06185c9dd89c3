// The computations under test. The same file runs in Node, a page and a Worker.
import { covariance, eigh, IncrementalPca, lda, Lda, pca, Pca, setThreads, svd } from 'facespace/subspace'

/** Creates a seeded random matrix with integer arithmetic, so that it is identical in every engine. */
function createMatrix(type, rows, cols) {
  let state = rows
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 24
  return { data: type.from({ length: rows * cols }, next), rows, cols }
}

async function computeDigest(array) {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength)
  return new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)).toHex()
}

const bytes = createMatrix(Uint8Array, 300, 4001)
const doubles = createMatrix(Float64Array, 400, 150)
const labels = Array.from({ length: doubles.rows }, (_, i) => `class ${i % 5}`)

/** A digest of the bits of each solver's result. */
export async function computeResults() {
  const stream = new IncrementalPca({ components: 5 })
  stream.add(doubles)
  const arrays = {
    wide: pca(bytes, { components: 9 }).components.data,
    tall: pca(doubles, { variance: 0.5, scale: true }).project(doubles).data,
    eigh: eigh(covariance(doubles)).vectors.data,
    svd: svd(doubles).u.data,
    lda: lda(doubles, labels).project(doubles).data,
    incremental: stream.result().components.data,
    loaded: Pca.load(pca(doubles, { components: 3 }).save()).residuals(doubles),
  }
  const entries = Object.entries(arrays).map(async ([name, array]) => [name, await computeDigest(array)])
  return Object.fromEntries(await Promise.all(entries))
}

export const fitModels = () => ({
  pca: pca(doubles, { components: 4, whiten: true }),
  lda: lda(doubles, labels),
})

export async function applyModels(models) {
  return [
    await computeDigest(Pca.load(models.pca).project(doubles).data),
    Lda.load(models.lda).predict(doubles),
  ]
}

/** The Int32 index of `DONE_BY_WORKERS` in `kernels/threads.ts`: the tasks of the last job that workers completed. */
const DONE_BY_WORKERS = 32

/** Repeats a large product, with two threads allowed, until a worker completes a task, at most `rounds` times. */
export async function checkWorkersRunTasks(rounds) {
  const { Memory } = WebAssembly
  let memory
  WebAssembly.Memory = new Proxy(Memory, { construct: (_, [limits]) => (memory = new Memory(limits)) })
  setThreads(2)
  const x = createMatrix(Float64Array, 1000, 700)
  for (let round = 0; round < rounds; round++) {
    covariance(x)
    if (new Int32Array(memory.buffer)[DONE_BY_WORKERS] > 0) return true
    await new Promise((resolve) => setTimeout(resolve, 50))
  }
  return false
}

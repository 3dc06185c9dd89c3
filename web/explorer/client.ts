/** The page's client of the Worker. Jobs run one at a time, so canceling one never cancels another. */
import { Mutex } from 'async-mutex'
import { type Remote, wrap } from 'comlink'
import type { Progress } from './jobs/context.ts'
import { datasetStore } from './state.ts'
import type { Jobs } from './worker.ts'

export type WorkerTask<T> = (jobs: Remote<Jobs>) => Promise<T>

export interface WorkerCallOptions {
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: Progress) => void
}

let running: { worker: Worker; jobs: Remote<Jobs> } | undefined
const mutex = new Mutex()

function startWorker(): NonNullable<typeof running> {
  const worker = new Worker('explorer/worker.js', { type: 'module' })
  return { worker, jobs: wrap<Jobs>(worker) }
}

function runTask<T>(task: WorkerTask<T>, { signal, onProgress }: WorkerCallOptions): Promise<T> {
  signal?.throwIfAborted()
  const { worker, jobs } = (running ??= startWorker())
  const listeners = new AbortController()
  const listenerOptions = { signal: listeners.signal }
  return new Promise<T>((resolve, reject) => {
    // A busy Worker processes no messages, so the only way to cancel its job is to terminate it.
    const terminateWorker = (reason: unknown): void => {
      worker.terminate()
      running = undefined
      reject(reason)
    }
    const crashMessage = 'The background worker stopped. Check the connection, and try again.'
    signal?.addEventListener('abort', () => terminateWorker(signal.reason), listenerOptions)
    worker.addEventListener('error', () => terminateWorker(new Error(crashMessage)), listenerOptions)
    worker.addEventListener(
      'message',
      ({ data }) => data.progress && onProgress?.(data.progress),
      listenerOptions,
    )
    jobs
      .getDatasetId()
      .then((id) => (id === datasetStore.get().id ? undefined : jobs.setDataset(datasetStore.get())))
      .then(() => task(jobs))
      .then(resolve, reject)
  }).finally(() => listeners.abort())
}

/**
 * Runs `task` once the Worker is idle and has the loaded data set. Calling this from inside `task` deadlocks.
 */
export function callWorker<T>(task: WorkerTask<T>, options: WorkerCallOptions = {}): Promise<T> {
  return mutex.runExclusive(() => runTask(task, options))
}

/** What a worker needs in order to run kernels on the caller's memory. */
export interface WorkerSetup {
  readonly module: WebAssembly.Module
  readonly memory: WebAssembly.Memory
}

/** With more threads than this, the kernels are limited by memory bandwidth. */
const MAX_DEFAULT_THREADS = 8

/** The worker's program. It is a string so that bundlers and servers need no separate worker file. */
const WORKER_SOURCE = `({ module, memory }) => {
  const { runWorker, reportTrap } = new WebAssembly.Instance(module, { env: { memory } }).exports
  try { while (runWorker()); } catch { reportTrap() }
}`

/**
 * Node's modules are loaded through `process.getBuiltinModule`, because an import would break browsers and
 * bundlers. A page's `process` shim does not have that method.
 */
const nodeProcess: NodeJS.Process | undefined = globalThis.process

/** Node's threads and dedicated Workers may block; a page and its worklets may not. */
export const canBlock: boolean =
  'DedicatedWorkerGlobalScope' in globalThis || !('crossOriginIsolated' in globalThis)

/** One per core, up to `MAX_DEFAULT_THREADS`, or 1 on a page that is not cross-origin isolated. */
export function getDefaultThreadCount(): number {
  const cores = globalThis.crossOriginIsolated
    ? navigator.hardwareConcurrency
    : nodeProcess?.getBuiltinModule?.('node:os').availableParallelism()
  return Math.min(MAX_DEFAULT_THREADS, cores ?? 1)
}

/** Starts a worker that does not keep the process alive. If that fails, the caller runs its tasks. */
export function startWorker(setup: WorkerSetup): void {
  try {
    if (globalThis.crossOriginIsolated) {
      const source = `onmessage = ({ data }) => { (${WORKER_SOURCE})(data); close() }`
      const url = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }))
      new Worker(url).postMessage(setup)
      URL.revokeObjectURL(url)
    } else if (nodeProcess?.getBuiltinModule) {
      const { Worker } = nodeProcess.getBuiltinModule('node:worker_threads')
      const source = `(${WORKER_SOURCE})(process.getBuiltinModule('node:worker_threads').workerData)`
      new Worker(source, { eval: true, workerData: setup, execArgv: [] }).on('error', () => {}).unref()
    }
  } catch {
    // A content security policy or Node's permission model forbids workers.
  }
}

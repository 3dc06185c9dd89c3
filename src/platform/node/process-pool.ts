/** A pool of child processes that each handle one request at a time, with a timeout and one retry. */
import { type ChildProcess, fork } from 'node:child_process'
import { setPriority } from 'node:os'
import { InputError } from '../../core/index.ts'

/** Two worker processes crashed or timed out on one request. The message is the cause of the second failure. */
export class WorkerFailureError extends Error {}

interface Job<Request, Reply> extends PromiseWithResolvers<Reply> {
  readonly request: Request
  failureCount: number
}

interface Worker<Request, Reply> {
  readonly child: ChildProcess
  readonly exited: Promise<void>
  isReady: boolean
  job?: Job<Request, Reply>
  timeout?: NodeJS.Timeout
}

const READY_MESSAGE = 'ready'
const MAX_ATTEMPTS = 2
/** The longest delay that `setTimeout` supports. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

const createClosedError = (): Error => new Error('The pool is closed.')

/** Processes start on demand and are reused. An idle pool does not keep the program alive. */
export class ProcessPool<Request extends object, Reply extends object> {
  readonly size: number
  readonly #timeoutMs: number
  readonly #getWorkerFile: () => Promise<string>
  readonly #workers = new Set<Worker<Request, Reply>>()
  readonly #queue: Job<Request, Reply>[] = []
  #isClosed = false
  #priority: number | undefined

  /** `getWorkerFile` returns the path of a module that calls `serveRequests`. */
  constructor(getWorkerFile: () => Promise<string>, size: number, timeoutMs: number) {
    this.#getWorkerFile = getWorkerFile
    this.size = size
    this.#timeoutMs = Math.min(timeoutMs, MAX_TIMEOUT_MS)
  }

  /** The number of requests that are waiting for a free process. A server can reject work when this grows. */
  get waiting(): number {
    return this.#queue.length
  }

  /** The ids of the worker processes. */
  get processes(): number[] {
    return [...this.#workers].flatMap(({ child }) => child.pid ?? [])
  }

  /** Gives the processes that start from now on a lower scheduling `priority`, from `os.constants.priority`. */
  withPriority(priority: number): this {
    this.#priority = priority
    return this
  }

  protected async run(request: Request): Promise<Reply> {
    const workerFile = await this.#getWorkerFile()
    if (this.#isClosed) throw createClosedError()
    const job = { ...Promise.withResolvers<Reply>(), request, failureCount: 0 }
    this.#queue.push(job)
    this.#dispatchJobs(workerFile)
    return job.promise
  }

  /** Rejects unfinished requests, and resolves when every process has exited. */
  async close(): Promise<void> {
    this.#isClosed = true
    for (const job of this.#queue.splice(0)) job.reject(createClosedError())
    for (const { child } of this.#workers) {
      child.ref()
      child.kill('SIGKILL')
    }
    await Promise.all([...this.#workers].map(({ exited }) => exited))
  }

  #dispatchJobs(workerFile: string): void {
    while (this.#queue.length > 0) {
      const idleWorker = this.#workers.values().find(({ job }) => !job)
      if (!idleWorker && this.#workers.size === this.size) break
      const worker = idleWorker ?? this.#startWorker(workerFile)
      worker.job = this.#queue.shift()
      clearTimeout(worker.timeout)
      worker.timeout = setTimeout(() => worker.job && worker.child.kill('SIGKILL'), this.#timeoutMs).unref()
      if (worker.isReady) this.#sendJob(worker)
    }
    for (const { child, job } of this.#workers) {
      for (const handle of [child, child.channel]) handle?.[job || this.#isClosed ? 'ref' : 'unref']()
    }
  }

  #sendJob(worker: Worker<Request, Reply>): void {
    const { child, job } = worker
    try {
      // A delivery error is ignored here, because the process's exit is handled.
      if (job) child.send(job.request, () => {})
    } catch (error) {
      worker.job = undefined
      job?.reject(new InputError(`A pool's arguments must be plain data: ${(error as Error).message}`))
    }
  }

  #startWorker(workerFile: string): Worker<Request, Reply> {
    const child = fork(workerFile, {
      serialization: 'advanced',
      // Decoders write to standard output, which may be carrying the parent's JSON.
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      // The child must not inherit flags such as --eval or --inspect.
      execArgv: [],
    })
    if (child.pid && this.#priority !== undefined) setPriority(child.pid, this.#priority)
    const exited = new Promise<string>((resolve) => {
      child.on('exit', (code, signal) =>
        resolve(child.killed ? `no answer in ${this.#timeoutMs / 1000} s` : (signal ?? `status ${code}`)),
      )
      child.on('error', (error) => resolve(error.message))
    }).then((cause) => {
      this.#removeWorker(worker, cause)
      this.#dispatchJobs(workerFile)
    })
    const worker: Worker<Request, Reply> = { child, exited, isReady: false }
    child.on('message', (message: Reply | typeof READY_MESSAGE) => {
      if (message === READY_MESSAGE) {
        worker.isReady = true
        this.#sendJob(worker)
      } else if (worker.job && !child.killed) {
        worker.job.resolve(message)
        worker.job = undefined
      }
      this.#dispatchJobs(workerFile)
    })
    this.#workers.add(worker)
    return worker
  }

  /** A process can crash or hang for a reason other than its job, so the job is retried. */
  #removeWorker(worker: Worker<Request, Reply>, cause: string): void {
    const { job, isReady } = worker
    this.#workers.delete(worker)
    clearTimeout(worker.timeout)
    worker.job = undefined
    if (!job) return
    if (this.#isClosed) job.reject(createClosedError())
    else if (++job.failureCount < MAX_ATTEMPTS) this.#queue.unshift(job)
    else
      job.reject(
        isReady ? new WorkerFailureError(cause) : new Error(`Cannot start a worker process (${cause}).`),
      )
  }
}

/** In a worker process, answers each request with `handleRequest`, which must not reject. Exits with the parent. */
export function serveRequests<Request>(handleRequest: (request: Request) => Promise<object>): void {
  // Sending fails only if the parent has exited.
  const sendMessage = (message: object | string): boolean =>
    process.send!(message, (error: Error | null) => error && process.exit())
  process.on('message', (request: Request) => void handleRequest(request).then(sendMessage))
  process.on('disconnect', () => process.exit())
  sendMessage(READY_MESSAGE)
}

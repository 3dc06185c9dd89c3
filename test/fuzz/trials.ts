/** The trial loop of the child process, and its resource limits. */
import { getHeapStatistics } from 'node:v8'
import { Worker } from 'node:worker_threads'
import { InputError } from '../../src/core/errors.ts'
import { type FuzzTarget, Mutator } from './mutator.ts'

export interface ResourceLimits {
  /** CPU time per file. Wall-clock time may be twenty times as long. */
  readonly seconds: number
  /**
   * Resident memory of the process. One file may allocate an eighth of it, even if it never touches those
   * pages.
   */
  readonly megabytes: number
}

export interface FuzzResult {
  read: number
  rejected: number
  failures: number
  /** The first file that caused each distinct failure. */
  examples: { file: number; problem: string }[]
}

/** Runs in its own thread, since a parser that hangs never yields. */
const WATCHDOG = `
  const { current, seconds, megabytes } = process.getBuiltinModule('node:worker_threads').workerData
  const getCpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6
  let file, cpuSecondsBefore, startTime
  setInterval(() => {
    if (file !== Atomics.load(current, 0)) [file, cpuSecondsBefore, startTime] = [Atomics.load(current, 0), getCpuSeconds(), performance.now()]
    const isTimedOut = getCpuSeconds() - cpuSecondsBefore > seconds || performance.now() - startTime > 20000 * seconds
    if (!isTimedOut && process.memoryUsage.rss() < megabytes * 2 ** 20) return
    process.getBuiltinModule('node:fs').writeSync(2, 'file ' + file + ' exceeded the ' + (isTimedOut ? 'time' : 'memory') + ' limit')
    process.kill(process.pid, 'SIGKILL')
  }, 50)`

/** Each mutant depends only on `seed` and `file`, so any one can be reproduced. */
export const generateMutant = (target: FuzzTarget, seed: number, file: number): Buffer =>
  target.createMutant(new Mutator((Math.imul(seed, 0x85ebca6b) + Math.imul(file, 0x9e3779b1)) >>> 0))

export async function runTrials(
  target: FuzzTarget,
  files: number,
  seed: number,
  limits: ResourceLimits,
): Promise<FuzzResult> {
  const current = new Int32Array(new SharedArrayBuffer(4))
  const watchdog = new Worker(WATCHDOG, { eval: true, execArgv: [], workerData: { current, ...limits } })
  const result: FuzzResult = { read: 0, rejected: 0, failures: 0, examples: [] }
  for (let file = 0; file < files; file++) {
    Atomics.store(current, 0, file)
    const bytes = generateMutant(target, seed, file)
    const memoryBefore = getHeapStatistics().external_memory
    let [read, problem] = [false, '']
    try {
      read = await target.read(bytes)
    } catch (error) {
      if (!(error instanceof InputError)) problem = String(error)
    }
    if (getHeapStatistics().external_memory - memoryBefore > limits.megabytes * 2 ** 17)
      problem = 'runaway allocation'
    result[problem ? 'failures' : read ? 'read' : 'rejected']++
    const isNew = problem && !result.examples.some((example) => example.problem === problem)
    if (isNew && result.examples.length < 20) result.examples.push({ file, problem })
  }
  await watchdog.terminate()
  return result
}

// A job is a kernel, its arguments and a number of independent tasks. The calling thread claims tasks from
// the front and workers from the back, so a job never waits for a worker to start or wake, and each core
// tends to reuse its cached data. A job's partition depends only on its size, so results are bit-identical on
// any number of threads.
import { Kernel, runTask } from './tasks'

const UNCLAIMED: usize = 64
const BACK: usize = 68
const DONE_BY_WORKERS: usize = 128
const FAILED: usize = 132
const CALLER_WAITING: usize = 136
const WAITING_WORKERS: usize = 192
const STOPPED: usize = 196
const KERNEL: usize = 256
const ARGUMENTS: usize = 260

/** Polls before a waiting thread sleeps: about 50 µs. More would starve threads on a busy machine. */
const SPIN_LIMIT = 1 << 16

let postedTasks = 0
let canSleep = false

/** Allows the calling thread to block in `finishJob`. A page's main thread must not call this. */
export function allowSleep(): void {
  canSleep = true
}

export function getArgument(index: usize): i32 {
  return load<i32>(ARGUMENTS + 4 * index)
}

/** Posts a job. Workers start at once; the calling thread joins them in `finishJob`. */
// prettier-ignore
export function startJob(
  kernel: Kernel, tasks: i32,
  a: usize, b: usize, c: usize, d: usize, e: usize = 0, f: usize = 0, g: usize = 0, h: usize = 0, i: usize = 0,
  j: usize = 0,
): void {
  store<i32>(KERNEL, kernel)
  v128.store(ARGUMENTS, i32x4(<i32>a, <i32>b, <i32>c, <i32>d))
  v128.store(ARGUMENTS + 16, i32x4(<i32>e, <i32>f, <i32>g, <i32>h))
  store<usize>(ARGUMENTS + 32, i)
  store<usize>(ARGUMENTS + 36, j)
  postedTasks = tasks > 1 ? tasks : 0
  if (tasks === 1) runTask(kernel, 0)
  if (tasks <= 1) return
  store<i32>(BACK, tasks)
  store<i32>(DONE_BY_WORKERS, 0)
  atomic.store<i32>(UNCLAIMED, tasks)
  if (atomic.load<i32>(WAITING_WORKERS) > 0) atomic.notify(UNCLAIMED, tasks - 1)
}

/** Completes the posted job. */
export function finishJob(): void {
  if (postedTasks === 0) return
  let front = 0
  while (claimTask()) runTask(load<i32>(KERNEL), front++)
  for (let polls: u32 = 0; ; polls++) {
    const done = atomic.load<i32>(DONE_BY_WORKERS)
    if (atomic.load<i32>(FAILED)) unreachable()
    if (done === postedTasks - front) break
    if (polls < <u32>SPIN_LIMIT || !canSleep) continue
    atomic.store<i32>(CALLER_WAITING, 1)
    atomic.wait<i32>(DONE_BY_WORKERS, done, -1)
    atomic.store<i32>(CALLER_WAITING, 0)
  }
  postedTasks = 0
}

function claimTask(): bool {
  let unclaimed = atomic.load<i32>(UNCLAIMED)
  while (unclaimed > 0) {
    const observed = atomic.cmpxchg<i32>(UNCLAIMED, unclaimed, unclaimed - 1)
    if (observed === unclaimed) return true
    unclaimed = observed
  }
  return false
}

/** Runs tasks until idle for `SPIN_LIMIT` polls, then sleeps. Returns false when the worker must exit. */
export function runWorker(): bool {
  for (let idle = 0; idle < SPIN_LIMIT; idle++) {
    if (!claimTask()) continue
    runTask(load<i32>(KERNEL), atomic.sub<i32>(BACK, 1) - 1)
    reportTaskDone()
    idle = 0
  }
  atomic.add<i32>(WAITING_WORKERS, 1)
  atomic.wait<i32>(UNCLAIMED, 0, -1)
  atomic.sub<i32>(WAITING_WORKERS, 1)
  return !atomic.load<i32>(STOPPED)
}

function reportTaskDone(): void {
  atomic.add<i32>(DONE_BY_WORKERS, 1)
  if (atomic.load<i32>(CALLER_WAITING)) atomic.notify(DONE_BY_WORKERS, 1)
}

export function stopWorkers(): void {
  atomic.store<i32>(STOPPED, 1)
  atomic.store<i32>(UNCLAIMED, -1)
  atomic.notify(UNCLAIMED, i32.MAX_VALUE)
}

/** Called by a worker whose task trapped, so that the calling thread fails instead of waiting forever. */
export function reportTrap(): void {
  atomic.store<i32>(FAILED, 1)
  reportTaskDone()
}

/** Returns the number of parts for a pass over `entries`, when each part needs its own partial sum. */
export function getPartCount(entries: f64): i32 {
  return entries < 12_000 ? 1 : entries < 150_000 ? 2 : entries < 1_000_000 ? 4 : 8
}

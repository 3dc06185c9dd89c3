/** The suite types and the timing functions. */
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { options } from './options.ts'

/** Times in milliseconds, or one size in bytes. Lower is better. */
export type Measurement = ({ readonly times: readonly number[] } | { readonly bytes: number }) & {
  readonly note?: string
}

/** Implementations of one case, by name. The first is facespace's, and the others are compared with it. */
export type Contenders = Record<string, () => Measurement | Promise<Measurement>>

/** Cases by name. Each loads its data, untimed, and returns its contenders. */
export type Suite = Record<string, () => Promise<Contenders>>

/** A peer or data set is not installed. The message says how to get it, and the run continues without it. */
export class MissingDependencyError extends Error {}

export const missingDependencies = new Set<string>()

export async function runUnlessMissing<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work()
  } catch (error) {
    if (!(error instanceof MissingDependencyError)) throw error
    missingDependencies.add(error.message)
    return undefined
  }
}

/** The timing parameters, shared with the Python peers. */
export const timing = options.quick
  ? { warmUpMs: 200, measureMs: 300, minRuns: 3, onceAboveMs: 800 }
  : { warmUpMs: 700, measureMs: 1500, minRuns: 5, onceAboveMs: 5000 }

function repeatTimed(work: () => unknown, minRuns: number, minMs: number): number[] {
  const times: number[] = []
  const end = performance.now() + minMs
  while (times.length < minRuns || performance.now() < end) {
    const start = performance.now()
    work()
    times.push(performance.now() - start)
  }
  return times
}

/** Times synchronous work after warming it up. */
export function measureSync(work: () => unknown): { times: number[] } {
  repeatTimed(work, 1, timing.warmUpMs)
  return { times: repeatTimed(work, timing.minRuns, timing.measureMs) }
}

export async function measureAsync(work: () => Promise<unknown>): Promise<{ times: number[] }> {
  const times: number[] = []
  await work()
  const end = performance.now() + timing.measureMs
  while (times.length < timing.minRuns || performance.now() < end) {
    const start = performance.now()
    await work()
    times.push(performance.now() - start)
  }
  return { times }
}

/** Times one run without a warm-up, for work so slow that a warm-up would not matter. */
export function measureOnce(work: () => unknown): { times: number[] } {
  return { times: repeatTimed(work, 1, 0) }
}

/** Like `measureSync`, but stops after the first run if that exceeds `timing.onceAboveMs`. */
export function measureAdaptively(work: () => unknown): { times: number[] } {
  const first = measureOnce(work)
  return first.times[0] > timing.onceAboveMs ? first : measureSync(work)
}

/** These two variables override OpenBLAS's own choice of kernels, which slows the native peers. */
const env = { ...process.env, OPENBLAS_CORETYPE: undefined, OPENBLAS_L2_SIZE: undefined }

/**
 * Runs `program` to completion and returns its standard output. This process blocks, which leaves every core
 * free.
 */
export function runProgram(program: string, ...args: string[]): string {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, {
    env,
    encoding: 'utf8',
    maxBuffer: Infinity,
  })
  if (error) throw error
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${signal ?? status}:\n${stderr}`)
  return stdout
}

const scratchDirectory = mkdtempSync(join(tmpdir(), 'facespace-bench-'))
process.on('exit', () => rmSync(scratchDirectory, { recursive: true, force: true }))

/** A temporary path that is deleted when the process exits. */
export function getScratchPath(name: string): string {
  return join(scratchDirectory, name)
}

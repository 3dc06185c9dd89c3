/** Limits concurrent face attempts, and tracks pending steps for graceful shutdown. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { AttemptStep } from '../access-control/index.ts'

/**
 * Above these limits, the frame rate per attempt is too low to complete a liveness challenge. `total` is the
 * main thread's limit.
 */
const MAX_FACE_ATTEMPTS = { perCore: 6, total: 24 }
/** A kiosk that sends no frame for this long has been abandoned, or has switched to another server. */
const IDLE_TIMEOUT_MS = 1500
/** An average frame latency above this means that the server is saturated, even below `capacity`. */
const MAX_FRAME_LATENCY_MS = 600

export class AdmissionController {
  readonly capacity: number
  #stopping = false
  #averageFrameMs = 0
  /** Time of the last response to each kiosk in a face attempt, or Infinity while its request is pending. */
  readonly #lastResponseTimes = new Map<string, number>()
  readonly #pendingSteps = new Set<Promise<AttemptStep>>()
  readonly #coreCount: number

  constructor(coreCount: number) {
    this.#coreCount = coreCount
    this.capacity = Math.min(MAX_FACE_ATTEMPTS.perCore * coreCount, MAX_FACE_ATTEMPTS.total)
  }

  get stopping(): boolean {
    return this.#stopping
  }

  /** The number of face attempts in progress. */
  get faceAttemptCount(): number {
    const cutoff = performance.now() - IDLE_TIMEOUT_MS
    for (const [kioskId, lastResponseTime] of this.#lastResponseTimes)
      if (lastResponseTime < cutoff) this.#lastResponseTimes.delete(kioskId)
    return this.#lastResponseTimes.size
  }

  /** A kiosk that restarts its attempt reuses its slot. */
  hasCapacityFor(kioskId: string): boolean {
    const otherAttempts = this.faceAttemptCount - Number(this.#lastResponseTimes.has(kioskId))
    return (
      otherAttempts < this.capacity &&
      (otherAttempts <= this.#coreCount || this.#averageFrameMs < MAX_FRAME_LATENCY_MS)
    )
  }

  /** Runs one step of an attempt. A step of `kind` 'face' or 'frame' occupies a slot synchronously. */
  async run(
    kioskId: string,
    kind: 'face' | 'frame' | 'other',
    callback: () => Promise<AttemptStep>,
  ): Promise<AttemptStep> {
    const startTime = performance.now()
    if (kind !== 'other') this.#lastResponseTimes.set(kioskId, Infinity)
    const step = callback()
    this.#pendingSteps.add(step)
    let state: AttemptStep['state'] | undefined
    try {
      ;({ state } = await step)
      return await step
    } finally {
      this.#pendingSteps.delete(step)
      if (kind === 'frame') this.#averageFrameMs += (performance.now() - startTime - this.#averageFrameMs) / 8
      if (state === 'challenge') this.#lastResponseTimes.set(kioskId, performance.now())
      else this.#lastResponseTimes.delete(kioskId)
    }
  }

  /** Stops admitting attempts, and waits up to `graceMs` for face attempts in progress. */
  async stop(graceMs: number): Promise<void> {
    this.#stopping = true
    const deadline = performance.now() + graceMs
    while (this.faceAttemptCount > 0 && performance.now() < deadline) await sleep(50)
  }

  /**
   * A pending step must finish driving the lock and writing its audit event, even if its kiosk has
   * disconnected.
   */
  async waitForPendingSteps(): Promise<void> {
    await Promise.allSettled(this.#pendingSteps)
  }
}

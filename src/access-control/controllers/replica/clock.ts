/** A controller's time: the server's, carried forward by clocks that cannot be set back. */
import { readFile } from 'node:fs/promises'
import { uptime } from 'node:os'

export interface SystemClocks {
  /** The system's date, in milliseconds. */
  getWallTime(): number
  /** Milliseconds since this process started. */
  getMonotonicTime(): number
  /** Milliseconds since the system booted. */
  getUptime(): number
  /** Identifies this boot, on Linux. */
  readonly bootId?: string
}

/** Simultaneous readings, from which a later process computes the time. */
export interface ClockCheckpoint {
  readonly time: number
  /** What is added to the system's date to get the server's. */
  readonly wallOffset: number
  readonly uptime: number
  readonly bootId?: string
}

/** Disagreement between the clocks that rounding and NTP's slewing explain. */
const TOLERANCE_MS = 2000

export const loadSystemClocks = async (): Promise<SystemClocks> => ({
  getWallTime: () => Date.now(),
  getMonotonicTime: () => performance.now(),
  getUptime: () => 1000 * uptime(),
  bootId: await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => undefined),
})

export class ControllerClock {
  /** False if the date was set back while the system was off, which leaves the time since `checkpoint` unknown. */
  readonly isContinuous: boolean = true
  readonly #clocks: SystemClocks
  #wallOffset: number
  #monotonicOffset: number = 0

  constructor(clocks: SystemClocks, checkpoint?: ClockCheckpoint) {
    this.#clocks = clocks
    this.#wallOffset = checkpoint?.wallOffset ?? 0
    const wallTime = clocks.getWallTime() + this.#wallOffset
    if (!checkpoint) {
      this.#setMinTime(wallTime)
      return
    }
    const systemUptime = clocks.getUptime()
    const mayBeSameBoot = clocks.bootId === checkpoint.bootId && systemUptime >= checkpoint.uptime
    const minTime = checkpoint.time + (mayBeSameBoot ? systemUptime - checkpoint.uptime : systemUptime)
    this.isContinuous = (mayBeSameBoot && clocks.bootId !== undefined) || wallTime >= minTime - TOLERANCE_MS
    this.#setMinTime(minTime)
  }

  /** Follows the date when it jumps forward, as after a suspend, and cancels a jump back. */
  getTime(): number {
    const wallTime = this.#clocks.getWallTime()
    const lead = wallTime + this.#wallOffset - this.#getMinTime()
    if (lead < -TOLERANCE_MS) this.#wallOffset -= Math.floor(lead)
    if (lead > TOLERANCE_MS) this.#monotonicOffset += lead
    return wallTime + this.#wallOffset
  }

  /** Moves the time by the least that puts the server's handling of a request within its round trip, as NTP does. */
  synchronize(requestedAt: number, server: { receivedAt: number; sentAt: number }): void {
    const now = this.getTime()
    const correction = Math.max(server.sentAt - now, Math.min(0, server.receivedAt - requestedAt))
    this.#wallOffset += correction
    this.#setMinTime(now + correction)
  }

  createCheckpoint(): ClockCheckpoint {
    const time = Math.max(this.getTime(), this.#getMinTime())
    return {
      time,
      wallOffset: this.#wallOffset,
      uptime: this.#clocks.getUptime(),
      bootId: this.#clocks.bootId,
    }
  }

  #getMinTime(): number {
    return this.#clocks.getMonotonicTime() + this.#monotonicOffset
  }

  #setMinTime(time: number): void {
    this.#monotonicOffset = time - this.#clocks.getMonotonicTime()
  }
}

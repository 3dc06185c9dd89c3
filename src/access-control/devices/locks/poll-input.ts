import { Deadline } from './deadline.ts'
import type { InputListener } from './driver.ts'
import { formatLockError } from './errors.ts'

const POLL_INTERVAL_MS = 300
const POLL_TIMEOUT_MS = 2000
/** Relays lock out a client that repeats a wrong password, which would block unlocks too. */
const RETRY_DELAYS_MS = [500, 1000, 5000, 15_000]

/** Polls `readInput`, and reports each change as `ON` or `OFF`. */
export function pollInput(
  readInput: (deadline: Deadline) => Promise<boolean>,
  listener: InputListener,
): Disposable {
  let state: boolean | undefined
  let failureCount = 0
  let timer: NodeJS.Timeout | undefined
  let isDisposed = false

  async function poll(): Promise<void> {
    const reading = await Deadline.run(Date.now, Date.now() + POLL_TIMEOUT_MS, readInput).catch(
      formatLockError,
    )
    if (isDisposed) return
    if (typeof reading === 'string') {
      listener.onFault(reading)
      // After a longer outage, the time of a change is unknown.
      if (failureCount >= 2) state = undefined
      timer = setTimeout(poll, RETRY_DELAYS_MS[Math.min(failureCount++, RETRY_DELAYS_MS.length - 1)])
      return
    }
    listener.onFault(null)
    if (reading !== state)
      listener.onMessage({ payload: reading ? 'ON' : 'OFF', isRetained: state === undefined })
    state = reading
    failureCount = 0
    timer = setTimeout(poll, POLL_INTERVAL_MS)
  }

  void poll()
  return {
    [Symbol.dispose]() {
      isDisposed = true
      clearTimeout(timer)
    },
  }
}

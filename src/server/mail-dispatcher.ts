import { setTimeout } from 'node:timers/promises'
import { deliverMail, type Site } from '../access-control/index.ts'

const POLL_INTERVAL_MS = 1000

/** Delivers the site's outbox until the result is disposed of. */
export function startMailDispatcher(site: Site, onError: (error: unknown) => void): AsyncDisposable {
  const controller = new AbortController()
  const { signal } = controller
  async function pollOutbox(): Promise<void> {
    while (await setTimeout(POLL_INTERVAL_MS, true, { signal }).catch(() => false))
      await deliverMail(site, signal).catch(onError)
  }
  const polling = pollOutbox()
  return {
    async [Symbol.asyncDispose]() {
      controller.abort()
      await polling
    },
  }
}

/**
 * Throttles on failed attempts. An attempt is counted when it starts, so abandoning it does not evade them.
 */
import type { Site, Transaction } from '../context.ts'
import type { DoorMode } from '../storage/schema.ts'
import type { Throttle } from '../throttle.ts'
import type { AttemptStep } from './schemas.ts'

const MIN_DELAY_MS = 30_000

/**
 * Anyone can cause failures at a door, so its delay is short and its failure count decays quickly.
 * In the `mode` `card-only` it decays faster still, or the stray cards of a crowd would keep the door throttled.
 */
export const getDoorThrottle = (doorId: string, mode?: DoorMode): Throttle => ({
  key: `door:${doorId}`,
  maxWaitMs: 60_000,
  forgetMs: mode === 'card-only' ? 10_000 : 120_000,
})

export function getCredentialThrottles(cardHash?: string, personId?: string): Throttle[] {
  return [cardHash && `card:${cardHash}`, personId && `person:${personId}`].flatMap((key) =>
    key ? [{ key }] : [],
  )
}

/**
 * Restarts a delay that began at `startedAt`, so that the attempt's own duration does not count towards it.
 */
export async function restartThrottleDelay(
  site: Site,
  trx: Transaction,
  throttles: readonly Throttle[],
  startedAt: number,
): Promise<void> {
  const blockedUntil = site.clock() + MIN_DELAY_MS
  await trx
    .updateTable('throttles')
    .set({ blockedUntil })
    .where(
      'key',
      'in',
      throttles.map(({ key }) => key),
    )
    .where('blockedUntil', '>', startedAt)
    .where('blockedUntil', '<', blockedUntil)
    .execute()
}

export const createWaitStep = (retryAfter: number): AttemptStep => ({
  state: 'wait',
  message: 'Too many tries. Please wait.',
  retryAfter,
})

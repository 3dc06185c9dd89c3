import type { FastifyReply } from 'fastify'
import { ServiceError } from '../core/index.ts'

/** Returns a function that counts a request of `id` until its response ends, and throws if `maxCount` are active. */
export function createConcurrencyLimiter(maxCount: number): (id: string, reply: FastifyReply) => void {
  const activeCounts = new Map<string, number>()
  return (id, { raw }) => {
    const count = activeCounts.get(id) ?? 0
    if (count >= maxCount) throw new ServiceError('throttled', 'Too many requests at once. Wait a moment.', 1)
    if (raw.destroyed) return
    activeCounts.set(id, count + 1)
    raw.once('close', () =>
      activeCounts.get(id) === 1 ? activeCounts.delete(id) : activeCounts.set(id, activeCounts.get(id)! - 1),
    )
  }
}

/** Limits on the rate and concurrency of the recognition API. They apply before a body is read, to each server. */
import rateLimit from '@fastify/rate-limit'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { ServiceError } from '../../core/index.ts'
import { createConcurrencyLimiter } from '../concurrency-limiter.ts'
import { MAX_IMAGE_BYTES } from './schemas.ts'

/** One image as base64, which is a third longer. */
export const IMAGE_BODY_LIMIT = 1.4 * MAX_IMAGE_BYTES
const MAX_REQUESTS_PER_MINUTE = 12_000
const MAX_CONCURRENT_REQUESTS = { perKey: 48, total: 96 }

const getKeyId = ({ actor }: FastifyRequest): string => (actor?.kind === 'collection-key' ? actor.id : '')

export async function registerLimits(app: FastifyInstance): Promise<void> {
  await app.register(rateLimit, { global: false })
  const checkRate = app.createRateLimit({
    max: MAX_REQUESTS_PER_MINUTE,
    timeWindow: 60_000,
    keyGenerator: getKeyId,
  })
  const [limitKey, limitTotal] = Object.values(MAX_CONCURRENT_REQUESTS).map(createConcurrencyLimiter)
  app.addHook('onRequest', async (request, reply) => {
    const rate = await checkRate(request)
    if (!rate.isAllowed && rate.isExceeded) {
      const message = `A key may make ${MAX_REQUESTS_PER_MINUTE} requests a minute. Try again later.`
      throw new ServiceError('throttled', message, rate.ttlInSeconds)
    }
    limitKey(getKeyId(request), reply)
    limitTotal('', reply)
  })
}
